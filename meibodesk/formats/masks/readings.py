"""What each level of a mask marks: by the user's choice, or else by its shape, with a doubt if that does not tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from meibodesk.arrays import Array
from meibodesk.formats.masks.levels import MAX_CLASSES, TRANSPARENT, Levels
from meibodesk.formats.outlines.flags import LAYER_BY_ROLE, ROLE_BY_LAYER
from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.layers import Layer
from meibodesk.lids.annotation import ANATOMY

OPTION = "--mask-value"
# As a value, this stands for every level that is not named. It keeps glands' numbers apart.
OTHER = "other"
BACKGROUND = "background"
NAME_DOUBT = "its name does not say what it marks"
# What a level can mark, by the word for it.
MASK_ROLES = {
    BACKGROUND: OutlineRole.SKIP,
    **{role.value: role for role in (OutlineRole.EYELID, OutlineRole.ATROPHY, OutlineRole.GLAND, OutlineRole.GHOST)},
}

# The share of the picture's border that a level must have to be the background for certain. Black or 0 is the
# background by custom, and so needs least. The lighter of two levels goes against custom, and needs nearly all.
MIN_BORDER_OF_BLACK = 0.25
MIN_BORDER_OF_DARKEST = 2 / 3
MIN_BORDER_OF_LIGHTER = 0.95
# No gland covers this share of a picture, and no eyelid less than the second.
MAX_GLAND_SHARE = 0.1
MIN_EYELID_SHARE = 0.05
# A level that has this share of the other levels' edges surrounds them, as an eyelid does its glands.
MIN_SHARE_OF_SURROUNDING = 0.6
# A gland's number is in about one piece, and a class in many.
MIN_PIECES_OF_CLASS = 2
MIN_PIECES_OF_GLANDS = 3
# Pascal VOC's masks, and many after them, have a border of this value round each shape, which belongs to no class.
VOID = "255"
MIN_SHARE_OF_VOID_BORDER = 0.9
# In a mask that is not exact, a value that the user names may be this far from a level, in steps of 255.
MAX_INEXACT_DISTANCE = 24


class MaskValue(NamedTuple):
    """What one value of a mask marks. The role SKIP is the background."""

    value: str
    role: OutlineRole

    def as_option(self) -> str:
        word = BACKGROUND if self.role is OutlineRole.SKIP else self.role
        quote = '"' if self.value.startswith("#") else ""  # a shell takes the rest of the line for a comment
        return f"{OPTION} {quote}{self.value}={word}{quote}"


@dataclass(frozen=True)
class Reading:
    """What the levels of a mask are taken for. A level that `values` leaves out is the background.

    `doubt` says why this is only a guess. `remark` says what is unusual about a reading that is not in doubt.
    """

    values: tuple[MaskValue, ...]
    doubt: str = ""
    remark: str = ""

    @property
    def layers(self) -> list[Layer]:
        """The layers that its roles belong to."""
        named = {LAYER_BY_ROLE.get(role) for _, role in self.values}
        return [layer for layer in ANATOMY if layer in named]

    def levels_with(self, levels: Levels, *roles: OutlineRole) -> list[int]:
        """Returns the levels of a mask that mark any of these roles."""
        wanted = {level_named(levels, value) for value, role in self.values if role in roles}
        if any(value == OTHER and role in roles for value, role in self.values):
            wanted.update(self.unnamed_levels(levels))
        return sorted(level for level in wanted if level is not None)

    def unnamed_levels(self, levels: Levels) -> list[int]:
        """Returns the levels of a mask that none of the values stands for by name."""
        named = {level_named(levels, value) for value, _ in self.values}
        return [level for level in range(len(levels.names)) if level not in named]

    @property
    def has_other(self) -> bool:
        return any(value == OTHER for value, _ in self.values)

    def as_options(self) -> str:
        """Returns the options of the command that would choose this reading."""
        needed = [value for value in self.values if self.has_other or value.role is not OutlineRole.SKIP]
        return " ".join(value.as_option() for value in needed)


def parse_mask_value(text: str) -> MaskValue:
    """Reads a choice such as "2=gland" or "#ff0000=eyelid". Raises `ValueError` for any other text."""
    value, _, word = (part.strip() for part in text.casefold().partition("="))
    role = MASK_ROLES.get(word.removesuffix("s"))
    if role is None or (value not in (OTHER, TRANSPARENT) and _channels_of(value) is None):
        raise ValueError(f"is not VALUE=ROLE, with a number, #rrggbb or {OTHER}, and one of: {', '.join(MASK_ROLES)}")
    return MaskValue(value, role)


def level_named(levels: Levels, value: str) -> int | None:
    """Returns the level that a value stands for, or None if the mask has none."""
    if value in levels.names:
        return levels.names.index(value)
    wanted = _channels_of(value)
    if wanted is None or len(levels.names) > MAX_CLASSES:
        return None
    distances = []
    for name in levels.names:
        channels = _channels_of(name)
        distances.append(np.inf if channels is None else np.abs(np.subtract(channels, wanted)).max())
    is_in_bytes = max(_channels_of(levels.names[-1]) or [0]) > MAX_INEXACT_DISTANCE
    tolerance = MAX_INEXACT_DISTANCE if is_in_bytes and not levels.is_exact else 0
    return int(np.argmin(distances)) if min(distances) <= tolerance else None


def _channels_of(value: str) -> Sequence[float] | None:
    if re.fullmatch(r"#[0-9a-f]{6}", value):
        return list(bytes.fromhex(value[1:]))
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return [float(value)] * 3
    return None


def guess_reading(levels: Levels, layer: Layer | None) -> Reading:
    """Returns the likeliest reading of a mask that was given for a layer, or of one whose layer nothing names."""
    if len(levels.names) == 1:
        return _reading_of_blank(levels, layer)
    background, is_sure = _background(levels)
    marked = [level for level in range(len(levels.names)) if level != background]
    values = [MaskValue(levels.names[background], OutlineRole.SKIP)]

    doubt = "" if layer else NAME_DOUBT
    if _has_void_border(levels, background):
        marked.pop()
        values.append(MaskValue(VOID, OutlineRole.SKIP))
        doubt = f"its value {VOID} may be only a border round the shapes"

    role = ROLE_BY_LAYER[layer] if layer else _role_by_shape(levels, marked)
    as_one_layer = (*values, MaskValue(levels.names[marked[0]] if len(marked) == 1 else OTHER, role))
    if len(marked) > 1 and _has_classes(levels, marked, layer):
        as_classes = Reading(
            (*values, *_classes(levels, marked, layer)), doubt=f"it has several classes ({listed(levels.names)})"
        )
        return as_classes if layer in (None, *as_classes.layers) else replace(as_classes, values=as_one_layer)
    if doubt:
        return Reading(as_one_layer, doubt)

    marked_share = 1 - levels.areas[background] / levels.indices.size
    is_inverted = background > 0
    may_be_hole = is_inverted and layer is Layer.EYELID and marked_share < MIN_EYELID_SHARE
    if not is_sure or may_be_hole:
        return Reading(as_one_layer, f"it is not clear which of its values ({listed(levels.names)}) is the background")
    remark = f"{levels.names[background]} is taken for the background, as it runs all round the mask"
    return Reading(as_one_layer, remark=remark if is_inverted else "")


def has_classes(levels: Levels, layer: Layer | None) -> bool:
    """Tells whether a mask marks several different things, such as the eyelid with 1 and the glands with 2."""
    background, _ = _background(levels)
    marked = [level for level in range(len(levels.names)) if level != background]
    return len(marked) > 1 and _has_classes(levels, marked, layer)


def _reading_of_blank(levels: Levels, layer: Layer | None) -> Reading:
    (name,) = levels.names
    values = (MaskValue(name, OutlineRole.SKIP),)
    if layer is None:
        return Reading(values, doubt=NAME_DOUBT)
    if name != "0":
        return Reading(values, doubt=f"all of it has one value ({name}), which may mark everything or nothing")
    return Reading(values)


def listed(names: Sequence[str]) -> str:
    """Returns the first names of some levels, for a message."""
    first_names = ", ".join(names[:MAX_CLASSES])
    return f"{first_names}, …" if len(names) > MAX_CLASSES else first_names


def is_surrounded_by_darkest(levels: Levels) -> bool:
    """Tells whether a mask's darkest level runs all round it, and so is its background whatever other masks do."""
    return bool(_shares_of_border(levels)[0] >= MIN_BORDER_OF_LIGHTER)


