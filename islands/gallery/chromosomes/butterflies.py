"""`problem=butterflies`: wing colours that come to match a background."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from islands.core.types import Count, Floats, Genomes, Name
from islands.errors import BadInput
from islands.gallery.chromosomes.space import Chromosomes, Karyotype
from islands.problems.problem import CompiledProblem, Milestone, NewFigure, spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVELS, PARTS = "0123456789abcdef", 3
_FORE = [(0, 0), (0.1, 0.9), (0.9, 1.0), (1.15, 0.95), (1.0, 0.45), (0.9, -0.05), (0, 0)]
_HIND = [(0, 0), (0.9, 0.15), (0.9, -0.4), (0.7, -0.75), (0.45, -1.0), (0.1, -0.7), (0, 0)]


class Butterflies(CompiledProblem):
    """How far the fore wings, hind wings and spots are from the background: 0 to 15 in RGB.

    The backgrounds take turns for `period` generations each. With `by_island`, each island starts
    with the next one.
    """

    space: Chromosomes

    def __init__(
        self, genome: Karyotype, backgrounds: list[Name], period: Count | None, by_island: bool
    ) -> None:
        from matplotlib.colors import is_color_like, to_rgb

        if not backgrounds or not all(map(is_color_like, backgrounds)):
            raise BadInput(f"problem.backgrounds must list colours, not {backgrounds!r:.100}.")
        if len(backgrounds) > 1 and not (period or by_island):
            raise BadInput("Several backgrounds need a problem.period, or problem.by_island=true.")
        self.space = Chromosomes(LEVELS, 3 * PARTS, **vars(genome))
        self._backgrounds = np.rint(np.array(list(map(to_rgb, backgrounds))) * 15)
        self._period, self._by_island, self.changes = period, by_island, len(backgrounds) > 1

    def background(self, island: int, generation: int) -> Floats:
        turn = island * self._by_island + (generation // self._period if self._period else 0)
        colour: Floats = self._backgrounds[turn % len(self._backgrounds)]
        return colour

    def evaluate(self, genomes: Genomes) -> Floats:
        background = self.background(self.occasion.island, self.occasion.generation)
        return self._contrast(genomes, background)

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        shown, figure = spread(milestones, 18), new_figure("butterflies")
        rows = -(-len(shown) // 6)
        figure.set_size_inches(9, 1.65 * rows)
        for place, (generation, genome, value) in enumerate(shown, 1):
            # A milestone does not record its island, so find the background that gives its value.
            grounds = [self.background(i, generation) for i in range(len(self._backgrounds))]
            ground = min(grounds, key=lambda g: abs(self._contrast(genome[None], g)[0] - value))
            axes = figure.add_subplot(rows, 6, place, facecolor=ground / 15, xticks=[], yticks=[])
            axes.set_title(f"generation {generation:,}", size=9)
            _draw_butterfly(axes, self.space.express(genome[None]).reshape(PARTS, 3) / 15)

    def _contrast(self, genomes: Genomes, background: Floats) -> Floats:
        colours = self.space.express(genomes).reshape(-1, PARTS, 3)
        return np.asarray(np.sqrt(((colours - background) ** 2).mean(axis=(1, 2))))


def _draw_butterfly(axes: "Axes", colours: Floats) -> None:
    from matplotlib.patches import Circle, Ellipse, PathPatch
    from matplotlib.path import Path

    (fore, hind, spots), edge = map(tuple, colours), (0.0, 0.0, 0.0, 0.45)
    codes = [Path.MOVETO] + [Path.CURVE4] * 6
    for side in (-1, 1):
        for outline, colour in ((_HIND, hind), (_FORE, fore)):
            wing = Path(np.array(outline) * (side, 1), codes)
            axes.add_patch(PathPatch(wing, facecolor=colour, edgecolor=edge, lw=0.7))
        for x, y, radius in ((0.72, 0.62, 0.15), (0.4, 0.35, 0.08), (0.48, -0.45, 0.13)):
            axes.add_patch(Circle((side * x, y), radius, facecolor=spots, edgecolor=edge, lw=0.4))
        axes.plot([0, side * 0.06, side * 0.2], [0.3, 0.65, 0.9], color="black", lw=0.6)
    axes.add_patch(Ellipse((0, -0.08), 0.12, 0.9, color="#222"))
    axes.set(xlim=(-1.3, 1.3), ylim=(-1.1, 1.25), aspect="equal")
    axes.spines[:].set_visible(False)
