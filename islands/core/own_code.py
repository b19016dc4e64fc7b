"""Telling the user's own code from what is installed, and loading it."""

import functools
import importlib
import site
import sys
import sysconfig
from pathlib import Path
from types import ModuleType
from typing import Any

from islands.errors import BadInput, did_you_mean

_LIBRARIES = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
_LIBRARIES += [*site.getsitepackages(), site.getusersitepackages(), str(Path(__file__).parents[1])]
_INSTALLED = tuple({f"{Path(folder)}/" for folder in _LIBRARIES})


def own_file(module: object) -> Path | None:
    """A module's source file, unless it is an installed one."""
    name = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    is_own = isinstance(name, str) and name.endswith(".py") and not name.startswith(_INSTALLED)
    return Path(str(name)) if is_own and "site-packages" not in str(name) else None


def is_built_in(kind: type) -> bool:
    """Whether a problem, algorithm, operator or topology is this package's."""
    return kind.__module__.startswith("islands.")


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
            hint = did_you_mean(part, functions)
            raise BadInput(f"{key}={reference}: there is no {part}. {hint}")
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
