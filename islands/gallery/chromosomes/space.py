"""Sets of chromosomes. A gene carries its locus, so it keeps its meaning wherever it moves."""

from dataclasses import dataclass
from types import MappingProxyType
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

from islands.core.jit import helper, kernel
from islands.core.streams import numpy_generator
from islands.core.types import Dimension, Genomes, Stream
from islands.errors import BadInput
from islands.spaces.space import Points
from islands.spaces.strings import Strings

MOST_ALLELES, MOST_LOCI, MOST_SETS = 1000, 100_000, 64
Dominance = Literal["order", "carried"]


@dataclass(frozen=True)
class Karyotype:
    """What `genome=` names: how a problem's letters are laid out and expressed."""

    ploidy: Annotated[int, Ge(1), Le(MOST_SETS)]
    chromosomes: Dimension
    dominance: Dominance


class Chromosomes(Points):
    """`ploidy` sets of chromosomes, which together express a string of `length` letters.

    Of a locus's alleles the earliest in the alphabet dominates, and a lost locus shows the last.
    With `carried` dominance each gene also has a mark, which mutates; marked genes dominate.

    A gene is 1 + 2 * (locus * alleles + allele) + mark. Each strand is padded with zeros to twice
    its first length.
    """

    kind, identifying_key = "chromosomes", "alphabet"
    suggestions = MappingProxyType(
        {"algorithm": "generational", "crossover": "meiosis", "mutation": "chromosomal"}
    )

    def __init__(
        self,
        alphabet: str,
        length: int,
        ploidy: int = 1,
        chromosomes: int = 1,
        dominance: Dominance = "order",
    ) -> None:
        letters = alphabet if isinstance(alphabet, str) else ""
        if not 2 <= len(set(letters)) == len(letters) <= MOST_ALLELES:
            raise BadInput(f"An alphabet is 2 to {MOST_ALLELES:,} different letters, as text.")
        if not (1 <= chromosomes <= length <= MOST_LOCI and 1 <= ploidy <= MOST_SETS):
            raise BadInput(
                f"There must be 1 to {MOST_SETS} sets, and at most {MOST_LOCI:,} loci with one or "
                f"more for each chromosome, not {ploidy} sets of {length} on {chromosomes}."
            )
        if dominance not in ("order", "carried"):
            raise BadInput(f"Dominance is by `order` or `carried`, not {dominance!r}.")
        self.letters = Strings(alphabet, length)
        self.karyotype = Karyotype(ploidy, chromosomes, dominance)
        self.alleles, self.has_marks = len(alphabet), dominance == "carried"
        self.shape = ploidy, chromosomes, 2 * -(-length // chromosomes)
        self.length = int(np.prod(self.shape))
        self.low, self.high = 0, 2 * length * len(alphabet)
        self._loci = np.full(self.shape[1:], -1)
        for strand, loci in enumerate(np.array_split(range(length), chromosomes)):
            self._loci[strand, : len(loci)] = loci

    def as_plain(self) -> dict[str, Any]:
        letters = {"alphabet": self.letters.alphabet, "length": self.letters.length}
        return {"chromosomes": letters | vars(self.karyotype)}

    def sample(self, count: int, stream: Stream) -> Genomes:
        rng, shape = numpy_generator(stream), (count, *self.shape)
        marks = rng.integers(2, size=shape) * self.has_marks
        return self._genomes(rng.integers(self.alleles, size=shape), marks)

    def express(self, genomes: Genomes) -> NDArray[np.int32]:
        """The place in the alphabet of each locus's letter."""
        return _express(genomes, self.letters.length, self.alleles)

    def rows(self, genomes: Genomes) -> list[str]:
        return list(map(self.letters.decode, self.express(genomes)))

    def decode(self, genome: Genomes) -> str:
        return self.rows(genome[None])[0]

    def encode(self, solution: Any) -> Genomes:
        alleles = self.letters.encode(solution)[self._loci]
        genome: Genomes = self._genomes(np.broadcast_to(alleles, (1, *self.shape)), 0)[0]
        return genome

    def _genomes(self, alleles: NDArray[Any], marks: Any) -> Genomes:
        genes = np.where(self._loci < 0, 0, 1 + 2 * (self._loci * self.alleles + alleles) + marks)
        return genes.reshape(len(genes), -1).astype(np.int32)


@helper
def parts_of(gene: int, alleles: int) -> tuple[int, int, int]:
    """The locus, the allele and the mark."""
    return (gene - 1) // 2 // alleles, (gene - 1) // 2 % alleles, (gene - 1) % 2


@kernel
def _express(genomes: Genomes, loci: int, alleles: int) -> NDArray[np.int32]:
    shown = np.empty((len(genomes), loci), np.int32)
    for i in range(len(genomes)):
        for locus in range(loci):
            shown[i, locus] = 2 * alleles - 1
        for gene in genomes[i]:
            if gene:
                locus, allele, mark = parts_of(gene, alleles)
                shown[i, locus] = min(shown[i, locus], allele + alleles * (1 - mark))
        for locus in range(loci):
            shown[i, locus] -= alleles * (shown[i, locus] >= alleles)
    return shown
