"""L-SHADE (Tanabe and Fukunaga, 2014)."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.de import pulled_inside
from islands.algorithms.one_on_one import keep_better
from islands.algorithms.record import gap, is_flat, score_of
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.jit import kernel
from islands.core.ordering import VALUE, VIOLATION, beats, copy_row, ranked
from islands.core.streams import COIN_SIDES, below, coins, normal, uniform
from islands.core.types import Floats, Indices, Probability, Scores, Stream
from islands.errors import BadInput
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
        count = len(state.genomes)
        leaders = ranked(state.scores, max(2, round(self.greed * count)), False)
        trials, memory["drawn"] = _trials(
            state.genomes,
            leaders,
            memory["archive"][: memory["archived"]],
            memory["means"],
            state.space.low,
            state.space.high,
            state.stream,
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
        room = round(self.archive * len(batch.scores))
        memory["archived"], memory["slot"] = _learn(
            state.genomes,
            state.scores,
            batch.scores,
            memory["drawn"],
            memory["means"],
            memory["slot"],
            memory["archive"][:room],
            min(memory["archived"], room),
            memory["places"],
        )
        keep_better(state.genomes, state.scores, batch.genomes, batch.scores)
        left = max(1 - memory["spent"] / memory["horizon"], 0)
        size = round(LAST_SIZE + (memory["first"] - LAST_SIZE) * left)
        order = ranked(state.scores, size, False)
        best, worst = (score_of(state.scores, row) for row in (order[0], order[-1]))
        if left == 0 or is_flat(gap(worst, best), best):
            self._start(state, is_drawn=False)
        elif size < len(batch.scores):
            state.genomes, state.scores = (
                state.genomes[order],
                state.scores[order],
            )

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
    places = np.empty(count, np.int64)
    for i in range(count):
        places[i] = below(stream, limit)
    return places


@kernel
def _trials(
    genomes: Floats,
    leaders: Indices,
    archive: Floats,
    means: Floats,
    low: Floats,
    high: Floats,
    stream: Stream,
) -> tuple[Floats, Floats]:
    count, length = genomes.shape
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
        leader = leaders[below(stream, len(leaders))]
        threshold, tosses[i, below(stream, length)] = max(round(rate * COIN_SIDES), 1), 0
        other = genomes[minus] if minus < count else archive[minus - count]
        for j in range(length):
            own = genomes[i, j]
            gene = own + weight * (genomes[leader, j] - own + genomes[plus, j] - other[j])
            gene = pulled_inside(gene, own, low[j], high[j])
            trials[i, j] = gene if tosses[i, j] < threshold else own
    return trials, drawn


@kernel
def _learn(
    genomes: Floats,
    scores: Scores,
    trial_scores: Scores,
    drawn: Floats,
    means: Floats,
    slot: int,
    archive: Floats,
    archived: int,
    places: Indices,
) -> tuple[int, int]:
    """Archive the beaten parents, and note the Lehmer means of what beat them, weighted by gain."""
    sums = np.zeros((2, 2))
    for i in range(len(genomes)):
        if not beats(trial_scores, i, scores, i):
            continue
        if len(archive):
            copy_row(archive, archived if archived < len(archive) else places[i], genomes, i)
            archived = min(archived + 1, len(archive))
        column = VALUE if scores[i, VIOLATION] == trial_scores[i, VIOLATION] else VIOLATION
        gain = scores[i, column] - trial_scores[i, column]
        for setting in range(2 if gain < 1e300 else 0):
            sums[setting, 0] += gain * drawn[setting, i] ** 2
            sums[setting, 1] += gain * drawn[setting, i]
    if sums[F, 1] == 0:
        return archived, slot
    for setting in range(2):
        means[setting, slot] = sums[setting, 0] / sums[setting, 1] if sums[setting, 1] else 0.0
    return archived, (slot + 1) % means.shape[1]
