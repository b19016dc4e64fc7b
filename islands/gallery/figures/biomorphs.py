"""Dawkins's biomorphs: a tree of lines, whose eight directions and depth are nine genes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from islands.core.calls import Call
from islands.core.jit import kernel
from islands.core.types import Floats, Genomes
from islands.errors import BadInput
from islands.gallery.shared.overlap import Target, draw_lines, draw_target, overlap
from islands.problems.problem import KernelProblem, Milestone, NewFigure, spread
from islands.spaces.strings import Strings

REACH, GENES = 9, 9
EXAMPLE = [9, 2, 4, -2, 6, -7, -7, -3, 5]


class Genes(Strings):
    """Nine integers from -9 to 9. The last sets the depth, from 1 to 10."""

    def __init__(self) -> None:
        super().__init__("." * (2 * REACH + 1), GENES)

    def decode(self, genome: Genomes) -> Any:
        return [gene - REACH for gene in genome.tolist()]

    def encode(self, solution: Any) -> Genomes:
        genes, is_list = range(-REACH, REACH + 1), isinstance(solution, list | tuple)
        if not (is_list and len(solution) == GENES and all(gene in genes for gene in solution)):
            raise BadInput(f"{solution!r:.100} is not a list of nine integers from -9 to 9.")
        return np.array(list(map(genes.index, solution)), self.dtype)


class Biomorph(KernelProblem):
    """The overlap with an image, or with the figure of other genes."""

    maximize = True

    def __init__(self, data: Path | None = None, genes: list[int] | None = None) -> None:
        if data is not None and genes is not None:
            raise BadInput("Give problem.data or problem.genes as the target; not both.")
        self.space, self.files = Genes(), [data] if data else []
        if data is None:
            genome = self.space.encode(EXAMPLE if genes is None else genes)
            self._target = Target.of_lines(figure_of(genome))
        else:
            self._target = Target.of_image(data)

    @property
    def call(self) -> Call:
        return Call(_overlaps, (self._target,))

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        draw_target(draw_lineage(new_figure, milestones, spare=1), self._target)


def draw_lineage(new_figure: NewFigure, milestones: Sequence[Milestone], spare: int = 0) -> Any:
    """Returns the last panel, which is empty if one is `spare`."""
    figure, shown = new_figure("biomorphs"), spread(milestones, 15 - spare)
    count = len(shown) + spare
    rows, columns = -(-count // 5), -(-count // -(-count // 5))
    figure.set_size_inches(2 * columns, 2.1 * rows)
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for axes, (generation, genome, _) in zip(panels, shown, strict=False):
        draw_lines(axes, figure_of(genome))
        axes.set_title(f"generation {generation:,}", size=9)
    return panels[-1]


@kernel
def figure_of(genome: Genomes) -> Floats:
    """Each line forks into the directions on either side of its own, a unit shorter."""
    g, depth = genome.astype(np.float64) - REACH, genome[GENES - 1] // 2 + 1
    across = (0.0, g[0], g[1], g[2], 0.0, -g[2], -g[1], -g[0])
    up = (g[3], g[4], g[5], g[6], g[7], g[6], g[5], g[4])
    lines, ways = np.zeros((1 << depth, 4)), np.zeros(1 << depth, np.int64)
    for level in range(depth):
        for line in range(1 << level, 2 << level):
            way = ways[line] = (ways[line // 2] + 2 * (line % 2) + 7) % 8 if level else 0
            x, y, size = lines[line // 2, 2], lines[line // 2, 3], depth - level
            lines[line, 0], lines[line, 1] = x, y
            lines[line, 2], lines[line, 3] = x + size * across[way], y + size * up[way]
    return lines[1:]


@kernel
def _overlaps(genomes: Genomes, target: Target) -> Floats:
    return np.array([overlap(figure_of(genomes[i]), target) for i in range(len(genomes))])
