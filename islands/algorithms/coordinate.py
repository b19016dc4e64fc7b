"""A global search along each variable's axis: Brent-STEP (Baudis and Posik, 2015), interleaved."""

import math
from dataclasses import dataclass

import numpy as np

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.record import note_record, score_of
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.jit import helper, kernel
from islands.core.ordering import VALUE, VIOLATION
from islands.core.streams import uniform
from islands.core.types import Floats, Indices, Plain, Stream
from islands.spaces.box import Box

MOST_PROBED = 128
"""Variables in one request."""
MOST_KNOWN, MOST_CELLS = 200, 2_000_000
PLACE, RISE = 0, 1
ADDITIVE_PRIORITY, PLAIN_PRIORITY = 30.0, 1.0
TOLERANCE = 1e-6
"""The share of the gains by which their sum may be off."""
STEP_MARGIN = 1e-2
"""The gain that an interval must allow, as a share of the axis's mean rise."""
Axes = tuple[Floats, Floats, Floats]
"""Each variable's low, high and grain."""


@dataclass(frozen=True)
class Coordinate(Algorithm):
    """Changes one variable of a base point at a time, and then tries all the gains together.

    While the gains add up, what is known of each axis stays true as the base moves. Otherwise
    the search begins again at each new record.
    """

    spaces = (Box,)

    def begin(self, state: State[Box]) -> None:
        note_record(state)
        state.memory |= {"is_additive": True, "turn": 0}
        _start(state.memory)

    def ask(self, state: State[Box]) -> Floats:
        memory = state.memory
        if note_record(state) and not memory["is_additive"]:
            _start(memory)
        base, known, counts = memory["base"], memory["known"], memory["counts"]
        if counts.max() == known.shape[2]:
            memory["is_additive"] = False
            _start(memory)
            return self.ask(state)
        columns = (memory["turn"] + np.arange(min(len(base), MOST_PROBED))) % len(base)
        memory["turn"] = int(columns[-1] + 1) % len(base)
        space, scale = state.space, abs(memory["score"][0, VALUE])
        reach = np.maximum(space.width, 2 * abs(base))  # for variables without bounds
        low, high = np.maximum(space.low, base - reach), np.minimum(space.high, base + reach)
        axes = low, high, space.grain(base)
        places = _places(known, counts, columns, axes, scale, state.stream)
        memory["columns"] = columns = columns[~np.isnan(places)]
        if not (len(columns) or memory["is_untried"]):
            return state.sample(len(places))
        probes = np.repeat(base[None], len(columns) + memory["is_untried"], axis=0)
        probes[np.arange(len(columns)), columns] = places[~np.isnan(places)]
        return probes

    def tell(self, state: State[Box], batch: Evaluations) -> None:
        memory = state.memory
        is_overtaken = note_record(state)
        state.population = batch
        columns, is_record = memory["columns"], note_record(state)
        if memory["is_untried"]:
            (violation, value), expected = score_of(batch.scores, -1), score_of(memory["score"])
            slack = TOLERANCE * memory["gain"] + 1e-13 * abs(value)
            memory["is_additive"] = violation == 0 and abs(value - expected[1]) <= slack
            memory["score"], memory["is_untried"] = batch.scores[-1:].copy(), False
            if not memory["is_additive"]:
                _start(memory)
                return
        column = VIOLATION if memory["score"][0, VIOLATION] else VALUE
        violations, here = batch.violations, memory["score"][0, column]
        is_comparable = violations < math.inf if column == VIOLATION else violations == 0
        with np.errstate(invalid="ignore"):
            rises = np.where(is_comparable, batch.scores[:, column] - here, math.inf)
        known, places = memory["known"], batch.genomes[np.arange(len(columns)), columns]
        moved, gain, last = _note(known, memory["counts"], columns, places, rises, memory["base"])
        if moved > 1:
            memory["score"][0, column] -= gain
            memory |= {"is_untried": True, "gain": gain}
        elif moved == 1 and memory["is_additive"]:
            memory["score"] = batch.scores[last : last + 1].copy()
        elif (is_record or is_overtaken or moved) and not (memory["is_additive"] and len(columns)):
            _start(memory)

    def priority(self, state: State[Box]) -> float:
        return ADDITIVE_PRIORITY if state.memory["is_additive"] else PLAIN_PRIORITY


