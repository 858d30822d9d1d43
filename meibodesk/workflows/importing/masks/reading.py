"""Reading a picture's masks into layers. A mask that leaves a doubt is refused, with the option that settles it."""

import filecmp
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from meibodesk.arrays import Mask
from meibodesk.errors import FileError
from meibodesk.formats.masks.levels import Levels, PhotographError, read_levels
from meibodesk.formats.masks.readings import OPTION, Reading
from meibodesk.formats.pictures.images import read_frame, read_picture
from meibodesk.formats.pictures.masks import ROLES_OF_LAYER, check_mask_size, tracing_of
from meibodesk.layers import Layer
from meibodesk.lids.annotation import ANATOMY, Tracing
from meibodesk.progress import Failure, Notice
from meibodesk.workflows.importing.masks import turning
from meibodesk.workflows.importing.masks.matching import MaskFile, MaskIndex
from meibodesk.workflows.importing.masks.meaning import Convention, chosen_reading, exported_reading, own_reading
from meibodesk.workflows.importing.outlines.matching import Target
from meibodesk.workflows.importing.request import Import, MaskFrame

_FRAME_DOUBT = "its image has an EXIF rotation, and it is not clear whether the mask was drawn with that or without"


@dataclass(frozen=True)
class ReadMask:
    """A mask, laid on its upright picture, and what it is taken to mark."""

    file: MaskFile
    levels: Levels
    reading: Reading
    layers: Sequence[Layer]  # those that it gives
    is_frame_unclear: bool = False  # true if it may as well have been drawn on the stored pixels
    is_turned_by_fit: bool = False  # true if only its fit shows that it was

    @property
    def doubt(self) -> str:
        return self.reading.doubt or (_FRAME_DOUBT if self.is_frame_unclear else "")

    @property
    def marked(self) -> Mask:
        """The pixels that it marks as anything."""
        return self.levels.where(self.reading.levels_with(self.levels, *ROLES_OF_LAYER[Layer.EYELID]))

    def remarks(self) -> Iterator[Failure | Notice]:
        path = self.file.path
        if self.reading.doubt:
            options = self.reading.as_options() or f"{OPTION} VALUE=ROLE"
            yield Failure(f"{path}: not imported, as {self.doubt}; say what its values mark, as with {options}")
        elif self.is_frame_unclear:
            yield Failure(f"{path}: not imported, as {self.doubt}; say --mask-frame upright or --mask-frame stored")
        elif self.reading.remark:
            yield Notice(f"{path}: {self.reading.remark}; {OPTION} can say otherwise")
        if self.is_turned_by_fit:
            yield Notice(
                f"{path}: turned by its image's EXIF rotation, as it then fits; --mask-frame can say otherwise"
            )


class MaskReader:
    """Reads the masks of an index, with the choices that a request makes."""

    def __init__(self, index: MaskIndex) -> None:
        self._index = index
        self._series = index.series()
        self._conventions: dict[str, Convention] = {}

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
        for layer in ANATOMY:
            if source := sources.get(layer):
                try:
                    layers[layer] = tracing_of(source.file.path, source.levels, source.reading, layer), source.file.path
                except FileError as error:
                    yield Failure(str(error))
        return layers

    def masks_of(self, target: Target, request: Import) -> Generator[Failure | Notice, None, list[ReadMask]]:
        """Returns a picture's masks, including those in doubt, and yields all that there is to say of them."""
        masks = []
        for layer in (*ANATOMY, None):
            try:
                candidates = yield from self._without_photographs(self._index.masks_of(target, layer), target, request)
                masks += _best_of(candidates) if layer else candidates
            except FileError as error:
                yield Failure(str(error))
        for mask in masks:
            yield from mask.remarks()
        return masks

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
        mask = self._interpreted(file, levels, request)
        if not turning.fits_either_way(levels, frame):
            return mask
        drawn_on = request.mask_frame or turning.frame_that_fits(mask.marked, read_picture(target.path).pixels, frame)
        if drawn_on is MaskFrame.STORED:
            return replace(mask, levels=turning.turned_upright(levels, frame), is_turned_by_fit=not request.mask_frame)
        return replace(mask, is_frame_unclear=drawn_on is None)

    def _interpreted(self, file: MaskFile, levels: Levels, request: Import) -> ReadMask:
        if file.series not in self._conventions:
            self._conventions[file.series] = Convention.of_series(self._series[file.series])
        convention = self._conventions[file.series]
        if chosen := chosen_reading(file, levels, convention, request.mask_values):
            return ReadMask(file, levels, chosen, chosen.layers)
        reading = own_reading(file, levels, convention)
        if file.series in request.mask_readings and (reading.doubt or reading.remark):
            shown = Reading(tuple(request.mask_readings[file.series]))
            return ReadMask(file, levels, shown, shown.layers)
        return ReadMask(file, levels, reading, [file.layer] if file.layer else [])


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
