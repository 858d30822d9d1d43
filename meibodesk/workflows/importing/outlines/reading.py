"""Recognising files of outlines, and reading them so that any fault becomes a `FileError`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from meibodesk.errors import FileError, MeiboDeskError, cause_of, describe
from meibodesk.formats.json_files import first_fault
from meibodesk.formats.outlines import gland_masks
from meibodesk.formats.outlines.areas import check_count
from meibodesk.formats.outlines.interface import OutlineFormat, RoiSet
from meibodesk.formats.pictures.images import IMAGE_SUFFIXES
from meibodesk.workflows.plugins.formats import outline_formats, outline_suffixes

SIGNATURE_BYTES = 64 * 1024  # how much of a file is searched for a format's signature

# Texts from a file are cut to these many characters.
MAX_LABEL_LENGTH = 100
MAX_DESCRIPTION_LENGTH = 150
MAX_IMAGE_NAME_LENGTH = 1000


class ReadableFormats:
    """The formats of outlines that can be read: the built-in ones, and those of the plugins."""

    def __init__(self) -> None:
        self._formats = [file_format for file_format in outline_formats().values() if file_format.read]
        self._suffixes = outline_suffixes() - IMAGE_SUFFIXES  # a TIFF may have an overlay, but it is a picture

    def may_be_outline_file(self, path: Path) -> bool:
        """Says whether a file's name suits a file of outlines. The file is not opened."""
        return path.suffix.lower() in self._suffixes and not path.name.startswith(".")

    def by_suffix(self, path: Path) -> list[OutlineFormat]:
        return [file_format for file_format in self._formats if path.suffix.lower() in file_format.suffixes]

    def by_signature(self, path: Path) -> list[OutlineFormat]:
        """Returns the formats that have the file's suffix, and whose signature is found at its start."""
        candidates = self.by_suffix(path)
        if not candidates or not path.is_file():
            return []
        with path.open("rb") as file:
            start = file.read(SIGNATURE_BYTES)
        start = start.replace(b"\0", b"")  # Without its zeros, UTF-16 text matches a signature too.
        return [file_format for file_format in candidates if re.search(file_format.signature, start)]


def read_sets(path: Path, file_format: OutlineFormat) -> list[RoiSet]:
    """Returns a set of outlines for each image in a file, and none for a sound file of another format."""
    assert file_format.read is not None
    with _as_file_error(path):
        sets = file_format.read(path)
        _check_counts(sets)
    return [_with_clean_texts(roi_set) for roi_set in sets]


def read_gland_mask(path: Path, name: str) -> RoiSet:
    """Reads the mask of a single gland as a set of outlines, in which the gland is called `name`."""
    with _as_file_error(path):
        roi_set = gland_masks.read(path, name)
        _check_counts([roi_set])
    return _with_clean_texts(roi_set)


def _check_counts(sets: Sequence[RoiSet]) -> None:
    check_count(max((len(roi_set.rois) for roi_set in sets), default=0))


@contextmanager
def _as_file_error(path: Path) -> Iterator[None]:
    """Turns whatever a parser raises into a `FileError` that names the file."""
    try:
        yield
    except FileError:
        raise
    except MeiboDeskError as error:
        raise FileError(path, error) from None
    except ValidationError as error:
        raise FileError(path, f"the file is damaged ({first_fault(error)})") from None
    except Exception as error:  # each parser fails on bad bytes in its own way
        if isinstance(error, OSError) and error.filename and error.strerror:
            raise FileError(path, cause_of(error)) from None
        raise FileError(path, f"the file is damaged ({describe(error)})") from None


def _with_clean_texts(roi_set: RoiSet) -> RoiSet:
    rois = [
        replace(roi, label=_clean(roi.label, MAX_LABEL_LENGTH), name=_clean(roi.name, MAX_LABEL_LENGTH))
        for roi in roi_set.rois
    ]
    unusable = [_clean(description, MAX_DESCRIPTION_LENGTH) for description in roi_set.unusable]
    image = _clean(roi_set.image, MAX_IMAGE_NAME_LENGTH)
    return replace(roi_set, image=image, rois=tuple(rois), unusable=tuple(unusable))


def _clean(text: str, max_length: int) -> str:
    """Makes a text short enough to show and fit to store, with no lone surrogate and no NUL."""
    return text[:max_length].encode(errors="replace").decode().replace("\0", "")
