"""The formats of outlines that import and export know."""

from meibodesk.formats.outlines import coco, cvat, imagej, labelme
from meibodesk.formats.outlines.interface import OutlineFormat

BUILT_IN = (imagej.FORMAT, labelme.FORMAT, coco.FORMAT, cvat.FORMAT)


def outline_formats() -> dict[str, OutlineFormat]:
    """By name."""
    return {one.name: one for one in BUILT_IN}


def outline_suffixes() -> frozenset[str]:
    """Of the files that can be read."""
    return frozenset(suffix for one in outline_formats().values() if one.read for suffix in one.suffixes)
