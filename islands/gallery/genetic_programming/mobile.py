"""`problem=mobile`: hang each of the given weights once, so that every bar is level."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np
from annotated_types import Ge, Le

from islands.core.calls import Call
from islands.core.jit import kernel
from islands.core.padded import filled
from islands.core.types import Floats, Positive
from islands.errors import BadInput
from islands.gallery.genetic_programming.notation import Node, Primitive
from islands.gallery.genetic_programming.trees import Trees
from islands.problems.problem import KernelProblem, Milestone, NewFigure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BAR, MOST_WEIGHTS = 1, 50


class _Hanging(NamedTuple):
    weight: float
    reach: tuple[float, float]
    """How far it extends to the left and to the right of its thread."""
    arms: list[tuple[float, "_Hanging"]]


class Mobile(KernelProblem):
    """The sum of the bars' imbalances, each 0 to 1, plus 1 for each weight too many or too few.

    A tree is a weight, or bar(left arm, left load, right arm, right load).
    """

    space: Trees

    def __init__(
        self, weights: list[Positive], longest_arm: Annotated[int, Ge(1), Le(100)]
    ) -> None:
        if not 2 <= len(weights) <= MOST_WEIGHTS:
            raise BadInput(f"problem.weights must list 2 to {MOST_WEIGHTS} weights.")
        arms = range(1, longest_arm + 1)
        loads = [Primitive(f"w{number}", (), "load") for number in range(1, len(weights) + 1)]
        primitives = [Primitive("bar", ("arm", "load") * 2, "load"), *loads]
        primitives += [Primitive(f"arm{length}", (), "arm") for length in arms]
        self.space, self._count = Trees(primitives, "load", 4 * len(weights) + 5), len(weights)
        self._amounts = np.array([0, 0, *weights, *arms], np.float64)

    @property
    def call(self) -> Call:
        return Call(_penalties, (self._amounts, self._count))

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        axes = new_figure("mobile").subplots()
        self._hang(axes, self._hanging(iter(self.space.nodes(milestones[-1].genome))), 0, 0)
        axes.set(aspect="equal", title=f"Imbalance {milestones[-1].value:.3g}")
        axes.set_axis_off()

    def _amount(self, node: Node) -> float:
        return float(self._amounts[self.space.primitives.index(node.primitive) + 1])

    def _hanging(self, nodes: Iterator[Node]) -> _Hanging:
        """Each bar has its own unit of length: the least that keeps its loads apart."""
        if not (node := next(nodes)).primitive.arguments:
            heaviest = self._amounts[2 : 2 + self._count].max()
            radius = 0.6 * (self._amount(node) / heaviest) ** (1 / 3)
            return _Hanging(self._amount(node), (radius, radius), [])
        (a, left), (b, right) = ((self._amount(next(nodes)), self._hanging(nodes)) for _ in "ab")
        unit = (left.reach[1] + right.reach[0] + 0.4) / (a + b)
        reach = a * unit + left.reach[0], b * unit + right.reach[1]
        return _Hanging(left.weight + right.weight, reach, [(-a * unit, left), (b * unit, right)])

    def _hang(self, axes: "Axes", part: _Hanging, x: float, y: float) -> None:
        from matplotlib.patches import Circle

        axes.plot([x, x], [y, y - 1], color="grey", lw=0.7, zorder=0)
        if part.arms:
            axes.plot([x + arm for arm, _ in part.arms], [y - 1] * 2, color="#333", lw=2.5)
            for arm, load in part.arms:
                self._hang(axes, load, x + arm, y - 1)
            return
        colour = f"C{self._amounts[2:].tolist().index(part.weight) % 10}"
        axes.add_patch(Circle((x, y - 1.2), part.reach[0], color=colour))
        text = f"{part.weight:g}"
        axes.text(x, y - 1.2, text, ha="center", va="center", color="white", weight="bold")


@kernel
def _penalties(genomes: Floats, amounts: Floats, weights: int) -> Floats:
    penalties, stack = np.zeros(len(genomes)), np.empty(genomes.shape[1])
    for i in range(len(genomes)):
        uses, top = np.zeros(len(amounts), np.int64), 0
        for node in range(filled(genomes[i, : genomes.shape[1] // 2]) - 1, -1, -1):
            code = int(genomes[i, node])
            uses[code] += 1
            if code == BAR:
                top -= 3
                left, right = stack[top + 2] * stack[top + 1], stack[top] * stack[top - 1]
                tilt = abs(left - right) / (left + right)
                penalties[i] += tilt if tilt > 1e-12 else 0.0
                stack[top - 1] += stack[top + 1]
            else:
                stack[top], top = amounts[code], top + 1
        for code in range(2, 2 + weights):
            penalties[i] += abs(uses[code] - 1)
    return penalties
