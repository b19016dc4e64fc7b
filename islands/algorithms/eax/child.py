"""A child as a list of changes to tour A, so that its cost follows the changes and not the tour."""

import math
from typing import NamedTuple

import numpy as np

from islands.algorithms.eax.cycles import Cycles, cut_place, relink
from islands.core.jit import helper, kernel
from islands.core.types import Genomes, Indices
from islands.spaces.tours import Metric, distance

NEAR = 10
"""The neighbours that are tried first for joining a subtour to another."""
REMOVED, ADDED = -1, 1


class Workspace(NamedTuple):
    """Tour A while children are tried on it."""

    tour: Genomes
    places: Genomes
    links: Genomes
    changes: Indices
    """A row for each edge that was removed or added: its cities, and which of the two."""
    members: Indices
    is_member: Genomes


@kernel
def apply(links: Genomes, changes: Indices, direction: int) -> None:
    """Make the changes, or with a direction of -1 undo them."""
    for k in range(len(changes)):
        row = k if direction > 0 else len(changes) - 1 - k
        a, b = changes[row, 0], changes[row, 1]
        if changes[row, 2] * direction == ADDED:
            relink(links, a, -1, b)
            relink(links, b, -1, a)
        else:
            relink(links, a, b, -1)
            relink(links, b, a, -1)


@helper
def trace(links: Genomes, start: int, path: Genomes) -> int:
    """Write the closed path through a city, and return its length."""
    last, city, count = links[start, 0], start, 0
    while count == 0 or city != start:
        path[count], count = city, count + 1
        last, city = city, links[city, 0] + links[city, 1] - last
    return count


@helper
def _note(changes: Indices, count: int, a: int, b: int, kind: int) -> int:
    changes[count, 0], changes[count, 1], changes[count, 2] = a, b, kind
    return count + 1


@helper
def _segment(cuts: Indices, place: int) -> int:
    """Segment s runs from just after cut s - 1 up to cut s."""
    low, high = 0, len(cuts)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cuts[middle] < place else (low, middle)
    return low if low < len(cuts) else 0


@helper
def _root(parents: Indices, segment: int) -> int:
    while parents[segment] != segment:
        parents[segment] = parents[parents[segment]]
        segment = parents[segment]
    return segment


@helper
def _unite(parents: Indices, sizes: Indices, cuts: Indices, place: int, other_place: int) -> int:
    a, b = _root(parents, _segment(cuts, place)), _root(parents, _segment(cuts, other_place))
    if a != b:
        parents[a], sizes[b], sizes[a] = b, sizes[a] + sizes[b], 0
    return int(a != b)


@kernel
def _cheapest_join(
    work: Workspace, size: int, metric: Metric, neighbours: Genomes
) -> tuple[int, int, int, int]:
    """Edges a-b of the subtour in `members` and c-d of another, to replace by a-c and b-d."""
    links, is_member, members = work.links, work.is_member, work.members[:size]
    for city in members:
        is_member[city] = True
    least, join = math.inf, (0, 0, 0, 0)
    for reach in range(3):  # a cluster may have no neighbour outside itself
        for a in members[:: 1 if reach < 2 else 1 + size // NEAR]:
            tried = work.tour if reach == 2 else neighbours[a, : NEAR * (1 + 9 * reach)]
            for c in tried:
                if is_member[c]:
                    continue
                across = distance(metric, a, c)
                for b in links[a]:
                    opened = across - distance(metric, a, b)
                    for d in links[c]:
                        cost = opened + distance(metric, b, d) - distance(metric, c, d)
                        if cost < least:
                            least, join = cost, (a, int(b), int(c), int(d))
        if least < math.inf:
            break
    for city in members:
        is_member[city] = False
    return join


@kernel
def make_child(
    work: Workspace, cycles: Cycles, is_in: Genomes, metric: Metric, neighbours: Genomes
) -> int:
    """Swap the chosen cycles' edges, and join the subtours. Returns the count of changes."""
    (tour, places, links, changes, members, _), (cities, starts), count = work, cycles, 0
    for parity, change in enumerate((REMOVED, ADDED)):
        for cycle in range(len(is_in)):
            if is_in[cycle]:
                start, end = starts[cycle], starts[cycle + 1]
                for k in range(start + parity, end, 2):
                    following = cities[k + 1 if k + 1 < end else start]
                    count = _note(changes, count, cities[k], following, change)
    apply(links, changes[:count], count // count)
    subtours = count // 2
    cuts, parents, sizes = np.empty(subtours, np.int64), np.arange(subtours), np.arange(subtours)
    for k in range(len(cuts)):
        cuts[k] = cut_place(places, changes[k, 0], changes[k, 1])
    cuts.sort()
    for k in range(len(cuts)):
        sizes[k] = (cuts[k] - cuts[k - 1]) % len(tour)
    for k in range(len(cuts), count):
        subtours -= _unite(parents, sizes, cuts, places[changes[k, 0]], places[changes[k, 1]])
    for _ in range(subtours - 1):
        smallest = _root(parents, 0)
        for k in range(len(sizes)):
            smallest = k if 0 < sizes[k] < sizes[smallest] else smallest
        size = trace(links, tour[cuts[smallest]], members)
        a, b, c, d = _cheapest_join(work, size, metric, neighbours)
        for u, v, kind in ((a, b, REMOVED), (c, d, REMOVED), (a, c, ADDED), (b, d, ADDED)):
            count = _note(changes, count, u, v, kind)
        apply(links, changes[count - 4 : count], count // count)
        _unite(parents, sizes, cuts, places[a], places[c])
    return count
