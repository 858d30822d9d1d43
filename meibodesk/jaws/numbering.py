"""FDI tooth numbers, and a tooth's place along the arch.

An FDI number has two digits. The first is the quadrant: 1 to 4 for upper right, upper left, lower left and lower right,
and 5 to 8 for the same in deciduous teeth. The second is the kind of tooth, counted back from the midline.

A place runs from 0 to 15 along the arch, from -z to +z of the standard pose. A deciduous tooth has its successor's.
"""

from enum import StrEnum

import numpy as np

from meibodesk.arrays import Array

GUM = 0
PLACES = 16
NO_PLACE = -1
KINDS = [
    "central incisor",
    "lateral incisor",
    "canine",
    "first premolar",
    "second premolar",
    "first molar",
    "second molar",
    "third molar",
]
DECIDUOUS_KINDS = 5
DECIDUOUS_OFFSET = 40  # a deciduous tooth's number is this much higher than its successor's
RIGHT_QUADRANTS = (1, 4)


class Jaw(StrEnum):
    """The upper or the lower jaw."""

    UPPER = "upper"
    LOWER = "lower"


def arch_of(jaw: Jaw) -> list[int]:
    """Returns the permanent teeth in the order of their places: 18 to 28, or 38 to 48."""
    first_quadrant, second_quadrant = (1, 2) if jaw is Jaw.UPPER else (3, 4)
    kinds = range(1, len(KINDS) + 1)
    toward_midline = [10 * first_quadrant + kind for kind in reversed(kinds)]
    away_from_midline = [10 * second_quadrant + kind for kind in kinds]
    return toward_midline + away_from_midline


def is_tooth(number: int) -> bool:
    quadrant, kind = divmod(number, 10)
    kinds_in_quadrant = len(KINDS) if quadrant <= 4 else DECIDUOUS_KINDS
    return 1 <= quadrant <= 8 and 1 <= kind <= kinds_in_quadrant


TOOTH_NUMBERS = tuple(filter(is_tooth, range(100)))


def is_deciduous(number: int) -> bool:
    return number > 50


def deciduous(number: int) -> int | None:
    """Returns the deciduous tooth that a permanent one replaces. A molar replaces none."""
    predecessor = number + DECIDUOUS_OFFSET
    return predecessor if is_tooth(predecessor) else None


def permanent(number: int) -> int:
    """Returns a deciduous tooth's successor, or a permanent tooth itself."""
    return number - DECIDUOUS_OFFSET if is_deciduous(number) else number


def jaw_of(number: int) -> Jaw:
    return Jaw.UPPER if permanent(number) < 30 else Jaw.LOWER


def place_of(number: int) -> int:
    return arch_of(jaw_of(number)).index(permanent(number))


def name_of(number: int) -> str:
    """Returns a name such as "upper left canine", or "gum"."""
    if number == GUM:
        return "gum"
    quadrant, kind = divmod(permanent(number), 10)
    side = "right" if quadrant in RIGHT_QUADRANTS else "left"
    name = KINDS[kind - 1]
    if is_deciduous(number):
        name = f"deciduous {name.replace('premolar', 'molar')}"  # premolars replace the deciduous molars
    return f"{jaw_of(number)} {side} {name}"


def places_in_order(evidence: Array) -> list[int]:
    """Gives teeth rising places with the most evidence in all, and `NO_PLACE` to a tooth that is better left out.

    `evidence` has a row for each tooth, in their order along the arch, and a column for each place.
    """
    tooth_count = len(evidence)
    # As in aligning two sequences, best[t, p] is the most evidence that the first t teeth get from the first p places.
    best = np.zeros((tooth_count + 1, PLACES + 1))
    for tooth, place in np.ndindex(tooth_count, PLACES):
        matched = best[tooth, place] + evidence[tooth, place]
        tooth_left_out = best[tooth, place + 1]
        place_left_empty = best[tooth + 1, place]
        best[tooth + 1, place + 1] = max(matched, tooth_left_out, place_left_empty)

    # Walking back from the last cell shows which choices gave it.
    places = [NO_PLACE] * tooth_count
    tooth = tooth_count
    place = PLACES
    while tooth > 0 and place > 0:
        if best[tooth, place] == best[tooth - 1, place]:
            tooth -= 1
        elif best[tooth, place] == best[tooth, place - 1]:
            place -= 1
        else:
            tooth -= 1
            place -= 1
            places[tooth] = place
    return places


def places_of_labels(labels: Array) -> Array:
    """Returns the place of each FDI number, and `NO_PLACE` for any other label."""
    table = np.full(256, NO_PLACE)
    table[list(TOOTH_NUMBERS)] = [place_of(number) for number in TOOTH_NUMBERS]
    return np.asarray(table[labels])
