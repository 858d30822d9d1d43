"""The mask layout: the folder of results that `analyze` and the export of masks write.

It has the folders `eyelid/`, `atrophy/` and `glands/`, each with one PNG for each picture, and two tables.
The folder `unreadable/` has a PNG for each picture with such an area.
"""

from pathlib import Path

from meibodesk.formats.pictures.masks import encode_mask
from meibodesk.layers import Layer
from meibodesk.lids.annotation import ANATOMY, Annotation
from meibodesk.lids.geometry.raster import Size

# The tables, with a row for each picture and for each gland.
IMAGES_TABLE = "images.csv"
GLANDS_TABLE = "glands.csv"
# Only a table that MeiboDesk exported has this column.
EXPORT_HEADING = "glands_separated"
MAX_HEADER_BYTES = 100_000
# The folder of the pictures themselves, where they are included.
PICTURES_FOLDER = "images"
MASK_LAYERS = (*ANATOMY, Layer.UNREADABLE)
# The path of each layer's mask, with {} for the picture's stem.
MASK_PATHS = {layer: layer + "/{}.png" for layer in MASK_LAYERS}


def is_export(folder: Path) -> bool:
    """Tells whether MeiboDesk wrote a folder of lids' results, in any format. The hidden ledger may have been lost."""
    try:
        with (folder / IMAGES_TABLE).open("rb") as table:
            return EXPORT_HEADING.encode() in table.readline(MAX_HEADER_BYTES)
    except OSError:
        return False


def mask_files(annotation: Annotation, size: Size) -> dict[str, bytes]:
    """Returns the content of each mask of an annotation, by its path in `MASK_PATHS`.

    A layer that is not drawn gets no file. A picture that shows no eyelid gets all three, empty.
    """
    drawn_layers = [layer for layer in ANATOMY if layer in annotation.layers or annotation.no_eyelid]
    if not annotation.outline(Layer.UNREADABLE).is_empty:
        drawn_layers.append(Layer.UNREADABLE)
    return {MASK_PATHS[layer]: encode_mask(annotation, layer, size) for layer in drawn_layers}
