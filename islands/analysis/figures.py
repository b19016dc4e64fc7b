"""What all pictures share. No pyplot, so no window and no global state."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from PIL import Image

from islands.core.types import Floats
from islands.problems.problem import NewFigure

STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in the user's text is a dollar sign
    "axes.formatter.use_mathtext": False,
}


def render(draw: Callable[[NewFigure], None]) -> dict[str, bytes]:
    """The files of the figures that `draw` makes, by file name."""
    figures: dict[str, Figure] = {}

    def new_figure(name: str) -> Figure:
        return figures.setdefault(name, Figure((7.5, 4.4), dpi=110, layout="constrained"))

    files = {}
    films: dict[str, list[Image.Image]] = {}
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw(new_figure)
        for name, figure in figures.items():
            figure.savefig(buffer := io.BytesIO(), format="png")
            film, is_frame, _ = name.partition("#")
            if is_frame:
                films.setdefault(film, []).append(Image.open(buffer).convert("RGB"))
            else:
                files[f"{name}.png"] = buffer.getvalue()
    return files | {f"{name}.gif": _animation(frames) for name, frames in films.items()}


def _animation(frames: list[Image.Image]) -> bytes:
    (first, *rest), buffer = frames, io.BytesIO()
    durations = [300] * len(rest) + [2000]
    first.save(buffer, "GIF", append_images=rest, save_all=True, duration=durations, loop=0)
    return buffer.getvalue()


def scale_values(axes: Axes, values: Floats) -> None:
    """A logarithmic y axis where the values span orders of magnitude; zero keeps its place."""
    values = values[np.isfinite(values)]
    positive = values[values > 0]
    if len(positive) and values.min() >= 0 and positive.max() > 50 * positive.min():
        if len(positive) == len(values):
            axes.set_yscale("log")
        else:
            axes.set_yscale("symlog", linthresh=max(positive.min(), positive.max() * 1e-200))
            axes.set_ylim(bottom=0)
        plain_ticks(axes.yaxis)


def plain_ticks(axis: Axis) -> None:
    """Logarithmic ticks are mathtext by default, which `STYLE` turns off."""
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")
