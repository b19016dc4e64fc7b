"""`problem=pattern`: a rule on a square grid that grows a target from one cell."""

import string
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from islands.core.calls import Call
from islands.core.jit import helper, kernel
from islands.core.types import Floats, Genomes
from islands.problems.problem import KernelProblem, Milestone, NewFigure
from islands.spaces.strings import Strings

MARGIN, MOST_FRAMES = 2, 24


class Pattern(KernelProblem):
    """The cells that differ from the target after the steps. A cell shows if its state is odd.

    A rule is the next state for each state of a cell and of those above, below, left and right of
    it, in that order of significance. Empty surroundings stay empty.
    """

    space: Strings

    def __init__(
        self,
        data: Path | None = None,
        states: Annotated[int, Ge(2), Le(10)] = 8,
        steps: Annotated[int, Ge(1), Le(2000)] | None = None,
    ) -> None:
        from islands.gallery.shared.grid import read_grid

        shape = read_grid(data or Path(__file__).with_name("moth.txt")) == "#"
        self._target, self.files = np.pad(shape, MARGIN).astype(np.uint8), [data] if data else []
        self._states, self._steps = states, steps or sum(shape.shape) // 2 + 2
        self.space = Strings(string.digits[:states], states**5)

    @property
    def call(self) -> Call:
        return Call(_differences, (self._target, self._states, self._steps))

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        from matplotlib import colormaps

        (_, rule, value), figure = milestones[-1], new_figure("pattern")
        levels = np.linspace(0, 1, self._states)
        is_odd = np.arange(self._states)[:, None] % 2
        dark, pale = colormaps["plasma"](0.55 * levels), colormaps["YlOrBr"](0.25 * levels)
        palette = np.where(is_odd, dark, pale)

        def picture(steps: int) -> Floats:
            cells: Floats = palette[_grown(rule, self._target.shape, self._states, steps)]
            return cells

        figure.set_size_inches(9, 4.6)
        *panels, last = figure.subplots(2, 4).flat
        for axes, steps in zip(panels, np.linspace(0, self._steps, 8)[1:].round(), strict=True):
            axes.imshow(picture(int(steps)))
            axes.set_title(f"step {steps:.0f}", size=10)
        last.imshow(self._target, cmap="Greys", vmax=1.3)
        last.set_title(f"the target: {value:.0f} cells differ", size=10)
        for axes in figure.axes:
            axes.set_axis_off()
        zoom = max(320 // max(self._target.shape), 1)
        for steps in np.unique(np.linspace(0, self._steps, MOST_FRAMES).round()):
            frame = picture(int(steps)).repeat(zoom, 0).repeat(zoom, 1)
            new_figure(f"growth#{steps}").figimage(frame, resize=True)


@helper
def _step(cells: Genomes, following: Genomes, rule: Genomes, states: int, reach: int) -> None:
    """Only cells within `reach` of the middle can be alive. The outermost never are."""
    rows, columns = cells.shape
    for y in range(max(rows // 2 - reach, 1), min(rows // 2 + reach + 1, rows - 1)):
        span = reach - abs(y - rows // 2)
        low, high = max(columns // 2 - span, 1), min(columns // 2 + span + 1, columns - 1)
        above, line, below = cells[y - 1, low:], cells[y, low - 1 :], cells[y + 1, low:]
        out = following[y, low:]
        for x in range(high - low):
            vertical = (line[x + 1] * states + above[x]) * states + below[x]
            entry = (vertical * states + line[x]) * states + line[x + 2]
            out[x] = rule[np.uint64(entry)] * (entry > 0)


@kernel
def _grown(rule: Genomes, shape: tuple[int, int], states: int, steps: int) -> Genomes:
    grids = np.zeros((2, *shape), np.uint8)
    grids[0, shape[0] // 2, shape[1] // 2] = 1
    for step in range(steps):
        _step(grids[step % 2], grids[1 - step % 2], rule, states, step + 1)
    cells: Genomes = grids[steps % 2]
    return cells


@kernel
def _differences(rules: Genomes, target: Genomes, states: int, steps: int) -> Floats:
    counts = np.zeros(len(rules))
    for i in range(len(rules)):
        cells = _grown(rules[i], target.shape, states, steps)
        for y in range(len(target)):
            for x in range(target.shape[1]):
                counts[i] += cells[y, x] & 1 != target[y, x]
    return counts
