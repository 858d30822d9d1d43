"""Reading a picture's masks into layers. A mask that leaves a doubt is refused, with the option that settles it."""

import filecmp
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from meibodesk.arrays import Mask
from meibodesk.errors import FileError
from meibodesk.formats.mask_layout import MASK_LAYERS
from meibodesk.formats.masks.levels import MAX_CLASSES, Levels, PhotographError, read_levels, repeats_photograph
from meibodesk.formats.masks.readings import OPTION, MaskValue, Reading
from meibodesk.formats.pictures.images import StoredFrame, read_frame, read_picture
from meibodesk.formats.pictures.masks import ROLES_OF_LAYER, check_mask_size, tracing_of
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Tracing
from meibodesk.progress import Failure, Notice
from meibodesk.workflows.importing.masks import turning
from meibodesk.workflows.importing.masks.matching import MaskFile, MaskIndex, Series
from meibodesk.workflows.importing.masks.meaning import Convention, chosen_reading, exported_reading, own_reading
from meibodesk.workflows.importing.outlines.matching import Target
from meibodesk.workflows.importing.request import Import, MaskFrame

_FRAME_DOUBT = "its image has an EXIF rotation, and it is not clear whether the mask was drawn with that or without"
_FRAME_REMARK = "it is turned by its image's EXIF rotation, as it then fits"


@dataclass(frozen=True)
class ReadMask:
    """A mask, laid on its upright picture, and what it is taken to mark."""

    file: MaskFile
    levels: Levels
    reading: Reading
    layers: Sequence[Layer]  # those that it gives
    frame: MaskFrame | None = None  # the way that it is taken to lie, if its size would fit either
    frame_doubt: str = ""
    frame_remark: str = ""

    @property
    def doubt(self) -> str:
        """Why it is not imported unless the user says how to read it, or an empty text."""
        return self.reading.doubt or self.frame_doubt

    @property
    def remark(self) -> str:
        """What is unusual about the way that it is read, or an empty text."""
        return self.reading.remark or self.frame_remark

    @property
    def marked(self) -> Mask:
        """The pixels that it marks as anything."""
        return self.levels.where(self.reading.levels_with(self.levels, *ROLES_OF_LAYER[Layer.EYELID]))

    def refusal(self) -> Failure:
        """Returns the failure of a mask that is in doubt, with the options that would settle it."""
        advice = "say --mask-frame upright or --mask-frame stored"
        if self.reading.doubt:
            options = self.reading.as_options() or f"{OPTION} VALUE=ROLE"
            advice = f"say what its values mark, as with {options}"
        return Failure(f"{self.file.path}: not imported, as {self.doubt}; {advice}")


