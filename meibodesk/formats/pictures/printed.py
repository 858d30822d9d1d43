"""Pictures that are only printed, such as a clinic's logo. They keep their colours, and are never measured."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from meibodesk.arrays import Array
from meibodesk.formats.pictures.images import as_8_bit, read_picture, reading_with_pillow

MAX_SIDE_PX = 700


def small_png_in_colour(path: Path) -> bytes:
    """Returns a PNG, JPEG or BMP file as a small PNG, with any transparency."""
    with reading_with_pillow(path) as image:
        return _small_png(ImageOps.exif_transpose(image).convert("RGBA"))


def small_png_in_grey(path: Path) -> bytes:
    """Returns a picture of a lid, in any format that can be imported, as a small PNG."""
    return _small_png(Image.fromarray(as_8_bit(read_picture(path).pixels)))


def _small_png(image: Image.Image) -> bytes:
    image.thumbnail((MAX_SIDE_PX, MAX_SIDE_PX))
    content = BytesIO()
    image.save(content, "PNG")
    return content.getvalue()


def png_pixels(content: bytes) -> Array:
    """Returns the pixels of such a PNG: grey, or with red, green, blue and opacity."""
    return np.asarray(Image.open(BytesIO(content)))
