"""Everything marked on one scan, as an immutable value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from meibodesk.arrays import Array
from meibodesk.jaws.numbering import GUM, Jaw, place_of
from meibodesk.jaws.scan import Scan
from meibodesk.layers import Layer, Origin

REMOVED = 255  # the label of what is cropped away; the scan itself is never changed


@dataclass(frozen=True, eq=False)
class Part:
    """One tooth, or all that is removed. Its vertices are in rising order."""

    vertices: Array
    origin: Origin
    certainty: float | None = None

    def __eq__(self, other: object) -> bool:
        alike = isinstance(other, Part) and (self.origin, self.certainty) == (other.origin, other.certainty)
        return self is other or (alike and isinstance(other, Part) and np.array_equal(self.vertices, other.vertices))

    def __hash__(self) -> int:
        return hash((len(self.vertices), self.origin))


@dataclass(frozen=True)
class Labelling:
    """A vertex that is in no part is gum. Without an `origin` the teeth are not labelled, though it may be cropped.

    `pose` has the rows of the matrix that takes the scan, in millimetres, into the standard pose.
    `sculpting` has how far each vertex is moved, in millimetres along the scan's own axes, as little-endian floats.
    """

    parts: Mapping[int, Part] = field(default_factory=dict)
    origin: Origin | None = None
    jaw: Jaw | None = None
    pose: tuple[tuple[float, ...], ...] | None = None
    sculpting: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, labels: Array, origin: Origin, jaw: Jaw | None) -> "Labelling":
        numbers = np.flatnonzero(np.bincount(labels)).tolist()
        parts = {n: Part(np.flatnonzero(labels == n).astype(np.int32), origin) for n in numbers if n != GUM}
        return cls(parts, origin, jaw)

    def labels(self, count: int) -> Array:
        labels = np.zeros(count, np.uint8)
        for number, part in self.parts.items():
            labels[part.vertices] = number
        return labels

    def has_same(self, number: int, other: "Labelling") -> bool:
        """Whether both give this number to the same vertices, whoever did so."""
        mine, theirs = (one.parts[number].vertices if number in one.parts else () for one in (self, other))
        return np.array_equal(mine, theirs)

    @property
    def teeth(self) -> list[int]:
        """In their order along the arch."""
        return sorted(self.parts.keys() - {REMOVED}, key=lambda number: (place_of(number), number))

    @property
    def matrix(self) -> Array | None:
        return None if self.pose is None else np.array(self.pose)

    def posed(self, matrix: Array | None) -> "Labelling":
        return replace(self, pose=None if matrix is None else tuple(map(tuple, matrix.tolist())))

    def shaped(self, scan: Scan, mm_per_unit: float = 1) -> Scan:
        """The scan as it is sculpted."""
        if not self.sculpting:
            return scan
        return Scan(scan.vertices + np.frombuffer(self.sculpting, "<f4").reshape(-1, 3) / mm_per_unit, scan.faces)

    def sculpted(self, shifts: Array) -> "Labelling":
        total = self.shaped(Scan(shifts)).vertices
        return replace(self, sculpting=total.astype("<f4").tobytes() if total.any() else b"")

    @property
    def certainty(self) -> float | None:
        """That of the least certain tooth."""
        return min((part.certainty for part in self.parts.values() if part.certainty is not None), default=None)

    @property
    def layers(self) -> Mapping[Layer, "Labelling"]:
        """Labels, jaw and pose are approved together."""
        return {Layer.TEETH: self} if self.origin else {}

    @property
    def undrawn(self) -> list[Layer]:
        return [] if self.origin else [Layer.TEETH]


def overlaps(one: Array, other: Array) -> dict[int, float]:
    """IoU over vertices, for gum and for each tooth that either of two label arrays has."""
    kept = (one != REMOVED) & (other != REMOVED)
    one, other = one[kept], other[kept]
    both, in_one, in_other = (np.bincount(labels, minlength=REMOVED) for labels in (one[one == other], one, other))
    either = in_one + in_other - both
    return {number: float(both[number] / either[number]) for number in np.flatnonzero(either).tolist()}
