"""FDI tooth numbers, and a tooth's place along the arch."""

from enum import StrEnum

import numpy as np

from meibodesk.arrays import Array

GUM = 0
PLACES = 16
KINDS = [
    *("central incisor", "lateral incisor", "canine", "first premolar", "second premolar"),
    *("first molar", "second molar", "third molar"),
]
_MILK = 40  # a deciduous tooth's number is this much higher than its successor's


class Jaw(StrEnum):
    UPPER = "upper"
    LOWER = "lower"


def arch_of(jaw: Jaw) -> list[int]:
    """The permanent teeth from -z to +z of the standard pose: 18 to 28, or 38 to 48."""
    first = 10 if jaw is Jaw.UPPER else 30
    return [first + kind for kind in range(8, 0, -1)] + [first + 10 + kind for kind in range(1, 9)]


def is_tooth(number: int) -> bool:
    quadrant, kind = divmod(number, 10)
    return 1 <= quadrant <= 8 and 1 <= kind <= (8 if quadrant <= 4 else 5)


TOOTH_NUMBERS = tuple(filter(is_tooth, range(100)))


def is_deciduous(number: int) -> bool:
    return number > 50


def deciduous(number: int) -> int | None:
    return number + _MILK if is_tooth(number + _MILK) else None


def permanent(number: int) -> int:
    return number - _MILK if is_deciduous(number) else number


def jaw_of(number: int) -> Jaw:
    return Jaw.UPPER if permanent(number) < 30 else Jaw.LOWER


def place_of(number: int) -> int:
    return arch_of(jaw_of(number)).index(permanent(number))


def name_of(number: int) -> str:
    if number == GUM:
        return "gum"
    quadrant, kind = divmod(permanent(number), 10)
    name = KINDS[kind - 1]
    name = f"deciduous {name.replace('premolar', 'molar')}" if is_deciduous(number) else name
    return f"{jaw_of(number)} {'right' if quadrant in (1, 4) else 'left'} {name}"


def places_in_order(evidence: Array) -> list[int]:
    """Rows are teeth in their order along the arch, and columns their evidence for each place.

    Gives rising places with the most evidence in all, and -1 to a tooth that is better left without one.
    """
    best = np.zeros((len(evidence) + 1, PLACES + 1))
    for tooth, place in np.ndindex(len(evidence), PLACES):
        placed = best[tooth, place] + evidence[tooth, place]
        best[tooth + 1, place + 1] = max(placed, best[tooth, place + 1], best[tooth + 1, place])
    places, tooth, place = [-1] * len(evidence), len(evidence), PLACES
    while tooth and place:
        if best[tooth, place] == best[tooth - 1, place]:
            tooth -= 1
        elif best[tooth, place] == best[tooth, place - 1]:
            place -= 1
        else:
            tooth, place = tooth - 1, place - 1
            places[tooth] = place
    return places
