"""`problem=tsp`: the shortest round trip through the cities of a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from islands.core.calls import Call
from islands.core.types import Name
from islands.errors import BadInput
from islands.problems.problem import KernelProblem, Milestone, NewFigure
from islands.spaces.tours import Tours, lengths


class Salesman(KernelProblem):
    space: Tours

    def __init__(
        self,
        data: Path,
        decimal: Literal["point", "comma"] | None = None,
        sheet: Name | None = None,
    ) -> None:
        # Actors need none of the readers' libraries.
        from islands.problems.tables.text import read_text
        from islands.problems.tsp.coordinates import read_coordinates
        from islands.problems.tsp.tsplib import is_tsplib, read_tsplib

        text = "" if data.suffix.lower().startswith(".xls") else read_text(data)
        if not (is_tsplib(text) or data.suffix.lower() == ".tsp"):
            cities = read_coordinates(data, decimal, sheet)
        elif decimal or sheet:
            raise BadInput("problem.decimal and problem.sheet are not used with a TSPLIB file.")
        else:
            cities = read_tsplib(data, text)
        self.space, self.files = Tours(cities.metric, cities.labels), (data,)
        self._places, self.notices = cities.places, cities.notices

    @property
    def call(self) -> Call:
        return Call(lengths, (self.space.metric,))

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        if self._places is None:
            return
        _, tour, length = milestones[-1]
        figure, size = new_figure("tour"), min(4, 50 / len(tour) ** 0.5)
        figure.set_size_inches(7, 6)
        axes, route = figure.subplots(), self._places[np.append(tour, tour[0])]
        axes.plot(*route.T, "o-", lw=min(size / 2 + 0.3, 1.4), ms=size, mfc="black", mew=0)
        axes.set(aspect="equal", title=f"{len(tour):,} cities, length {length:,.10g}")
        axes.set_axis_off()
