"""`islands.run`, `islands.load` and `islands.shutdown`."""

import contextlib
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from islands.api.execution import execute
from islands.api.result import Result
from islands.config.overrides import flatten
from islands.config.run_config import Composer
from islands.runtime import runtimes
from islands.runtime.executor import Watcher
from islands.tracking.uploader import Uploader

if TYPE_CHECKING:
    from islands.api.sweep_result import Sweep


class NoticesOnly(Watcher):
    def notice(self, text: str) -> None:
        with contextlib.suppress(OSError):  # a closed pipe must not cost the run
            print(text, file=sys.stderr)


def run(config: Mapping[str, Any] | None = None, *, config_dir: str | Path | None = None) -> Result:
    """Do one run. `config` maps the command line's keys to literal values."""
    return execute(Composer(config_dir).compose(flatten(config or {})), NoticesOnly())


def load(id: str, *, uri: str | None = None) -> "Result | Sweep":
    """A stored run or sweep.

    Args:
        id: its id, the start of that, or "last".
        uri: the MLflow store, if it is not the usual one.

    Returns:
        Its result. That of an unfinished run is its best so far, and `finished` is false. That of
        an unfinished sweep is the verdict on the runs that have ended.
    """
    from islands.api.stored import Finder

    return Finder(uri).find(id).load()


def shutdown() -> None:
    """Stop the processes that are kept between runs. They also stop when Python exits."""
    Uploader.stop_all()
    runtimes.shut_down()