def _shares_of_border(levels: Levels) -> Array:
    indices = levels.indices
    border = np.concatenate([indices[0], indices[-1], indices[:, 0], indices[:, -1]])
    return np.bincount(border, minlength=len(levels.names)) / len(border)


def _background(levels: Levels) -> tuple[int, bool]:
    """Returns the level that is most likely the background, and whether that is certain."""
    shares = _shares_of_border(levels)
    is_black = levels.names[0] in ("0", TRANSPARENT)
    if shares[0] >= (MIN_BORDER_OF_BLACK if is_black else MIN_BORDER_OF_DARKEST):
        return 0, True
    commonest = int(shares.argmax())
    if shares[commonest] >= MIN_BORDER_OF_LIGHTER:
        return commonest, True
    return (0 if is_black else commonest), False


def _has_void_border(levels: Levels, background: int) -> bool:
    """Tells whether a mask of small numbers has the value `VOID` between them and the background."""
    *numbers, last = levels.names
    if last != VOID or background != 0 or len(numbers) < 2:
        return False
    if not numbers[-1].isdecimal() or int(numbers[-1]) > max(len(numbers), MAX_CLASSES):
        return False
    at_background = levels.contacts[(levels.contacts == background).any(axis=1)]
    return bool((at_background == len(numbers)).any(axis=1).mean() >= MIN_SHARE_OF_VOID_BORDER)


