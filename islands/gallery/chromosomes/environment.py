"""`problem=environment`: chromosomes that must express a target, which may change over time."""

from collections.abc import Sequence

import numpy as np

from islands.core.types import Count, Floats, Genomes, Name, Scores
from islands.errors import BadInput
from islands.gallery.chromosomes.space import Chromosomes, Karyotype
from islands.problems.problem import CompiledProblem, Milestone, NewFigure

ANY = "*"
DRAWN_GENES, DRAWN_STRANDS = 60, 24


class Environment(CompiledProblem):
    """The number of letters that match. The targets take turns, each for `period` generations."""

    maximize = True
    space: Chromosomes

    def __init__(
        self,
        genome: Karyotype,
        targets: list[Name],
        period: Count,
        alphabet: str | None = None,
        schema: str | None = None,
    ) -> None:
        if not targets:
            raise BadInput("problem.targets needs at least one string.")
        alphabet = alphabet or "".join(sorted(set("".join(targets))))
        self.space = Chromosomes(alphabet, len(targets[0]), **vars(genome))
        self._targets = np.array(list(map(self.space.letters.encode, targets)))
        self._period, self.changes, self._schema = period, len(targets) > 1, None
        if schema is not None:
            letters = self.space.letters.encode(schema.replace(ANY, alphabet[0]))
            self._schema = letters, np.array([letter == ANY for letter in schema])

    def evaluate(self, genomes: Genomes) -> Floats:
        target = self._target(self.occasion.generation)
        return np.asarray((self.space.express(genomes) == target).sum(axis=1))

    def metrics(self, genomes: Genomes, scores: Scores) -> dict[str, float]:
        if self._schema is None:
            return {}
        (letters, is_free), values = self._schema, -scores[:, 1]
        fits = ((self.space.express(genomes) == letters) | is_free).all(axis=1)
        found = {"schema.share": fits.mean(), "population.mean": values.mean()}
        found |= {"schema.mean": values[fits].mean()} if fits.any() else {}
        return found | {"population.worst": values.min()}

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        (generation, genome, value), space = milestones[-1], self.space
        ploidy, chromosomes, _ = space.shape
        strands = genome.reshape(space.shape).swapaxes(0, 1).reshape(ploidy * chromosomes, -1)
        strands, target = strands[:DRAWN_STRANDS, :DRAWN_GENES], self._target(generation)
        shown, figure = space.express(genome[None])[0], new_figure("chromosomes")
        figure.set_size_inches(9, 1.1 + 0.42 * len(strands))
        axes = figure.subplots()
        heights = -np.arange(len(strands)) - np.arange(len(strands)) // ploidy * 0.4
        for height, strand in zip(heights, strands, strict=True):
            loci, alleles = np.divmod((strand[strand > 0] - 1) // 2, space.alleles)
            colours = np.where(alleles == target[loci], "#2a9d8f", "#e76f51")
            bars = axes.barh(height, 0.92, 0.85, np.arange(len(loci)), color=colours)
            for bar, locus, allele in zip(bars, loci, alleles, strict=True):
                bar.set_alpha(1 if allele == shown[locus] else 0.3)
                letter = space.letters.alphabet[allele]
                axes.text(bar.get_center()[0], height, letter, ha="center", va="center")
        names = [f"chromosome {n + 1}" for n in range(len(heights[::ploidy]))]
        axes.set_yticks(heights[::ploidy] - (ploidy - 1) / 2, names)
        axes.set(xticks=[], frame_on=False)
        axes.set_title(
            f"{value:.0f} of {len(target)} letters match in generation {generation:,}. "
            "Green genes suit the target; pale ones are masked.",
            size=10,
        )

    def _target(self, generation: int) -> Genomes:
        target: Genomes = self._targets[generation // self._period % len(self._targets)]
        return target
