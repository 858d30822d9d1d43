"""Shortening a case's name so that what tells it from the others stays."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

# Splitting by it gives words at the even places, and what parts them at the odd ones.
_BETWEEN_WORDS = re.compile(r"([\W_]+)")
ELLIPSIS = "…"


def count_words(names: Iterable[str]) -> Counter[str]:
    """Returns in how many of the names each word is."""
    return Counter(word for name in names for word in set(_BETWEEN_WORDS.split(name)[::2]))


def short_name(name: str, word_counts: Counter[str], fits: Callable[[str], bool]) -> str:
    """Leaves out a name's suffix and then its words, the commonest first, until it `fits` or one word is left."""
    if fits(name):
        return name
    shortened = name.rpartition(".")[0] or name
    pieces = _BETWEEN_WORDS.split(shortened)
    commonest_first = sorted(range(0, len(pieces), 2), key=lambda place: -word_counts[pieces[place]])
    for place in commonest_first[:-1]:
        if fits(shortened):
            break
        pieces[place] = ELLIPSIS
        # An ellipsis swallows the punctuation round it, and its neighbours.
        shortened = re.sub(rf"[\W_]*{ELLIPSIS}[\W_]*", ELLIPSIS, "".join(pieces))
    return shortened
