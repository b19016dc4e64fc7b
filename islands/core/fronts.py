"""Pareto ranks and crowding, as in NSGA-II (Deb et al. 2002).

With several objectives, a row of scores is its violation, a zero, and then the objectives. So the
plain ordering sees only failures and violations, and dominance decides the rest.
"""

import math

import numpy as np

from islands.core.jit import helper, kernel
from islands.core.ordering import VALUE, VIOLATION, Failure
from islands.core.types import Floats, Indices, Scores

OBJECTIVES = 2
"""The column of the first objective."""


@kernel
def to_front_scores(values: Floats, signs: Floats) -> Scores:
    scores = np.zeros((len(values), OBJECTIVES + len(signs)))
    for i in range(len(values)):
        for j in range(len(signs)):
            if math.isfinite(values[i, j]):
                scores[i, OBJECTIVES + j] = signs[j] * values[i, j]
            else:
                scores[i, VIOLATION], scores[i, VALUE] = math.inf, Failure.NOT_FINITE.value
    return scores


@helper
def _is_before(scores: Scores, a: int, b: int, start: int, stop: int) -> bool:
    for column in range(start, stop):
        if scores[a, column] != scores[b, column]:
            return bool(scores[a, column] < scores[b, column])
    return False


@kernel
def _sorted_by(scores: Scores, rows: Indices, start: int, stop: int) -> Indices:
    """Places in `rows`, in the order of those columns. A merge sort: numba's takes one key."""
    count, width = len(rows), 1
    order, spare = np.arange(count), np.empty(count, np.int64)
    while width < count:
        for low in range(0, count, 2 * width):
            middle, high = min(low + width, count), min(low + 2 * width, count)
            left, right = low, middle
            for place in range(low, high):
                if left == middle or (
                    right < high
                    and _is_before(scores, rows[order[right]], rows[order[left]], start, stop)
                ):
                    spare[place], right = order[right], right + 1
                else:
                    spare[place], left = order[left], left + 1
        order, spare, width = spare, order, 2 * width
    return order


@helper
def _is_covered(scores: Scores, row: int, member: int, earlier: Indices) -> bool:
    """Whether a front dominates or repeats a row. Its members are no worse in the first column."""
    while member >= 0:
        covers = True
        for column in range(OBJECTIVES + 1, scores.shape[1]):
            covers &= scores[member, column] <= scores[row, column]
        if covers or scores.shape[1] == OBJECTIVES + 2:  # of two, the latest member decides
            return covers
        member = earlier[member]
    return False


@kernel
def pareto_ranks(scores: Scores) -> Indices:
    """Each row's front, from 0. A repeat ranks behind its first. Zhang et al.'s ENS-BS."""
    count = len(scores)
    ranks, latest, earlier = np.arange(count), np.arange(count), np.arange(count)
    fronts, floor, violation = 0, 0, 0.0
    for row in _sorted_by(scores, ranks, count - count, scores.shape[1]):
        if scores[row, VIOLATION] > violation:
            floor, violation = fronts, scores[row, VIOLATION]
        low, high = floor, fronts
        while low < high:
            middle = (low + high) // 2
            if _is_covered(scores, row, latest[middle], earlier):
                low = middle + 1
            else:
                high = middle
        earlier[row] = latest[low] if low < fronts else -1
        ranks[row], latest[low], fronts = low, row, max(fronts, low + 1)
    return ranks


@helper
def _room(scores: Scores, rows: Indices, sides: Indices, scales: Floats, place: int) -> float:
    room = 0.0
    for j in range(len(scales)):
        below, above = sides[j, place, 0], sides[j, place, 1]
        if scales[j] > 0 and min(below, above) < 0:
            return 1e300
        column = OBJECTIVES + j
        room += (scores[rows[above], column] / 2 - scores[rows[below], column] / 2) * scales[j]
    return room


@helper
def _replay(winners: Indices, rooms: Floats, node: int) -> None:
    """Bring a knock-out tree of the least room up to date, above one of its leaves."""
    while node > 1:
        a, b = winners[node], winners[node ^ 1]
        node >>= 1
        winners[node] = a if (rooms[a], -a) < (rooms[b], -b) else b


@kernel
def _crowding(scores: Scores, rows: Indices, keep: int) -> Floats:
    """Crowding distances in a front, and infinity for those that must go to leave `keep`.

    They go one at a time, so that a cluster keeps a member (Kukkonen and Deb 2006).
    """
    count, objectives = len(rows), scores.shape[1] - OBJECTIVES
    sides, scales = np.empty((objectives, count, 2), np.int64), np.empty(objectives)
    for j in range(objectives):
        column = OBJECTIVES + j
        order = _sorted_by(scores, rows, column, column + 1)
        span = scores[rows[order[-1]], column] / 2 - scores[rows[order[0]], column] / 2
        scales[j] = 1 / span if span > 1e-300 else 0.0
        for k in range(count):
            sides[j, order[k], 0] = order[k - 1] if k > 0 else -1
            sides[j, order[k], 1] = order[k + 1] if k + 1 < count else -1
    rooms, winners = np.empty(count), np.empty(2 * count, np.int64)
    for place in range(count):
        rooms[place], winners[count + place] = _room(scores, rows, sides, scales, place), place
    for node in range(count - 1, 0, -1):
        a, b = winners[2 * node], winners[2 * node + 1]
        winners[node] = a if (rooms[a], -a) < (rooms[b], -b) else b
    for _ in range(count - keep):
        gone = winners[1]
        rooms[gone] = math.inf
        _replay(winners, rooms, count + gone)
        for j in range(objectives):
            for side in range(2):
                beside = sides[j, gone, side]
                if beside >= 0:
                    sides[j, beside, 1 - side] = sides[j, gone, 1 - side]
                    rooms[beside] = _room(scores, rows, sides, scales, beside)
                    _replay(winners, rooms, count + beside)
    return rooms


@kernel
def survivors(scores: Scores, keep: int) -> tuple[Indices, Scores]:
    """The best `keep` rows, front by front and otherwise in their order, and their merits.

    A merit is a rank and a negated crowding distance: scores for any selection.
    """
    ranks = pareto_ranks(scores)
    ends = np.zeros(len(ranks) + 1, np.int64)
    for rank in ranks:
        ends[rank + 1] += 1
    for rank in range(len(ranks)):
        ends[rank + 1] += ends[rank]
    by_front = np.empty(len(ranks), np.int64)
    for row in range(len(ranks)):
        by_front[ends[ranks[row]]] = row
        ends[ranks[row]] += 1
    keep, count, rank = min(keep, len(ranks)), 0, 0
    kept, merits = np.empty(keep, np.int64), np.empty((keep, 2))
    while count < keep:
        rows = by_front[count : ends[rank]]
        rooms = _crowding(scores, rows, keep - count)
        for place in range(len(rows)):
            if rooms[place] < math.inf:
                kept[count], merits[count, 0], merits[count, 1] = rows[place], rank, -rooms[place]
                count += 1
        rank += 1
    return kept, merits


def front_of(scores: Scores) -> Indices:
    """The rows that no other dominates, without repeats and failures."""
    return np.flatnonzero((pareto_ranks(scores) == 0) & (scores[:, VIOLATION] < math.inf))
