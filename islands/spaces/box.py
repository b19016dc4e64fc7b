from collections.abc import Sequence
from typing import Any

import numpy as np

from islands.core.calls import is_unchanged
from islands.core.jit import kernel
from islands.core.streams import uniform
from islands.core.types import Columns, Floats, Stream
from islands.errors import BadInput
from islands.spaces.space import Space, numbered

# Far enough to count as unbounded, and near enough that squares stay finite.
FAR = 1e150


class Box(Space):
    """Real vectors between the bounds `low` and `high`, each a list with a number per variable."""

    kind = "real numbers"

    def __init__(self, low: Sequence[float], high: Sequence[float]) -> None:
        self.start_low = np.array(low, dtype=np.float64)
        self.start_high = np.array(high, dtype=np.float64)
        self.length = len(self.start_low)
        self.width = self.start_high - self.start_low
        self.low, self.high = self.start_low, self.start_high

    def sample(self, count: int, stream: Stream) -> Floats:
        return _sample(count, self.start_low, self.start_high, stream)

    def grain(self, genome: Floats) -> Floats:
        """The least change of each gene that changes the solution here: 0 for a real number."""
        return np.zeros(self.length)

    def decode(self, genome: Floats) -> Any:
        return genome.tolist()

    def table(self, genomes: Floats) -> Columns:
        return numbered(genomes) if is_unchanged(self, Box, "decode") else super().table(genomes)

    def encode(self, solution: Any) -> Floats:
        try:
            genome = np.array(solution, dtype=np.float64)
        except (TypeError, ValueError):
            genome = np.empty(0)
        if genome.shape != (self.length,):
            raise BadInput(f"{solution!r} is not a list of {self.length} numbers.")
        if not np.all((self.low <= genome) & (genome <= self.high)):
            raise BadInput(f"{solution!r} is outside the bounds.")
        return genome


@kernel
def _sample(count: int, low: Floats, high: Floats, stream: Stream) -> Floats:
    genomes = np.empty((count, len(low)))
    for i in range(count):
        for j in range(len(low)):
            genomes[i, j] = min(low[j] + uniform(stream) * (high[j] - low[j]), high[j])
    return genomes
