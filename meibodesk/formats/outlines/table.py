"""The formats of outlines that import and export know."""

from meibodesk.formats.outlines.interface import OutlineFormat

BUILT_IN: tuple[OutlineFormat, ...] = ()


def outline_formats() -> dict[str, OutlineFormat]:
    """By name."""
    return {one.name: one for one in BUILT_IN}
