"""The pictures of a single run."""

from collections.abc import Iterable

import numpy as np

from islands.analysis.figures import plain_ticks, render, scale_values
from islands.archipelago.archipelago import RunResult
from islands.archipelago.run_history import Columns
from islands.core.fronts import OBJECTIVES
from islands.core.hypervolume import compromise
from islands.core.thinning import is_kept
from islands.core.types import Floats
from islands.problems.problem import NewFigure, Problem

DRAWN_BITS, MOST_DRAWN, MOST_NAMED = 9, 64, 10
LONG_RUN = 1000
"""From this many generations the axis is logarithmic, since most change comes early."""
_COLUMNS = ("island", "generation", "best_value", "generation_best")


def run_pictures(
    problem: Problem, history: Iterable[Columns], ending: RunResult
) -> dict[str, bytes]:
    parts = []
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
        measure = "value" if ending.front is None else "hypervolume"
        title = f"Best {measure} {'now' if problem.changes else 'so far'}"
        title += " (thin: each generation's)" if differs else ""
        axes.set(xlabel="generation", ylabel=measure, title=title)
        scale_values(axes, np.concatenate([best, current]))
        if generation.max() >= LONG_RUN and not problem.changes:
            axes.set_xscale("symlog", linthresh=10)
            axes.set_xlim(left=0)
            plain_ticks(axes.xaxis)
        if 1 < len(islands) <= MOST_NAMED:
            axes.legend()
        if ending.front is not None:
            _draw_front(new_figure, ending.front[0].scores[:, OBJECTIVES:], problem.signs)
        problem.draw(new_figure, ending.milestones)

    return render(draw)


def _draw_front(new_figure: NewFigure, points: Floats, signs: Floats) -> None:
    figure, middle, values = new_figure("front"), compromise(points), signs * points
    names = [f"f{n} ({'max' if sign < 0 else 'min'})" for n, sign in enumerate(signs, 1)]
    if len(names) > 3:
        axes, spans = figure.subplots(), np.ptp(values, axis=0)
        scaled = (values - values.min(axis=0)) / np.where(spans > 0, spans, 1)
        axes.plot(names, scaled.T, color="C0", lw=0.6, alpha=0.5)
        axes.plot(names, scaled[middle], color="C1", lw=2, label="the compromise")
        axes.set(ylabel="from the least to the greatest")
    else:
        axes = (
            figure.add_subplot(projection="3d", azim=45) if len(names) == 3 else figure.subplots()
        )
        axes.scatter(*values.T, c=values[:, -1], s=16)  # type: ignore[misc]
        axes.plot(*values[[middle]].T, "o", c="C3", ms=9, zorder=9, label="the compromise")
        axes.set(**dict(zip(("xlabel", "ylabel", "zlabel"), names, strict=False)))
    axes.set_title(f"The front: {len(values):,} points")
    axes.legend()
