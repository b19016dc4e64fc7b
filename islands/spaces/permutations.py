from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from islands.core.calls import is_unchanged
from islands.core.streams import distinct
from islands.core.types import Columns, Genomes, Stream
from islands.errors import BadInput
from islands.spaces.space import Points, numbered

LONGEST = 10**6


class Permutation(Points):
    """The orders of the numbers from 0 to `length` - 1."""

    kind = "permutations"
    suggestions = MappingProxyType({"crossover": "order", "mutation": "inversion"})

    def __init__(self, length: int) -> None:
        if not isinstance(length, int | np.integer) or not 2 <= length <= LONGEST:
            raise BadInput(f"A permutation has 2 to {LONGEST:,} items, not {length!r}.")
        self.length = int(length)
        self.low, self.high = 0, self.length - 1

    def as_plain(self) -> dict[str, Any]:
        return {"permutation": self.length}

    def sample(self, count: int, stream: Stream) -> Genomes:
        genomes = np.empty((count, self.length), np.int32)
        for genome in genomes:
            genome[:] = distinct(stream, self.length, self.length)
        return genomes

    def rows(self, genomes: Genomes) -> NDArray[np.int64]:
        return genomes.astype(np.int64)

    def decode(self, genome: Genomes) -> Any:
        return genome.tolist()

    def contains(self, genomes: Genomes) -> NDArray[np.bool_]:
        return np.asarray(np.all(np.sort(genomes) == np.arange(self.length), axis=1))

    def table(self, genomes: Genomes) -> Columns:
        return (
            numbered(self.rows(genomes))
            if is_unchanged(self, Permutation, "decode")
            else super().table(genomes)
        )

    def encode(self, solution: Any) -> Genomes:
        items = self.decode(np.arange(self.length))
        genes = {repr(item): gene for gene, item in enumerate(items)}
        given = list(map(repr, solution)) if isinstance(solution, list | tuple) else []
        if sorted(given) != sorted(genes):
            raise BadInput(f"{solution!r:.100} must hold each of {items!r:.60} once.")
        return np.array([genes[item] for item in given], np.int32)
