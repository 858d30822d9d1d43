"""The text of a CSV file: its encoding, and its rows with any stray quotation marks among them."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
from charset_normalizer.constant import IANA_SUPPORTED
from charset_normalizer.utils import iana_name

from meibodesk.errors import FileError

# Excel saves "CSV UTF-8" in the first, and "Unicode Text" in the second.
UNICODE_ENCODINGS = ("utf_8", "utf_16", "utf_32")
# Excel saves plain CSV in this on a Western Windows.
DEFAULT_CODE_PAGE = "windows-1252"
HOW_TO_NAME_ENCODING = "name its encoding with --encoding (such as gbk or cp1251) or under File › Import"

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_SPACES_AFTER_QUOTE = re.compile(r'(?<=") +')


class DecodedText(NamedTuple):
    """A file's text. `code_page` is the encoding that it was read in, or None if it is Unicode."""

    text: str
    code_page: str | None


class RawRow(NamedTuple):
    """A row of a file or a sheet, as the text of its cells. `line` counts from 1 at the top."""

    line: int
    cells: list[str]
    # Whether a quotation mark has made one cell of what was meant as several cells or rows.
    has_stray_quote: bool = False


def parse_encoding(name: str) -> str:
    """Returns the name of an encoding as it was given. Raises `ValueError` if there is no such encoding of text."""
    if iana_name(name, strict=False) not in IANA_SUPPORTED:
        raise ValueError("is not an encoding; try one such as gbk, big5, cp932, cp949, cp1250 or cp1251")
    return name


def read_text(path: Path, named_encoding: str | None = None) -> DecodedText:
    """Reads a file in the encoding that the user named or, with none, as Unicode or else in the default code page.

    A few names in a code page can be valid UTF-8 too, so only a byte order mark overrules the user.
    """
    content = path.read_bytes()
    code_page = named_encoding or DEFAULT_CODE_PAGE
    encodings = [*UNICODE_ENCODINGS, code_page]
    if named_encoding and not content.isascii() and not content.startswith(_BYTE_ORDER_MARKS):
        encodings = [named_encoding]
    # A table is mostly numbers and punctuation. With no threshold, no text is refused for looking unlike prose.
    readings = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=math.inf)
    if not readings:
        raise FileError(path, f"it is neither xlsx, nor Unicode text, nor {code_page}; {HOW_TO_NAME_ENCODING}")
    for reading in readings:
        if not set(reading.could_be_from_charset).isdisjoint(UNICODE_ENCODINGS):
            return DecodedText(str(reading), code_page=None)
    return DecodedText(str(readings[0]), code_page)


def is_unicode(path: Path) -> bool:
    return bool(charset_normalizer.from_path(path, cp_isolation=list(UNICODE_ENCODINGS), threshold=math.inf))


def split_rows(text: str, separator: str) -> Iterator[RawRow]:
    """Yields the rows of a CSV file's text. The separator may be the wrong one, so a stray quote raises no error."""
    lines = io.StringIO(text + "\n", newline="").readlines()  # so an unclosed quote always takes in a line's end
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    lines_read = 0
    try:
        for cells in reader:
            own_lines = lines[lines_read : reader.line_num]
            yield RawRow(lines_read + 1, cells, _has_stray_quote(own_lines, cells, separator))
            lines_read = reader.line_num
    except csv.Error:  # A cell has passed the reader's limit of 131,072 characters.
        yield RawRow(lines_read + 1, [], has_stray_quote=True)


def _has_stray_quote(lines: Sequence[str], cells: Sequence[str], separator: str) -> bool:
    """Tells a stray quotation mark, as in `"5 inch`, from a pair round a cell with separators or line breaks."""
    content = "".join(cells)
    if not any(character in content for character in (separator, "\n", "\r")):
        return False
    trimmed_lines = [_SPACES_AFTER_QUOTE.sub("", line) for line in lines]
    try:
        next(csv.reader(trimmed_lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    # Two stray marks, such as ditto marks, make a pair that is valid. The lines between them still look like rows.
    whole_rows = [line for line in lines if line.count(separator) >= max(1, len(cells) - 1)]
    return len(whole_rows) > 1
