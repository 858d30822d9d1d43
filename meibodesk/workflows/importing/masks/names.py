"""What the names of mask files, and of their folders, say."""

import re
from collections.abc import Iterator
from pathlib import Path

from meibodesk.files import folded
from meibodesk.formats.outlines.flags import LAYER_BY_ROLE
from meibodesk.formats.outlines.labels import OutlineRole, meaning_of, stems_in, words_of
from meibodesk.layers import Layer
from meibodesk.workflows.importing.finding import image_key

# These say that a file is a mask, and not of what.
_MASK_WORD = (
    r"(bin(ary)?|fg|foreground|gt|ground ?truth|ins|inst(ances?)?|label(s|l?ed)?|lbl|masks?|pred(s|ictions?)?"
    r"|seg(m|s|mask|mented|mentations?)?|ann(ot(ations?)?)?|class(es)?|manual)"
)
# These go with them, as in ilastik's "Simple Segmentation", Cellpose's "cp_masks" and LabelMe's folder "lid_json".
_COMPANION_WORDS = ("simple", "cp", "json", "ground", "truth", "map", "image", "object")
_MASK_WORDS = re.compile(rf"(?<![a-z]){_MASK_WORD}(?![a-z])")
_PREFIX = re.compile(r"(?i)[a-z]+([-_ ]masks?)?[-_. ]")
_WHOLE_LAYER_ROLES = (OutlineRole.EYELID, OutlineRole.ATROPHY, OutlineRole.GLAND)


def _is_filler(word: str) -> bool:
    return word in _COMPANION_WORDS or _MASK_WORDS.fullmatch(word) is not None


def _role_words(text: str) -> str:
    return " ".join(word for word in words_of(text).split() if not _is_filler(word))


def picture_stems(name: str) -> Iterator[tuple[str, str]]:
    """Yields the folded stems of the pictures that a mask or a folder may be for, each with the rest of its name.

    `lid`, `lid.jpg`, `lid_mask`, `lid-glands-gt` and `mask_lid` may all be for `lid`. The likeliest comes first.
    """
    for stem, rest in stems_in(name, is_filler=_is_filler):
        yield image_key(stem), rest
    prefix = _PREFIX.match(name)
    if prefix and describes_mask(prefix[0]):
        yield image_key(name[prefix.end() :]), prefix[0]


def says_mask(text: str) -> bool:
    """Tells whether a text has a word such as "mask" or "labels"."""
    return _MASK_WORDS.search(folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))) is not None


def describes_mask(text: str) -> bool:
    """Tells whether a text only says that something is a mask, or what it marks, as "gland_masks" does."""
    role_words = _role_words(text)
    return meaning_of(role_words) in LAYER_BY_ROLE if role_words else says_mask(text)


def is_whole_layer(rest_of_name: str) -> bool:
    """Tells from what follows a picture's stem whether a mask is of a whole layer, not one gland or the ghosts."""
    role_words = _role_words(rest_of_name)
    has_number = any(character.isdigit() for character in rest_of_name)
    return not has_number and (not role_words or meaning_of(role_words) in _WHOLE_LAYER_ROLES)


def layer_named(text: str) -> Layer | None:
    role = meaning_of(_role_words(text))
    return LAYER_BY_ROLE[role] if role and role in _WHOLE_LAYER_ROLES else None


def mask_folders_of(path: Path) -> list[Path]:
    """Returns those of a file's two nearest folders that are named for masks, such as `masks` and `masks/eyelid`."""
    return [folder for folder in list(path.parents)[:2] if _is_mask_folder_name(folder.name)]


def _is_mask_folder_name(name: str) -> bool:
    return describes_mask(name) and all(meaning_of(word) for word in _role_words(name).split())
