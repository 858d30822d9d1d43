"""Reading the Point Cloud Library's PCD: as text, binary, or compressed.

The header has a line for each keyword. FIELDS names what each point has, and TYPE, SIZE and COUNT give for each field
its kind of number, its bytes, and how many numbers it holds. The header's last line, DATA, names the encoding.
"""

import re

import imagecodecs
import numpy as np

from meibodesk.arrays import Array
from meibodesk.formats.scans.contents import (
    CUT_SHORT,
    UTF8_BYTE_ORDER_MARK,
    Contents,
    body_after,
    check_count,
    numbers_in,
    scan_of,
)

MAX_HEADER_BYTES = 100_000
# Data that claim to unpack to more than this many times their size are not believed.
MAX_COMPRESSION_RATIO = 100

_TEXT = b"ascii"
_COMPRESSED = b"binary_compressed"
_DATA_LINE = re.compile(rb"(?i)[\r\n][ \t]*DATA[ \t]+(ascii|binary|binary_compressed)[ \t]*(?=[\r\n])")
_USED_FIELDS = ("x", "y", "z", "label")


def decode(content: bytes) -> Contents:
    """Reads the bytes of a PCD file. A field named "label" gives the points' labels."""
    content = content.removeprefix(UTF8_BYTE_ORDER_MARK)
    data_line = _DATA_LINE.search(content[:MAX_HEADER_BYTES])
    if not data_line:
        raise ValueError("it is not a PCD file, or its header is cut short")
    encoding = data_line[1].lower()
    header = _parse_header(content[: data_line.start()])
    try:
        point_layout = _point_layout(header, is_text=encoding == _TEXT)
        point_count = int(header["points"][0])
    except (KeyError, IndexError, TypeError, ValueError):
        raise ValueError("its header does not describe points with x, y and z") from None
    check_count(point_count, "points")

    body = _binary_body(body_after(content, data_line.end()), encoding, size=point_count * point_layout.itemsize)
    fields = _read_fields(body, point_layout, point_count, field_by_field=encoding == _COMPRESSED)
    vertices = np.stack([fields["x"], fields["y"], fields["z"]], axis=1)
    labels = fields.get("label")

    # An organised cloud has a point for each pixel of its depth camera, and NaN where that saw nothing.
    is_kept = ~np.isnan(vertices).any(axis=1)
    if is_kept.all():
        return Contents(scan_of(vertices), labels)
    return Contents(scan_of(vertices[is_kept]), None if labels is None else labels[is_kept], is_kept)


def _parse_header(content: bytes) -> dict[str, list[str]]:
    """Returns the words that follow each keyword, all in lower case."""
    header = {}
    for line in content.decode("ascii", "replace").lower().splitlines():
        words = line.split()
        if words:
            header[words[0]] = words[1:]
    return header


def _point_layout(header: dict[str, list[str]], is_text: bool) -> np.dtype:
    """Returns the structured type of one point. Text is converted to float64 first, so all its fields are that."""
    names = header["fields"]
    counts = header.get("count", ["1"] * len(names))  # the line is optional
    fields = []
    for index, (name, kind, size, count) in enumerate(zip(names, header["type"], header["size"], counts, strict=True)):
        unique_name = f"_{index}" if name == "_" else name  # PCL names every field of padding "_"
        number_type = "f8" if is_text else f"<{kind}{size}"
        fields.append((unique_name, number_type, (int(count),)))
    layout = np.dtype(fields)
    for axis in ("x", "y", "z"):
        if layout[axis].shape != (1,) or layout[axis].base.kind not in "iuf":
            raise ValueError(f"{axis} is not one number")
    return layout


def _binary_body(body: bytes, encoding: bytes, size: int) -> bytes:
    """Returns what follows the header as plain binary numbers, of which there must be `size` bytes."""
    allowed_padding = b"\0\r\n"
    if encoding == _TEXT:
        body = numbers_in(body).tobytes()
        allowed_padding = b"\0"
    elif encoding == _COMPRESSED:
        body = _decompress(body, size)
    if len(body) < size:
        raise ValueError(CUT_SHORT)
    if body[size:].strip(allowed_padding):
        raise ValueError("it holds more than its header counts")
    return body


def _decompress(body: bytes, size: int) -> bytes:
    """Unpacks LZF data, which follow their packed and their unpacked size, each in four bytes."""
    packed_size = int.from_bytes(body[:4], "little")
    unpacked_size = int.from_bytes(body[4:8], "little")
    if len(body) < 8 + packed_size:
        raise ValueError(CUT_SHORT)
    if unpacked_size != size or size > MAX_COMPRESSION_RATIO * packed_size:
        raise ValueError("its header and its data disagree about the number of points")
    try:
        return bytes(imagecodecs.lzf_decode(body[8 : 8 + packed_size], out=size))
    except imagecodecs.LzfError:
        raise ValueError("its compressed data are damaged") from None


def _read_fields(body: bytes, point_layout: np.dtype, point_count: int, field_by_field: bool) -> dict[str, Array]:
    """Returns each point's value for those of `_USED_FIELDS` that the file has.

    A compressed file is stored `field_by_field`: every x, then every y, and so on. The others go point by point.
    """
    values = {}
    for name, (field_type, offset_in_point, *_) in (point_layout.fields or {}).items():
        if name not in _USED_FIELDS:
            continue
        if field_by_field:
            values[name] = np.frombuffer(body, field_type.base, point_count, offset=offset_in_point * point_count)
        else:
            values[name] = np.frombuffer(body, point_layout, point_count)[name][:, 0]
    return values
