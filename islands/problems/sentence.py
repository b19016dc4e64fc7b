"""Cumulative selection, after Jacob, Illustrating Evolutionary Computation with Mathematica."""

import string
from collections.abc import Sequence
from typing import Any

import numpy as np

from islands.core.calls import Call
from islands.core.jit import kernel
from islands.core.types import Floats, Genomes
from islands.errors import BadInput
from islands.problems.problem import KernelProblem, Milestone, NewFigure, spread
from islands.spaces.strings import Strings

ALPHABET = string.ascii_uppercase + " ,."
LONGEST_TEXT = 1_000_000
DRAWN_ROWS, DRAWN_CHARACTERS = 14, 48


class Sentence(KernelProblem):
    """Match a text. The value is the sum of the squared differences of the codes."""

    space: Strings

    def __init__(self, text: str) -> None:
        if not 0 < len(text) <= LONGEST_TEXT:
            raise BadInput(f"problem.text must have 1 to {LONGEST_TEXT:,} characters.")
        further = "".join(sorted(set(text) - set(ALPHABET)))
        self.space = Strings(ALPHABET + further, len(text), first_code=ord("A"))
        self.target = self.space.encode(text)

    @property
    def call(self) -> Call:
        return Call(_squared_distances, (self.target,))

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        shown = spread(milestones, DRAWN_ROWS)
        genomes = np.array([milestone.genome[:DRAWN_CHARACTERS] for milestone in shown])
        distances = np.abs(genomes.astype(int) - self.target[:DRAWN_CHARACTERS])
        figure = new_figure("sentence")
        figure.set_size_inches(9, 1.0 + 0.27 * len(shown))
        axes = figure.subplots()
        axes.imshow(np.sqrt(distances), cmap="Oranges", vmin=0, vmax=6, aspect="auto")
        style: Any = {"ha": "center", "va": "center", "family": "monospace", "in_layout": False}
        for row, genome in enumerate(genomes):
            for column, character in enumerate(self.space.decode(genome)):
                axes.text(column, row, character, **style)
        rows = range(len(shown))
        axes.set_xticks([])
        axes.set_yticks(rows, [str(milestone.generation) for milestone in shown])
        axes.set(ylabel="generation", title="The best string; darker is further from the target")
        values = axes.secondary_yaxis("right", ylabel="value")
        values.set_yticks(rows, [f"{milestone.value:.0f}" for milestone in shown])


@kernel
def _squared_distances(genomes: Genomes, target: Genomes) -> Floats:
    values = np.empty(len(genomes))
    for i in range(len(genomes)):
        total = np.int64(0)
        for j in range(len(target)):
            difference = np.int64(genomes[i, j]) - np.int64(target[j])
            total += difference * difference
        values[i] = total
    return values
