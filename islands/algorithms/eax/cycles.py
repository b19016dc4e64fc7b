"""AB-cycles, which alternate between the edges of two tours, and the sets that a child takes.

Links hold each city's two neighbours in a tour, or -1 where there is none.
"""

from typing import NamedTuple

import numpy as np

from islands.core.jit import helper, kernel
from islands.core.streams import below, uniform, word
from islands.core.types import Genomes, Indices, Stream

TABU_PATIENCE, LONGEST_TABU = 20, 10


class Cycles(NamedTuple):
    cities: Indices
    """The cycles one after another. From an even place to the next is an edge of tour A."""
    starts: Indices


@helper
def fill_links(links: Genomes, tour: Genomes) -> None:
    last = tour[-1]
    for city in tour:
        links[city, 0], links[last, 1], last = last, city, city


@helper
def relink(links: Genomes, city: int, old: int, new: int) -> None:
    links[city, 0 if links[city, 0] == old else 1] = new


@helper
def cut_place(places: Genomes, a: int, b: int) -> int:
    """The place in tour A from which its edge between two cities leads to the next."""
    low, high = min(places[a], places[b]), max(places[a], places[b])
    return int(low if high - low == 1 else high)


@kernel
def ab_cycles(a_links: Genomes, b_links: Genomes, most: int, stream: Stream) -> Cycles:
    """Up to `most` cycles, by a random walk over the edges that the tours do not share."""
    n = len(a_links)
    left, seen = np.empty((2, n, 2), np.int32), np.empty((2, n), np.int32)
    unspent, count = np.empty(n, np.int64), 0
    for city in range(n):
        for side in range(2):
            own, other = a_links[city, side], b_links[city, side]
            left[0, city, side] = -1 if own == b_links[city, 0] or own == b_links[city, 1] else own
            is_shared = other == a_links[city, 0] or other == a_links[city, 1]
            left[1, city, side], seen[side, city] = -1 if is_shared else other, -1
        unspent[count] = city
        count += max(left[0, city, 0], left[0, city, 1]) >= 0
    path, cities = np.empty(2 * count + 1, np.int64), np.empty(2 * count, np.int64)
    starts, found = np.zeros(count + 1, np.int64), 0
    while count and found < most:
        pick = below(stream, count)
        city = path[0] = unspent[pick]
        if max(left[0, city, 0], left[0, city, 1]) < 0:
            count, unspent[pick] = count - 1, unspent[count - 1]
            continue
        end = seen[0, city] = 0
        while found < most:
            edges, here = left[end % 2], path[end]
            first, second = edges[here, 0], edges[here, 1]
            side = int(first < 0 or (second >= 0 and word(stream) & np.uint64(1) > 0))
            there, edges[here, side] = edges[here, side], -1
            relink(edges, there, here, -1)
            end += 1
            path[end], back = there, seen[end % 2, there]
            if back < 0:
                seen[end % 2, there] = end
                continue
            for k in range(end - back):
                cities[starts[found] + k] = path[back + back % 2 + k]
            for k in range(back + 1, end):
                seen[k % 2, path[k]] = -1
            starts[found + 1], found, end = starts[found] + end - back, found + 1, back
            if end == 0:
                break
        seen[0, city] = -1
    return Cycles(cities[: starts[found]], starts[: found + 1])


@kernel
def adjacent_cycles(cycles: Cycles, places: Genomes) -> Indices:
    """For each of their edges of A, the cycles of the previous and of the next such edge in A."""
    cities, starts = cycles
    at_place, owners = np.full(len(places), -1), np.empty(len(cities) // 2, np.int64)
    for cycle in range(len(starts) - 1):
        for k in range(starts[cycle], starts[cycle + 1], 2):
            at_place[cut_place(places, cities[k], cities[k + 1])], owners[k // 2] = k // 2, cycle
    adjacent, last = np.empty(len(cities), np.int64), -1
    for _ in range(2):  # the second lap closes the ring
        for edge in at_place:
            if edge >= 0:
                if last >= 0:
                    adjacent[2 * edge], adjacent[2 * last + 1] = owners[last], owners[edge]
                last = edge
    return adjacent


@helper
def _flip(cycle: int, is_in: Genomes, touching: Indices, starts: Indices, adjacent: Indices) -> int:
    """Take a cycle in or out. Returns the change in the set's boundary."""
    is_in[cycle], change = not is_in[cycle], 0
    for other in adjacent[starts[cycle] : starts[cycle + 1]]:
        if other != cycle:
            touching[other] += 1 if is_in[cycle] else -1
            change += -1 if is_in[other] == is_in[cycle] else 1
    return change


@kernel
def block_around(centre: int, starts: Indices, adjacent: Indices, stream: Stream) -> Genomes:
    """A set of cycles with a short boundary in A, which leaves few subtours: a tabu search."""
    count = len(starts) - 1
    is_in, touching = np.zeros(count, np.bool_), np.zeros(count, np.int64)
    sides, tabu_until = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for cycle in range(count):
        for other in adjacent[starts[cycle] : starts[cycle + 1]]:
            sides[cycle] += other != cycle
    boundary, size = _flip(centre, is_in, touching, starts, adjacent), np.diff(starts)
    beside = touching > 0
    for cycle in range(count):
        if beside[cycle] and size[cycle] < size[centre] and uniform(stream) < 0.5:
            boundary += _flip(cycle, is_in, touching, starts, adjacent)
    best, least, step, last_gain = is_in.copy(), boundary, 0, 0
    while step - last_gain < TABU_PATIENCE:
        chosen, lowest, step = -1, 1 << 40, step + 1
        for cycle in range(count):
            if cycle != centre and (is_in[cycle] or touching[cycle] > 0):
                change = (sides[cycle] - 2 * touching[cycle]) * (-1 if is_in[cycle] else 1)
                if change < lowest and (tabu_until[cycle] < step or boundary + change < least):
                    chosen, lowest = cycle, change
        if chosen >= 0:
            boundary += _flip(chosen, is_in, touching, starts, adjacent)
            tabu_until[chosen] = step + 1 + below(stream, LONGEST_TABU)
            if boundary < least:
                best, least, last_gain = is_in.copy(), boundary, step
    return best
