"""`problem=lsystem`: a grammar whose drawing is a given figure."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from islands.core.calls import Call
from islands.core.jit import kernel
from islands.core.types import Floats, Genomes
from islands.gallery.lsystems.space import Grammars, codes_of
from islands.gallery.lsystems.turtle import System, grow, lines_of
from islands.gallery.shared.overlap import Target, draw_lines, draw_target, overlap
from islands.problems.problem import KernelProblem, Milestone, NewFigure, spread

Cap = Annotated[int, Ge(1), Le(10**6)]
Contexts = Annotated[int, Ge(0), Le(100)]
LONGEST_SUCCESSOR, DEEPEST = 24, 12
EXAMPLE = {"rules": ["F -> F[+F]F[-F]F"], "angle": 25.7, "depth": 3}
"""What is drawn as the target, if there is no image."""


class LSystem(KernelProblem):
    """The overlap with the figure. The search sees only its pixels."""

    maximize = True
    space: Grammars

    def __init__(
        self,
        data: Path | None = None,
        axiom: str = "F",
        letters: str = "F",
        symbols: str = "F+-[]",
        contexts: Contexts = 0,
        cap: Cap = 4000,
    ) -> None:
        self.space = Grammars(axiom, letters, symbols, contexts, LONGEST_SUCCESSOR, DEEPEST, 4)
        self._system = System(codes_of(axiom), self.space.shape, cap)
        self.files = [data] if data else []
        self._target = _example() if data is None else Target.of_image(data)

    @property
    def call(self) -> Call:
        return Call(_overlaps, (self._system, self._target))

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        figure, shown = new_figure("lsystem"), spread(milestones, 4)
        figure.set_size_inches(10, 3.6)
        *panels, last = figure.subplots(1, len(shown) + 1)
        for axes, (generation, genome, value) in zip(panels, shown, strict=True):
            draw_lines(axes, lines_of(grow(genome, self._system)))
            axes.set_title(f"generation {generation:,}: {value:.0%}", size=9)
        draw_target(last, self._target)
        best = self.space.decode(shown[-1].genome)
        rules = ",  ".join(best["rules"])[:150]
        title = f"{rules},  {best['angle']}\N{DEGREE SIGN},  depth {best['depth']}"
        figure.suptitle(title, family="monospace")


def _example() -> Target:
    space = Grammars("F", "F", "+-[]", 0, LONGEST_SUCCESSOR, DEEPEST, 1)
    system = System(codes_of("F"), space.shape, 4000)
    return Target.of_lines(lines_of(grow(space.encode(EXAMPLE), system)))


@kernel
def _overlaps(genomes: Genomes, system: System, target: Target) -> Floats:
    rows = range(len(genomes))
    return np.array([overlap(lines_of(grow(genomes[i], system)), target) for i in rows])
