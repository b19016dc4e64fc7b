"""The two runtimes, as the rest of the product sees them."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import threadpoolctl

from islands.archipelago.archipelago import Archipelago
from islands.archipelago.model import Model
from islands.core.types import Plain
from islands.runtime.settings import InProcess, OnRay
from islands.runtime.stage import Placement, Stage, Surroundings
from islands.runtime.warm_up import warm_up


class Runtime(Protocol):
    is_remote: bool

    def lanes(self) -> int:
        """How many runs can go on side by side now."""

    def place(self, model: Model, surroundings: Surroundings, share: int | None) -> Placement:
        """A run in a sweep gets a `share` of the lanes. With None it has them all."""


class _LocalPlacement:
    def __init__(self, model: Model) -> None:
        self._model = model

    def stage(self, state: Plain | None, after_loss: bool) -> Stage:
        return Stage(Archipelago.in_one_process(self._model, state))


class _LocalRuntime:
    is_remote = False

    def lanes(self) -> int:
        return 1

    def place(self, model: Model, surroundings: Surroundings, share: int | None) -> Placement:
        return _LocalPlacement(model)


@contextlib.contextmanager
def open_runtime(
    settings: OnRay | InProcess, models: Sequence[Model], surroundings: Surroundings
) -> Iterator[Runtime]:
    def warm_all() -> None:
        for model in models:
            warm_up(model, surroundings.watcher.notice)

    with threadpoolctl.threadpool_limits(1):
        if isinstance(settings, InProcess):
            warm_all()
            yield _LocalRuntime()
            return
        from islands.runtime.ray_placement import RayRuntime

        # Compiling here, while Ray starts, spares every actor from doing it.
        with ThreadPoolExecutor(1) as background:
            warming = background.submit(warm_all)
            runtime = RayRuntime(settings)
        try:
            warming.result()
            yield runtime
        finally:
            runtime.close(keep_actors=not any(model.problem.foreign for model in models))


def shut_down() -> None:
    """Stop the Ray that earlier runs started, or leave the cluster that they joined."""
    if session_module := sys.modules.get("islands.runtime.ray_session"):
        session_module.Session.shut_down()
