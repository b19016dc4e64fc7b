"""`islands.run`, `islands.load` and `islands.shutdown`."""

import contextlib
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from islands.api.execution import execute
from islands.api.result import Result
from islands.archipelago.progress import Callback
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


def run(
    config: Mapping[str, Any] | None = None,
    *,
    config_dir: str | Path | None = None,
    callback: Callback | None = None,
) -> Result:
    """Do one run.

    Args:
        config: the command line's keys, with literal values. The problem, the algorithm, an
            operator, the topology and the migration may each be a name or an object.
        config_dir: a folder with your own config groups.
        callback: is given a `Progress` after each epoch, and stops the run by returning True.

    Example:
        >>> islands.run({"problem": "rastrigin", "problem.dimension": 5, "islands": 8}).best_value
        0.0
    """
    composed = Composer(config_dir).compose(flatten(config or {}))
    return execute(composed, NoticesOnly(), callback=callback)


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
