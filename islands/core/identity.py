"""Hashes by which the user's code, and the data that it names, are recognised again.

They cannot see all that a function depends on, so a resume also evaluates stored points again.
"""

import argparse
import contextlib
import dis
import functools
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from islands.core.own_code import own_file

_SCALARS = (type(None), bool, int, float, complex, str, bytes, range, np.generic)
_CHANGING_METHODS = {"append", "add", "clear", "extend", "fill", "insert", "pop", "popitem"}
_CHANGING_METHODS |= {"remove", "discard", "setdefault", "sort", "update"}
_MOST_SEARCHED = 1000
"""A longer list is taken for data, and is not searched for functions."""
_ASSIGNMENTS = ("STORE_SUBSCR", "STORE_SLICE", "STORE_ATTR", "DELETE_SUBSCR")


class Identity(NamedTuple):
    code: str
    """A hash of the functions and classes, with their literals and defaults."""
    data: dict[str, str]
    """A hash of each variable and attribute that they read and do not change, by its name."""


def identity_of(things: Iterable[Any]) -> Identity:
    """Follow functions, classes and callable objects through all of the user's that they name."""
    roots = list(things)
    is_wanted: Callable[[str], bool] = bool
    for _ in range(2):  # the first pass may come upon code in an object that was made lazily
        is_wanted = _only_what_is_read([own for _, own in _reached(roots, is_wanted)])
    code, data = hashlib.sha256(), dict[str, Any]()
    for name, thing in _reached(roots, is_wanted):
        if callable(thing) or isinstance(thing, ModuleType):
            code.update(_source_or_name(thing))
            continue
        own = data.setdefault(name.lstrip("."), hashlib.sha256()) if name else code
        for piece in _content(thing, frozenset()):
            own.update(piece)
    # A variable may be a password. Without the code, its hash cannot confirm a guess.
    shown, salt = code.hexdigest()[:32], code.digest()[16:]
    salted = {name: hashlib.sha256(salt + own.digest()) for name, own in data.items()}
    return Identity(shown, {name: own.hexdigest()[:32] for name, own in salted.items()})


def _reached(roots: list[Any], is_wanted: Callable[[str], bool]) -> list[tuple[str, Any]]:
    named, seen = [("", root) for root in roots], set[int]()
    for _, thing in named:
        if not isinstance(thing, _SCALARS) and id(thing) not in seen:
            seen.add(id(thing))
            named += [(name, part) for name, part in _parts(thing) if not name or is_wanted(name)]
    return named


def _only_what_is_read(things: list[Any]) -> Callable[[str], bool]:
    """A test of names that leaves out counters, caches, scratch arrays and unused attributes."""
    codes = [own.__code__ for own in things if isinstance(own, FunctionType) and _is_own(own)]
    written = set[str]().union(*map(_names_written_by, codes))
    mentioned = {name for code in codes for inner in _codes_in(code) for name in inner.co_names}
    return lambda name: (
        name.lstrip(".") not in written and (name[0] != "." or name[1:] in mentioned)
    )


def cell_values(function: FunctionType) -> dict[str, Any]:
    """The variables that a function closes over, less those that are not assigned yet."""
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def _is_own(thing: Any) -> bool:
    if isinstance(thing, FunctionType):  # a wrapper may carry another module's name
        home = sys.modules.get(thing.__globals__.get("__name__", ""))
    else:
        home = sys.modules.get(thing.__module__) if isinstance(thing, type) else sys
    return home is None or home.__name__ == "__main__" or own_file(home) is not None


def _parts(thing: Any) -> list[tuple[str, Any]]:
    """What a thing refers to. A variable has its name, an attribute a dot too, and code none."""
    if isinstance(thing, tuple | list | dict) and len(thing) <= _MOST_SEARCHED:
        inner = thing.values() if isinstance(thing, dict) else thing
        return [("", part) for part in inner if callable(part)]
    if isinstance(thing, CodeType):
        return [("", part) for part in (thing.co_code, *thing.co_consts, *thing.co_names)]
    if isinstance(thing, functools.partial):
        given = [*(("arguments", part) for part in thing.args), *thing.keywords.items()]
        return [("", thing.func), *given]
    if isinstance(thing, MethodType):
        return [("", thing.__func__), ("", thing.__self__)]
    if isinstance(thing, FunctionType) and _is_own(thing):
        defaults = inspect.signature(thing, follow_wrapped=False).parameters.values()
        given = [
            ("" if isinstance(p.default, _SCALARS) else p.name, p.default)
            for p in defaults
            if p.default is not p.empty
        ]
        return [("", thing.__code__), *given, *_variables_of(thing).items()]
    if isinstance(thing, type):
        methods = [getattr(v, "__func__", getattr(v, "fget", v)) for v in vars(thing).values()]
        own = [*thing.__bases__, *filter(inspect.isfunction, methods)] if _is_own(thing) else []
        return [("", part) for part in own]
    if _is_own(type(thing)) or isinstance(thing, SimpleNamespace | argparse.Namespace):
        attributes = getattr(thing, "__dict__", {}).items()
        return [("", type(thing)), *((f".{name}", value) for name, value in attributes)]
    if callable(thing):  # a decorated function, or one that numba compiles
        wrapped = (getattr(thing, name, None) for name in ("__wrapped__", "py_func"))
        return [("", function) for function in wrapped if isinstance(function, FunctionType)]
    return []


