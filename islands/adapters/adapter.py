"""An optimiser that owns its loop, as an algorithm that is asked and told."""

from abc import ABC, abstractmethod

from islands.adapters.descent import Diverged, LiveDescent, add_to_log, new_descent
from islands.adapters.objective import Objective, free_variables
from islands.adapters.results import Counts, counts_of, results_of
from islands.algorithms.algorithm import Algorithm
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.ordering import keep_best
from islands.core.population import Population
from islands.core.types import Floats, Genomes, Indices
from islands.spaces.box import Box

SEEDS = 2**31
"""Seeds are from 1 to below this: some libraries take 32 bits, and read 0 as the clock."""


class Adapter(Algorithm, ABC):
    """Runs `search` again and again until the budget ends. Each run is a descent.

    The population is the best point so far. A descent starts from there if it came as a migrant,
    and otherwise from a fresh sample.

    Example:
        >>> class Simplex(Adapter):
        ...     def search(self, objective, seed):
        ...         scipy.optimize.fmin(objective.merit, objective.start, disp=False)
    """

    spaces = (Box,)

    @abstractmethod
    def search(self, objective: Objective, seed: int) -> None:
        """Run the library once, from `objective.start`.

        The same seed and results must give the same calls. It is called in a thread of its own,
        and other islands run whenever it calls the objective.
        """

    @property
    def takes_constraints(self) -> bool:
        """Whether `search` calls `objective.constraints` and `objective.equalities`."""
        return False

    def first(self, state: State[Box]) -> Genomes:
        return state.sample(1) if state.initial is None else state.initial.copy()

    def tell_first(self, state: State[Box], batch: Evaluations) -> None:
        state.population = batch.best()
        state.memory |= {"descent": None, "counts": None, "starts_from_best": False}
        state.memory |= {"descents": 0, "failed_replays": 0}
        self.tell(state, batch)

    def ask(self, state: State[Box]) -> Genomes:
        memory = state.memory
        while True:
            if memory["descent"] is not None and (genomes := self._request(state)) is not None:
                return genomes
            if not memory["starts_from_best"]:
                return state.sample(1)
            memory["starts_from_best"] = False
            if self.takes_constraints and memory["counts"] != (0, 0):
                return state.genomes.copy()  # the population holds no vectors of constraints
            self._start_descent(state, state.genomes[0], state.scores[0], (0, 0))

    def tell(self, state: State[Box], batch: Evaluations) -> None:
        memory = state.memory
        if keep_best(state.genomes, state.scores, batch.genomes, batch.scores):
            memory["starts_from_best"] = False
        if memory["descent"] is not None:
            add_to_log(memory["descent"], batch)
        elif not batch.failed.all():
            counts = memory["counts"] = counts_of(batch) if self.takes_constraints else (0, 0)
            row = batch.ranking(1)[0]
            self._start_descent(state, batch.genomes[row], results_of(batch, counts)[row], counts)

    def admit(self, state: State[Box], migrants: Population, rows: Indices) -> None:
        if keep_best(state.genomes, state.scores, migrants.genomes, migrants.scores):
            state.memory["starts_from_best"] = not state.population.failed[0]

    def metrics(self, state: State[Box]) -> dict[str, float]:
        return {name: float(state.memory[name]) for name in ("descents", "failed_replays")}

    def _start_descent(
        self, state: State[Box], start: Floats, result: Floats, counts: Counts
    ) -> None:
        if free_variables(state.space).any():
            seed = int(state.rng.integers(1, SEEDS))
            state.memory["descent"] = new_descent(start, result, counts, seed)
            state.memory["descents"] += 1

    def _request(self, state: State[Box]) -> Genomes | None:
        """What the library wants next. If that is nothing, the descent is over."""
        memory = state.memory
        # Out of the cache while it runs, so that one that raises or is interrupted is not reused.
        live = state.cache.pop("descent", None)
        live = live or LiveDescent(memory["descent"], state.space, self.search)
        try:
            genomes: Genomes | None = live.request()
        except Diverged:
            genomes, memory["starts_from_best"] = None, True
            memory["failed_replays"] += 1
        if genomes is None:
            memory["descent"] = None
        else:
            state.cache["descent"] = live
        return genomes
