"""Masks as many programs save them give the same pixels, and no photograph passes for one."""

import cv2
import numpy as np
import pytest
import shapely
from PIL import Image

from meibodesk.errors import FileError
from meibodesk.formats.masks.levels import looks_like_mask
from meibodesk.formats.pictures.masks import read_mask
from meibodesk.layers import Layer
from meibodesk.lids.geometry.raster import rasterise
from meibodesk.lids.synthetic.generated import generate_lid
from tests.support.lab import SIZE, save

GLANDS = rasterise([shapely.LineString([(x, 40), (x + 25, 200)]).buffer(6) for x in range(60, 330, 45)], SIZE)
BLACK = (0, 0, 0)
WHITE = (255, 255, 255)
DARK_RED = (128, 0, 0)
YELLOW = (253, 231, 36)
PURPLE = (68, 1, 84)


def painted(inside, outside):
    return Image.fromarray(np.where(GLANDS[..., None], inside, outside).astype(np.uint8).squeeze())


def indexed(indices, *palette):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette([channel for colour in palette for channel in colour])
    return image


def wrong_share(path):
    """Returns the pixels that are read wrongly, as a share of the glands' area."""
    tracing = read_mask(path, Layer.GLANDS, SIZE)
    assert (len(tracing.shapes), tracing.separated) == (6, False)
    return np.count_nonzero(rasterise([tracing.outline], SIZE) != GLANDS) / np.count_nonzero(GLANDS)


LOSSLESS = {
    "black on white.png": painted(0, 255),
    "2 on 1.png": painted(2, 1),
    "1 on 2.png": painted(1, 2),
    "two greys.bmp": painted(180, 60),
    "yellow on purple.png": painted(YELLOW, PURPLE),
    "red on white.tif": painted(DARK_RED, WHITE),
    "black on transparent.png": painted((*BLACK, 255), (*BLACK, 0)),
    "translucent.png": painted((*DARK_RED, 100), (*BLACK, 0)),
    "palette.png": indexed(GLANDS, BLACK, DARK_RED),
    "palette with white first.png": indexed(~GLANDS, WHITE, BLACK),
    "one bit.tif": Image.fromarray(GLANDS),
    "floats.tif": Image.fromarray(GLANDS.astype(np.float32)),
}


@pytest.mark.parametrize("name", LOSSLESS)
def test_any_two_values_give_the_exact_pixels(tmp_path, name):
    LOSSLESS[name].save(tmp_path / name)
    assert wrong_share(tmp_path / name) == 0


@pytest.mark.parametrize("quality", [50, 95])
@pytest.mark.parametrize("colours", [(255, 0), (0, 255), (DARK_RED, BLACK), (YELLOW, PURPLE)], ids=str)
def test_the_noise_of_jpeg_makes_no_glands(tmp_path, colours, quality):
    painted(*colours).save(tmp_path / "mask.jpg", quality=quality)
    assert wrong_share(tmp_path / "mask.jpg") < 0.02  # compression blurs the edges


def test_smoothed_colours_are_cut_half_way(tmp_path):
    smoothed = cv2.GaussianBlur(np.asarray(painted(YELLOW, PURPLE)), (0, 0), 1)
    assert wrong_share(save(tmp_path / "mask.png", smoothed)) < 0.01


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("mask.jpg", GLANDS * 3, "JPEG has spoilt them"),
        ("mask.png", np.full(SIZE, 255), "may mark everything or nothing"),
        ("mask.png", np.where(np.arange(SIZE.width) < 200, 1, 2) * np.ones(SIZE), "which of its values"),
    ],
)
def test_a_mask_that_cannot_be_told_is_refused(tmp_path, name, values, cause):
    with pytest.raises(FileError, match=cause):
        read_mask(save(tmp_path / name, values.astype(np.uint8)), Layer.GLANDS, SIZE)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_a_photograph_is_no_mask_even_if_dark_or_cut_out(tmp_path, suffix):
    pixels = generate_lid(0).pixels
    in_middle = np.zeros_like(pixels)
    in_middle[100:-100, 200:-200] = 1
    for version in (pixels, pixels // 4, pixels * in_middle):
        assert not looks_like_mask(save(tmp_path / f"lid{suffix}", version))


def test_close_glands_on_a_coloured_eyelid_are_a_mask_even_as_jpeg(tmp_path):
    classes = np.zeros(SIZE, np.uint8)
    classes[20:220, 20:360] = 1
    classes[35:175, 35:345] += np.arange(310) % 22 < 13
    indexed(classes, BLACK, DARK_RED, (0, 128, 0)).convert("RGB").save(tmp_path / "mask.jpg")
    assert looks_like_mask(tmp_path / "mask.jpg")


def test_real_photographs_and_real_masks_are_told_apart(data):
    photographs = [*sorted((data / "mgd1k/val/images").iterdir())[::5], *(data / "mouth").rglob("*.png")]
    masks = sorted((data / "mgd1k/val/glands").iterdir())[::5]
    assert not any(map(looks_like_mask, photographs))
    assert all(map(looks_like_mask, masks))
