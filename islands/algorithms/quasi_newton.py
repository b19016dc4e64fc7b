"""A local search: L-BFGS on slopes from finite differences, started again and again."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.record import gap, is_flat, note_record, score_of
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.jit import summing_kernel
from islands.core.linear import dot
from islands.core.ordering import VALUE, VIOLATION, ranked
from islands.core.streams import numpy_generator
from islands.core.types import Floats, Plain, Scores, Stream
from islands.spaces.box import Box

MOST_PROBED = 128
"""Variables in one request."""
FORWARD_PROBE, CENTRAL_PROBE = 1e-9, 1e-8
LADDER = np.array([0.3, 1.0, 2.5])
"""The multiples of a step that are tried together."""
RETREAT, MOST_MISSES = 27, 3
FIRST_STEP = 0.1
HOPELESS, MOST_SLOW_STEPS = 0.05, 2
"""A step is slow if it gains less than this share of the distance from the record."""
NEAR = 0.01
"""A descent that comes this near the record has found nothing new."""
SAMPLES, HOP_SAMPLES, LEAST_HOP, FURTHER_HOPS = 10, 2, 0.1, 0.3


@dataclass(frozen=True)
class QuasiNewton(Algorithm):
    """Descends from the record whenever another island sets one, and otherwise from fresh samples.

    With `hop`, every descent starts from the record with a variable drawn anew: basin hopping.
    Steps and slopes are in units of each variable's range. Integers and choices are held fixed.
    """

    spaces = (Box,)
    pairs: Annotated[int, Ge(1), Le(1000)]
    hop: bool

    def begin(self, state: State[Box]) -> None:
        note_record(state)
        state.memory |= {"phase": "sample", "is_invited": True}

    def ask(self, state: State[Box]) -> Floats:
        memory, space = state.memory, state.space
        memory["is_invited"] |= note_record(state)  # whether a new record awaits a descent
        if memory["phase"] == "sample" and memory["is_invited"] and not self.hop:
            memory["is_invited"] = False
            self._start(memory, memory["record"][0], memory["record_score"])
        if memory["phase"] == "begin":
            is_real = (space.grain(memory["point"]) == 0) & (space.width > 0)
            memory["free"] = np.flatnonzero(is_real)
            memory["phase"] = "slope" if is_real.any() else "sample"
        if memory["phase"] == "slope":
            return _probes(memory, space)
        if memory["phase"] == "sample":
            samples = state.sample(SAMPLES)
            return _hops(memory["record"], samples, space, state.stream) if self.hop else samples
        memory["width"] = space.width
        steps = np.outer(LADDER * memory["reach"], memory["direction"] * space.width)
        trials: Floats = np.minimum(np.maximum(memory["point"] + steps, space.low), space.high)
        return trials

    def tell(self, state: State[Box], batch: Evaluations) -> None:
        memory = state.memory
        memory["is_invited"] |= note_record(state)
        best = ranked(batch.scores, 1, False)[0]
        if memory["phase"] == "sample":
            self._start(memory, batch.genomes[best], batch.scores[best : best + 1])
        elif memory["phase"] == "slope":
            self._take_slopes(memory, batch.scores)
        else:
            _take_step(memory, batch.genomes, batch.scores, best)
        state.genomes, state.scores = memory["point"][None].copy(), memory["score"].copy()
        if note_record(state):
            memory["is_invited"] = False

    def _start(self, memory: Plain, point: Floats, score: Scores) -> None:
        memory |= {
            "phase": "begin" if score[0, VIOLATION] < math.inf else "sample",
            "point": point.copy(),
            "score": score.copy(),
            "slope": np.zeros(len(point)),
            "old_slope": np.zeros(len(point)),
            "step": np.zeros(len(point)),
            "moves": np.zeros((0, 2, len(point))),
            "probed": 0,
            "is_central": False,
            "slow_steps": 0,
        }

    def _take_slopes(self, memory: Plain, scores: Scores) -> None:
        offsets, here = memory["offsets"], memory["score"][0]
        columns = memory["free"][memory["probed"] :][:MOST_PROBED]
        column = VIOLATION if here[VIOLATION] else VALUE
        has_value = scores[:, VIOLATION] < math.inf
        rises = np.where(has_value, scores[:, column] - here[column], 0).reshape(offsets.shape)
        offsets = offsets * has_value.reshape(offsets.shape)
        with np.errstate(all="ignore"):
            slopes = (rises * offsets).sum(axis=0) / (offsets * offsets).sum(axis=0)
        is_blocked = memory["edges"] * slopes < 0
        memory["slope"][columns] = np.where(np.isfinite(slopes) & ~is_blocked, slopes, 0)
        memory["probed"] += len(columns)
        if memory["probed"] < len(memory["free"]):
            return
        slope, step = memory["slope"], memory["step"]
        move = np.array([[step, slope - memory["old_slope"]]])
        if 0 < dot(step, move[0, 1]) < math.inf:
            memory["moves"] = np.concatenate([memory["moves"], move])[-self.pairs :]
        direction = _direction(slope, memory["moves"])
        memory |= {"direction": direction, "old_slope": slope.copy(), "probed": 0}
        memory |= {"phase": "line", "reach": 1.0, "misses": 0, "step": 0 * step}
        if not 0 < dot(direction, direction) < math.inf:
            memory["phase"] = "sample"


def _hops(record: Floats, samples: Floats, space: Box, stream: Stream) -> Floats:
    """The record, with a variable or two taken from samples that differ much in them."""
    rng = numpy_generator(stream)
    is_drawn = rng.random(space.length) < FURTHER_HOPS / space.length
    is_drawn[rng.integers(space.length)] = True
    is_far = (abs(samples - record) * is_drawn - LEAST_HOP * space.width).max(axis=1) > 0
    is_far[0] |= not is_far.any()
    return np.where(is_drawn, samples[is_far][:HOP_SAMPLES], record)


def _probes(memory: Plain, space: Box) -> Floats:
    columns = memory["free"][memory["probed"] :][:MOST_PROBED]
    point, width = memory["point"][columns], space.width[columns]
    low, high = space.low[columns], space.high[columns]
    size = np.maximum(width, abs(point))
    if memory["is_central"]:
        moved = point + np.outer([CENTRAL_PROBE, -CENTRAL_PROBE], size)
    else:
        moved = (point + np.where(high - point > point - low, size, -size) * FORWARD_PROBE)[None]
    moved = np.minimum(np.maximum(moved, low), high)
    memory["offsets"] = (moved - point) / width
    memory["edges"] = 1.0 * (point >= high) - (point <= low)
    probes = np.repeat(memory["point"][None], moved.size, axis=0)
    probes[np.arange(moved.size), np.resize(columns, moved.size)] = moved.ravel()
    return probes


def _take_step(memory: Plain, genomes: Floats, scores: Scores, best: int) -> None:
    before, after = score_of(memory["score"]), score_of(scores, best)
    if after < before:
        width = memory["width"]
        memory["step"] += (genomes[best] - memory["point"]) / np.where(width > 0, width, 1)
        memory["point"], memory["score"] = genomes[best].copy(), scores[best : best + 1].copy()
        gain = gap(before, after)
        behind = gap(after, score_of(memory["record_score"]))
        is_slow = gain <= HOPELESS * behind or is_flat(gain, after)
        memory["slow_steps"] = memory["slow_steps"] + 1 if is_slow else 0
        is_known = behind > 0 and np.all(abs(memory["point"] - memory["record"]) <= NEAR * width)
        is_over = is_known or memory["slow_steps"] >= MOST_SLOW_STEPS
        memory["phase"] = "sample" if is_over else "slope"
    elif (misses := memory["misses"] + 1) < MOST_MISSES + 3 * (not len(memory["moves"])):
        memory |= {"misses": misses, "reach": memory["reach"] / RETREAT}
    elif memory["is_central"]:
        memory["phase"] = "sample"
    else:
        memory |= {"is_central": True, "phase": "slope"}


@summing_kernel
def _direction(slope: Floats, moves: Floats) -> Floats:
    """The two-loop recursion (Nocedal and Wright, algorithm 7.4) over pairs of step and change."""
    direction, shares = slope.copy(), np.empty(len(moves))
    for k in range(len(moves) - 1, -1, -1):
        shares[k] = dot(moves[k, 0], direction) / dot(moves[k, 0], moves[k, 1])
        for i in range(len(slope)):
            direction[i] -= shares[k] * moves[k, 1, i]
    scale = FIRST_STEP / math.sqrt(dot(slope, slope))
    if len(moves):
        scale = dot(moves[-1, 0], moves[-1, 0]) / dot(moves[-1, 0], moves[-1, 1])
    for i in range(len(slope)):
        direction[i] *= scale
    for k in range(len(moves)):
        share = shares[k] - dot(moves[k, 1], direction) / dot(moves[k, 0], moves[k, 1])
        for i in range(len(slope)):
            direction[i] += share * moves[k, 0, i]
    for i in range(len(slope)):
        direction[i] = -direction[i] if slope[i] else 0.0
    return direction
