"""`islands.run`, `islands.load` and `islands.shutdown`."""

import functools
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from islands.api.execution import execute
from islands.api.result import Result
from islands.config.overrides import flatten
from islands.config.run_config import Composer
from islands.runtime import runtimes
from islands.runtime.stage import Watcher
from islands.tracking.courier import Courier

if TYPE_CHECKING:
    from islands.api.sweep_result import Sweep
    from islands.tracking.store import Entry, Store


class NoticesOnly(Watcher):
    def notice(self, text: str) -> None:
        print(text, file=sys.stderr)


def run(config: Mapping[str, Any] | None = None, *, config_dir: str | Path | None = None) -> Result:
    """Do one run. `config` maps the command line's keys to literal values."""
    return execute(Composer(config_dir).compose(flatten(config or {})), NoticesOnly())


def load(id: str, *, uri: str | None = None) -> "Result | Sweep":
    """A run or a sweep from MLflow, by its id, the start of its id, or "last"."""
    from islands.tracking.store import Store

    store = Store(uri)
    if (entry := store.find(id)).level == "run":
        return stored_result(store, entry)
    from islands.api.sweeps import compare_stored

    return compare_stored(store, [entry.id], None, None)


def stored_result(store: "Store", entry: "Entry") -> Result:
    content = store.read_json(entry, "result.json")
    return Result.from_dict(content, functools.partial(store.read_table, entry))


def shutdown() -> None:
    """Stop the processes that are kept between runs. They also stop when Python exits."""
    Courier.dismiss()
    runtimes.shut_down()