class MaskReader:
    """Reads the masks of an index, with the choices that a request makes."""

    def __init__(self, index: MaskIndex) -> None:
        self._index = index
        self._series = index.series()
        self._conventions: dict[Series, Convention] = {}
        self._remarks_made: set[tuple[Series, str]] = set()

    def layers_of(
        self, target: Target, request: Import
    ) -> Generator[Failure | Notice, None, dict[Layer, tuple[Tracing, Path]]]:
        """Returns the layers that a picture's masks give it, each with its file."""
        masks = [mask for mask in (yield from self.masks_of(target, request)) if not mask.doubt]
        sources = {mask.file.layer: mask for mask in masks if mask.file.layer in mask.layers}
        for mask in masks:
            for layer in mask.layers:
                used = sources.setdefault(layer, mask).file.path
                if used != mask.file.path:
                    yield Notice(f"{mask.file.path}: not used: its {layer}, as {used} is imported")
        layers = {}
        for layer in MASK_LAYERS:
            if source := sources.get(layer):
                try:
                    layers[layer] = tracing_of(source.file.path, source.levels, source.reading, layer), source.file.path
                except FileError as error:
                    yield Failure(str(error))
        return layers

    def masks_of(self, target: Target, request: Import) -> Generator[Failure | Notice, None, list[ReadMask]]:
        """Returns a picture's masks, including those in doubt, and yields all that there is to say of them."""
        masks = []
        for layer in (*MASK_LAYERS, None):
            try:
                candidates = yield from self._without_photographs(self._index.masks_of(target, layer), target, request)
                masks += _best_of(candidates) if layer else candidates
            except FileError as error:
                yield Failure(str(error))
        for mask in masks:
            if mask.doubt:
                yield mask.refusal()
            else:
                yield from self._new_remarks_on(mask)
        return masks

    def _new_remarks_on(self, mask: ReadMask) -> Iterator[Notice]:
        """Yields each remark once for a series, which may have thousands of masks."""
        for remark, option in ((mask.reading.remark, OPTION), (mask.frame_remark, "--mask-frame")):
            if remark and (mask.file.series, remark) not in self._remarks_made:
                self._remarks_made.add((mask.file.series, remark))
                yield Notice(f"{mask.file.path}, and any mask like it: {remark}; {option} can say otherwise")

    def _without_photographs(
        self, files: Sequence[MaskFile], target: Target, request: Import
    ) -> Generator[Failure | Notice, None, list[ReadMask]]:
        """Reads the files. A photograph among them is a failure only if the user gave it as the one mask."""
        masks = []
        for file in files:
            try:
                masks.append(self.read(file, target, request))
            except PhotographError as error:
                yield Failure(str(error)) if file.is_requested and len(files) == 1 else Notice(str(error))
        return masks

    def read(self, file: MaskFile, target: Target, request: Import) -> ReadMask:
        """Reads one mask for a picture. Raises `FileError` if it is none, or does not fit."""
        if filecmp.cmp(file.path, target.path, shallow=False):
            raise PhotographError(file.path, "it is a copy of the photograph, and not a mask")
        frame = read_frame(target.path)
        levels = read_levels(file.path)
        if levels.indices.shape == frame.stored != frame.size:
            levels = turning.turned_upright(levels, frame)
        check_mask_size(file.path, levels, frame.size)

        if file.layer and (exported := exported_reading(file, levels)):
            return ReadMask(file, levels, exported, [file.layer])
        if len(levels.names) > MAX_CLASSES and repeats_photograph(levels, read_picture(target.path).pixels):
            raise PhotographError(file.path)

        choice = request.mask_choices.get(str(file.path))
        if choice:
            reading = Reading(choice.values)
            mask = ReadMask(file, levels, reading, reading.layers)
        else:
            mask = self._interpreted(file, levels, request.mask_values)
        if turning.fits_either_way(levels, frame):
            return _laid_on_picture(mask, target.path, frame, choice.frame if choice else request.mask_frame)
        return mask

    def _interpreted(self, file: MaskFile, levels: Levels, mask_values: Sequence[MaskValue]) -> ReadMask:
        if file.series not in self._conventions:
            self._conventions[file.series] = Convention.of_series(self._series[file.series])
        convention = self._conventions[file.series]
        if chosen := chosen_reading(file, levels, convention, mask_values):
            return ReadMask(file, levels, chosen, chosen.layers)
        return ReadMask(file, levels, own_reading(file, levels, convention), [file.layer] if file.layer else [])


def _laid_on_picture(mask: ReadMask, picture: Path, frame: StoredFrame, chosen: MaskFrame | None) -> ReadMask:
    """Returns a mask whose size fits its picture either way, turned as the user chose or else as it fits best."""
    drawn_on = chosen or turning.frame_that_fits(mask.marked, read_picture(picture).pixels, frame)
    if drawn_on is None:
        return replace(mask, frame=MaskFrame.UPRIGHT, frame_doubt=_FRAME_DOUBT)
    if drawn_on is MaskFrame.UPRIGHT:
        return replace(mask, frame=drawn_on)
    turned = turning.turned_upright(mask.levels, frame)
    return replace(mask, levels=turned, frame=drawn_on, frame_remark="" if chosen else _FRAME_REMARK)


def _best_of(masks: list[ReadMask]) -> list[ReadMask]:
    """Returns the one to use of a picture's masks for one layer. Raises `FileError` if they contradict each other.

    A data set may give the same glands twice, once with their numbers.
    """
    if len(masks) <= 1:
        return masks
    if all(np.array_equal(mask.marked, masks[0].marked) for mask in masks):
        return [max(masks, key=lambda mask: (not mask.doubt, len(mask.levels.names)))]
    plainly_named = [mask for mask in masks if not mask.file.rest_of_name]
    if len(plainly_named) == 1:
        return plainly_named
    first, second, *_ = (mask.file.path for mask in masks)
    raise FileError(first, f"not imported, as {second} is another mask for the same image and layer; remove one")
