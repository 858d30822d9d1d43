"""What a format of outlines offers: a reader, a writer, or both. The built-in formats and plugins offer the same."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol

from meibodesk.lids.geometry.raster import Outline, Size


@dataclass(frozen=True)
class Roi:
    """One region of interest: a valid area, in ImageJ's coordinates.

    A file that is read may give it neither a label, nor a name, nor a number. A writer is always given all three, and
    the label is one of eyelid, atrophy, gland, ghost, unreadable and traced-region.
    """

    outline: Outline
    # The class that it was given, such as "gland".
    label: str = ""
    # Its own name, such as "gland-07", or Fiji's default of the form "0123-0456".
    name: str = ""
    number: int | None = None


@dataclass(frozen=True)
class RoiSet:
    """What a file says about one image."""

    # The image's file name, or empty if the file does not give it.
    image: str = ""
    rois: tuple[Roi, ...] = ()
    # The size of the image on which the outlines were drawn, if the file gives it.
    size: Size | None = None
    # Short phrases, such as "no atrophy", for what outlines cannot say. A format keeps them if it can.
    flags: frozenset[str] = frozenset()
    # A description, such as "a line 'ruler'", of each thing in the file that is not an area.
    unusable: tuple[str, ...] = ()
    # The content of an image file that was embedded.
    picture: bytes | None = None


@dataclass(frozen=True)
class OutlineFormat:
    """A file format for outlines, and how to recognise, read and write it."""

    # The word after `--format`.
    name: str
    # What the window calls it.
    title: str
    # Its files have one of these, given in lower case.
    suffixes: tuple[str, ...] = ()
    # A regular expression. A file that is neither named by the user nor named after an image is read only if this is
    # found in its first 64 kB.
    signature: bytes = b""
    # Returns a set for each image, and none for a sound file of another kind. It raises `FileError` or `ValueError`
    # for a damaged file.
    read: Callable[[Path], Sequence[RoiSet]] | None = None
    # Returns the content of the file `file_name`. If that name has {} for a stem, each image is written by itself.
    write: Callable[[Sequence[RoiSet]], bytes] | None = None
    file_name: str = ""
    # False for a program that shows an image as it is stored, without its EXIF rotation.
    upright: bool = True


class SetWriter(Protocol):
    """Writes one file that is about many images, as they come."""

    def add(self, roi_set: RoiSet) -> None: ...

    def finish(self) -> None: ...


@dataclass(frozen=True, kw_only=True)
class StreamedFormat(OutlineFormat):
    """A built-in format whose one file may be too large for memory. An export uses `writer` in place of `write`."""

    writer: Callable[[IO[bytes]], SetWriter]
