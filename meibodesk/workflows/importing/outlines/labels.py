"""The labels of the outlines that an import has found, and the role that each label stands for."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from meibodesk.files import folded
from meibodesk.formats.outlines.interface import Roi, RoiSet
from meibodesk.formats.outlines.labels import OutlineRole, label_key, meaning_of, words_of
from meibodesk.workflows.importing.outlines.matching import Target


@dataclass(frozen=True)
class Label:
    """What a file calls one outline.

    `key` is the text that the user sees and maps to a role. It is empty for an unnamed outline.
    `is_class` is true for a class that was picked from a list, and false for a free name, as ImageJ's ROIs have.
    """

    key: str
    is_class: bool

    @property
    def meaning(self) -> OutlineRole | None:
        words = words_of(self.key)
        role = meaning_of(words)
        # In Fiji, an ROI named "background" is where the background's brightness was measured.
        if role is OutlineRole.HOLE and not self.is_class and "hole" not in words:
            return OutlineRole.SKIP
        return role

    @property
    def is_unknown(self) -> bool:
        """Whether it has words, and they stand for no role. A bare number is not unknown: it is no name at all."""
        return bool(words_of(self.key)) and self.meaning is None


@dataclass(frozen=True)
class FoundSet:
    """The outlines that one file has for one picture."""

    path: Path
    content: RoiSet
    upright: bool = True  # false if the file's program ignores a picture's EXIF rotation
    index: int = 0  # among the sets of the file
    hint: str = ""  # the part of the file's name that may say what its unnamed outlines are
    doubt: str = ""  # why it may not be what it is taken for
    embedded: bool = False  # true for an overlay inside the picture's own file
    labels: tuple[Label, ...] = ()  # one for each outline, once `labelled` has been called

    def labelled(self, target: Target) -> "FoundSet":
        """Returns a copy with `labels` filled in."""
        return replace(self, labels=tuple(self._label_of(roi, target) for roi in self.content.rois))

    def _label_of(self, roi: Roi, target: Target) -> Label:
        """Returns an outline's class if it has one, or else its own name, or else what its file's name says."""
        if roi.label:
            words = words_of(roi.label)
            key = words if meaning_of(words) else label_key(roi.label)
            return Label(key, is_class=True)

        # ImageJ names a selection after the file that it is saved as, and so after the picture.
        name = folded(roi.name)
        named_after_picture = name == folded(self.path.stem) and name.startswith(folded(target.stem))
        words = "" if named_after_picture else words_of(roi.name)
        hint = words_of(self.hint)
        if meaning_of(hint) and not meaning_of(words):
            words = hint
        return Label(words, is_class=False)


@dataclass
class Labels:
    """The labels of a whole import, by key: how often each is used, its default role, and the role the user chose."""

    counts: Counter[str] = field(default_factory=Counter)
    roles: dict[str, OutlineRole] = field(default_factory=dict)
    chosen: Mapping[str, OutlineRole] = field(default_factory=dict)

    def add_picture(self, labels: Iterable[Label]) -> None:
        """Counts the labels of one picture's outlines, and gives each a default role.

        An unknown class is skipped, and so is an unknown name among known ones. Where most of a picture's outlines
        have unknown names, the names tell nothing, and the roles are guessed from the shapes.
        """
        counts = Counter(labels)
        unknown_count = sum(count for label, count in counts.items() if label.is_unknown)
        mostly_unknown = 2 * unknown_count > counts.total()
        for label, count in counts.items():
            self.counts[label.key] += count
            if label.is_unknown and (label.is_class or not mostly_unknown):
                self.roles.setdefault(label.key, OutlineRole.SKIP)  # another picture may have put it to use
            else:
                self.roles[label.key] = label.meaning or OutlineRole.GUESS

    def with_choices(self, labels: Mapping[str, OutlineRole]) -> "Labels":
        """Returns a copy in which the user has chosen these roles for these labels."""
        return replace(self, chosen={label_key(name): role for name, role in labels.items()})

    def choice(self, key: str, text: str = "") -> OutlineRole | None:
        """Returns the role that the user chose for a label, or None.

        `text` is the label as the file spells it. With it, the most specific choice wins: "class 1" before "class".
        """
        names = [label_key(text), key, words_of(key)] if text else [key]
        for name in names:
            # A choice for the empty name is about unnamed outlines alone.
            if name in self.chosen and (name or not key):
                return self.chosen[name]
        return None

    @property
    def marks_ghosts(self) -> bool:
        """Whether any label stands for a ghost. Only then are the other glands known to be no ghosts."""
        roles = {**self.roles, **self.chosen}
        return OutlineRole.GHOST in roles.values()
