"""Where a run was started, so that the paths in its settings follow its folder when that moves."""

import os
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from islands.core.types import Plain


class Origin(NamedTuple):
    """Stored settings keep their first paths. Those are translated each time a run is built."""

    folder: str
    config_dir: str | None

    @classmethod
    def here(cls, config_dir: str | Path | None) -> "Origin":
        own = None if config_dir is None else str(Path(config_dir).expanduser().resolve())
        return cls(str(Path.cwd()), own)

    def config_dir_now(self) -> Path | None:
        """The one in this working folder, else the first one, else one that moved along."""
        if self.config_dir is None:
            return None
        first = Path(self.config_dir)
        moved = Path(os.path.relpath(first, self.folder)).resolve()
        places = [moved, first] if first.is_relative_to(self.folder) else [first, moved]
        return next((place for place in places if place.is_dir()), None)

    def arguments_now(self, arguments: Plain) -> Plain:
        """A problem's arguments, with the paths into the first folder leading into this one."""
        if self.folder == str(Path.cwd()):
            return arguments
        now = {name: self._moved(value) for name, value in arguments.items()}
        if now.get("command") != arguments.get("command"):  # the new path may need quotes
            now["command"] = shlex.join(map(self._moved, shlex.split(arguments["command"])))
        return now

    def _moved(self, value: Any) -> Any:
        def here(match: re.Match[str]) -> str:
            return f"{Path.cwd()}/{match[1]}" if list(Path().glob(f"{match[1]}*")) else match[0]

        if isinstance(value, list):
            return list(map(self._moved, value))
        if isinstance(value, Path):
            return Path(self._moved(str(value)))
        # The start of the next name shows whether that file came along.
        pattern = rf"(?<![\w./]){re.escape(self.folder)}/([\w.-]+)"
        return re.sub(pattern, here, value) if isinstance(value, str) else value
