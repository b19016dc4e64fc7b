"""Loading the kernels that a run needs, before its clock starts."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np
from numba.core import event

from islands.archipelago.archipelago import Archipelago
from islands.archipelago.crew import InlineEvaluator
from islands.archipelago.island import Island
from islands.archipelago.model import IslandModel, Model, Stop
from islands.archipelago.topology import Ring

_warm: set[object] = set()


class _MadeUpScores(InlineEvaluator):
    """The user's objective is never called for a rehearsal."""

    def serve(self, islands: Sequence[Island], deadline: float) -> bool:
        if self._call:  # it is not the user's
            return super().serve(islands, deadline)
        for island in islands:
            while (genomes := island.request()) is not None:
                shape = self._problem.value_shape(len(genomes))
                values = np.arange(math.prod(shape), dtype=np.float64).reshape(shape)
                island.receive(self._problem.scores_of(values), {})
        return True


class _OnFirstCompilation(event.Listener):  # type: ignore[misc]
    def __init__(self, notify: Callable[[str], None] | None) -> None:
        self._notify = notify

    def on_start(self, _: object) -> None:
        notify, self._notify = self._notify, None
        if notify is not None:
            notify("Compiling kernels. This takes some seconds, on the first run only.")

    def on_end(self, _: object) -> None:
        pass


def warm_up(model: Model, notify: Callable[[str], None] | None = None) -> None:
    problem = model.problem
    with event.install_listener("numba:compile", _OnFirstCompilation(notify)):
        for index, island in enumerate(model.islands):
            algorithm = model.algorithm_on(index)
            parts = (problem, problem.space, algorithm, *vars(algorithm).values())
            if (kinds := (problem.objectives > 1, *map(type, parts))) not in _warm:
                with contextlib.suppress(Exception):  # the run itself will meet it, and report it
                    population = algorithm.rehearsal_population or island.population
                    _rehearse(model, IslandModel(algorithm, population))
                _warm.add(kinds)


def _rehearse(model: Model, island: IslandModel) -> None:
    migration = dataclasses.replace(model.migration, every=1, lag=0)
    stop = Stop(generations=2)
    rehearsal = Model(0, model.problem, (island, island), Ring(), migration, stop)
    Archipelago.in_one_process(rehearsal, None, _MadeUpScores(model.problem)).advance()
    model.problem.prepare()
