"""The parameters of a model that is fitted to data."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from islands.core.streams import numpy_generator
from islands.core.types import Floats, Stream
from islands.spaces.box import FAR, Box
from islands.spaces.variables import in_order

Slopes = Callable[[Floats], Floats]
"""For each genome, J'WJ with J'Wr as a last column: the normal equations of the residuals r."""
DECADES = (0.0, 0.1, 0.5, 1.0, 1.0, 2.0, 4.0)


class Parameters(Box):
    """Named reals. One without bounds starts near a typical magnitude, or decades from it."""

    kind = "a fitted model's parameters"

    def __init__(
        self,
        names: Sequence[str],
        bounds: Mapping[str, tuple[float, float]],
        magnitudes: Floats,
        slopes: Slopes,
    ) -> None:
        super().__init__(*zip(*(bounds.get(name, (-FAR, FAR)) for name in names), strict=True))
        self.names, self.slopes, self._magnitudes = list(names), slopes, magnitudes
        self._starts_evenly = False
        self._is_open = self.width >= FAR
        self.width = np.where(self._is_open, 1.0, self.width)

    def start_evenly_and_lift_bounds(self) -> None:
        self._starts_evenly = True
        self.low, self.high = np.full(self.length, -FAR), np.full(self.length, FAR)

    def sample(self, count: int, stream: Stream) -> Floats:
        if self._starts_evenly:
            return super().sample(count, stream)
        rng, shape = numpy_generator(stream), (count, self.length)
        is_unit = rng.random(shape) < rng.random((count, 1))
        sizes = np.where(is_unit, 1.0, rng.choice(self._magnitudes, shape))
        sizes *= 10 ** (rng.choice(DECADES, (count, 1)) * rng.normal(size=shape))
        scaled = np.where(rng.random(shape) < 0.25, -sizes, sizes)
        inside = (self.low <= scaled) & (scaled <= self.high)
        off_bound = np.where(self.low > -FAR, self.low + abs(sizes), self.high - abs(sizes))
        even = np.where(self._is_open, off_bound, super().sample(count, stream))
        by_scale = inside & (self._is_open | (rng.random((count, 1)) < 0.5))
        return np.clip(np.where(by_scale, scaled, even), self.low, self.high)

    def decode(self, genome: Floats) -> Any:
        return dict(zip(self.names, genome.tolist(), strict=True))

    def encode(self, solution: Any) -> Floats:
        return super().encode(in_order(solution, self.names))
