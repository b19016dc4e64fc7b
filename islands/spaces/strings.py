from typing import Any

import numpy as np

from islands.core.jit import kernel
from islands.core.streams import below
from islands.core.types import Genomes, Stream
from islands.errors import BadInput
from islands.spaces.space import Space


class Strings(Space):
    """Strings of one length. A gene is a character's code: `first_code` plus its place."""

    kind = "strings"

    def __init__(self, alphabet: str, length: int, first_code: int = 0) -> None:
        self.alphabet = alphabet
        self.length = length
        self.low = first_code
        self.high = first_code + len(alphabet) - 1
        self.dtype = np.uint8 if self.high < 256 else np.int32

    def sample(self, count: int, stream: Stream) -> Genomes:
        genomes = np.empty((count, self.length), self.dtype)
        _fill(genomes, self.low, self.high, stream)
        return genomes

    def decode(self, genome: Genomes) -> str:
        return "".join(self.alphabet[code - self.low] for code in genome.tolist())

    def encode(self, solution: Any) -> Genomes:
        codes = {character: self.low + place for place, character in enumerate(self.alphabet)}
        if not isinstance(solution, str) or len(solution) != self.length:
            raise BadInput(f"{solution!r} is not a quoted string of {self.length} characters.")
        if foreign := set(solution) - set(codes):
            raise BadInput(f"{solution!r} holds {min(foreign)!r}, which is not in the alphabet.")
        return np.array([codes[character] for character in solution], self.dtype)


class Bits(Strings):
    kind = "bit strings"

    def __init__(self, length: int) -> None:
        super().__init__("01", length)


@kernel
def _fill(genomes: Genomes, low: int, high: int, stream: Stream) -> None:
    for i in range(genomes.shape[0]):
        for j in range(genomes.shape[1]):
            genomes[i, j] = low + below(stream, high - low + 1)