def _codes_in(code: CodeType) -> list[CodeType]:
    codes = [code]
    for outer in codes:
        codes += [constant for constant in outer.co_consts if isinstance(constant, CodeType)]
    return codes


def _variables_of(function: FunctionType) -> dict[str, Any]:
    steps = (step for code in _codes_in(function.__code__) for step in dis.get_instructions(code))
    names = sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})
    known = function.__globals__
    return {name: known[name] for name in names if name in known} | cell_values(function)


def _names_written_by(outermost: CodeType) -> set[str]:
    """As in `global a`, `a[i] = 0`, `a.append(0)`, `self.a = 0` and `out=a`."""
    written = set()
    for code in _codes_in(outermost) if outermost.co_name != "__init__" else ():
        # An expression starts where its first name does, so `a` and `a[i] = 0` share a position.
        last_name_at: dict[tuple[Any, Any], str] = {}
        last_name = ""
        for step in dis.get_instructions(code):
            start = (step.positions.lineno, step.positions.col_offset) if step.positions else (0, 0)
            loads_attribute = step.opname in ("LOAD_ATTR", "LOAD_METHOD")
            constant = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else None
            if step.opname in ("STORE_GLOBAL", "STORE_ATTR") or (
                step.opname == "STORE_DEREF" and step.argval in outermost.co_freevars
            ):
                written.add(step.argval)
            elif step.opname in _ASSIGNMENTS or (
                loads_attribute and step.argval in _CHANGING_METHODS
            ):
                written.add(last_name_at.get(start, ""))
            elif isinstance(constant, tuple) and constant[-1:] == ("out",):
                written.add(last_name)
            elif step.opname.startswith("LOAD_") and step.opname != "LOAD_CONST":
                last_name = last_name_at[start] = str(step.argval)
    return written - {""}


def _source_or_name(thing: Any) -> bytes:
    """A function of the user's adds nothing here, so it may be renamed. Its parts stand for it."""
    if isinstance(thing, ModuleType):
        return path.read_bytes() if (path := own_file(thing)) and path.exists() else b""
    return b"" if _parts(thing) else str(getattr(thing, "__name__", "")).encode()


def _content(thing: Any, within: frozenset[int]) -> Iterator[Any]:
    """Buffers to hash. An object of another library, such as a generator, gives none."""
    pandas = sys.modules.get("pandas")
    if isinstance(thing, str | PurePath):  # the working folder may have moved
        text = str(thing)
        yield ascii(text.removeprefix(str(Path.cwd())) if text[:1] == "/" else text).encode()
    elif isinstance(thing, _SCALARS):
        yield f"{thing!r},".encode()
    elif isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        yield from (repr(thing.shape).encode(), np.ascontiguousarray(thing).view(np.uint8))
    elif pandas and isinstance(thing, pandas.DataFrame | pandas.Series):
        with contextlib.suppress(TypeError):  # its cells may be lists
            yield pandas.util.hash_pandas_object(thing).to_numpy()
        yield repr(list(getattr(thing, "columns", ()))).encode()
    elif isinstance(thing, set | frozenset):
        yield repr(sorted(repr(item) for item in thing if isinstance(item, _SCALARS))).encode()
    elif isinstance(thing, dict | list | tuple | np.ndarray) and id(thing) not in within:
        parts = [*thing, *thing.values()] if isinstance(thing, dict) else thing
        if isinstance(parts, list) and set(map(type, parts)) <= {bool, int, float}:
            yield repr(parts).encode()  # at once, since it may be long
            return
        within |= {id(thing)}
        for part in parts.flat if isinstance(parts, np.ndarray) else parts:
            yield from _content(part, within)
