"""`problem=letters`: a picture made of coloured glyphs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Ge, Le

from islands.core.calls import Call
from islands.core.jit import helper, kernel
from islands.core.types import Floats, Genomes
from islands.errors import BadInput
from islands.problems.problem import KernelProblem, Milestone, NewFigure, spread
from islands.spaces.box import Box

GLYPH, X, Y, SIZE, RED, GENES = 0, 1, 2, 3, 4, 7
SMALLEST, LARGEST = 0.04, 0.3
"""A glyph's size, as a share of the picture's longer side."""
MOST_GLYPHS, MOST_PATCHED = 256, 12
Region = tuple[int, int, int, int]


class Scene(NamedTuple):
    masks: Genomes
    """Each glyph's ink, in a square."""
    background: Genomes


class Letters(KernelProblem):
    """The root mean square difference from the image, with colours from 0 to 255.

    A genome has each letter's glyph, x, y, size, red, green and blue from 0 to 1, back to front.
    """

    def __init__(
        self,
        data: Path,
        count: Annotated[int, Ge(1), Le(10_000)] = 400,
        glyphs: str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
        resolution: Annotated[int, Ge(8), Le(1024)] = 96,
    ) -> None:
        from islands.gallery.shared.images import read_image

        if not 1 <= len(glyphs) <= MOST_GLYPHS:
            raise BadInput(f"problem.glyphs must hold 1 to {MOST_GLYPHS} characters.")
        self._image, self._glyphs = np.array(read_image(data, resolution)), glyphs
        background = self._image.mean(axis=(0, 1)).astype(np.float32)
        self._scene, self.files = Scene(_masks(glyphs, 32), background), (data,)
        self.space = Box([0.0] * (GENES * count), [1.0] * (GENES * count))

    @property
    def call(self) -> Call:
        return Call(_differences, (self._scene, self._image))

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        scene = self._scene._replace(masks=_masks(self._glyphs, 256))

        def painted(genome: Floats, longest: int) -> Genomes:
            shape = self._image.shape[:2]
            rows, columns = (max(n * longest // max(shape), 1) for n in shape)
            canvas = np.empty((rows, columns, 3), np.float32)
            _paint(canvas, (0, rows, 0, columns), genome, scene)
            return canvas.astype(np.uint8)

        figure, shown = new_figure("letters"), spread(milestones, 16)
        figure.set_size_inches(10, 4.2)
        ends = shown[0], shown[-1]
        pictures = {f"generation {m.generation:,}": painted(m.genome, 1000) for m in ends}
        pictures["the target"] = self._image
        panels = figure.subplots(1, len(pictures))
        for axes, (title, picture) in zip(panels, pictures.items(), strict=True):
            axes.imshow(picture)
            axes.set_title(title, size=10)
            axes.set_axis_off()
        for place, milestone in enumerate(shown):
            new_figure(f"evolution#{place}").figimage(painted(milestone.genome, 400), resize=True)


def _masks(glyphs: str, side: int) -> Genomes:
    from matplotlib import get_data_path
    from PIL import Image, ImageDraw, ImageFont

    font = ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans-Bold.ttf"), 0.9 * side)
    masks = [Image.new("L", (side, side)) for _ in glyphs]
    for mask, glyph in zip(masks, glyphs, strict=True):
        ImageDraw.Draw(mask).text((side / 2, side / 2), glyph, 255, font, "mm")
    return np.array(masks, np.float32) / 255


@helper
def _box(letter: Floats, rows: int, columns: int) -> tuple[float, float, float]:
    """The top, the left and the side of a letter's square."""
    side = max(rows, columns) * (SMALLEST + (LARGEST - SMALLEST) * letter[SIZE] ** 2)
    return letter[Y] * rows - side / 2, letter[X] * columns - side / 2, side


@helper
def _within(region: Region, top: float, left: float, side: float) -> Region:
    low, high, start, stop = region
    low, high = max(low, int(top + 0.5)), min(high, int(top + side + 0.5))
    return low, high, max(start, int(left + 0.5)), min(stop, int(left + side + 0.5))


@kernel
def _paint(canvas: Genomes, region: Region, genome: Floats, scene: Scene) -> None:
    masks, background = scene
    for y in range(region[0], region[1]):
        for x in range(region[2], region[3]):
            for colour in range(3):
                canvas[y, x, colour] = background[colour]
    for letter in genome.reshape(-1, GENES):
        top, left, side = _box(letter, canvas.shape[0], canvas.shape[1])
        low, high, start, stop = _within(region, top, left, side)
        glyph, last = min(int(letter[GLYPH] * len(masks)), len(masks) - 1), masks.shape[1] - 1
        scale = masks.shape[1] / side
        for y in range(low, high if start < stop else low):
            inks = masks[glyph, min(int((y + 0.5 - top) * scale), last)]
            for x in range(start, stop):
                ink = inks[min(int((x + 0.5 - left) * scale), last)]
                for colour in range(3 if ink else 0):
                    paint = 255 * letter[RED + colour]
                    canvas[y, x, colour] += ink * (paint - canvas[y, x, colour])


@kernel
def _rescore(
    errors: Genomes, canvas: Genomes, region: Region, genome: Floats, scene: Scene, image: Genomes
) -> int:
    """Paint a region, note its errors, and return the change in their sum."""
    _paint(canvas, region, genome, scene)
    change = 0
    for y in range(region[0], region[1]):
        for x in range(region[2], region[3]):
            error = 0
            for colour in range(3):
                error += (int(canvas[y, x, colour]) - np.int64(image[y, x, colour])) ** 2  # type: ignore[assignment]
            change, errors[y, x] = change + error - errors[y, x], error
    return change


@kernel
def _differences(genomes: Floats, scene: Scene, image: Genomes) -> Floats:
    """Genomes differ from the first in few letters, so only those regions are painted again.

    The errors are integers, so a value is the same whichever way it was reached.
    """
    rows, columns, _ = image.shape
    whole, values = (rows - rows, rows, rows - rows, columns), np.empty(len(genomes))
    canvas, base = np.empty(image.shape, np.float32), np.zeros((rows, columns), np.int32)
    base_total = _rescore(base, canvas, whole, genomes[0], scene, image)
    for i in range(len(genomes)):
        regions, errors, total = [whole][:0], base.copy(), base_total
        for start in range(0, genomes.shape[1], GENES):
            differs = False
            for gene in range(start, start + GENES):
                differs |= genomes[i, gene] != genomes[0, gene]
            for row in range(2 if differs else 0):
                region = _within(whole, *_box(genomes[i * row, start:], rows, columns))
                if not (regions and regions[-1] == region):
                    regions.append(region)
        for region in regions if len(regions) <= MOST_PATCHED else [whole]:
            total += _rescore(errors, canvas, region, genomes[i], scene, image)
        values[i] = np.sqrt(total / image.size)
    return values
