"""What a mask's values mark, going by the user's choices, the mask itself and the other masks of its series."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from meibodesk.errors import FileError
from meibodesk.formats.mask_layout import is_export
from meibodesk.formats.masks.levels import Levels, read_levels
from meibodesk.formats.masks.readings import (
    OTHER,
    MaskValue,
    Reading,
    guess_reading,
    has_classes,
    is_surrounded_by_darkest,
    level_named,
    listed,
)
from meibodesk.formats.outlines.flags import LAYER_BY_ROLE, ROLE_BY_LAYER
from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.workflows.importing.masks.matching import MaskFile

# So many masks, spread over a series, are looked at to learn how it uses its values.
SAMPLES_OF_SERIES = 8
# An exported gland mask has these values alone only if another program has saved it again, without the numbers.
_ONE_CLASS_NAMES = (("0", "255"), ("0", "65535"))


@dataclass(frozen=True)
class Convention:
    """How a series uses its values. One mask may not show that: an eyelid with no glands has just one class."""

    samples: Sequence[Levels]
    backgrounds: frozenset[str]  # the values that are the background for certain
    classes: tuple[MaskValue, ...]  # a guess at each, if the series marks several things

    @classmethod
    def of_series(cls, series: Sequence[MaskFile]) -> "Convention":
        samples = []
        for mask in series[:: math.ceil(len(series) / SAMPLES_OF_SERIES)]:
            with suppress(FileError):  # it is reported when its picture's turn comes
                samples.append(read_levels(mask.path))
        layer = series[0].layer
        readings = [guess_reading(levels, layer) for levels in samples]
        backgrounds = frozenset(reading.values[0].value for reading in readings if not reading.doubt)
        of_several_levels = [levels for levels in samples if len(levels.names) > 2]
        of_classes = [levels for levels in of_several_levels if has_classes(levels, layer)]
        classes: tuple[MaskValue, ...] = ()
        if 2 * len(of_classes) > len(of_several_levels):
            classes = guess_reading(max(of_classes, key=lambda levels: len(levels.names)), layer).values
        return cls(samples, backgrounds, classes)


def exported_reading(mask: MaskFile, levels: Levels) -> Reading | None:
    """Returns the reading of a mask that MeiboDesk exported, which leaves no doubt, or None for any other."""
    is_as_written = levels.is_exact and (levels.names[0] == "0" or len(levels.names) == 1)
    if mask.layer is None or not is_as_written or not is_export(mask.path.parent.parent):
        return None
    marked = levels.names[-1] if levels.names in _ONE_CLASS_NAMES else OTHER
    return Reading((MaskValue("0", OutlineRole.SKIP), MaskValue(marked, ROLE_BY_LAYER[mask.layer])))


def own_reading(mask: MaskFile, levels: Levels, convention: Convention) -> Reading:
    """Returns what a mask is taken to mark if the user says nothing."""
    reading = guess_reading(levels, mask.layer)
    is_blank = len(levels.names) == 1
    if is_blank and mask.layer and levels.names[0] in convention.backgrounds:
        return replace(reading, doubt="")
    if convention.classes and levels.names != ("0",):
        usual = Reading(convention.classes, doubt=reading.doubt or "other masks like it have several classes")
        if usual.has_other or not usual.unnamed_levels(levels):
            return usual
        return replace(reading, doubt=usual.doubt)
    is_either_way = len(levels.names) == 2 and convention.backgrounds.issuperset(levels.names)
    if is_either_way and not reading.doubt and not is_surrounded_by_darkest(levels):
        return replace(reading, doubt="masks like it differ in which value runs round them")
    return reading


def chosen_reading(
    mask: MaskFile, levels: Levels, convention: Convention, choices: Sequence[MaskValue]
) -> Reading | None:
    """Returns the reading that the command's choices give a mask, or None if they are about other masks.

    They are given once for all folders. So a choice counts for a series only if that has the value and, where it marks
    just one thing, only if the choice is for its layer.
    """
    marks_one_layer = mask.layer is not None and not convention.classes and len(levels.names) <= 2
    values = []
    for value, role in choices:
        is_used = value == OTHER or any(level_named(each, value) is not None for each in (levels, *convention.samples))
        is_for_other_layer = marks_one_layer and LAYER_BY_ROLE.get(role, mask.layer) is not mask.layer
        if is_used and not is_for_other_layer:
            values.append(MaskValue(value, role))
    reading = Reading(tuple(values))
    if not reading.layers or mask.layer not in (None, *reading.layers):
        return None

    names_background = any(role is OutlineRole.SKIP for _, role in values)
    if not reading.has_other:
        unnamed = [levels.names[level] for level in reading.unnamed_levels(levels)]
        if len(unnamed) > (0 if names_background else 1):
            return replace(reading, remark=f"these values are taken for the background: {listed(unnamed)}")
        return reading

    if not names_background:  # "other" means the other marked values
        reading = Reading((guess_reading(levels, mask.layer).values[0], *values))
    others = reading.unnamed_levels(levels)
    if len(others) == 1:  # a single value is a class, and does not number the glands
        name = levels.names[others[0]]
        return Reading(tuple(MaskValue(name if value == OTHER else value, role) for value, role in reading.values))
    return reading
