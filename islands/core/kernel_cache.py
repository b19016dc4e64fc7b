"""Keeping kernels' machine code on disk, for as long as all the source that it came from stays.

numba's own cache watches only a kernel's file, though helpers and constants from other files are
compiled into it.
"""

import functools
import hashlib
import re
from pathlib import Path
from typing import Any

from numba.core import caching

from islands.core.folders import private_temporary_folder

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from islands\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


class _TemporaryLocator(caching.UserWideCacheLocator):  # type: ignore[misc]
    """The last resort, where neither the package nor the home folder can be written."""

    def get_cache_path(self) -> str:
        subpath = self.get_suitable_cache_subpath(self._py_file)
        return str(private_temporary_folder() / "kernels" / subpath)


class _Files(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (*caching.CompileResultCacheImpl._locator_classes, _TemporaryLocator)


class _KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Each signature has its own index.

    Reading a shared index would import the modules of every type that an earlier run used, and
    processes that added to it at once could give a signature another's code.
    """

    _impl_class = _Files

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._use_index_of(signature)
        try:
            return super().load_overload(signature, context)
        except (ImportError, AttributeError):  # the index names a type that has since been moved
            self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._use_index_of(signature)
        super().save_overload(signature, compiled)

    def _use_index_of(self, signature: Any) -> None:
        name = hashlib.sha256(str(signature).encode()).hexdigest()[:16]
        sources = _hash_of_sources(Path(self._py_func.__code__.co_filename))
        self._cache_file = caching.IndexDataCacheFile(
            self._cache_path, f"{self._impl.filename_base}.{name}", sources
        )


def keep_on_disk(dispatcher: Any) -> None:
    """Give a numba function the cache. With no folder to write to, each process compiles it."""
    try:
        dispatcher._cache = _KernelCache(dispatcher.py_func)
    except RuntimeError:
        return
    # Read now: after an upgrade, a process that is still running must not vouch for the new files.
    _hash_of_sources(Path(dispatcher.py_func.__code__.co_filename))


@functools.cache
def _hash_of_sources(path: Path) -> bytes:
    """Of a file, and of the files of this package that it imports, directly or not."""
    paths = [path]
    for known in paths:
        paths += [imported for imported in _read(known)[1] if imported not in paths]
    return hashlib.sha256(b"".join(_read(known)[0] for known in paths)).digest()


@functools.cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A file's hash, and the files that it imports."""
    source = path.read_bytes() if path.is_file() else b""
    imported = []
    for module, names in _IMPORT.findall(source):
        place = _PACKAGE.joinpath(*module.decode().split("."))
        if place.is_dir():
            imported += [place / f"{name}.py" for name in re.findall(r"\w+", names.decode())]
        else:
            imported.append(place.with_suffix(".py"))
    return hashlib.sha256(source).digest(), list(dict.fromkeys(imported))
