import warnings
from pathlib import Path

from PIL import Image, ImageOps

from islands.errors import BadInput

FORMATS = ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM"]


def read_image(path: Path, longest: int) -> Image.Image:
    """In RGB, upright, on white where it is transparent, and no larger than `longest` a side."""
    try:
        with (
            warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
            Image.open(path, formats=FORMATS) as file,
        ):
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):  # 16 bits, which a conversion would clip
                image = image.convert("I").point(lambda level: level / 257)
            image = image.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Warning, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or error
        raise BadInput(f"{path} cannot be read as an image: {reason}") from None
    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    image.thumbnail((longest, longest))
    return image
