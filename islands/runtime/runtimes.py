"""The two runtimes, as the rest of the product sees them."""

import contextlib
import importlib
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import Protocol

import threadpoolctl

from islands.runtime.dry_run import try_own_classes
from islands.runtime.executor import Controls, Watcher
from islands.runtime.faults import interruptions
from islands.runtime.local import LocalRuntime
from islands.runtime.placement import Placement
from islands.runtime.settings import InProcess, OnRay, Work
from islands.runtime.shipping import has_own_code, own_classes, require_picklable
from islands.runtime.warm_up import warm_up


class Runtime(Protocol):
    is_remote: bool
    controls: Controls

    def slots(self) -> int:
        """How many runs can go on side by side now."""

    def place(self, work: Work, share: int | None) -> Placement:
        """A run in a sweep gets a `share` of the slots. With None it has them all."""

    def close(self) -> None: ...


def check_runnable(settings: OnRay | InProcess, works: Sequence[Work]) -> None:
    """Refuse now what would fail once Ray is up."""
    for work in {id(work.spec.problem): work for work in works}.values():
        if has_own_code(work.spec) and (isinstance(settings, OnRay) or work.needs_isolation):
            require_picklable(work.spec)
    for work in {tuple(own_classes(work.spec)): work for work in works}.values():
        try_own_classes(work.spec)


@contextlib.contextmanager
def open_runtime(
    settings: OnRay | InProcess,
    works: Sequence[Work],
    watcher: Watcher,
    imports: Sequence[str] = (),
) -> Iterator[Runtime]:
    """`imports` are modules for later, which are loaded while Ray is waited for."""

    def warm_all() -> None:
        for work in works:
            warm_up(work.spec, watcher.notice)
        for module in imports:
            importlib.import_module(module)

    with interruptions() as interrupted, threadpoolctl.threadpool_limits(1):
        controls = Controls(watcher, interrupted)
        runtime: Runtime
        if isinstance(settings, InProcess):
            warm_all()
            runtime = LocalRuntime(controls)
        else:
            from islands.runtime.ray_runtime import RayRuntime

            # Compiling here, while Ray starts, spares every actor from doing it.
            warming = threading.Thread(target=warm_all, daemon=True)
            warming.start()
            runtime = RayRuntime(settings, works, controls)
            warming.join()
        with contextlib.closing(runtime):
            yield runtime


def shut_down() -> None:
    """Stop the Ray that earlier runs started, or leave the cluster that they joined."""
    if session_module := sys.modules.get("islands.runtime.ray_session"):
        session_module.Session.shut_down()
