"""Opening zip archives, JSON and XML, within limits that are checked before anything is parsed.

A small file can unpack or parse to gigabytes, or nest deeply enough to crash a parser. So the structure of JSON and XML
is first scanned with NumPy, one chunk at a time.
"""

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

MAX_ARCHIVE_BYTES = 50_000_000  # packed or unpacked
MAX_ARCHIVE_MEMBERS = 5000
MAX_JSON_BYTES = 200_000_000  # bytes
MAX_XML_BYTES = 100_000_000  # bytes
MAX_PARTS = 5_000_000  # JSON's lists and objects, or XML's elements
MAX_NESTING_DEPTH = 32

SCAN_CHUNK_BYTES = 128 * 1024

# Each member's entry in a zip archive's directory starts with these bytes.
_ZIP_DIRECTORY_ENTRY = b"PK\x01\x02"
_ZIP_ENCRYPTED_FLAG = 1
# Setting this bit turns [ and ] into { and }, and leaves the quotation mark as it is.
_ASCII_LOWER_CASE_BIT = 32


def read_at_most(path: Path, max_bytes: int) -> bytes:
    """Returns a file's content. A file that is empty or too large is refused."""
    if path.stat().st_size > max_bytes:
        raise FileError(path, f"the file is over the limit of {max_bytes // 10**6} MB")
    content = path.read_bytes()
    if not content:
        raise FileError(path, "the file is empty")
    return content


def archive_members(path: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """Yields the name, without its folders, and the content of each file in a zip archive that is `wanted`.

    `wanted` is asked about that name in lower case.
    """
    content = read_at_most(path, MAX_ARCHIVE_BYTES)
    if content.count(_ZIP_DIRECTORY_ENTRY) > MAX_ARCHIVE_MEMBERS:
        raise FileError(path, f"the archive is over the limit of {MAX_ARCHIVE_MEMBERS:,} files")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_ARCHIVE_BYTES:
            raise FileError(path, f"the archive unpacks to over the limit of {MAX_ARCHIVE_BYTES // 10**6} MB")
        for member in archive.infolist():
            # Some Windows programs write backslashes, and macOS adds a "._name" of its own beside each file.
            name = member.filename.replace("\\", "/").rpartition("/")[2]
            if name.startswith("._") or not wanted(name.lower()):
                continue
            is_encrypted = member.flag_bits & _ZIP_ENCRYPTED_FLAG
            if is_encrypted or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise FileError(path, "the archive has a password or an unusual compression; zip it again plainly")
            with archive.open(member) as file:
                yield name, file.read(member.file_size)  # no more than the size that was checked


def load_json(path: Path) -> Any:
    """Returns the value in a JSON file. Bad syntax raises `ValueError`."""
    content = read_at_most(path, MAX_JSON_BYTES)
    _check_structure(path, _json_depth_changes(_with_ascii_punctuation(content)))
    try:
        return json.loads(content)
    except UnicodeDecodeError:
        raise FileError(path, "the file is not UTF-8 text; save it again as UTF-8") from None


def parse_xml(path: Path, content: bytes) -> ElementTree.Element:
    """Returns the root of the XML in `content`. `path` is the file that errors name."""
    scannable = _with_ascii_punctuation(content)
    if b"<!ENTITY" in scannable:  # entities that refer to each other can expand without bound
        raise FileError(path, "the file defines XML entities, which are not allowed")
    _check_structure(path, _xml_depth_changes(scannable))
    return ElementTree.fromstring(content)


def _with_ascii_punctuation(content: bytes) -> bytes:
    """Converts UTF-16, which shows by a zero among its first bytes, to UTF-8. Other text is returned as it is."""
    if b"\0" in content[:4]:
        return content.decode("utf-16", "replace").encode()
    return content


def _check_structure(path: Path, chunks: Iterator[Array]) -> None:
    """Refuses a file that nests too deeply or has too many parts.

    Each chunk is an array with 1 for each part that opens and -1 for each that closes, in the file's order.
    """
    depth = 0
    part_count = 0
    for depth_changes in chunks:
        if depth + np.cumsum(depth_changes).max(initial=0) > MAX_NESTING_DEPTH:
            raise FileError(path, f"the file is nested over the limit of {MAX_NESTING_DEPTH} levels")
        depth += int(depth_changes.sum())
        part_count += int(np.count_nonzero(depth_changes > 0))
        if part_count > MAX_PARTS:
            raise FileError(path, f"the file is over the limit of {MAX_PARTS:,} lists, objects or elements")


def _json_depth_changes(content: bytes) -> Iterator[Array]:
    """Yields, chunk by chunk, 1 for each opening bracket or brace outside a string, and -1 for each closing one."""
    characters = np.frombuffer(content, np.uint8)
    start = 0
    starts_in_string = False
    while start < len(characters):
        chunk = characters[start : start + SCAN_CHUNK_BYTES]
        start += len(chunk)
        escaped = _escaped_positions(chunk)
        if len(escaped) > 0 and escaped[-1] == len(chunk):
            # The chunk's last backslash escapes the next chunk's first character, so that character is skipped.
            escaped = escaped[:-1]
            start += 1

        as_braces = chunk | _ASCII_LOWER_CASE_BIT
        is_mark = (as_braces == ord("{")) | (as_braces == ord("}")) | (chunk == ord('"'))
        is_mark[escaped] = False
        marks = as_braces[is_mark]

        # Each quotation mark switches between being in a string and being outside one.
        is_quote = marks == ord('"')
        in_string = np.logical_xor.accumulate(is_quote) ^ starts_in_string
        braces = marks[~is_quote & ~in_string]
        yield np.where(braces == ord("{"), 1, -1)
        if len(marks) > 0:
            starts_in_string = bool(in_string[-1])


def _escaped_positions(chunk: Array) -> Array:
    """Returns the positions of the characters that a backslash escapes. The last may be just past the chunk's end."""
    backslashes = np.flatnonzero(chunk == ord("\\"))
    # In a run of backslashes, the first escapes the second, the third the fourth, and so on.
    starts_run = np.diff(backslashes, prepend=-2) > 1
    run_starts = np.maximum.accumulate(np.where(starts_run, backslashes, 0))
    is_escape = (backslashes - run_starts) % 2 == 0
    return np.asarray(backslashes[is_escape] + 1)


def _xml_depth_changes(content: bytes) -> Iterator[Array]:
    """Yields, chunk by chunk, 1 for each `<name`, -1 for each `</` and `/>`, and 0 for each `<!` and `<?`."""
    for start in range(0, len(content), SCAN_CHUNK_BYTES):
        # A chunk has one byte more, so that each character is seen with the one that follows it.
        chunk = np.frombuffer(content[start : start + SCAN_CHUNK_BYTES + 1], np.uint8)
        characters = chunk[:-1]
        following = chunk[1:]
        ends_empty_element = (characters == ord("/")) & (following == ord(">"))
        marks = np.flatnonzero((characters == ord("<")) | ends_empty_element)

        depth_changes = np.ones(len(marks), int)
        depth_changes[np.isin(following[marks], list(b"!?"))] = 0
        depth_changes[ends_empty_element[marks] | (following[marks] == ord("/"))] = -1
        yield depth_changes
