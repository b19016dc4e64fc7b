"""A generation: each tour gives way to the child that gains most for the diversity it costs."""

import math
from typing import NamedTuple

import numpy as np

from islands.algorithms.eax.child import Workspace, apply, make_child, trace
from islands.algorithms.eax.cycles import ab_cycles, adjacent_cycles, block_around, fill_links
from islands.algorithms.eax.two_opt import ROUNDING
from islands.core.jit import helper, kernel
from islands.core.streams import distinct
from islands.core.types import Floats, Genomes, Indices, Stream
from islands.spaces.tours import Metric, distance

LEAST_LOSS = 1e-9
Cities = tuple[Metric, Genomes]


class _EdgeCounts(NamedTuple):
    """How many tours have each edge, as a chain of entries for its lower city."""

    heads: Genomes
    """Each city's first entry, and last of all the count of entries."""
    entries: Genomes
    """The other city, the count, and the next entry."""


@helper
def _entry(counts: _EdgeCounts, a: int, b: int) -> int:
    heads, entries = counts
    low, high = min(a, b), max(a, b)
    last, at = -1, heads[low]
    while at >= 0 and entries[at, 0] != high:
        last, at = at, entries[at, 2]
    if at < 0:
        at, heads[-1] = heads[-1], heads[-1] + 1
        entries[at, 0], entries[at, 1], entries[at, 2] = high, 0, -1
        if last < 0:
            heads[low] = at
        else:
            entries[last, 2] = at
    return int(at)


@kernel
def _with_room(counts: _EdgeCounts, more: int) -> _EdgeCounts:
    heads, entries = counts
    if heads[-1] + more <= len(entries):
        return counts
    spare = np.empty((len(entries) + more, 3), np.int32)
    return _EdgeCounts(heads, np.concatenate((entries, spare)))


@kernel
def _recount(counts: _EdgeCounts, changes: Indices, direction: int, terms: Floats) -> float:
    """Count the changes in, or out again. Returns the change in the edges' entropy."""
    entropy = 0.0
    for k in range(len(changes)):
        row = k if direction > 0 else len(changes) - 1 - k
        at = _entry(counts, changes[row, 0], changes[row, 1])
        before = counts.entries[at, 1]
        counts.entries[at, 1] = after = before + direction * changes[row, 2]
        entropy += terms[after] - terms[before]
    return entropy


@kernel
def breed(
    tours: Genomes, lengths: Floats, children: int, in_blocks: bool, cities: Cities, stream: Stream
) -> int:
    """Change the tours and their lengths in place. Returns how many have changed."""
    (count, n), (metric, neighbours) = tours.shape, cities
    counts = _EdgeCounts(np.full(n + 1, -1, np.int32), np.empty((4 * n, 3), np.int32))
    counts.heads[-1], terms = 0, np.zeros(count + 1)
    for i in range(count):
        counts, terms[i + 1] = _with_room(counts, n), (i + 1) / count * math.log(count / (i + 1))
        for place in range(n):
            counts.entries[_entry(counts, tours[i, place - 1], tours[i, place]), 1] += 1
    places, (links, b_links) = np.empty(n, np.int32), np.empty((2, n, 2), np.int32)
    changes, members = np.empty((4 * n, 3), np.int64), np.empty(n, np.int64)
    is_member, order, replaced = np.zeros(n, np.bool_), distinct(stream, count, count), 0
    forth, back = count // count, -(count // count)  # not literals, which would compile twice
    for turn in range(count):
        a, b = order[turn - 1], order[turn]
        work = Workspace(tours[a], places, links, changes, members, is_member)
        fill_links(links, tours[a])
        fill_links(b_links, tours[b])
        for place in range(n):
            places[tours[a, place]] = place
        cycles = ab_cycles(links, b_links, n if in_blocks else children, stream)
        found, noise = len(cycles.starts) - 1, ROUNDING * abs(lengths[a])
        adjacent, centres = members[:0], np.arange(found)
        if in_blocks and found:
            adjacent = adjacent_cycles(cycles, places)
            centres = -np.diff(cycles.starts) * n + centres
            centres.sort()
        best, best_merit, best_gain = changes[:0], 0.0, 0.0
        for centre in centres[:children] % n:
            if in_blocks:
                is_in = block_around(centre, cycles.starts, adjacent, stream)
            else:
                is_in = np.arange(found) == centre
            made, gain = changes[: make_child(work, cycles, is_in, metric, neighbours)], 0.0
            apply(links, made, back)
            for k in range(len(made)):
                gain -= made[k, 2] * distance(metric, made[k, 0], made[k, 1])
            # A copy of B, or a child that is more B than A, would only cost diversity.
            is_like_b = abs(lengths[a] - gain - lengths[b]) <= noise
            if gain <= noise or is_like_b or (in_blocks and 2 * len(made) > len(cycles.cities) + 8):
                continue
            counts = _with_room(counts, len(made))
            merit = gain / max(-_recount(counts, made, forth, terms), LEAST_LOSS)
            _recount(counts, made, back, terms)
            if merit > best_merit:
                best, best_merit, best_gain = made.copy(), merit, gain
        if len(best):
            apply(links, best, forth)
            _recount(counts, best, forth, terms)
            trace(links, 0, tours[a])
            lengths[a], replaced = lengths[a] - best_gain, replaced + 1
    return replaced
