"""How well a figure of lines covers a target, when both are scaled to fill the same square."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from islands.core.jit import kernel
from islands.core.types import Floats, Genomes, Indices
from islands.errors import BadInput

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIDE, BORDER, FARTHEST = 96, 8, 16
WIDTH = SIDE + 2 * BORDER
_CREDITS = np.array([1, *(0.5 / distance**1.5 for distance in range(1, FARTHEST)), 0])
"""A pixel's score, by its distance from the other figure."""


class Target(NamedTuple):
    pixels: Indices
    distances: Genomes

    @classmethod
    def of_lines(cls, lines: Floats) -> "Target":
        pixels, distances = _drawn(lines)
        return cls(pixels, _distance_transform(distances))

    @classmethod
    def of_image(cls, path: Path) -> "Target":
        """The ink is what differs from the colour that most of the image has."""
        from islands.gallery.shared.images import read_image

        colours = np.asarray(read_image(path, 2048), np.int16)
        contrast = abs(colours - np.median(colours, axis=(0, 1))).max(axis=2)
        rows, columns = np.nonzero(contrast > max(contrast.max() / 2, 16))
        if len(rows) < 2:
            raise BadInput(f"{path} shows no figure.")
        return cls.of_lines(_centre_lines(rows, columns))


def _centre_lines(rows: Indices, columns: Indices) -> Floats:
    """Lines between neighbouring pixels of ink, so that a small image leaves no gaps."""
    ink = np.zeros((rows.max() + 2, columns.max() + 3), bool)
    ink[rows, columns] = True
    lines = []
    for down, right in ((0, 0), (0, 1), (1, 0), (1, 1), (1, -1)):
        joins = ink[rows + down, columns + right]
        lines.append(np.column_stack([columns, -rows, columns + right, -rows - down])[joins])
    return np.concatenate(lines).astype(np.float64)


def draw_lines(axes: "Axes", lines: Floats, colour: str = "#1d3557") -> None:
    from matplotlib.collections import LineCollection

    width = min(1.6, 25 / math.sqrt(len(lines) + 1))
    axes.add_collection(LineCollection(list(lines.reshape(-1, 2, 2)), colors=colour, lw=width))
    axes.autoscale()
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()


def draw_target(axes: "Axes", target: Target) -> None:
    axes.imshow(target.distances.reshape(WIDTH, WIDTH) == 0, cmap="Greys", origin="lower", vmax=1.4)
    axes.set_title("the target, as compared", size=9)
    axes.set_axis_off()


@kernel
def _drawn(lines: Floats) -> tuple[Indices, Genomes]:
    """The pixels of a figure, and a square that is 0 at those."""
    pixels, count = np.empty(SIDE * SIDE + 1, np.int64), 0
    square = np.full(WIDTH * WIDTH, FARTHEST, np.uint8)
    left, right, low, high = math.inf, -math.inf, math.inf, -math.inf
    for i in range(len(lines)):
        left, right = min(left, lines[i, 0], lines[i, 2]), max(right, lines[i, 0], lines[i, 2])
        low, high = min(low, lines[i, 1], lines[i, 3]), max(high, lines[i, 1], lines[i, 3])
    scale = (SIDE - 1) / max(right - left, high - low, 1e-6)
    # Off the middle by a little, so that rounding does not decide a symmetric figure's pixels.
    x0 = WIDTH / 2 + 0.137 - scale * (left + right) / 2
    y0 = WIDTH / 2 + 0.137 - scale * (low + high) / 2
    for i in range(len(lines)):
        x, y = x0 + scale * lines[i, 0], y0 + scale * lines[i, 1]
        across, up = x0 + scale * lines[i, 2] - x, y0 + scale * lines[i, 3] - y
        steps = 1 + int(1.5 * max(abs(across), abs(up)))
        across, up = across / steps, up / steps
        for k in range(steps + 1):
            pixels[count] = pixel = int(y + k * up) * WIDTH + int(x + k * across)
            count += square[pixel] > 0
            square[pixel] = 0
    return pixels[:count], square


@kernel
def _distance_transform(square: Genomes) -> Genomes:
    """City-block distances from the zeros, by steps that double."""
    spare = square.copy()
    for stride in (1, WIDTH):
        for step in (1, 2, 4, 8):
            reach, cost = step * stride, np.uint8(step)
            before, own, after, out = square, square[reach:], square[2 * reach :], spare[reach:]
            for i in range(len(after)):
                out[i] = min(own[i], np.uint8(min(before[i], after[i]) + cost))
            square, spare = spare, square
    return square


@kernel
def overlap(lines: Floats, target: Target) -> float:
    """The harmonic mean of the two figures' mean pixel scores. It is 1 only for equal pixels."""
    pixels, square = _drawn(lines)
    distances, precision, recall = _distance_transform(square), 0.0, 0.0
    for pixel in pixels:
        precision += _CREDITS[target.distances[pixel]]
    for pixel in target.pixels:
        recall += _CREDITS[distances[pixel]]
    if precision == 0 or recall == 0:
        return 0.0
    return 2 / (len(pixels) / precision + len(target.pixels) / recall)
