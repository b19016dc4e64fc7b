"""2-opt over neighbour lists, which tries a city again only when one of its edges has changed."""

import numpy as np

from islands.core.jit import helper, kernel
from islands.core.types import Genomes
from islands.spaces.tours import Metric, distance

ROUNDING = 1e-12
"""A gain below this share of the edges involved may be an error of rounding."""


@helper
def _reverse(tour: Genomes, places: Genomes, first: int, last: int) -> None:
    """Reverse the path between two places, or the rest of the tour if that is shorter."""
    n = len(tour)
    count = (last - first) % n + 1
    if 2 * count > n:
        first, last, count = (last + 1) % n, (first - 1) % n, n - count
    for _ in range(count // 2):
        tour[first], tour[last] = tour[last], tour[first]
        places[tour[first]], places[tour[last]] = first, last
        first, last = first + 1 if first + 1 < n else 0, last - 1 if last else n - 1


@kernel
def two_opt(tour: Genomes, metric: Metric, neighbours: Genomes) -> None:
    n = len(tour)
    places, queue, is_queued = np.empty(n, np.int32), tour.copy(), np.ones(n, np.bool_)
    for place in range(n):
        places[tour[place]] = place
    head, tail = 0, n
    while head < tail:
        a = queue[head % n]
        head, is_queued[a] = head + 1, False
        for step in (1, -1):
            b = tour[(places[a] + step) % n]
            old = distance(metric, a, b)
            for c in neighbours[a]:
                new = distance(metric, a, c)
                if new >= old:
                    break
                d = tour[(places[c] + step) % n]
                other = distance(metric, c, d)
                if old + other - new - distance(metric, b, d) > ROUNDING * (abs(old) + abs(other)):
                    first, last = (b, c) if step == 1 else (c, b)
                    _reverse(tour, places, places[first], places[last])
                    for city in (a, b, c, d):
                        if not is_queued[city]:
                            queue[tail % n], is_queued[city], tail = city, True, tail + 1
                    break


@kernel
def nearest_first(order: Genomes, neighbours: Genomes) -> Genomes:
    """A tour that goes on to the nearest free city, or else to the next free one of `order`."""
    tour, is_free = np.empty_like(order), np.ones(len(order), np.bool_)
    city, spent = order[0], 0
    for place in range(len(order)):
        while not is_free[order[spent]]:
            spent += 1
        following = order[spent]
        if place:
            for near in neighbours[city]:
                if is_free[near]:
                    following = near
                    break
        tour[place] = city = following
        is_free[city] = False
    return tour
