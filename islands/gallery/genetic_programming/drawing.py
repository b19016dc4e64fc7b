"""The picture of a tree."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from islands.gallery.genetic_programming.notation import Node

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LABELS = {"add": "+", "sub": "\N{MINUS SIGN}", "mul": "\N{MULTIPLICATION SIGN}", "div": "/"}


def draw_tree(axes: "Axes", nodes: Sequence[Node]) -> None:
    """From left to right, so that each leaf has a line of its own."""
    depths, waiting = [], [0]
    for node in nodes:
        depths.append(waiting.pop())
        waiting += [depths[-1] + 1] * len(node.primitive.arguments)
    leaves = sum(not node.primitive.arguments for node in nodes)
    heights: list[float] = []
    line = 0
    for (primitive, constant), depth in reversed(list(zip(nodes, depths, strict=True))):
        branches = [heights.pop() for _ in primitive.arguments]
        line += not branches
        heights.append(sum(branches) / len(branches) if branches else line)
        for branch in branches:
            axes.plot([depth, depth + 1], [heights[-1], branch], color="grey", lw=0.8)
        label = _LABELS.get(primitive.name, primitive.name[:16]) or f"{constant:.4g}"
        box = {"boxstyle": "round", "fc": "#cfe8f3" if branches else "#fde9c9", "ec": "none"}
        size = min(11, 190 / leaves, 90 / (max(depths) + 1))
        axes.text(depth, heights[-1], label, ha="center", va="center", size=size, bbox=box)
    axes.set(xlim=(-0.5, max(depths) + 0.5), ylim=(0.4, leaves + 0.6))
    axes.set_axis_off()
