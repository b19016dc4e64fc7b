"""A box's bounds, as kernels take them."""

from islands.core.jit import helper
from islands.core.types import Floats
from islands.spaces.box import Box

Bounds = tuple[Floats, Floats, Floats]
"""Each variable's low, high and width."""


def bounds_of(space: Box) -> Bounds:
    return space.low, space.high, space.width


@helper
def pulled_inside(gene: float, parent: float, low: float, high: float) -> float:
    """Past a bound, go halfway from the parent to it: clamping piles genomes on the edge."""
    inside = low if gene < low else gene
    inside = high if inside > high else inside
    return gene if inside == gene else 0.5 * (parent + inside)
