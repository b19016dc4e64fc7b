"""Letting an objective on a worker hand the user's functions to processes of its own.

`multiprocessing` sends a function as its module and name. A function that came to the worker by
value cannot be found there under those.
"""

import functools
import tempfile
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from typing import IO, Any

import cloudpickle

_shipped: dict[int, Any] = {}
"""The functions and classes that came by value, by their ids, which a fork keeps."""


def arrived(thing: Any, by_value: list[Any]) -> Any:
    """Unpickling calls this, with the functions and classes that came along with `thing`."""
    _shipped.clear()
    _file_of.cache_clear()
    _shipped.update({id(part): part for part in by_value})
    if by_value:
        ForkingPickler.reducer_override = _reduce  # type: ignore[method-assign, assignment]
    return thing


def _reduce(pickler: ForkingPickler, thing: Any) -> Any:
    if id(thing) not in _shipped:
        return NotImplemented
    return _find, (id(thing), _file_of(id(thing)).name)


@functools.cache
def _file_of(key: int) -> IO[bytes]:
    """Written once, since a function may carry much data, and is sent with every task."""
    file = tempfile.NamedTemporaryFile(prefix="islands-")  # noqa: SIM115 (the cache holds it open)
    cloudpickle.dump(_shipped[key], file)
    file.flush()
    return file


@functools.cache
def _find(key: int, path: str) -> Any:
    """A forked process has the very function, with its globals. A spawned one reads it."""
    return _shipped[key] if key in _shipped else cloudpickle.loads(Path(path).read_bytes())
