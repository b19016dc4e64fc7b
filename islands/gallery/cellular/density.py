"""`problem=density`: a rule that turns a whole ring to its first majority."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from islands.core.streams import numpy_generator
from islands.core.types import CountOrZero, Floats, Genomes
from islands.errors import BadInput
from islands.gallery.cellular.ring import history, packed, shares_right
from islands.problems.problem import CompiledProblem, Milestone, NewFigure
from islands.spaces.strings import Bits

NEIGHBOURHOODS, WIDEST_BIAS = 128, 0.5


class Rules(Bits):
    """Rules under which a ring of one state stays so, as a solution must.

    A symmetric rule does the same when left and right, and 0 and 1, are both exchanged.
    """

    def __init__(self, symmetric: bool) -> None:
        own = np.arange(1, NEIGHBOURHOODS - 1)
        twins = np.array([int(f"{n ^ 127:07b}"[::-1], 2) for n in own]) if symmetric else own
        self._free, self._genes = np.unique(np.minimum(own, twins), return_inverse=True)
        self._is_flipped = twins < own
        super().__init__(len(self._free))

    def outputs(self, genomes: Genomes) -> Genomes:
        rules = np.zeros((len(genomes), NEIGHBOURHOODS), np.uint8)
        rules[:, 1:-1], rules[:, -1] = genomes[:, self._genes] ^ self._is_flipped, 1
        return rules

    def decode(self, genome: Genomes) -> str:
        return super().decode(self.outputs(genome[None])[0])

    def encode(self, solution: Any) -> Genomes:
        genome: Genomes = Bits(NEIGHBOURHOODS).encode(solution)[self._free]
        if self.decode(genome) != solution:
            raise BadInput(
                f"{solution!r} must start with 0 and end with 1, and be symmetric unless "
                "problem.symmetric=false."
            )
        return genome


class Density(CompiledProblem):
    """The share of random starts that the rule classifies correctly. Each generation has new ones.

    A random rule solves no unbiased start, so the starts are biased to 0 or 1 by a random amount,
    which shrinks to nothing over the first `easing` generations.
    """

    maximize = changes = True
    batch = None
    space: Rules

    def __init__(
        self,
        cells: Annotated[int, Ge(7), Le(9_999)],
        steps: Annotated[int, Ge(1), Le(20_000)],
        starts: Annotated[int, Ge(1), Le(100_000)],
        easing: CountOrZero,
        symmetric: bool,
    ) -> None:
        if cells % 2 == 0:
            raise BadInput(f"problem.cells={cells} must be odd, so that there is a majority.")
        self.space = Rules(symmetric)
        self._cells, self._steps, self._starts, self._easing = cells, steps, starts, easing

    def evaluate(self, genomes: Genomes) -> Floats:
        rng, generation = numpy_generator(self.occasion.stream()), self.occasion.generation
        bias = WIDEST_BIAS * max(1 - generation / self._easing, 0) if self._easing else 0
        chances = rng.uniform(0.5 - bias, 0.5 + bias, (self._starts, 1))
        starts = rng.random((self._starts, self._cells), np.float32) < chances
        majorities = 2 * starts.sum(axis=1) > self._cells
        return shares_right(self.space.outputs(genomes), *packed(starts), majorities, self._steps)

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        rule, figure = self.space.outputs(milestones[-1].genome[None])[0], new_figure("density")
        figure.set_size_inches(9, 4.6)
        rng, steps = np.random.default_rng(0), min(self._steps, 3 * self._cells // 2, 1000)
        for axes, share in zip(figure.subplots(1, 3), (0.44, 0.48, 0.54), strict=True):
            start = rng.permutation(self._cells) < share * self._cells
            axes.imshow(history(rule, start, steps), cmap="bone_r", vmin=0, vmax=1.15)
            axes.set_title(f"{start.sum()} of {self._cells} cells start dark", size=10)
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set_visible(True)
        figure.supylabel("\N{LEFTWARDS ARROW} time", size=10)
