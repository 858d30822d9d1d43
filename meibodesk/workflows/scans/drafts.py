"""A model's draft of a jaw, from one picture or two. The window imports this, so it imports no model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from meibodesk.arrays import Mask
from meibodesk.errors import MeiboDeskError
from meibodesk.files import replacing
from meibodesk.jaws.fitting.marks import ToothMarks, follow
from meibodesk.jaws.fitting.result import Presence, Reconstruction, Span, Width
from meibodesk.jaws.fitting.tooth_fit import JawFit
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.reconstruction.templates import Templates
from meibodesk.nested_arrays import flatten, rebuild

OF_MOUTH = "much of it is red or pink, as a mouth is, and the networks read only casts"
IMPLAUSIBLE_MARKS = "the marks do not lie as teeth with those numbers do"


@dataclass(frozen=True, eq=False)
class DraftPicture:
    """What became of one picture."""

    outline: Mask  # the pixels of the cast, or a sketch's ink, that the model went by
    aspect: Aspect | None  # None if it cannot be read at all
    fault: str  # why its readout is not to be trusted, if it is not

    @property
    def is_of_mouth(self) -> bool:
        return self.fault == OF_MOUTH


@dataclass(frozen=True, eq=False)
class DraftJaw:
    """What a model made of pictures, before anyone has given its scale."""

    model: str  # the model's name
    sketch: bool  # whether the pictures are line drawings, and not photos
    pictures: list[DraftPicture]
    reconstruction: Reconstruction | None  # None if the pictures showed next to nothing
    templates: Templates | None = None  # None for a model that does not go tooth by tooth, and so follows no marks
    fit: JawFit | None = None  # to the pictures that were read with no fault, if there are any
    marks_on: int = 0  # the index of the picture that takes marks
    doubt: str = ""  # about which jaw it is, or about the marks
    is_mirrored: bool = False
    is_marked: bool = False

    @property
    def is_from_marks_alone(self) -> bool:
        return self.is_marked and self.fit is None

    def default_span(self, is_marked: bool) -> Span:
        """What a width is measured across unless the user says. Marks say nothing of the gum."""
        return Span.TEETH if is_marked and self.fit is None else Span.GUM

    @property
    def warning(self) -> str | None:
        """Why the draft is not to be trusted, or None. Marks make up for a fault of their own picture."""
        names = ["the picture"] if len(self.pictures) == 1 else ["the first picture", "the second picture"]
        faults = [
            f"{name} cannot be read: {picture.fault}" if picture.fault else ""
            for name, picture in zip(names, self.pictures, strict=True)
        ]
        if self.is_marked:
            faults[self.marks_on] = ""
        return "; and ".join(reason for reason in [*faults, self.doubt] if reason) or None

    @property
    def remarks(self) -> list[str]:
        """Sentences on what was and was not found."""
        result = self.reconstruction
        if result is None or result.jaw is None:
            return []
        if self.templates is None:
            return [f"{self.model} always gives an upper jaw with fourteen average teeth, whatever the picture shows."]
        sentences = []
        if len(self.templates.jaws) == 1:
            sentences.append(f"{self.model} knows only {result.jaw} jaws.")
        if self.is_from_marks_alone:
            sentences.append(
                "It is from the marks alone: the teeth stand where they were marked, with their usual forms."
            )
        if self.is_mirrored:
            sentences.append("The occlusal picture is taken as a mirror image.")
        sentences += sentences_on_teeth(result.numbers_of(Presence.ABSENT), result.numbers_of(Presence.ASSUMED))
        return [*sentences, "Any wisdom teeth are left out."]

    def with_marks(self, marks: ToothMarks, jaw: Jaw, width: Width | None = None) -> "DraftJaw":
        """Returns the draft as it is with these marks. If they are too few, it has no result."""
        if self.templates is None:
            raise MeiboDeskError(f"{self.model} does not go tooth by tooth, and follows no marks. Use a newer model.")
        fit = self.fit or self._usual_fits[self.templates.of(jaw).jaw]
        followed = follow(fit, marks, self.pictures[self.marks_on].outline.shape, width)
        if followed is None:
            return replace(self, reconstruction=None)
        return replace(
            self,
            reconstruction=followed.reconstruction,
            doubt=IMPLAUSIBLE_MARKS if followed.is_implausible else self.doubt,
            is_mirrored=followed.is_mirrored or (self.is_mirrored and self.fit is not None),
            is_marked=True,
        )

    @cached_property
    def _usual_fits(self) -> dict[Jaw, JawFit]:
        """They are kept, as each remembers what it works out when it first follows marks."""
        return {template.jaw: JawFit.unread(template) for template in self.templates.known} if self.templates else {}

    def write(self, path: Path) -> None:
        """Saves the draft as a NumPy archive, which is how it passes from the worker to the window."""
        with replacing(path) as temporary:
            np.savez(temporary, allow_pickle=False, **dict(flatten(self)))

    @classmethod
    def read(cls, path: Path) -> "DraftJaw":
        with np.load(path) as archive:
            draft: DraftJaw = rebuild(cls, dict(archive))
        return draft


def sentences_on_teeth(absent: Sequence[int], assumed: Sequence[int]) -> list[str]:
    lists = {"Absent": absent, "Not seen, and only assumed to be there": assumed}
    return [f"{title}: {', '.join(map(str, numbers))}." for title, numbers in lists.items() if numbers]
