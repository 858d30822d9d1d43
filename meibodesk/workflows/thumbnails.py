"""Small pictures of cases, kept in the study's cache."""

from contextlib import suppress

import numpy as np

from meibodesk.files import write_whole
from meibodesk.formats.images import as_8_bit, encode
from meibodesk.lids.raster import Array, Size
from meibodesk.lids.scaling import resize
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.workflows.exporting import case_pixels

LONGEST_SIDE = 192


def thumbnail(study: Study, case: Case) -> bytes:
    """A JPEG."""
    path = study.cache_path("thumbnails", f"{case.fingerprint}.jpg")
    if path.exists():
        return path.read_bytes()
    size: Array = np.maximum(1, np.array(case.size) * LONGEST_SIDE // max(case.size))
    content = encode(resize(as_8_bit(case_pixels(study, case)), Size(*size.tolist())), ".jpg")
    with suppress(OSError):  # a read-only study still shows its thumbnails
        write_whole(path, content)
    return content
