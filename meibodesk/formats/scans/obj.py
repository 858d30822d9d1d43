"""Reading Wavefront OBJ. All of a file's objects make one scan, of which only the vertices and faces are read."""

import io
import re

import numpy as np

from meibodesk.arrays import Array
from meibodesk.formats.scans.contents import (
    UTF8_BYTE_ORDER_MARK,
    Contents,
    check_count,
    numbers_in,
    scan_of,
    with_line_feeds,
)

# The counts are checked this often, so that a file far past the limit is refused before it fills the memory.
LINES_BETWEEN_CHECKS = 100_000

# A comment; a backslash that continues a line; and the texture and normal in a corner such as 7/2/5.
_IGNORED = re.compile(rb"#.*|\\\n|/\S*")


def decode(content: bytes) -> Contents:
    """Reads the bytes of an OBJ file."""
    text = _IGNORED.sub(b" ", with_line_feeds(content.removeprefix(UTF8_BYTE_ORDER_MARK)))

    # The numbers are kept as text, and converted all at once, which is far quicker.
    vertex_texts = []
    face_texts = []
    corner_counts = []
    vertices_before_face = []
    for line_number, line in enumerate(io.BytesIO(text), 1):
        match line.split():
            case [b"v", x, y, z, *_]:  # a colour may follow
                vertex_texts.append(b" ".join((x, y, z)))
            case [b"v", *_]:
                raise ValueError(f"the vertex on line {line_number:,} has fewer than three coordinates")
            case [b"f", *corners]:
                face_texts.append(b" ".join(corners))
                corner_counts.append(len(corners))
                vertices_before_face.append(len(vertex_texts))
        if line_number % LINES_BETWEEN_CHECKS == 0:
            check_count(max(len(vertex_texts), len(face_texts)), "vertices or faces, or more")

    corner_indices = _vertex_indices(numbers_in(b" ".join(face_texts)), corner_counts, vertices_before_face)
    coordinates = b" ".join(vertex_texts).replace(b",", b".")  # some programs write their locale's decimal comma
    vertices = numbers_in(coordinates).reshape(-1, 3)
    return Contents(scan_of(vertices, corner_indices, np.array(corner_counts, int)))


def _vertex_indices(corners: Array, corner_counts: list[int], vertices_before_face: list[int]) -> Array:
    """Converts the numbers by which faces name their corners to indices from 0.

    A positive number counts from 1. A negative one counts back from the last vertex that came before its face.
    """
    if not corner_counts:
        return corners
    vertices_before_corner = np.repeat(vertices_before_face, corner_counts)
    return np.where(corners < 0, corners + vertices_before_corner, corners - 1)
