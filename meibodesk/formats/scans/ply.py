"""PLY, as text or in either byte order, with tooth labels on its vertices or on its faces."""

import re
from dataclasses import dataclass, field

import numpy as np
import scipy

from meibodesk.arrays import Array
from meibodesk.formats.scans.contents import CUT_SHORT, Contents, check_count, numbers_in, scan_of
from meibodesk.jaws.scan import Scan

LABEL_NAMES = ("label", "labels", "fdi", "tooth", "scalar_label")
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass
class _Element:
    """Each property has a type and, if it is a list, the type of its length."""

    count: int
    properties: dict[str, tuple[np.dtype, np.dtype | None]] = field(default_factory=dict)


def decode(content: bytes) -> Contents:
    end = re.search(rb"end_header[ \t]*\r?\n", content[:1_000_000])
    if content[:3].lower() != b"ply" or not end:
        raise ValueError("it is not a PLY file, or its header is cut short")
    elements, is_text = _header(content[: end.start()].decode("ascii", "replace").lower())
    # Text is turned into doubles, and then read as binary is.
    body = numbers_in(content[end.end() :]).tobytes() if is_text else content[end.end() :]
    tables, place = {}, 0
    for name, element in elements.items():
        tables[name], place = _read(element, body, place)
    if len(body) > place and (is_text or body[place:].strip(b"\0\r\n ")):
        raise ValueError("it holds more than its header counts")
    vertices, faces = tables.get("vertex", {}), tables.get("face", {})
    if not vertices.keys() >= set("xyz"):
        raise ValueError("it has no vertices with x, y and z")
    listed = next((name for name in ("vertex_indices", "vertex_index") if f"{name} length" in faces), "")
    if not listed and "face" in elements and elements["face"].count:
        raise ValueError("its faces have no list of vertices")
    corners, sides = faces.get(listed), faces.get(f"{listed} length")
    scan = scan_of(np.stack([vertices[axis] for axis in "xyz"], axis=1), corners, sides)
    for name in LABEL_NAMES:
        if name in vertices and f"{name} length" not in vertices:
            return Contents(scan, vertices[name])
        if name in faces and f"{name} length" not in faces and corners is not None and sides is not None and len(sides):
            return Contents(scan, _commonest(corners.astype(int), faces[name].repeat(sides), len(scan.vertices)))
    return Contents(scan)


def encode(scan: Scan, colours: Array, labels: Array | None = None) -> bytes:
    wide, marks = scan.vertices.itemsize > 4, colours if labels is None else np.column_stack([colours, labels])
    rows = np.empty(len(marks), [("place", "<f8" if wide else "<f4", 3), ("marks", "u1", marks.shape[1])])
    rows["place"], rows["marks"] = scan.vertices, marks
    faces = np.empty(len(scan.faces), [("sides", "u1"), ("corners", "<i4", 3)])
    faces["sides"], faces["corners"] = 3, scan.faces
    header = [
        *("ply", "format binary_little_endian 1.0", f"element vertex {len(rows)}"),
        *(f"property {'double' if wide else 'float'} {axis}" for axis in "xyz"),
        *(f"property uchar {name}" for name in ("red", "green", "blue", "label")[: marks.shape[1]]),
        *(f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header\n"),
    ]
    return "\n".join(header).encode() + rows.tobytes() + faces.tobytes()


def _header(text: str) -> tuple[dict[str, _Element], bool]:
    elements: dict[str, _Element] = {}
    order = ""

    def kind(name: str) -> np.dtype:
        declared = np.dtype(order + np.dtype(_TYPES.get(name, name)).char)
        if declared.kind not in "iuf":
            raise TypeError
        return np.dtype(float) if order == "=" else declared

    for line in text.splitlines():
        try:
            match line.split():
                case ["format", name, *_]:
                    order = _ORDERS[name]
                case ["element", name, count] if count.isdigit():
                    element = elements[name] = _Element(check_count(int(count), f"{name} rows"))
                case ["property", "list", length, item, name] if elements and order:
                    element.properties[name] = kind(item), kind(length)
                case ["property", item, name] if elements and order:
                    element.properties[name] = kind(item), None
                case ["element" | "property", *_]:
                    raise TypeError
        except (KeyError, TypeError, SyntaxError):
            raise ValueError(f"its header has a line that makes no sense: {line[:60]}") from None
    return elements, order == "="


def _read(element: _Element, body: bytes, place: int) -> tuple[dict[str, Array], int]:
    """Each property's values, end to end. Rows that are laid out alike are read together."""
    runs, left, most = [], element.count if element.properties else 0, element.count
    while left:
        layout = _layout(element, body, place)
        rows = np.frombuffer(body, layout, min(left, most, (len(body) - place) // layout.itemsize), place)
        if not len(rows):
            raise ValueError(CUT_SHORT)
        for name in layout.names or ():
            if name.endswith(" length") and (other := rows[name] != rows[name][0]).any():
                rows = rows[: other.argmax()]
        runs.append(rows)
        left, place, most = left - len(rows), place + rows.nbytes, 4 * len(rows)
    lengths = [f"{name} length" for name, (_, length) in element.properties.items() if length]
    table = {
        name: np.concatenate([r[name].ravel() for r in runs] or [np.empty(0)])
        for name in [*element.properties, *lengths]
    }
    return table | {name: table[name].astype(int) for name in lengths}, place


def _layout(element: _Element, body: bytes, place: int) -> np.dtype:
    fields: list[tuple[str, np.dtype, tuple[int, ...]]] = []
    for name, (item, length) in element.properties.items():
        count = 1
        if length:
            if place + length.itemsize > len(body):
                raise ValueError(CUT_SHORT)
            if not 0 <= (listed := np.frombuffer(body, length, 1, place)[0]) <= 100_000:
                raise ValueError("a list has an impossible length")
            fields.append((f"{name} length", length, ()))
            place, count = place + length.itemsize, int(listed)
        fields.append((name, item, (count,)))
        place += count * item.itemsize
    return np.dtype(fields)


def _commonest(vertices: Array, labels: Array, count: int) -> Array:
    names, named = np.unique(np.append(labels, 0), return_inverse=True)
    votes = scipy.sparse.csr_array((np.ones(len(vertices)), (vertices, named[:-1])), shape=(count, len(names)))
    return np.asarray(names[votes.argmax(axis=1)])
