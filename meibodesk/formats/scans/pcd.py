"""The Point Cloud Library's PCD: text, binary or compressed."""

import re

import imagecodecs
import numpy as np

from meibodesk.formats.scans.contents import CUT_SHORT, Contents, check_count, numbers_in, scan_of


def decode(content: bytes) -> Contents:
    end = re.search(rb"(?im)^DATA +(ascii|binary|binary_compressed) *\r?\n", content[:100_000])
    if not end:
        raise ValueError("it is not a PCD file, or its header is cut short")
    lines = (line.split() for line in content[: end.start()].decode("ascii", "replace").lower().splitlines())
    header, body, encoding = {line[0]: line[1:] for line in lines if line}, content[end.end() :], end[1].lower()
    try:
        widths = header.get("count", "1" * len(header["fields"]))
        described = zip(header["fields"], header["type"], header["size"], widths, strict=True)
        fields = [  # several fields of padding may share one name
            (f"_{place}" if name == "_" else name, "f8" if encoding == b"ascii" else f"<{kind}{size}", (int(width),))
            for place, (name, kind, size, width) in enumerate(described)
        ]
        layout, count = np.dtype(fields), int(header["points"][0])
        assert all(layout[axis].shape == (1,) and layout[axis].base.kind in "iuf" for axis in "xyz")
    except (KeyError, IndexError, TypeError, ValueError, AssertionError):
        raise ValueError("its header does not describe points with x, y and z") from None
    size = check_count(count, "points") * layout.itemsize
    if encoding == b"ascii":
        body = numbers_in(body).tobytes()
    elif encoding == b"binary_compressed":
        body = _decompressed(body, size)
    if len(body) < size:
        raise ValueError(CUT_SHORT)
    if body[size:].strip(b"\0" if encoding == b"ascii" else b"\0\r\n"):
        raise ValueError("it holds more than its header counts")
    columns = {  # a compressed file has one field after another, and the others one point after another
        name: np.frombuffer(body, kind.base, count, start * count)
        if encoding == b"binary_compressed"
        else np.frombuffer(body, layout, count)[name][:, 0]
        for name, (kind, start, *_) in (layout.fields or {}).items()
        if name in ("x", "y", "z", "label")
    }
    return Contents(scan_of(np.stack([columns[axis] for axis in "xyz"], axis=1)), columns.get("label"))


def _decompressed(body: bytes, size: int) -> bytes:
    packed = int.from_bytes(body[:4], "little")
    if len(body) < 8 + packed:
        raise ValueError(CUT_SHORT)
    if int.from_bytes(body[4:8], "little") != size or size > 100 * packed:
        raise ValueError("its header and its data disagree about the number of points")
    try:
        return bytes(imagecodecs.lzf_decode(body[8 : 8 + packed], out=size))
    except imagecodecs.LzfError:
        raise ValueError("its compressed data are damaged") from None
