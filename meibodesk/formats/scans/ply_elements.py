"""Parsing a PLY file into its tables, whatever they hold. `ply` makes a scan of them.

The header declares *elements*, such as "vertex" and "face". Each is a table with a count of rows and some *properties*.
A property is one number, or a list of numbers that follows its own length. The rows come after the header, as text or
as binary in either byte order.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from meibodesk.arrays import Array
from meibodesk.formats.scans.contents import CUT_SHORT, UTF8_BYTE_ORDER_MARK, body_after, check_count, numbers_in

T = TypeVar("T")

MAX_HEADER_BYTES = 1_000_000
MAX_QUOTED_CHARACTERS = 60  # of a header, in an error's message
MAX_LIST_LENGTH = 100_000
# Rows are read in runs that are laid out alike. A run may be at most this factor longer than the run before it.
# Without a limit, a file that mixes triangles and quadrilaterals would have all its remaining rows compared again for
# every short run.
LOOKAHEAD_FACTOR = 4

# The word must begin its line, as a comment in the header may end with it too.
_END_OF_HEADER = re.compile(rb"[\r\n][ \t]*end_header[ \t]*(?=[\r\n])")
# NumPy knows PLY's other names for types, such as "double" and "uint8", as they are.
_NUMPY_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}
_TEXT_FORMAT = "ascii"
# NumPy's sign for the byte order of each binary format.
_BYTE_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass(frozen=True)
class ElementTable:
    """The rows of one element, by property.

    `values` has a flat array for every property. The lists of a list property are laid end to end in it, and
    `list_lengths` has the length of each row's list.
    """

    row_count: int = 0
    values: dict[str, Array] = field(default_factory=dict)
    list_lengths: dict[str, Array] = field(default_factory=dict)

    def has_number(self, name: str) -> bool:
        """Tells whether there is a property of this name that is one number, and not a list."""
        return name in self.values and name not in self.list_lengths


class _Property(NamedTuple):
    """The type of a property's numbers and, if it is a list, the type of its length."""

    value_type: np.dtype
    length_type: np.dtype | None = None


@dataclass
class _Element:
    """An element as the header declares it. Its properties are in the order in which a row has them."""

    row_count: int
    properties: dict[str, _Property] = field(default_factory=dict)

    @property
    def list_names(self) -> list[str]:
        return [name for name, declared in self.properties.items() if declared.length_type is not None]


def read_elements(content: bytes) -> dict[str, ElementTable]:
    """Returns each element of a PLY file by its name. All names are in lower case."""
    content = content.removeprefix(UTF8_BYTE_ORDER_MARK)
    end_of_header = _END_OF_HEADER.search(content[:MAX_HEADER_BYTES])
    if content[:3].lower() != b"ply" or not end_of_header:
        raise ValueError("it is not a PLY file, or its header is cut short")
    elements, is_text = _parse_header(content[: end_of_header.start()].decode("ascii", "replace").lower())
    body = body_after(content, end_of_header.end())
    if is_text:
        # The text's numbers are converted to float64, so that one reader serves text and binary files alike.
        body = numbers_in(body).tobytes()

    tables = {}
    offset = 0
    for name, element in elements.items():
        tables[name], offset = _read_rows(element, body, offset)

    # A binary file may end in padding or a line break.
    surplus = body[offset:] if is_text else body[offset:].strip(b"\0\r\n ")
    if surplus:
        raise ValueError("it holds more than its header counts")
    return tables


def _parse_header(text: str) -> tuple[dict[str, _Element], bool]:
    """Returns the elements that a header declares, and whether the file is text. Comments and the like are skipped."""
    elements: dict[str, _Element] = {}
    element = None
    file_format = None
    for line in text.splitlines():
        try:
            match line.split():
                case ["format", name, *_] if name == _TEXT_FORMAT or name in _BYTE_ORDERS:
                    file_format = name
                case ["format", _, *_]:
                    raise TypeError("the format is unknown")
                case ["element", name, count] if count.isdigit():
                    check_count(int(count), f"{name} rows")
                    element = _Element(int(count))
                    _declare(elements, name, element)
                case ["property", "list", length_type, value_type, name] if element and file_format:
                    types = _Property(_number_type(value_type, file_format), _number_type(length_type, file_format))
                    _declare(element.properties, name, types)
                case ["property", value_type, name] if element and file_format:
                    types = _Property(_number_type(value_type, file_format))
                    _declare(element.properties, name, types)
                case ["element" | "property", *_]:
                    raise TypeError("the line is malformed, or comes too early")
        except (TypeError, SyntaxError):  # NumPy raises either of these for an unknown type
            raise ValueError(f"its header has a line that makes no sense: {line[:MAX_QUOTED_CHARACTERS]}") from None
    return elements, file_format == _TEXT_FORMAT


