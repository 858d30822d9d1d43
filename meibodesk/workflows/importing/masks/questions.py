"""The masks that the window shows before an import, as their reading is in doubt or unusual."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from meibodesk.formats.masks.levels import Levels
from meibodesk.formats.masks.readings import MASK_ROLES, Reading
from meibodesk.progress import Progress
from meibodesk.workflows.importing.masks.matching import MaskFile
from meibodesk.workflows.importing.masks.reading import MaskReader, ReadMask
from meibodesk.workflows.importing.outlines.matching import Target
from meibodesk.workflows.importing.outlines.survey import Survey
from meibodesk.workflows.importing.request import Import, MaskChoice


class MaskedPicture(NamedTuple):
    """A picture, and one of its masks."""

    target: Target
    mask: MaskFile


@dataclass
class MaskQuestion:
    """Masks of one series that are read alike, so that one answer does for all. `reason` is why they are shown."""

    guess: MaskChoice
    reason: str
    pictures: list[MaskedPicture] = field(default_factory=list)

    def covers(self, mask: ReadMask) -> bool:
        """Tells whether a further mask is of this series, and means the same by its values."""
        if mask.file.series != self.pictures[0].mask.series or mask.frame is not self.guess.frame:
            return False
        reading = Reading(self.guess.values)
        return all(
            reading.levels_with(mask.levels, role) == mask.reading.levels_with(mask.levels, role)
            for role in MASK_ROLES.values()
        )

    def answered(self, request: Import, choice: MaskChoice) -> Import:
        """Returns the request with this choice for each of the masks."""
        choices = {str(picture.mask.path): choice for picture in self.pictures}
        return replace(request, mask_choices=request.mask_choices | choices)


class MaskQuestions:
    """Finds what there is to ask about a survey's masks. Run the survey first."""

    def __init__(self, survey: Survey, request: Import) -> None:
        self._survey = survey
        self._request = request
        self.found: list[MaskQuestion] = []

    @cached_property
    def _reader(self) -> MaskReader:
        return MaskReader(self._survey.masks)

    def gather(self) -> Iterator[Progress]:
        """Reads every mask, and fills in `found`."""
        targets = self._survey.masks.targets
        for done, target in enumerate(targets):
            yield Progress("Checking the masks", done, len(targets))
            masks = _result_of(self._reader.masks_of(target, self._request))  # the import itself reports any fault
            # One file of classes may be given for several layers.
            unusual = {mask.file.path: mask for mask in masks if mask.doubt or mask.remark}
            for mask in unusual.values():
                self._question_for(mask).pictures.append(MaskedPicture(target, mask.file))

    def _question_for(self, mask: ReadMask) -> MaskQuestion:
        for question in self.found:
            if question.covers(mask):
                return question
        self.found.append(MaskQuestion(MaskChoice(mask.reading.values, mask.frame), mask.doubt or mask.remark))
        return self.found[-1]

    def levels_on(self, picture: MaskedPicture, choice: MaskChoice) -> Levels:
        """Returns a mask as it lies on its upright picture, given a choice. Raises `FileError` if it is unreadable."""
        request = replace(self._request, mask_choices={str(picture.mask.path): choice})
        return self._reader.read(picture.mask, picture.target, request).levels


def _result_of(reading: Generator[object, None, list[ReadMask]]) -> list[ReadMask]:
    """Returns the masks that a generator returns, and drops its events."""
    while True:
        try:
            next(reading)
        except StopIteration as end:
            masks: list[ReadMask] = end.value
            return masks
