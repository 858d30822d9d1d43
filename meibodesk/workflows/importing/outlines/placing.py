"""The outlines of one picture once each has a role, and what the user is to be told about them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from meibodesk.formats.outlines import flags
from meibodesk.formats.outlines.interface import Roi
from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.layers import Layer
from meibodesk.progress import Failure, Notice

_ROLE_IN_A_SENTENCE = {OutlineRole.EYELID: "the eyelid", OutlineRole.GLAND: "a gland", OutlineRole.GHOST: "a ghost"}


class FileRemark(NamedTuple):
    """A phrase about one file, for a message to the user."""

    path: Path
    text: str


@dataclass(frozen=True)
class PlacedOutline:
    """One outline with its role, in the coordinates of the upright picture."""

    id: str  # names it in `Import.roles`
    file: Path
    roi: Roi
    key: str  # of its label
    role: OutlineRole
    guessed: bool = False  # true if the role comes from its shape and not from its label
    doubt: str = ""  # why the role may be wrong

    @property
    def layer(self) -> Layer | None:
        """The layer that it goes into. A traced region or a hole has none, nor has one skipped or not guessed yet."""
        return flags.LAYER_BY_ROLE.get(self.role)

    @property
    def title(self) -> str:
        return self.roi.name or self.roi.label or "unnamed"

    @property
    def doubt_in_words(self) -> str:
        role = _ROLE_IN_A_SENTENCE.get(self.role, self.role)
        return f"'{self.title}' is taken for {role}, but {self.doubt}"


@dataclass
class Placement:
    """Everything that the files of an import hold for one picture."""

    files: list[Path]
    placed: list[PlacedOutline] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)  # see `formats.outlines.flags`
    unused: list[FileRemark] = field(default_factory=list)  # things in a file that are left out
    holes: list[FileRemark] = field(default_factory=list)  # what each hole is cut out of
    faults: list[FileRemark] = field(default_factory=list)  # why a whole file is left out
    marks_ghosts: bool = False  # whether any outline of the import is labelled a ghost

    def in_layer(self, layer: Layer) -> list[PlacedOutline]:
        return [outline for outline in self.placed if outline.layer is layer]

    def file_of(self, layer: Layer) -> Path:
        """Returns the file that a layer is credited to: that of its first outline, or else the first of all."""
        outlines = self.in_layer(layer)
        return outlines[0].file if outlines else self.files[0]

    def unused_by_file(self) -> Iterator[FileRemark]:
        return _joined_by_file(self.unused)

    def holes_by_file(self) -> Iterator[FileRemark]:
        return _joined_by_file(self.holes)

    def remarks(self) -> Iterator[Failure | Notice]:
        """Reports the files that are refused, the things that are left out or cut, and the roles that are doubtful."""
        for path, cause in self.faults:
            yield Failure(f"{path}: {cause}")
        for path, text in self.unused_by_file():
            yield Notice(f"{path}: not used: {text}")
        for path, text in self.holes_by_file():
            yield Notice(f"{path}: {text}")
        doubts = [FileRemark(outline.file, outline.doubt_in_words) for outline in self.placed if outline.doubt]
        for path, text in _joined_by_file(doubts):
            yield Notice(f"{path}: doubtful: {text}")


def _joined_by_file(remarks: Iterable[FileRemark]) -> Iterator[FileRemark]:
    """Joins each file's remarks into one, in which a repeated remark is given once with its count."""
    by_file: dict[Path, Counter[str]] = defaultdict(Counter)
    for path, text in remarks:
        by_file[path][text] += 1
    for path, counts in by_file.items():
        texts = [text if count == 1 else f"{text} ({count} times)" for text, count in counts.items()]
        yield FileRemark(path, "; ".join(texts))