def _has_classes(levels: Levels, marked: list[int], layer: Layer | None) -> bool:
    """Tells classes from the numbers of single glands or patches, and from the parts of one eyelid."""
    has_eyelid = _surrounding_level(levels, marked) is not None
    if layer is Layer.EYELID:
        return not has_eyelid or _piece_count(levels, marked) > 1
    if has_eyelid or not levels.is_exact:
        return True
    if len(marked) >= MAX_CLASSES:
        return False
    if layer is Layer.ATROPHY and levels.areas[marked].max() > MAX_GLAND_SHARE * levels.indices.size:
        return True
    return sum(_piece_count(levels, [level]) for level in marked) >= MIN_PIECES_OF_CLASS * len(marked)


def _surrounding_level(levels: Levels, marked: list[int]) -> int | None:
    """Returns the level that lies round the other marked ones, or is too large for a gland and touches them."""
    contacts = levels.contacts
    between_marked = contacts[np.isin(contacts, marked).all(axis=1)]
    if len(between_marked) == 0:
        return None
    counts = np.bincount(between_marked.ravel(), minlength=len(levels.names))
    level = max(marked, key=lambda level: (counts[level], levels.areas[level]))
    others = [other for other in marked if other != level]
    edges_of_others = np.count_nonzero(np.isin(contacts, others).any(axis=1))
    is_large = levels.areas[level] > MAX_GLAND_SHARE * levels.indices.size
    return level if is_large or counts[level] > MIN_SHARE_OF_SURROUNDING * edges_of_others else None


def _classes(levels: Levels, marked: list[int], layer: Layer | None) -> list[MaskValue]:
    """Guesses what each of several classes is."""
    eyelid = _surrounding_level(levels, marked)
    values = [] if eyelid is None else [MaskValue(levels.names[eyelid], OutlineRole.EYELID)]
    others = [level for level in marked if level != eyelid]
    if layer is Layer.ATROPHY and len(others) == 1:
        return [*values, MaskValue(levels.names[others[0]], OutlineRole.ATROPHY)]
    piece_counts = {level: _piece_count(levels, [level]) for level in others[:MAX_CLASSES]}
    are_numbers = len(others) >= MIN_PIECES_OF_GLANDS and max(piece_counts.values()) < MIN_PIECES_OF_GLANDS
    if are_numbers or len(marked) >= MAX_CLASSES:
        return [*values, MaskValue(OTHER, OutlineRole.GLAND)]
    in_most_pieces = max(others, key=lambda level: piece_counts[level])
    for level in others:
        is_glands = level == in_most_pieces or piece_counts[level] >= MIN_PIECES_OF_GLANDS
        values.append(MaskValue(levels.names[level], OutlineRole.GLAND if is_glands else OutlineRole.ATROPHY))
    return values


def _role_by_shape(levels: Levels, marked: list[int]) -> OutlineRole:
    is_one_area = len(marked) == 1 and _piece_count(levels, marked) < MIN_PIECES_OF_GLANDS
    return OutlineRole.EYELID if is_one_area else OutlineRole.GLAND


def _piece_count(levels: Levels, wanted: list[int]) -> int:
    count_with_background, _ = cv2.connectedComponents(levels.where(wanted).view(np.uint8))
    return count_with_background - 1
