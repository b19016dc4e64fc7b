"""Loading the kernels that a run needs, before its clock starts."""

import contextlib
from collections.abc import Callable

from numba.core import event

from islands.archipelago.spec import IslandSpec, RunSpec
from islands.runtime.dry_run import dry_run

_warm: set[object] = set()


class _OnFirstCompilation(event.Listener):  # type: ignore[misc]
    def __init__(self, notify: Callable[[str], None] | None) -> None:
        self._notify = notify

    def on_start(self, _: object) -> None:
        notify, self._notify = self._notify, None
        if notify is not None:
            notify("Compiling kernels. This takes some seconds, on the first run only.")

    def on_end(self, _: object) -> None:
        pass


def warm_up(spec: RunSpec, notify: Callable[[str], None] | None = None) -> None:
    problem = spec.problem
    with event.install_listener("numba:compile", _OnFirstCompilation(notify)):
        for index, island in enumerate(spec.islands):
            algorithm = spec.algorithm_on(index)
            parts = (problem, problem.space, algorithm, *vars(algorithm).values())
            if (kinds := (spec.archive, *map(type, parts))) not in _warm:
                with contextlib.suppress(Exception):  # the run itself will meet it, and report it
                    population = algorithm.dry_run_population or island.population
                    dry_run(spec, IslandSpec(algorithm, population), generations=2)
                    problem.prepare()
                _warm.add(kinds)
