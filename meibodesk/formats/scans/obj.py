"""Wavefront OBJ. All its objects make one scan."""

import io
import re

import numpy as np

from meibodesk.formats.scans.contents import Contents, check_count, numbers_in, scan_of


def decode(content: bytes) -> Contents:
    vertices, polygons, sides, known = [], [], [], []
    plain = re.sub(rb"#.*|\\\r?\n|/\S*", b" ", content.removeprefix(b"\xef\xbb\xbf"))
    for number, line in enumerate(io.BytesIO(plain.replace(b"\r", b"\n") if b"\n" not in plain else plain), 1):
        match line.split():
            case [b"v", x, y, z, *_]:
                vertices.append(b" ".join((x, y, z)))
            case [b"v", *_]:
                raise ValueError(f"the vertex on line {number:,} has fewer than three coordinates")
            case [b"f", *corners]:
                polygons.append(b" ".join(corners))
                sides.append(len(corners))
                known.append(len(vertices))
        if number % 100_000 == 0:
            check_count(max(len(vertices), len(sides)), "vertices or faces, or more")
    named = numbers_in(b" ".join(polygons))
    # A negative number counts back from the last vertex so far.
    places = np.where(named < 0, named + np.repeat(known, sides), named - 1) if sides else named
    points = numbers_in(b" ".join(vertices).replace(b",", b".")).reshape(-1, 3)
    return Contents(scan_of(points, places, np.array(sides, int)))
