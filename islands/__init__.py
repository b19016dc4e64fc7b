"""A distributed experiment runner for evolutionary computation."""

import importlib
from typing import TYPE_CHECKING, Any

from islands.errors import BadInput, Interrupted, RunFailed

if TYPE_CHECKING:
    from islands.api.result import Result
    from islands.api.runs import load, run, shutdown

# Imported on first use, so that `import islands` and `islands --help` are quick.
_HOMES = {
    "Result": "api.result",
    "load": "api.runs",
    "run": "api.runs",
    "shutdown": "api.runs",
}
__all__ = ["BadInput", "Interrupted", "Result", "RunFailed", "load", "run", "shutdown"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'islands' has no attribute {name!r}")
    return getattr(importlib.import_module(f"islands.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
