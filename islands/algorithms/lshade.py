"""L-SHADE (Tanabe and Fukunaga, 2014)."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.one_on_one import keep_better
from islands.algorithms.record import gap, is_flat, score_of
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.jit import kernel
from islands.core.ordering import VALUE, VIOLATION, beats, copy_row, ranked
from islands.core.streams import COIN_SIDES, below, coins, normal, uniform
from islands.core.types import Floats, Indices, Probability, Scores, Stream
from islands.errors import BadInput
from islands.spaces.bounds import Bounds, bounds_of, pulled_inside
from islands.spaces.box import Box

LAST_SIZE = 4
F, CR = 0, 1


@dataclass(frozen=True)
class LShade(Algorithm):
    """DE/current-to-pbest/1/bin that learns F and CR, in a population that shrinks evenly.

    It starts afresh when it has converged, or has come to the end of its horizon.
    """

    spaces = (Box,)
    history: Annotated[int, Ge(1), Le(1000)]
    greed: Probability
    archive: Annotated[float, Ge(0), Le(10)]

    def check(self, space: Box, population: int) -> None:
        if population < LAST_SIZE:
            raise BadInput(f"algorithm=lshade needs a population of at least 4, not {population}.")

    def begin(self, state: State[Box]) -> None:
        state.memory |= {"first": len(state.genomes), "horizon": state.horizon}
        self._start(state, is_drawn=True)

    def ask(self, state: State[Box]) -> Floats:
        memory = state.memory
        if not memory["is_drawn"]:
            return state.sample(memory["first"])
        count, archive = len(state.genomes), memory["archive"][: memory["archived"]]
        best = ranked(state.scores, max(2, round(self.greed * count)), False)
        trials, memory["drawn"] = _trials(
            state.genomes, best, archive, memory["means"], bounds_of(state.space), state.stream
        )
        memory["places"] = _archive_places(state.stream, count, round(self.archive * count))
        return trials

    def tell(self, state: State[Box], batch: Evaluations) -> None:
        memory = state.memory
        memory["spent"] += len(batch.scores)
        if not memory["is_drawn"]:
            state.population = batch
            memory["is_drawn"] = True
            return
        archive = memory["archive"][: round(self.archive * len(batch.scores))]
        memory["archived"] = _archive(
            state.genomes, state.scores, batch.scores, archive, memory["archived"], memory["places"]
        )
        if _learn(state.scores, batch.scores, memory["drawn"], memory["means"], memory["slot"]):
            memory["slot"] = (memory["slot"] + 1) % self.history
        keep_better(state.genomes, state.scores, batch.genomes, batch.scores)
        left = max(1 - memory["spent"] / memory["horizon"], 0)
        size = round(LAST_SIZE + (memory["first"] - LAST_SIZE) * left)
        order = ranked(state.scores, size, False)
        best, worst = (score_of(state.scores, row) for row in (order[0], order[-1]))
        if left == 0 or is_flat(gap(worst, best), best):
            self._start(state, is_drawn=False)
        elif size < len(batch.scores):
            state.genomes, state.scores = state.genomes[order], state.scores[order]

    def metrics(self, state: State[Box]) -> dict[str, float]:
        weight, rate = state.memory["means"].mean(axis=1).tolist()
        return {"F": weight, "CR": rate, "size": len(state.genomes)}

    def _start(self, state: State[Box], is_drawn: bool) -> None:
        room = round(self.archive * state.memory["first"])
        state.memory |= {
            "is_drawn": is_drawn,
            "spent": 0,
            "means": np.full((2, self.history), 0.5),
            "slot": 0,
            "archive": np.zeros((room, state.genomes.shape[1])),
            "archived": 0,
        }


@kernel
def _archive_places(stream: Stream, count: int, limit: int) -> Indices:
    return np.array([below(stream, limit) for _ in range(count)])


@kernel
def _trials(
    genomes: Floats, best: Indices, archive: Floats, means: Floats, bounds: Bounds, stream: Stream
) -> tuple[Floats, Floats]:
    (count, length), (low, high, _) = genomes.shape, bounds
    trials, drawn = np.empty((count, length)), np.empty((2, count))
    tosses = coins(stream, count, length)
    for i in range(count):
        slot, weight = below(stream, means.shape[1]), 0.0
        while weight <= 0:
            weight = min(means[F, slot] + 0.1 * math.tan(math.pi * (uniform(stream) - 0.5)), 1.0)
        rate = min(max(means[CR, slot] + 0.1 * normal(stream), 0.0), 1.0)
        drawn[F, i], drawn[CR, i] = weight, rate
        plus, minus = below(stream, count - 1), below(stream, count + len(archive) - 2)
        minus += minus >= plus
        plus, minus = plus + (plus >= i), minus + (minus >= i)
        leader = best[below(stream, len(best))]
        threshold, tosses[i, below(stream, length)] = max(round(rate * COIN_SIDES), 1), 0
        other = genomes[minus] if minus < count else archive[minus - count]
        for j in range(length):
            own = genomes[i, j]
            gene = own + weight * (genomes[leader, j] - own + genomes[plus, j] - other[j])
            gene = pulled_inside(gene, own, low[j], high[j])
            trials[i, j] = gene if tosses[i, j] < threshold else own
    return trials, drawn


@kernel
def _archive(
    genomes: Floats, scores: Scores, new_scores: Scores, archive: Floats, used: int, places: Indices
) -> int:
    """Keep the beaten parents, at their `places` once it is full. Returns the rows in use."""
    for i in range(len(genomes)):
        if len(archive) and beats(new_scores, i, scores, i):
            copy_row(archive, used if used < len(archive) else places[i], genomes, i)
            used += 1
    return min(used, len(archive))


@kernel
def _learn(scores: Scores, trial_scores: Scores, drawn: Floats, means: Floats, slot: int) -> bool:
    """Note the Lehmer means of the settings that won, weighted by gain. False if none did."""
    sums = np.zeros((2, 2))
    for i in range(len(scores)):
        if not beats(trial_scores, i, scores, i):
            continue
        column = VALUE if scores[i, VIOLATION] == trial_scores[i, VIOLATION] else VIOLATION
        gain = scores[i, column] - trial_scores[i, column]
        for setting in range(2 if gain < 1e300 else 0):
            sums[setting, 0] += gain * drawn[setting, i] ** 2
            sums[setting, 1] += gain * drawn[setting, i]
    if sums[F, 1] == 0:
        return False
    for setting in range(2):
        means[setting, slot] = sums[setting, 0] / sums[setting, 1] if sums[setting, 1] else 0.0
    return True
