import io
from pathlib import Path

from PIL import Image

from islands.analysis.figures import render

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def keep(name, content):
    """With a palette, which makes a picture a third of the size."""
    if name.endswith(".png"):
        Image.open(io.BytesIO(content)).convert("RGB").quantize(method=2, dither=0).save(
            IMAGES / name, optimize=True
        )
    else:
        (IMAGES / name).write_bytes(content)


def save(draw):
    for name, content in render(draw).items():
        keep(name, content)
