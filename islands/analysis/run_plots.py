"""The pictures of a single run."""

from collections.abc import Iterable

import numpy as np

from islands.analysis.figures import plain_ticks, render, scale_values
from islands.archipelago.archipelago import RunResult
from islands.core.thinning import is_kept
from islands.core.types import Columns
from islands.problems.problem import NewFigure, Problem

DRAWN_BITS, MOST_DRAWN, MOST_NAMED = 9, 64, 10
LONG_RUN = 1000
"""From this many generations the axis is logarithmic, since most change comes early."""
_COLUMNS = ("island", "generation", "best_value", "generation_best")


def run_pictures(
    problem: Problem, history: Iterable[Columns], ending: RunResult
) -> dict[str, bytes]:
    parts, archive = [], ending.archive
    for part in history:
        generation = part["generation"]
        drawn = is_kept(generation, DRAWN_BITS) | (generation == generation.max())
        drawn &= part["island"] < MOST_DRAWN
        parts.append(np.array([part[name][drawn] for name in _COLUMNS]))
    island, generation, best, current = np.concatenate(parts, axis=1)

    def draw(new_figure: NewFigure) -> None:
        axes = new_figure("fitness").subplots()
        islands = np.unique(island)
        differs = not np.array_equal(best, current)
        for index in islands:
            own = island == index
            (line,) = axes.plot(generation[own], best[own], label=f"island {index:.0f}")
            if differs:
                axes.plot(generation[own], current[own], color=line.get_color(), lw=0.6, alpha=0.5)
        title = f"Best {archive.measure} {'now' if archive.forgets else 'so far'}"
        title += " (thin: each generation's)" if differs else ""
        axes.set(xlabel="generation", ylabel=archive.measure, title=title)
        scale_values(axes, np.concatenate([best, current]))
        if generation.max() >= LONG_RUN and not archive.forgets:
            axes.set_xscale("symlog", linthresh=10)
            axes.set_xlim(left=0)
            plain_ticks(axes.xaxis)
        if 1 < len(islands) <= MOST_NAMED:
            axes.legend()
        archive.draw(new_figure)
        problem.draw(new_figure, ending.milestones)

    return render(draw)
