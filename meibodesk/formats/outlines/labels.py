"""What the labels and names that people give to outlines, and to files of outlines, mean."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from enum import StrEnum
from functools import lru_cache

from meibodesk.files import folded
from meibodesk.formats.tables.cells import parse_yes_or_no


class OutlineRole(StrEnum):
    """What an imported outline is taken for."""

    EYELID = "eyelid"
    ATROPHY = "atrophy"
    GLAND = "gland"
    GHOST = "ghost"
    UNREADABLE = "unreadable"
    # The region within which glands were traced.
    TRACED = "traced-region"
    # It is cut out of the outlines that lie under it.
    HOLE = "hole"
    # Its role is to be guessed from its size and shape.
    GUESS = "guess"
    # It is not imported.
    SKIP = "skip"


# The roles that an exported outline can have. Their order gives the ids of COCO's categories.
EXPORTED_ROLES = (
    OutlineRole.EYELID,
    OutlineRole.ATROPHY,
    OutlineRole.GLAND,
    OutlineRole.GHOST,
    OutlineRole.UNREADABLE,
    OutlineRole.TRACED,
)

# The words for each role, in English, some European languages and Chinese. They are matched in lower case, without
# accents. The first role that fits wins, so that "ghost gland" is a ghost, "gland loss" is atrophy, and "lid margin"
# is no eyelid. "sb" is ImageJ's scale bar, which it names |SB|.
_PATTERN_BY_ROLE = {
    OutlineRole.HOLE: r"^(((eye)?lid |gland |atrophy )?holes?( in .*)?|background|bg|hintergrund|fondo|背景)$",
    OutlineRole.SKIP: (
        r"\b(sb|(eye)?lash(es)?|scale|ruler|background|ignore|margin|orifices?|pupil|iris|cornea|skin)\b|睫毛"
    ),
    OutlineRole.UNREADABLE: r"\b(unreadable|ungradable|glare|blur(red)?)\b|反光",
    OutlineRole.TRACED: r"^traced region$",
    OutlineRole.GHOST: r"\b(ghost\w*|faint|gg|fantasma|fantome)\b|幽灵|鬼影",
    OutlineRole.ATROPHY: r"\b(atro(ph|f)\w*|drop ?outs?|loss|mgl|mga)\b|萎缩|缺失|萎縮",
    OutlineRole.GLAND: r"\b(gland\w*|meibomian\w*|mgs?|g|gl|normal|drusen?)\b|腺",
    OutlineRole.EYELID: r"\b((upper|lower|eye)?lids?|tars(us|al)|parpado|paupiere|palpebra|augenlid)\b|睑|瞼",
}
# A label with one of these denies its role, as do "not gland", "non-eyelid", "gland-free" and "atrophy absent".
_DENIAL = re.compile(
    r"\b(not|non|no(?= )|without|outside|except|kein\w*|nicht|ohne|sin|sans|pas)\b"
    r"|\b(exclud\w*|between|inter|deleted|removed|rejected|wrong)\b"
    r"|\bnon(?=gland|eyelid|lid|atroph|ghost|tars|meibom)"
    r"|\b(free|absent|missing|none|negative|false)\b|(?<=gland)less\b|[非无無不]|[没沒]有"
)
# A gland that is "non-ghost" or "not atrophic" is still a gland.
_DENIED_QUALITY = re.compile(
    r"\b(not|non|no) ?(ghost\w*|faint|atrophic|atrophied)\b|\bghost (no|false)$|非(幽灵|萎缩)(?=腺)"
)
# Fiji, or a person who only counts, puts these in a name. They say nothing about what is outlined.
_MEANINGLESS_WORDS = {"roi", "rois", "set", "roiset", "mask", "masks", "overlay", "selection", "copy", "outlines"}

# A longer number in a name is not a gland's.
MAX_NUMBER_DIGITS = 5

_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_CAMEL_CASE_BOUNDARY = r"(?<=[a-z])(?=[A-Z])"
_NUMBER_SIGN = r"(?i:(?<![a-z])no\W?[ _]?(?=\d))"  # as in "No. 3", which denies nothing
_LETTERS = r"[^\W\d_]+"
_LETTERS_AND_DIGITS = r"[^\W_]+"
_NAME_SEPARATOR = r"[-_. (]+"
_ROI_SET_PREFIX = r"(?i)(roi ?set|rois?)[-_. ]+"


@lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    """Returns a name's meaningful words, in lower case with spaces between them: "GhostGland_07" gives "ghost gland".

    A default name, such as Fiji's 0123-0456 or a UUID, gives an empty text.
    """
    normalised = unicodedata.normalize("NFKC", name)  # full-width letters become ordinary ones
    spaced = re.sub(f"{_UUID}|{_NUMBER_SIGN}|{_CAMEL_CASE_BOUNDARY}", " ", normalised)
    words = re.findall(_LETTERS, spaced.casefold())
    return " ".join(word for word in words if word not in _MEANINGLESS_WORDS)


def label_key(label: str) -> str:
    """Returns a key that is equal for labels that differ only in case or punctuation.

    Numbers are kept, so that "class 1" and "class 2" stay apart.
    """
    if any(character.isdigit() for character in label):
        return " ".join(re.findall(_LETTERS_AND_DIGITS, folded(label)))
    return words_of(label)


@lru_cache(maxsize=4096)
def meaning_of(words: str) -> OutlineRole | None:
    """Returns the role that a result of `words_of` stands for, or None if it is not a known one.

    An outline whose label denies a role is skipped, as the label does not say what it is.
    """
    decomposed = unicodedata.normalize("NFD", words)
    without_accents = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    affirmed = _DENIED_QUALITY.sub(" ", without_accents)
    role = _first_role_in(affirmed)
    if role and not _DENIAL.search(affirmed):
        return role
    return OutlineRole.SKIP if _first_role_in(_DENIAL.sub(" ", without_accents)) else None


def _first_role_in(words: str) -> OutlineRole | None:
    return next((role for role, pattern in _PATTERN_BY_ROLE.items() if re.search(pattern, words)), None)


def number_in(name: str) -> int | None:
    """Returns the one number in a name, such as 7 for "gland-07".

    A name with several gives None. Fiji's default names are of that kind, and their numbers are coordinates.
    """
    numbers = re.findall(r"[0-9]+", name)
    if len(numbers) == 1 and len(numbers[0]) <= MAX_NUMBER_DIGITS:
        return int(numbers[0])
    return None


def stems_in(name: str, is_filler: Callable[[str], bool] = lambda word: False) -> Iterator[tuple[str, str]]:
    """Yields the stems of the images that a file of this name may be for, the likeliest first.

    With each comes the rest of the name that follows it. `lid_RoiSet`, `RoiSet_lid`, `lid_ghosts` and `lid_gland_07`
    may be for `lid`. `lid_OS` is not, as "OS" is no word for an outline. `is_filler` can allow further words.
    """
    yield name, ""
    for separator in reversed(list(re.finditer(_NAME_SEPARATOR, name))):
        rest_words = words_of(name[separator.start() :]).split()
        if all(meaning_of(word) or is_filler(word) for word in rest_words):
            # A stem may itself end in a separator, as `lid_` does in `lid__RoiSet` and in `lid_RoiSet`.
            for end in (*reversed(range(*separator.span())), separator.end()):
                yield name[:end], name[end:]
    prefix = re.match(_ROI_SET_PREFIX, name)
    if prefix:
        yield name[prefix.end() :], ""


def with_ghost_mark(label: str, attributes: Mapping[str, object]) -> str:
    """Adds " (ghost)" to a label if the shape's attributes say that it is one.

    Some labs have one label for all glands, and tick a box, or choose from a list, for a ghost.
    """
    marked_as_ghost = any(_marks_ghost(name, str(value)) for name, value in attributes.items())
    if marked_as_ghost and not _means_ghost(label):
        return f"{label} (ghost)"
    return label


def _marks_ghost(name: str, value: str) -> bool:
    """Tells whether one attribute marks a ghost, as do both "ghost: true" and "type: ghost"."""
    if _means_ghost(value):
        return True
    if not _means_ghost(name):
        return False
    try:
        return parse_yes_or_no(value)
    except ValueError:
        return False


def _means_ghost(text: str) -> bool:
    return meaning_of(words_of(text)) is OutlineRole.GHOST
