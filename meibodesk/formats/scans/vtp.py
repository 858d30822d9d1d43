"""VTK's XML PolyData (.vtp), as ParaView, 3D Slicer and MeshSegNet's tools write it.

Its arrays are text, or base64 within their elements, or appended to the file as base64 or as raw bytes. Each binary
one begins with a header of sizes.
"""

import base64
import lzma
import math
import re
import zlib
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import numpy as np
import scipy

from meibodesk.arrays import Array
from meibodesk.errors import FileError
from meibodesk.formats.containers import parse_xml
from meibodesk.formats.scans.contents import CUT_SHORT, MAX_ELEMENTS, Contents, check_count, numbers_in, scan_of

LABEL_NAMES = ("label", "labels")
MAX_ARRAY_BYTES = 4 * 8 * MAX_ELEMENTS  # the corners of the most faces, if they are squares with indices of 64 bits
_DECOMPRESSORS: dict[str, Callable[[], "zlib._Decompress | lzma.LZMADecompressor"]] = {
    "vtkZLibDataCompressor": zlib.decompressobj,
    "vtkLZMADataCompressor": lzma.LZMADecompressor,
}
_APPENDED = re.compile(rb"(<AppendedData[^>]*>)\s*_")
_TYPE = re.compile(r"(Int|UInt|Float)(8|16|32|64)")


def decode(content: bytes) -> Contents:
    """Reads the one piece of a file, with its array named Label, which may be by point or by face."""
    arrays = _Arrays(content)
    pieces = arrays.root.findall("PolyData/Piece")
    if len(pieces) != 1:
        raise ValueError(f"it has {len(pieces)} pieces of VTK PolyData, where a scan is one")
    (piece,) = pieces
    if _count(piece, "NumberOfStrips"):
        raise ValueError("its surface is made of strips; save it with triangles")
    vertices = arrays.read(piece.find("Points/DataArray"), 3 * _count(piece, "NumberOfPoints")).reshape(-1, 3)

    corners = corner_counts = np.empty(0, np.int64)
    if face_count := _count(piece, "NumberOfPolys"):
        ends = arrays.read(piece.find("Polys/DataArray[@Name='offsets']"), face_count).astype(np.int64)
        corners = arrays.read(piece.find("Polys/DataArray[@Name='connectivity']"), int(ends[-1]))
        corner_counts = np.diff(ends, prepend=0)
    scan = scan_of(vertices, corners, corner_counts)

    if (by_point := _labels_in(piece, "PointData")) is not None:
        return Contents(scan, arrays.read(by_point, len(vertices)))
    if face_count and (by_cell := _labels_in(piece, "CellData")) is not None:
        other_cells = _count(piece, "NumberOfVerts") + _count(piece, "NumberOfLines")  # these come before the faces
        by_face = arrays.read(by_cell, other_cells + face_count)[other_cells:]
        return Contents(scan, _commonest_by_vertex(by_face.repeat(corner_counts), corners.astype(int), len(vertices)))
    return Contents(scan)


def _count(piece: Element, attribute: str) -> int:
    text = piece.get(attribute, "0").strip()
    if not text.isdecimal():
        raise ValueError(f"its {attribute} is not a number")
    check_count(int(text), attribute.removeprefix("NumberOf").lower())
    return int(text)


def _labels_in(piece: Element, section: str) -> Element | None:
    arrays = piece.findall(f"{section}/DataArray")
    return next((array for array in arrays if array.get("Name", "").lower() in LABEL_NAMES), None)


def _commonest_by_vertex(corner_labels: Array, corners: Array, vertex_count: int) -> Array:
    """Gives each vertex the label of most of the faces around it, and 0 if it is in none."""
    labels, which = np.unique(np.append(corner_labels, 0), return_inverse=True)
    votes = scipy.sparse.csr_array((np.ones(len(corners)), (corners, which[:-1])), shape=(vertex_count, len(labels)))
    return np.where(votes.sum(axis=1) > 0, labels[votes.argmax(axis=1)], 0)


