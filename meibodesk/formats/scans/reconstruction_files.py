"""The JSON files of `reconstruct`: a person's marks that go in, and the labels that come out beside the cloud."""

import json
from collections.abc import Mapping
from pathlib import Path

from meibodesk.arrays import Array
from meibodesk.errors import FileError
from meibodesk.formats.scans.files import MAKER_FIELD
from meibodesk.jaws.fitting.marks import HIDDEN, Mark, ToothMarks
from meibodesk.jaws.fitting.result import Presence, Reconstruction
from meibodesk.jaws.numbering import is_tooth, jaw_of, permanent

MAX_FILE_BYTES = 20_000_000  # a file of labels, which holds marks too, has about 300,000
_EXAMPLE = '{"11": [310, 95], "12": [262, 104], "15": null}'


def read_marks(path: Path, width: int, height: int) -> ToothMarks:
    """Reads the marks on a picture of that size, from a file of them or from one of labels. Raises `FileError`."""
    document = _read_document(path)
    entries = document.get("marks", document)
    if not isinstance(entries, dict) or not entries:
        raise FileError(path, f"it holds no marks, such as {_EXAMPLE}")

    marks: dict[int, Mark] = {}
    for name, value in entries.items():
        if not (name.strip().isdecimal() and len(name) < 10 and is_tooth(int(name))):
            raise FileError(path, f"{name[:20]!r} is no FDI tooth number; marks are written as {_EXAMPLE}")
        number = int(name)
        if permanent(number) in map(permanent, marks):
            raise FileError(path, f"there are two marks for the place of tooth {permanent(number)}")
        marks[number] = _mark(path, number, value, width, height)
    if len(set(map(jaw_of, marks))) > 1:
        raise FileError(path, "it marks teeth of both jaws; reconstruct one jaw at a time")
    return marks


def _mark(path: Path, number: int, value: object, width: int, height: int) -> Mark:
    match value:
        case None:
            return None
        case "hidden":
            return HIDDEN
        case [int() | float() as x, int() | float() as y] if 0 <= x <= width and 0 <= y <= height:
            return float(x), float(y)
        case [int() | float(), int() | float()]:
            raise FileError(path, f"the mark of tooth {number} lies outside the picture, which is {width} x {height}")
    raise FileError(path, f'the mark of tooth {number} is neither [x, y] in pixels, null nor "hidden"')


def _read_document(path: Path) -> dict[str, object]:
    def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            names = [name for name, _ in pairs]
            repeated = next(name for index, name in enumerate(names) if name in names[:index])
            raise FileError(path, f"it has {repeated[:20]!r} twice")
        return fields

    if path.stat().st_size > MAX_FILE_BYTES:
        raise FileError(path, f"the file is over {MAX_FILE_BYTES // 10**6} MB")
    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=without_repeats)
    except (ValueError, RecursionError):
        raise FileError(path, f"it is not JSON; marks are written as {_EXAMPLE}") from None
    return document if isinstance(document, dict) else {}


def holds_reconstruction(path: Path) -> bool:
    """Says whether a file is one that `encode_labels` made. A study's export of a reconstruction has no marks."""
    try:
        return {MAKER_FIELD, "marks"} <= _read_document(path).keys()
    except (FileError, OSError):
        return False


def encode_labels(
    result: Reconstruction, labels: Array, model: str, mark_scale: float, notes: Mapping[str, str]
) -> bytes:
    """Returns the file that goes beside a cloud with these `labels`. Its marks are enlarged by `mark_scale`."""
    marks: dict[int, object] = {}
    for tooth in result.teeth:
        if tooth.finding is Presence.ABSENT:
            marks[tooth.number] = None
        elif tooth.finding is Presence.ASSUMED or tooth.mark is None:
            marks[tooth.number] = HIDDEN
        else:
            marks[tooth.number] = (mark_scale * tooth.mark).round(1).tolist()
    document = {
        "jaw": result.jaw,
        "teeth": {tooth.number: tooth.finding for tooth in result.teeth},
        "marks": marks,
        MAKER_FIELD: model,
        **notes,
        "labels": labels.tolist(),
    }
    return json.dumps(document, separators=(",", ":")).encode()
