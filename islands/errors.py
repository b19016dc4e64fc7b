"""The ways in which a command ends without a result."""

import difflib
import functools
from collections.abc import Callable, Iterable
from typing import Any

from islands.secrets import redacted


class BadInput(ValueError):
    """A setting or a file that cannot be used. The message names the cause, and no secret."""

    def __init__(self, message: str = "") -> None:
        super().__init__(redacted(message))


class RunFailed(RuntimeError):
    """A run started and could not finish."""

    def __init__(self, message: str = "") -> None:
        super().__init__(redacted(message))


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended the work, after it was saved."""

    def __init__(self, message: str = "", load: Callable[[], Any] = lambda: None) -> None:
        super().__init__(message)
        self._load = load

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args

    @functools.cached_property
    def result(self) -> Any:
        """What `islands.load` gives for the work so far, or None if there is nothing yet."""
        try:
            return self._load()
        except BadInput:
            return None


def did_you_mean(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or lists them when none is near."""
    names = sorted(valid, key=lambda own: (own.lower(), own))
    spellings = {own.lower(): own for own in names}
    if nearest := difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0.6):
        return f"Did you mean {spellings[nearest[0]]}?"
    return f"Choose from: {', '.join(names)}." if names else ""
