from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.generational import replace_all_but_elite
from islands.algorithms.record import score_of
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.ordering import VALUE, VIOLATION, ranked
from islands.core.streams import numpy_generator
from islands.core.types import Count, Floats, NonNegative, Scores
from islands.errors import BadInput
from islands.gallery.genetic_programming.operators import MOVES, offspring
from islands.gallery.genetic_programming.trees import Trees, sizes
from islands.operators.operator import Selection

LEAST_WEIGHT, FORGETTING = 0.05, 0.1


@dataclass(frozen=True)
class GeneticProgramming(Algorithm):
    """The best tree survives, and each offspring comes from one operator, drawn by weight.

    With `adapt`, the weights follow how often each operator's children beat their parents. Against
    bloat, each parent is the smaller of two selected trees with chance `parsimony`.
    """

    spaces = (Trees,)
    selection: Selection
    weights: dict[Literal["crossover", "subtree", "point", "hoist"], NonNegative]
    adapt: bool
    parsimony: Annotated[float, Ge(0.5), Le(1)]
    patience: Count | None

    def check(self, space: Trees, population: int) -> None:
        if population < 3 or not any(self.weights.values()):
            raise BadInput("algorithm=gp needs a population of 3 or more, and a weight above 0.")

    def survivors(self, population: int) -> int:
        return 1

    def batch_size(self, population: int) -> int:
        return population - 1

    def begin(self, state: State[Trees]) -> None:
        weights = np.array([dict(self.weights.items()).get(move, 0.0) for move in MOVES])  # type: ignore[call-overload]
        state.memory |= {"weights": weights / weights.sum(), "stalled": 0}
        state.memory["success"] = weights / weights.sum()

    def ask(self, state: State[Trees]) -> Floats:
        genomes, scores, memory = state.genomes, state.scores, state.memory
        count, rng = len(genomes) - 1, numpy_generator(state.stream)
        if self._is_stalled(state):
            return state.sample(count)
        pairs = self.selection.select(scores, 4 * count, state.stream).reshape(2, -1)
        size = sizes(genomes)
        is_first = (size[pairs[0]] <= size[pairs[1]]) == (rng.random(2 * count) < self.parsimony)
        rows = np.where(is_first, pairs[0], pairs[1])
        moves = np.searchsorted(memory["weights"].cumsum()[:-1], rng.random(count), "right")
        if state.space.grammar.constant > 0:  # copy the best, to refine its constants
            rows[0], moves[0] = ranked(scores, 1, False)[0], -1
        children = offspring(genomes, rows, moves, state.space.grammar, state.stream)
        state.space.refine(children, state.stream)
        memory |= {"moves": moves, "parents": scores[rows[::2]]}
        return children

    def tell(self, state: State[Trees], batch: Evaluations) -> None:
        memory = state.memory
        before = score_of(state.scores, ranked(state.scores, 1, False)[0])
        now = score_of(batch.scores, ranked(batch.scores, 1, False)[0])
        if self._is_stalled(state):
            state.genomes[:], state.scores[:] = batch.genomes[:1], batch.scores[:1]
            memory["stalled"] = 0
        else:
            has_gained = now < (before[0], before[1] - 0.01 * abs(before[1]))
            memory["stalled"] = 0 if has_gained else memory["stalled"] + 1
            if self.adapt:
                self._reweigh(state, batch.scores)
        replace_all_but_elite(state.genomes, state.scores, batch.genomes, batch.scores, 1)

    def uncounted_work(self, space: Trees) -> str | None:
        return space.uncounted_refining

    def metrics(self, state: State[Trees]) -> dict[str, float]:
        weights = zip(MOVES, state.memory["weights"].tolist(), strict=True)
        size = float(sizes(state.genomes).mean())
        return {f"weight.{move}": weight for move, weight in weights} | {"tree_size": size}

    def _is_stalled(self, state: State[Trees]) -> bool:
        return self.patience is not None and state.memory["stalled"] >= self.patience

    def _reweigh(self, state: State[Trees], scores: Scores) -> None:
        memory = state.memory
        parents, kinds = memory["parents"], memory["moves"] + 1
        gain = parents[:, :2] - np.minimum(scores[:, :2], 1e300)
        is_better = np.where(gain[:, VIOLATION], gain[:, VIOLATION], gain[:, VALUE]) > 0
        uses, wins = (np.bincount(kinds, w, len(MOVES) + 1)[1:] for w in (None, is_better))
        rates = wins / np.maximum(uses, 1)
        memory["success"] += FORGETTING * (uses > 0) * (rates - memory["success"])
        floor = LEAST_WEIGHT * (memory["weights"] > 0)
        success = memory["success"] + 1e-9 * floor
        memory["weights"] = floor + (1 - floor.sum()) * success / success.sum()
