"""A regression line through 31 black cherry trees: diameter = a + b * height.

Data: Meyer (1953), by way of Ryan, Joiner and Ryan (1976) and R's `datasets`.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from islands.problems.fitting.formula import parse
from islands.problems.fitting.regression import Regression
from islands.problems.problem import Milestone, NewFigure

TABLE = Path(__file__).parent / "data" / "trees.csv"


class Trees(Regression):
    def __init__(self) -> None:
        self.diameter, self.height, _ = np.loadtxt(TABLE, delimiter=",", skiprows=1).T
        columns = {"diameter": self.diameter, "height": self.height}
        bounds = dict.fromkeys("ab", (-100, 100))
        super().__init__(*parse("diameter ~ a + b * height"), columns, bounds)
        self.space.start_evenly_and_lift_bounds()

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        from matplotlib import cm, colors

        ends = np.array([self.height.min() - 2, self.height.max() + 2])
        evolving, final = (new_figure(name).subplots() for name in ("evolving_line", "line"))
        for axes in (evolving, final):
            axes.scatter(self.height, self.diameter, color="black", s=14, zorder=3)
            axes.set(xlabel="height (ft)", ylabel="diameter (in)", xlim=ends, ylim=(0, 26))

        last = max(milestones[-1].generation, 1)
        shades = cm.ScalarMappable(colors.SymLogNorm(10, vmin=0, vmax=last), "viridis")
        for generation, (a, b), _ in milestones:
            evolving.plot(ends, a + b * ends, color=shades.to_rgba(np.array(generation)))
        evolving.figure.colorbar(shades, ax=evolving, label="generation", format="{x:g}")
        evolving.set_title("The best line as it evolves")

        least_squares = np.polynomial.polynomial.polyfit(self.height, self.diameter, 1)
        lines = ("evolved", milestones[-1].genome, "-"), ("least squares", least_squares, "--")
        for name, line, style in lines:
            error = self.evaluate(np.array([line]))[0]
            label = f"{name}: a = {line[0]:.4f}, b = {line[1]:.4f}, SSE {error:.4f}"
            final.plot(ends, line[0] + line[1] * ends, style, label=label)
        final.legend()
