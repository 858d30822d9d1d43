"""Where two people's versions of one case differ, in pieces of which each can be taken from either."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

import numpy as np
import scipy

from meibodesk.layers import Layer, Origin, Source

Part = TypeVar("Part", bound=Hashable)

# Two glands or two teeth are of the same spot if they share this much of the smaller.
MIN_SHARED_OF_SMALLER = 0.3


class Side(IntEnum):
    """One of two versions. It is also the index into whatever comes as a pair."""

    FIRST = 0
    SECOND = 1


@dataclass(frozen=True)
class Difference:
    """One thing that two versions have differently.

    `accounts` say in a few words what each has. `parts` are each one's shapes by id, or teeth by number. A *slight*
    difference has a `usual` side, which is taken unless someone chooses. Any other is a *disagreement*.
    """

    layer: Layer
    title: str
    accounts: tuple[str, str]
    parts: tuple[frozenset[str | int], frozenset[str | int]] = (frozenset(), frozenset())
    usual: Side | None = None


Choices = Mapping[Difference, Side]


def side_taken(difference: Difference, choices: Choices) -> Side:
    """Returns the side that was chosen, or else the usual one. For an undecided disagreement it is the first."""
    return choices.get(difference, difference.usual or Side.FIRST)


def usual_side(first: Origin, second: Origin) -> Side:
    """Returns the side to take of a slight difference: the first, unless only the second is a person's correction."""
    if second.source is Source.PERSON and first.source is not Source.PERSON:
        return Side.SECOND
    return Side.FIRST


def linked_groups(
    first: list[Part], second: list[Part], links: Iterable[tuple[int, int]]
) -> list[tuple[list[Part], list[Part]]]:
    """Groups two versions' parts, so that linked ones are together. A link is an index into each of the lists."""
    count = len(first) + len(second)
    is_linked = np.zeros((count, count), bool)
    for first_index, second_index in links:
        is_linked[first_index, len(first) + second_index] = True
    group_count, group_of = scipy.sparse.csgraph.connected_components(is_linked, directed=False)
    groups: list[tuple[list[Part], list[Part]]] = [([], []) for _ in range(group_count)]
    for index, part in enumerate([*first, *second]):
        side = Side.FIRST if index < len(first) else Side.SECOND
        groups[group_of[index]][side].append(part)
    return groups