class _Arrays:
    """The XML of a file, and the means to read its arrays."""

    def __init__(self, content: bytes) -> None:
        self._appended = b""
        if found := _APPENDED.search(content):  # what follows may be raw bytes, which are no XML
            self._appended = content[found.end() :]
            content = content[: found.end(1)] + b"</AppendedData></VTKFile>"
        try:
            self.root = parse_xml(Path(), content)
        except FileError as error:
            raise ValueError(error.cause) from None
        except (ParseError, LookupError):
            raise ValueError("the file is damaged or cut short, or is not VTK's XML") from None
        self._order = ">" if self.root.get("byte_order") == "BigEndian" else "<"
        self._size_type = self._dtype(self.root.get("header_type", "UInt32"))
        self._compressor = self.root.get("compressor")
        if self._compressor and self._compressor not in _DECOMPRESSORS:
            raise ValueError(f"it is packed by {self._compressor}; save it with zlib, or unpacked")

    def read(self, array: Element | None, count: int) -> Array:
        """Returns an array's values, of which there must be `count`."""
        if array is None:
            raise ValueError("it lacks the array of its points or of its faces")
        if array.get("format", "ascii") == "ascii":
            values = numbers_in((array.text or "").encode())
        else:
            dtype = self._dtype(array.get("type", ""))
            content = self._unpacked(array)
            values = np.frombuffer(content, dtype, len(content) // dtype.itemsize).astype(dtype.newbyteorder("="))
        if len(values) != count:
            raise ValueError(f"its array {array.get('Name')} has {len(values):,} values, and should have {count:,}")
        return values

    def _dtype(self, name: str) -> np.dtype[np.generic]:
        parts = _TYPE.fullmatch(name)
        if parts is None or name == "Float8":
            raise ValueError(f"it has an array of the unknown type {name}")
        return np.dtype(f"{self._order}{parts[1][0].lower()}{int(parts[2]) // 8}")

    def _unpacked(self, array: Element) -> bytes:
        stream = self._stream_of(array)
        if not self._compressor:
            (size,) = self._sizes(stream.peek(self._size_type.itemsize))
            return stream.take(self._size_type.itemsize + size)[self._size_type.itemsize :]

        # The header has the number of blocks, the size of a whole one and of the last, and then each one's packed size.
        (block_count,) = self._sizes(stream.peek(self._size_type.itemsize))
        _, block_size, _, *packed_sizes = self._sizes(stream.take((3 + block_count) * self._size_type.itemsize))
        if max(block_count - 1, 0) * block_size > MAX_ARRAY_BYTES:
            raise ValueError("one of its arrays is absurdly large")
        packed = stream.take(sum(packed_sizes))
        ends = np.cumsum([0, *packed_sizes]).tolist()
        limit = max(1, min(block_size, MAX_ARRAY_BYTES))
        try:
            unpack = _DECOMPRESSORS[self._compressor]
            return b"".join(unpack().decompress(packed[start:end], limit) for start, end in pairwise(ends))
        except (zlib.error, lzma.LZMAError):
            raise ValueError("its packed data is damaged") from None

    def _stream_of(self, array: Element) -> "_Stream":
        if array.get("format") != "appended":
            return _Stream("".join((array.text or "").split()).encode(), 0, is_base64=True)
        section = self.root.find("AppendedData")
        offset = array.get("offset", "").strip()
        if section is None or not offset.isdecimal():
            raise ValueError(CUT_SHORT)
        return _Stream(self._appended, int(offset), is_base64=section.get("encoding") == "base64")

    def _sizes(self, content: bytes) -> list[int]:
        return [int(size) for size in np.frombuffer(content, self._size_type)]


class _Stream:
    """Bytes that are read piece by piece. In base64, each piece that is taken has been encoded by itself."""

    def __init__(self, content: bytes, position: int, *, is_base64: bool) -> None:
        self._content = content
        self._position = position
        self._is_base64 = is_base64

    def peek(self, size: int) -> bytes:
        piece = self._content[self._position : self._position + self._stored_size(size)]
        if self._is_base64 and len(piece) == self._stored_size(size):
            piece = base64.b64decode(piece)
        elif self._is_base64:
            piece = b""
        if len(piece) < size:
            raise ValueError(CUT_SHORT)
        return piece[:size]

    def take(self, size: int) -> bytes:
        piece = self.peek(size)
        self._position += self._stored_size(size)
        return piece

    def _stored_size(self, size: int) -> int:
        return 4 * math.ceil(size / 3) if self._is_base64 else size
