"""One tooth's movement between two scans."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Movement:
    """How the middle of a crown has moved, and how far the crown has turned about any axis.

    All are None for a crown whose two shapes do not fit each other, or that seems to have another number later.
    """

    tooth: int
    distance_mm: float | None = None
    mesial_mm: float | None = None  # along the arch, toward the midline
    outward_mm: float | None = None  # toward the lip or the cheek
    extrusion_mm: float | None = None  # toward the other jaw
    turn_degrees: float | None = None
