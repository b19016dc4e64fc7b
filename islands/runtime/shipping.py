"""Getting the user's code and files to another process, and to a node with no shared folder."""

import contextlib
import functools
import io
import marshal
import os
import subprocess
import sys
import tempfile
import threading
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType
from typing import Any, ClassVar

import cloudpickle

from islands.algorithms.checked import own_parts
from islands.archipelago.spec import RunSpec
from islands.core.identity import cell_values
from islands.core.own_code import is_built_in, own_file, own_modules
from islands.errors import BadInput
from islands.runtime.subprocesses import arrived

MOST_SHIPPED_BYTES = 2**30
_registry_lock = threading.Lock()


def own_objects(spec: RunSpec) -> list[object]:
    """The problem, topology, migration, algorithms and operators that are not this package's."""
    algorithms = {id(island.algorithm): island.algorithm for island in spec.islands}.values()
    shared = [
        own for own in (spec.problem, spec.topology, spec.migration) if not is_built_in(type(own))
    ]
    return [*shared, *(part for algorithm in algorithms for part in own_parts(algorithm))]


def own_classes(spec: RunSpec) -> list[type]:
    return list(map(type, own_objects(spec)))


def has_own_code(spec: RunSpec) -> bool:
    return spec.problem.is_user_code or bool(own_classes(spec))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    # cloudpickle drops the file's name from code, and the user's tracebacks need it.
    dispatch_table: ClassVar[Any] = ChainMap(
        {CodeType: lambda code: (marshal.loads, (marshal.dumps(code),))},
        cloudpickle.Pickler.dispatch_table,
    )

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.by_value: list[Any] = []

    def reducer_override(self, thing: Any) -> Any:
        reduced = super().reducer_override(thing)
        if isinstance(thing, functools._lru_cache_wrapper) and _goes_by_value(thing.__module__):
            # It would go by its name, which a worker cannot look up in a script.
            reduced = _with_cache, (thing.__wrapped__, thing.cache_parameters())
        if reduced is not NotImplemented:
            self.by_value.append(thing)
        return reduced


def _goes_by_value(module: str) -> bool:
    return module in {"__main__", *cloudpickle.list_registry_pickle_by_value()}


def _with_cache(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


@dataclass
class _Payload:
    """Unpickles as `thing`. The list is full by the time that the pickler comes to it."""

    thing: object
    by_value: list[Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return arrived, (self.thing, self.by_value)


def _dumps(thing: object) -> bytes:
    pickler = _Pickler(buffer := io.BytesIO())
    pickler.dump(_Payload(thing, pickler.by_value))
    return buffer.getvalue()


def pickled(thing: object, *, with_own_code: bool) -> bytes:
    """The user's modules go by value, so that what a script has set in them goes along."""
    if with_own_code:
        # A module that holds a lock or an open file can still be imported on the other side.
        with contextlib.suppress(Exception), _by_value():
            return _dumps(thing)
    return _dumps(thing)


@contextlib.contextmanager
def _by_value() -> Iterator[None]:
    with _registry_lock:
        known = {*cloudpickle.list_registry_pickle_by_value(), "__main__"}
        modules = {m.__name__: m for m in own_modules() if sys.modules.get(m.__name__) is m}
        added = [module for name, module in modules.items() if name not in known]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)


def require_picklable(spec: RunSpec) -> None:
    try:
        pickled(spec, with_own_code=True)
    except Exception as error:
        raise BadInput(
            f"The objective cannot be sent to another process: {error}{_culprit(spec)}. Create "
            "that inside the objective, or use runtime=local with no evaluation.timeout."
        ) from None


def _culprit(spec: RunSpec) -> str:
    for own in spec.problem.own_functions():
        function = getattr(own, "func", own)
        code = getattr(function, "__code__", None)
        if code is None:
            continue
        named: dict[str, Any] = {name: function.__globals__.get(name) for name in code.co_names}
        for name, value in (named | cell_values(function)).items():
            try:
                cloudpickle.dumps(value)
            except Exception:
                return f" (in `{name}`)"
    return ""


@dataclass(frozen=True)
class Workspace:
    """The driver's folder, import paths and environment, for a worker to step into."""

    folder: str
    import_paths: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    files: dict[str, tuple[bytes, int]] | None = None
    """By absolute path: the content and the mode. None where the worker is on this machine."""
    inode: int | None = None
    """The folder's inode, by which a worker recognises a shared file system."""

    @classmethod
    def here(cls) -> "Workspace":
        own = {k: v for k, v in os.environ.items() if not k.startswith(("RAY_", "CUDA_VISIBLE"))}
        return cls(str(Path.cwd()), [str(Path(path).absolute()) for path in sys.path], own)

    @classmethod
    def packed(cls, named: Iterable[Path]) -> "Workspace":
        """The named files, and the Python files beside those of the user's modules."""
        folders = {path.parent for module in own_modules() if (path := own_file(module))}
        paths = {path for folder in folders | {Path.cwd()} for path in folder.glob("*.py")}
        paths |= set(files_under(path for path in named if not path.is_absolute()))
        paths = {path for path in paths if path.is_file()}
        if (size := sum(path.stat().st_size for path in paths)) > MOST_SHIPPED_BYTES:
            raise BadInput(
                f"The files to send to the cluster hold {size:,} bytes; the limit is "
                f"{MOST_SHIPPED_BYTES:,}. Name large ones by an absolute path that all nodes share."
            )
        files = {os.path.abspath(p): (p.read_bytes(), p.stat().st_mode) for p in paths}  # noqa: PTH100
        here = cls.here()
        return cls(here.folder, here.import_paths, files=files, inode=Path.cwd().stat().st_ino)

    def enter(self) -> None:
        root = ""
        if self.files is not None and not self._is_shared(self.files):
            root = tempfile.mkdtemp(prefix="islands-")
            _remove_at_exit(root)
            Path(root + self.folder).mkdir(parents=True, exist_ok=True)
            for name, (content, mode) in self.files.items():
                path = Path(root + name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                path.chmod(mode)
        os.chdir(root + self.folder)
        os.environ.update(self.environment)
        sys.path[:0] = [root + path for path in self.import_paths if root + path not in sys.path]

    def _is_shared(self, files: dict[str, tuple[bytes, int]]) -> bool:
        try:
            return Path(self.folder).stat().st_ino == self.inode and all(
                Path(name).read_bytes() == content for name, (content, _) in files.items()
            )
        except OSError:
            return False


def _remove_at_exit(folder: str) -> None:
    """Remove it even if this process is killed: a detached shell waits for our pipe to close."""
    theirs, _kept_open = os.pipe()
    script = 'exec 3<&0; (cat <&3; rm -rf -- "$1") &'
    subprocess.run(
        ["sh", "-c", script, "sh", folder], stdin=theirs, start_new_session=True, check=True
    )
    os.close(theirs)


def files_under(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        inner = sorted(path.rglob("*")) if path.is_dir() else [path]
        yield from (file for file in inner if file.is_file() and "__pycache__" not in file.parts)
