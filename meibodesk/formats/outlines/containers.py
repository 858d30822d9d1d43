"""Archives, JSON and XML, within limits that are checked before anything is parsed."""

import io
import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from meibodesk.arrays import Array
from meibodesk.errors import FileError

LARGEST_ARCHIVE = 50_000_000  # packed or unpacked
MOST_MEMBERS = 5000
LARGEST_JSON = 200_000_000
LARGEST_XML = 100_000_000
MOST_PARTS = 5_000_000  # lists and objects, or elements
DEEPEST = 32
_STEP = 1 << 17


def read_at_most(path: Path, largest: int) -> bytes:
    if path.stat().st_size > largest:
        raise FileError(path, f"the file is over the limit of {largest // 10**6} MB")
    if not (content := path.read_bytes()):
        raise FileError(path, "the file is empty")
    return content


def archive_members(path: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """The names, without their folders, and the contents."""
    content = read_at_most(path, LARGEST_ARCHIVE)
    if content.count(b"PK\x01\x02") > MOST_MEMBERS:  # what each entry of the directory starts with
        raise FileError(path, f"the archive is over the limit of {MOST_MEMBERS:,} files")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_ARCHIVE:
            raise FileError(path, f"the archive unpacks to over the limit of {LARGEST_ARCHIVE // 10**6} MB")
        for member in archive.infolist():
            name = member.filename.replace("\\", "/").rpartition("/")[2]
            if name.startswith("._") or not wanted(name.lower()):  # macOS adds the former
                continue
            if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise FileError(path, "the archive has a password or an unusual compression; zip it again plainly")
            with archive.open(member) as file:
                yield name, file.read(member.file_size)


def load_json(path: Path) -> Any:
    content = read_at_most(path, LARGEST_JSON)
    _check_structure(path, _json_steps(_narrow(content)))
    try:
        return json.loads(content)
    except UnicodeDecodeError:
        raise FileError(path, "the file is not UTF-8 text; save it again as UTF-8") from None


def parse_xml(path: Path, content: bytes) -> ElementTree.Element:
    if b"<!ENTITY" in (narrow := _narrow(content)):
        raise FileError(path, "the file defines XML entities, which are not allowed")
    _check_structure(path, _xml_steps(narrow))
    return ElementTree.fromstring(content)


def _narrow(content: bytes) -> bytes:
    """The punctuation of UTF-16 as that of ASCII."""
    return content.decode("utf-16", "replace").encode() if b"\0" in content[:4] else content


def _check_structure(path: Path, stretches: Iterator[Array]) -> None:
    """Each stretch has 1 where a part opens and -1 where one closes."""
    depth = parts = 0
    for steps in stretches:
        if depth + np.cumsum(steps).max(initial=0) > DEEPEST:
            raise FileError(path, f"the file is nested over the limit of {DEEPEST} levels")
        depth, parts = depth + int(steps.sum()), parts + int(np.count_nonzero(steps > 0))
        if parts > MOST_PARTS:
            raise FileError(path, f"the file is over the limit of {MOST_PARTS:,} lists, objects or elements")


def _json_steps(content: bytes) -> Iterator[Array]:
    quoted, start = False, 0
    while len(text := np.frombuffer(content, np.uint8)[start : start + _STEP]):
        lowered = text | 32  # makes [ and ] into { and }
        marked = np.append((lowered == ord("{")) | (lowered == ord("}")) | (text == ord('"')), True)
        slashes = np.flatnonzero(text == ord("\\"))
        first_of_run = np.maximum.accumulate(np.where(np.diff(slashes, prepend=-2) > 1, slashes, 0))
        marked[slashes[(slashes - first_of_run) % 2 == 0] + 1] = False  # what is escaped
        start += len(text) + (not marked[-1])
        marks = lowered[marked[:-1]]
        quotes = marks == ord('"')
        yield np.where(marks[~quotes & (np.logical_xor.accumulate(quotes) == quoted)] == ord("{"), 1, -1)
        quoted ^= bool(np.count_nonzero(quotes) % 2)


def _xml_steps(content: bytes) -> Iterator[Array]:
    for start in range(0, len(content), _STEP):
        text = np.frombuffer(content[start : start + _STEP + 1], np.uint8)
        at = np.flatnonzero((text[:-1] == ord("<")) | ((text[:-1] == ord("/")) & (text[1:] == ord(">"))))
        closes = (text[at] == ord("/")) | (text[at + 1] == ord("/"))
        yield np.where(closes, -1, ~np.isin(text[at + 1], list(b"!?")))
