"""Telling the user's own code from what is installed, loading it, and recognising it again."""

import dis
import functools
import hashlib
import importlib
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from islands.errors import BadInput, did_you_mean

_INSTALLED = tuple(
    {
        f"{Path(folder)}/"
        for folder in (
            *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
            *site.getsitepackages(),
            site.getusersitepackages(),
            str(Path(__file__).parents[1]),
        )
    }
)


def own_file(module: object) -> Path | None:
    """A module's source file, unless it is an installed one."""
    name = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    is_own = isinstance(name, str) and name.endswith(".py") and not name.startswith(_INSTALLED)
    return Path(str(name)) if is_own and "site-packages" not in str(name) else None


def own_modules() -> list[ModuleType]:
    return [module for module in list(sys.modules.values()) if own_file(module)]


def load(key: str, reference: str) -> Any:
    """The object that FILE.py:NAME or MODULE:NAME names."""
    source, _, name = reference.rpartition(":")
    if not source or not name:
        raise BadInput(f"{key}={reference} must be FILE.py:NAME or MODULE:NAME.")
    if source.endswith(".py") and not Path(source).is_file():
        raise BadInput(f"{key}={reference}: there is no file {source}.")
    try:
        found = _module(source)
    except (Exception, SystemExit) as error:
        raise BadInput(f"{key}={reference}: importing {source} raised {error!r}.") from error
    for part in name.split("."):
        if not hasattr(found, part):
            functions = [n for n, v in vars(found).items() if callable(v) and n[0] != "_"]
            raise BadInput(
                f"{key}={reference}: there is no {part}. {did_you_mean(part, functions)}"
            )
        found = getattr(found, part)
    return found


def _module(source: str) -> Any:
    path = Path(source).resolve()
    folder = str(path.parent if source.endswith(".py") else Path.cwd())
    sys.path += [folder] * (folder not in sys.path)
    if not source.endswith(".py"):
        return importlib.import_module(source)
    return _run_file(path, path.read_bytes())


@functools.lru_cache(maxsize=16)
def _run_file(path: Path, content: bytes) -> ModuleType:
    """Once for each content, so that an objective and its constraints share a module."""
    is_taken = path.stem in sys.modules and not own_file(sys.modules[path.stem])
    module = ModuleType(f"_own_{path.stem}" if is_taken else path.stem)
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(content, path, "exec"), vars(module))
    return module


def digest(thing: object) -> str:
    """A hash of a function's code, and of the user's code, constants and arrays that it names."""
    return hashlib.sha256(repr(list(_parts(thing, set()))).encode()).hexdigest()


def _parts(thing: Any, seen: set[int]) -> Iterator[object]:
    if isinstance(thing, bool | int | float | str | bytes | np.generic | None):
        yield thing
    elif isinstance(thing, np.ndarray) and thing.dtype != object:
        yield hashlib.sha256(thing.tobytes()).hexdigest()
    elif id(thing) not in seen:
        seen.add(id(thing))
        for inner in _contents(thing):
            yield from _parts(inner, seen)


def _contents(thing: Any) -> list[Any]:
    """Lists, dicts and attributes are left out: objectives count and cache in those."""
    if isinstance(thing, tuple):
        return list(thing)
    if isinstance(thing, CodeType):
        return [thing.co_code, *thing.co_consts, *thing.co_names]
    if isinstance(thing, functools.partial):
        return [thing.func, *thing.args, *thing.keywords, *thing.keywords.values()]
    if isinstance(thing, ModuleType):
        return [path.read_bytes()] if (path := own_file(thing)) and path.exists() else []
    if isinstance(thing, FunctionType | type):
        home = sys.modules.get(thing.__module__)
        if home is not None and thing.__module__ != "__main__" and not own_file(home):
            return [thing.__qualname__, getattr(thing, "__wrapped__", None)]
        if isinstance(thing, type):
            return [*thing.__bases__, *filter(inspect.isfunction, vars(thing).values())]
        return [thing.__code__, *(thing.__defaults__ or ()), *_named_by(thing)]
    if callable(thing):  # a method, a numba function, or an object that can be called
        return [getattr(thing, name, None) for name in ("__func__", "py_func", "__class__")]
    return []


def _named_by(function: FunctionType) -> list[Any]:
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    steps = [step for code in codes for step in dis.get_instructions(code)]
    changed = {s.argval for s in steps if s.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    names = {s.argval for s in steps if s.opname == "LOAD_GLOBAL"}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    values = {name: function.__globals__.get(name) for name in sorted(names)}
    values |= {name: cell.cell_contents for name, cell in cells}
    return [value for name, value in values.items() if name not in changed]