def _start(memory: Plain) -> None:
    base = memory["record"][0].copy()
    known = np.zeros((len(base), 2, max(min(MOST_KNOWN, MOST_CELLS // len(base)), 8)))
    known[:, PLACE, 0] = base
    memory |= {"base": base, "score": memory["record_score"].copy(), "is_untried": False}
    memory |= {"known": known, "counts": np.ones(len(base), np.int64)}


@kernel
def _note(
    known: Floats, counts: Indices, columns: Indices, places: Floats, rises: Floats, base: Floats
) -> tuple[int, float, int]:
    """File the probes in order of place, and move the base to each that is a gain."""
    moved, gain, last = 0, 0.0, 0
    for row in range(len(columns)):
        j, at = columns[row], counts[columns[row]]
        while at > 0 and known[j, PLACE, at - 1] > places[row]:
            known[j, PLACE, at] = known[j, PLACE, at - 1]
            known[j, RISE, at] = known[j, RISE, at - 1]
            at -= 1
        known[j, PLACE, at], known[j, RISE, at] = places[row], rises[row]
        counts[j] += 1
        if rises[row] < 0:
            base[j], moved, gain, last = places[row], moved + 1, gain - rises[row], row
            for k in range(counts[j]):
                known[j, RISE, k] -= rises[row]
    return moved, gain, last


@kernel
def _places(
    known: Floats, counts: Indices, columns: Indices, axes: Axes, scale: float, stream: Stream
) -> Floats:
    """Where to probe each axis next, or NaN where nothing is left to try."""
    found, (low, high, grains) = np.empty(len(columns)), axes
    for row, j in enumerate(columns):
        places, rises = known[j, PLACE, : counts[j]], known[j, RISE, : counts[j]]
        least = max(grains[j], 1e-13 * (high[j] - low[j]))
        found[row] = _parabola(places, rises, least, 1e-14 * scale) if counts[j] % 3 else math.nan
        if math.isnan(found[row]):
            found[row] = _easiest(places, rises, low[j], high[j], least, stream)
    return found


@helper
def _parabola(places: Floats, rises: Floats, least: float, needed: float) -> float:
    """The vertex of the dip that promises most, if it promises to beat the base."""
    vertex, lowest = math.nan, -needed
    for k in range(1, len(places) - 1):
        before, after = rises[k - 1], rises[k + 1]
        if not (rises[k] <= min(before, after) and before + after < 1e300):
            continue
        left, right = places[k] - places[k - 1], places[k + 1] - places[k]
        down, up = (rises[k] - before) / left, (after - rises[k]) / right
        bend = (up - down) / (left + right)
        shift = -(down + bend * left) / (2 * bend)
        depth = rises[k] - bend * shift * shift
        if depth < lowest and max(left, right) > 2 * least:
            # A vertex next to a known point would teach nothing of the far side.
            if abs(shift) < max(least, 0.01 * max(left, right)):
                shift = max(least, 0.03 * max(left, right)) * (1 if right > left else -1)
            vertex, lowest = places[k] + shift, depth
    return vertex


@helper
def _easiest(
    places: Floats, rises: Floats, low: float, high: float, least: float, stream: Stream
) -> float:
    """A point in the interval in which the least curvature would give a gain."""
    count, margin = len(places), 0.0
    for k in range(count):
        margin += rises[k] if rises[k] < 1e300 else 0.0
    margin = STEP_MARGIN * margin / count + 1e-300
    found, easiest = math.nan, math.inf
    for k in range(count + 1):
        start = places[k - 1] if k else 2 * low - places[0]
        end = places[k] if k < count else 2 * high - places[-1]
        ends = min(rises[max(k - 1, 0)], 1e300), min(rises[min(k, count - 1)], 1e300)
        effort = (math.sqrt(ends[0] + margin) + math.sqrt(ends[1] + margin)) / (end - start)
        if end - start > least and effort < easiest:
            found, easiest = start + (end - start) * (0.4 + 0.2 * uniform(stream)), effort
    return found if math.isnan(found) else min(max(found, low), high)