def _declare(declared: dict[str, T], name: str, declaration: T) -> None:
    """Adds an element or a property. A repeated name is refused, as the numbers after it would be misread."""
    if name in declared:
        raise ValueError(f"its header declares {name[:MAX_QUOTED_CHARACTERS]} twice")
    declared[name] = declaration


def _number_type(name: str, file_format: str) -> np.dtype:
    """Returns the type in which the body holds a number that the header declares by this name."""
    declared = np.dtype(_NUMPY_TYPES.get(name, name))
    if declared.kind not in "iuf":
        raise TypeError(f"{name} is not a type of number")
    if file_format == _TEXT_FORMAT:
        return np.dtype(float)
    return np.dtype(_BYTE_ORDERS[file_format] + declared.char)


def _read_rows(element: _Element, body: bytes, offset: int) -> tuple[ElementTable, int]:
    """Reads an element's rows, which start at `offset`. Returns them, and the offset after them.

    Rows whose lists are equally long are laid out alike, so each run of such rows is read at once. For a mesh of
    triangles alone, one run is the whole table.
    """
    runs = []
    rows_left = element.row_count if element.properties else 0
    lookahead = element.row_count
    while rows_left > 0:
        run = _read_run(element, body, offset, max_rows=min(rows_left, lookahead))
        runs.append(run)
        rows_left -= len(run)
        offset += run.nbytes
        lookahead = LOOKAHEAD_FACTOR * len(run)

    values = {name: _concatenate_field(runs, name) for name in element.properties}
    list_lengths = {name: _concatenate_field(runs, _length_field(name)).astype(int) for name in element.list_names}
    return ElementTable(element.row_count, values, list_lengths), offset


def _read_run(element: _Element, body: bytes, offset: int, max_rows: int) -> Array:
    """Returns, as a structured array, the row at `offset` and those after it that are laid out as it is."""
    layout = _row_layout(element, body, offset)
    rows_that_fit = (len(body) - offset) // layout.itemsize
    rows = np.frombuffer(body, layout, min(max_rows, rows_that_fit), offset)
    if len(rows) == 0:
        raise ValueError(CUT_SHORT)
    # From the first row with a list of another length, the layout is wrong, so the run ends there.
    for name in element.list_names:
        lengths = rows[_length_field(name)]
        differs = lengths != lengths[0]
        if differs.any():
            rows = rows[: differs.argmax()]
    return rows


def _row_layout(element: _Element, body: bytes, offset: int) -> np.dtype:
    """Returns the structured type of the row at `offset`, which depends on the lengths of that row's lists."""
    fields: list[tuple[str, np.dtype, tuple[int, ...]]] = []
    for name, (value_type, length_type) in element.properties.items():
        value_count = 1
        if length_type is not None:
            value_count = _read_list_length(body, length_type, offset)
            fields.append((_length_field(name), length_type, ()))
            offset += length_type.itemsize
        fields.append((name, value_type, (value_count,)))
        offset += value_count * value_type.itemsize
    return np.dtype(fields)


def _read_list_length(body: bytes, length_type: np.dtype, offset: int) -> int:
    if offset + length_type.itemsize > len(body):
        raise ValueError(CUT_SHORT)
    length = np.frombuffer(body, length_type, count=1, offset=offset)[0]
    if not 0 <= length <= MAX_LIST_LENGTH or length != int(length):
        raise ValueError("a list has an impossible length")
    return int(length)


def _length_field(list_name: str) -> str:
    """Returns the name of the field for a list's length. With its space, no property can have the same name."""
    return f"{list_name} length"


def _concatenate_field(runs: list[Array], name: str) -> Array:
    if not runs:
        return np.empty(0)
    return np.concatenate([run[name].ravel() for run in runs])
