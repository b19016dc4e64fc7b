"""`problem=breeding`: biomorphs, with a person as the selection."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from islands.core.evaluations import Evaluations
from islands.core.types import CountOrZero, Floats, Genomes, Scores
from islands.errors import BadInput
from islands.gallery.figures.biomorphs import Genes, draw_lineage, figure_of
from islands.gallery.shared.overlap import draw_lines
from islands.problems.problem import Milestone, NewFigure, Problem

CHOSEN, KEPT = 1, 2
WINDOW = "islands: breeding"
MOST_SHOWN = 100


class Breeding(Problem):
    """The one that is clicked gets 1. Closing the window gives the parent 2, which is the target.

    `clicks` are the first choices, as places in the window from 0. With the seed, they repeat a
    lineage. The parent is at place 0.
    """

    maximize = changes = True
    is_user_code = False

    def __init__(self, clicks: list[CountOrZero]) -> None:
        self.space, self._clicks = Genes(), clicks

    def assess(self, genomes: Genomes) -> Evaluations:
        return self.score(genomes)  # do not retry row by row, which would ask again

    def evaluate(self, genomes: Genomes) -> Floats:
        _, _, generation, company, first = self.occasion
        population = genomes if company is None else company
        is_given = generation < len(self._clicks)
        place = self._clicks[generation] if is_given else _ask(population, generation)
        if (place or 0) >= len(population):
            last = len(population) - 1
            raise BadInput(f"problem.clicks holds {place}, but the places are 0 to {last}.")
        values = np.zeros(len(population))
        values[place or 0] = KEPT if place is None else CHOSEN
        return values[first : first + len(genomes)]

    def metrics(self, genomes: Genomes, scores: Scores) -> dict[str, float]:
        chosen = self.space.decode(genomes[scores[:, 1].argmin()])
        return {f"gene{number}": gene for number, gene in enumerate(chosen, 1)}

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        draw_lineage(new_figure, milestones)


def _ask(population: Genomes, generation: int) -> int | None:
    """The place that is clicked, or None if the window is closed."""
    from matplotlib import pyplot

    if len(population) > MOST_SHOWN:
        raise BadInput(f"The window shows a population of at most {MOST_SHOWN}.")
    figure, across = pyplot.figure(WINDOW, (8, 8), clear=True), math.isqrt(len(population) - 1) + 1
    if figure.canvas.required_interactive_framework is None:
        pyplot.close(figure)
        raise BadInput("Breeding by hand needs a display, and a toolkit for it such as tkinter.")
    figure.suptitle(f"Generation {generation}: click the next parent, or close the window to end")
    panels = [figure.add_subplot(across, across, place + 1) for place in range(len(population))]
    for place, (axes, genome) in enumerate(zip(panels, population, strict=True)):
        draw_lines(axes, figure_of(genome), "#b23a48" if generation and not place else "#1d3557")
    clicked: list[Any] = []
    listener = figure.canvas.mpl_connect("button_press_event", clicked.append)
    figure.canvas.draw_idle()
    pyplot.show(block=False)
    while pyplot.fignum_exists(WINDOW) and not any(event.inaxes in panels for event in clicked):
        figure.canvas.start_event_loop(0.05)
    figure.canvas.mpl_disconnect(listener)
    return next((panels.index(event.inaxes) for event in clicked if event.inaxes in panels), None)
