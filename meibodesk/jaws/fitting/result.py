"""A finished reconstruction, and giving it its true size."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from meibodesk.arrays import Array, Mask, lengths
from meibodesk.errors import MeiboDeskError
from meibodesk.jaws.numbering import GUM, Jaw
from meibodesk.jaws.reconstruction.depth_views import TEETH, places_of
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.scan import Scan


class Presence(StrEnum):
    """What is known of one tooth."""

    SEEN = "seen"  # the networks made it out in a picture
    MARKED = "marked"  # a person put it there, and it has the usual form
    ASSUMED = "assumed"  # no picture shows whether it is there, and it was built all the same
    ABSENT = "absent"


class Span(StrEnum):
    """What a width is measured across."""

    GUM = "gum"
    TEETH = "teeth"
    MOLARS = "molars"
    CANINES = "canines"

    @property
    def words(self) -> str:
        return {
            Span.GUM: "across the whole jaw, gum included",
            Span.TEETH: "across the outermost teeth",
            Span.MOLARS: "between the first molars' middles",
            Span.CANINES: "between the canines' middles",
        }[self]

    @property
    def limits_mm(self) -> tuple[int, int]:
        """The least and the most that a user may give."""
        return (10, 70) if self is Span.CANINES else (20, 150)


# The indices, among the fourteen teeth, of the two whose middles a width is between.
END_TEETH = {Span.MOLARS: [1, TEETH - 2], Span.CANINES: [4, TEETH - 5]}


class Width(NamedTuple):
    """A width that a person has measured."""

    mm: float
    span: Span


@dataclass(frozen=True, eq=False)
class Tooth:
    """One of the fourteen teeth of a reconstruction, whether it is there or not."""

    number: int
    finding: Presence
    mark: Array | None = None  # where its middle is, or would be, in the marked picture


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """A shape that was reconstructed from pictures, in the standard pose."""

    scan: Scan  # a mesh of a jaw, or a cloud of any other shape
    labels: Array  # for each vertex
    inferred: Mask  # the vertices that no picture shows
    assumed_mm_per_unit: float  # the scale for when nobody gives a width
    jaw: Jaw | None  # None for a shape that is no jaw
    teeth: list[Tooth]
    marked_axes: Array | None = None  # of the camera of the marked picture, if it is known

    def numbers_of(self, finding: Presence) -> list[int]:
        return [tooth.number for tooth in self.teeth if tooth.finding is finding]

    def in_millimetres(self, width: Width | None) -> Scan:
        return self.scan.scaled(width.mm / self.width(width.span) if width else self.assumed_mm_per_unit)

    def width(self, span: Span) -> float:
        """Returns a width in the scan's own units. Raises an error if the teeth that it needs are not known."""
        if span is Span.GUM:
            return float(np.ptp(self.scan.vertices[:, 2]))  # z runs from side to side in the standard pose
        if (self.labels == GUM).all():
            raise MeiboDeskError(f"There are no teeth, so the width cannot be {span.words}.")
        if span is Span.TEETH:
            return float(np.ptp(self.scan.vertices[self.labels != GUM, 2]))

        ends = END_TEETH[span]
        for tooth in (self.teeth[end] for end in ends):
            if tooth.finding is Presence.ABSENT:
                raise MeiboDeskError(f"Tooth {tooth.number} is absent, so the width cannot be {span.words}.")
        one, other = ScanWithPlaces(self.scan, places_of(self.labels)).tooth_middles[ends]
        return float(lengths(one - other))
