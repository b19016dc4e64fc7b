"""Plants side by side on one scale, seen from a little above."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from islands.core.types import Floats
from islands.gallery.lsystems.light import loads
from islands.gallery.lsystems.turtle import AT, KIND, LEAF, OTHER, STEM

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_VIEW = np.array([(0.87, 0.5, 0), (-0.17, 0.3, 0.94), (0.47, -0.81, 0.34)]).T
"""To the right, up, and towards the eye."""
_AROUND = np.linspace(0, 2 * np.pi, 30)[:, None]


def draw_plants(
    axes: "Axes", plants: Sequence[Floats], titles: Sequence[str], room_for: Floats | None = None
) -> None:
    from matplotlib.collections import PolyCollection

    spans = [_span(parts if room_for is None else room_for) for parts in plants]
    least_width, right = 0.35 * max(np.ptp(span, axis=0).max() for span in spans), 0.0
    bottom = min(span[0, 1] for span in spans)
    for parts, title, (low, high) in zip(plants, titles, spans, strict=True):
        width = max(high[0] - low[0], least_width)
        offset = right + width / 2 - (low[0] + high[0]) / 2, 0
        ground = 0.3 * width * np.hstack([np.cos(_AROUND), 0.3 * np.sin(_AROUND)])
        shapes = [(-np.inf, ground, (0.91, 0.88, 0.8)), *_shapes(parts)]
        _, outlines, colours = zip(*sorted(shapes, key=lambda shape: shape[0]), strict=True)
        axes.add_collection(PolyCollection([o + offset for o in outlines], fc=colours, lw=0))
        axes.text(offset[0], min(bottom, -0.1 * width), title, ha="center", va="top", size=9)
        axes.update_datalim([low + offset, high + offset])
        right += 1.05 * width
    axes.autoscale()
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()


def _span(parts: Floats) -> Floats:
    seen = np.vstack([(0, 0, 0), parts[:, AT : AT + 3]]) @ _VIEW[:, :2]
    return np.array([seen.min(axis=0) - 0.7, seen.max(axis=0) + 0.7])


def _shapes(parts: Floats) -> list[tuple[float, Floats, tuple[float, float, float]]]:
    """Each part's nearness, outline and colour."""
    shapes = []
    for part, load in zip(parts, loads(parts), strict=True):
        at, other = part[AT : AT + 3] @ _VIEW, part[OTHER : OTHER + 3] @ _VIEW
        if part[KIND] == STEM:
            along = (at - other)[:2]
            side = along[::-1] * (1, -1) / (np.hypot(*along) + 1e-9) * (0.02 + 0.014 * load**0.5)
            ends = at[:2] + 0.04 * along, other[:2]
            outline = np.array([ends[0] + side, ends[0] - side, ends[1] - side, ends[1] + side])
            shapes.append((at[2] - 0.3, outline, (0.42, 0.3, 0.2)))
            continue
        if part[KIND] == LEAF:
            long = np.cross(other, (0.3, 0.5, 0.81))
            long /= np.linalg.norm(long) + 1e-9
            width = 0.33 * np.sin(_AROUND) * abs(np.sin(_AROUND)) ** 0.4
            blade = 0.6 * np.cos(_AROUND) * long + width * np.cross(other, long)
            shine = abs(other @ (-0.5, 0.7, 0.5))
            green = 0.1 + 0.35 * shine, 0.4 + 0.33 * shine, 0.2
            shapes.append((at[2], (at + blade)[:, :2], green))
        else:
            circle = np.hstack([np.cos(_AROUND), np.sin(_AROUND)])
            petals = (0.27 + 0.09 * np.cos(5 * _AROUND)) * circle
            shapes.append((at[2] + 0.2, at[:2] + petals, (0.93, 0.42, 0.58)))
            shapes.append((at[2] + 0.201, at[:2] + 0.09 * circle, (1.0, 0.85, 0.3)))
    return shapes
