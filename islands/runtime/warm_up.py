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
from islands.core.own_code import is_built_in
from islands.core.tagging import first_unstorable
from islands.core.types import Plain
from islands.errors import BadInput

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


def require_storable_memory(model: Model) -> None:
    """Refuse an algorithm of the user's whose memory a checkpoint could not give back."""
    for island in {id(island): island for island in model.islands}.values():
        if is_built_in(type(island.algorithm)):
            continue
        memories = []
        with contextlib.suppress(Exception):  # the run itself will meet it, and report it
            memories = [own["population"]["memory"] for own in _rehearse(model, island)["islands"]]
        for memory in memories:
            if place := first_unstorable(memory, "memory"):
                raise BadInput(
                    f"{type(island.algorithm).__name__} keeps {place}, which a checkpoint cannot "
                    "hold. Use numbers, text, arrays of numbers, and dicts, lists and tuples."
                )


def _rehearse(model: Model, island: IslandModel) -> Plain:
    """Returns the state after two generations, and one evaluation of the third."""
    migration = dataclasses.replace(model.migration, every=1, lag=0)
    stop = Stop(evaluations=2 * (island.population + 2 * model.batch_of(island)) + 1)
    rehearsal = Model(0, model.problem, (island, island), Ring(), migration, stop)
    archipelago = Archipelago.in_one_process(rehearsal, None, _MadeUpScores(model.problem))
    state = archipelago.advance().state
    archipelago.close()
    model.problem.prepare()
    return state or {}
