"""Loading the kernels that a run needs, before its clock starts."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np
from numba.core import event

from islands.archipelago.archipelago import Archipelago
from islands.archipelago.group import InlineEvaluator
from islands.archipelago.island import Island
from islands.archipelago.spec import IslandSpec, RunSpec, Stop
from islands.archipelago.topology import Ring
from islands.core.evaluations import Evaluations
from islands.core.own_code import is_built_in
from islands.core.tagging import first_unstorable
from islands.core.types import Plain
from islands.errors import BadInput

_warm: set[object] = set()


class _MadeUpScores(InlineEvaluator):
    """The user's objective is never called in a dry run."""

    def serve(self, islands: Sequence[Island], deadline: float) -> bool:
        if self._call:  # it is not the user's
            return super().serve(islands, deadline)
        for island in islands:
            while (genomes := island.request()) is not None:
                shape = self._problem.value_shape(len(genomes))
                values = np.arange(math.prod(shape), dtype=np.float64).reshape(shape)
                island.receive(Evaluations(genomes, self._problem.scores_of(values)))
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


def warm_up(spec: RunSpec, notify: Callable[[str], None] | None = None) -> None:
    problem = spec.problem
    with event.install_listener("numba:compile", _OnFirstCompilation(notify)):
        for index, island in enumerate(spec.islands):
            algorithm = spec.algorithm_on(index)
            parts = (problem, problem.space, algorithm, *vars(algorithm).values())
            if (kinds := (spec.archive, *map(type, parts))) not in _warm:
                with contextlib.suppress(Exception):  # the run itself will meet it, and report it
                    population = algorithm.dry_run_population or island.population
                    _dry_run(spec, IslandSpec(algorithm, population))
                _warm.add(kinds)


def require_storable_memory(spec: RunSpec) -> None:
    """Refuse an algorithm of the user's whose memory a checkpoint could not give back."""
    for island in {id(island): island for island in spec.islands}.values():
        if is_built_in(type(island.algorithm)):
            continue
        memories = []
        with contextlib.suppress(Exception):  # the run itself will meet it, and report it
            memories = [own["state"]["memory"] for own in _dry_run(spec, island)["islands"]]
        for memory in memories:
            if place := first_unstorable(memory, "memory"):
                raise BadInput(
                    f"{type(island.algorithm).__name__} keeps {place}, which a checkpoint cannot "
                    "hold. Use numbers, text, arrays of numbers, and dicts, lists and tuples."
                )


def _dry_run(spec: RunSpec, island: IslandSpec) -> Plain:
    """Returns the state after two generations, and one evaluation of the third."""
    migration = dataclasses.replace(spec.migration, every=1, lag=0)
    stop = Stop(evaluations=2 * (island.population + 2 * spec.batch_of(island)) + 1)
    dry_run = RunSpec(0, spec.problem, (island, island), Ring(), migration, stop)
    archipelago = Archipelago.in_one_process(dry_run, None, _MadeUpScores(spec.problem))
    state = archipelago.advance().state
    archipelago.close()
    spec.problem.prepare()
    return state or {}
