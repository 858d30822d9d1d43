"""Everything marked on one scan, as an immutable value.

A label is an FDI tooth number, `GUM` or `REMOVED`. An array of labels has one for each vertex, in the file's order.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from meibodesk.arrays import Array
from meibodesk.jaws.numbering import GUM, Jaw, place_of
from meibodesk.jaws.scan import Scan
from meibodesk.layers import Layer, Origin

REMOVED = 255  # the label of what is cropped away; the scan itself is never changed
SCULPTING_DTYPE = "<f4"  # little-endian on every system, as it is stored

Point = tuple[float, float, float]  # in millimetres, along the scan's own axes


def point_of(coordinates: Array) -> Point:
    x, y, z = (round(float(value), 4) for value in coordinates)
    return x, y, z


@dataclass(frozen=True, eq=False)
class Part:
    """The vertices that have one label: a tooth, or all that is removed."""

    vertices: Array  # indices, in rising order
    origin: Origin
    certainty: float | None = None  # a model's, that the tooth has the right number
    contacts: tuple[Point, Point] | None = None  # where a person has put the tooth's two contact points
    instance: int | None = None  # the id that an imported file gave the tooth, beside its number

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        return (
            isinstance(other, Part)
            and self.origin == other.origin
            and self.certainty == other.certainty
            and self.instance == other.instance
            and self.contacts == other.contacts
            and np.array_equal(self.vertices, other.vertices)
        )

    def __hash__(self) -> int:
        return hash((len(self.vertices), self.origin))


@dataclass(frozen=True)
class Labelling:
    """A scan's teeth, cropping, pose, sculpting and landmarks."""

    # By label. A vertex that is in no part is gum.
    parts: Mapping[int, Part] = field(default_factory=dict)
    # None while the teeth are not labelled, though the scan may be cropped or posed.
    origin: Origin | None = None
    jaw: Jaw | None = None
    # The rows of the 4 x 4 matrix that takes the scan, in millimetres, into the standard pose.
    pose: tuple[tuple[float, ...], ...] | None = None
    # How far each vertex is moved, in millimetres along the scan's own x, y and z. It is empty if none is.
    sculpting: bytes = field(default=b"", repr=False)
    # By the name that a person gave each: one point for a landmark, and two for a distance.
    landmarks: Mapping[str, tuple[Point, ...]] = field(default_factory=dict)
    # What an imported file of labels called the patient.
    patient_id: str | None = None
    # The model that reconstructed the jaw from a picture, if a file of labels says that it is no scan.
    reconstructed_by: str | None = None

    @classmethod
    def of(cls, labels: Array, origin: Origin, jaw: Jaw | None) -> "Labelling":
        """Makes a labelling from an array of labels."""
        present = np.flatnonzero(np.bincount(labels)).tolist()
        parts = {
            label: Part(np.flatnonzero(labels == label).astype(np.int32), origin) for label in present if label != GUM
        }
        return cls(parts, origin, jaw)

    def labels(self, count: int) -> Array:
        """Returns the array of labels, for a scan that has `count` vertices."""
        labels = np.zeros(count, np.uint8)
        for label, part in self.parts.items():
            labels[part.vertices] = label
        return labels

    def has_same(self, number: int, other: "Labelling") -> bool:
        """Returns whether both labellings give this number to the same vertices, whoever did so."""
        return np.array_equal(self.vertices_of(number), other.vertices_of(number))

    def vertices_of(self, label: int) -> Array:
        """Returns the indices of the vertices of a part, or none if there is no such part."""
        if label in self.parts:
            return self.parts[label].vertices
        return np.empty(0, np.int32)

    @property
    def teeth(self) -> list[int]:
        """The teeth's numbers, in their order along the arch."""
        return sorted(self.parts.keys() - {REMOVED}, key=lambda number: (place_of(number), number))

    @property
    def matrix(self) -> Array | None:
        """The pose as an array."""
        return None if self.pose is None else np.array(self.pose)

    def posed(self, matrix: Array | None) -> "Labelling":
        """Returns the labelling with this pose, or with none."""
        if matrix is None:
            return replace(self, pose=None)
        return replace(self, pose=tuple(tuple(row) for row in matrix.tolist()))

    def apply_sculpting(self, scan: Scan, mm_per_unit: float = 1) -> Scan:
        """Returns the scan as it is sculpted. `mm_per_unit` is for a scan that is not in millimetres."""
        if not self.sculpting:
            return scan
        return Scan(scan.vertices + self._shifts() / mm_per_unit, scan.faces)

    def sculpted(self, shifts: Array) -> "Labelling":
        """Returns the labelling with `shifts`, in millimetres and of shape (vertices, 3), added to its sculpting."""
        if self.sculpting:
            shifts = shifts + self._shifts()
        if not shifts.any():
            return replace(self, sculpting=b"")
        return replace(self, sculpting=shifts.astype(SCULPTING_DTYPE).tobytes())

    def _shifts(self) -> Array:
        return np.frombuffer(self.sculpting, SCULPTING_DTYPE).reshape(-1, 3)

    @property
    def certainty(self) -> float | None:
        """The certainty of the least certain tooth, or None if no tooth has one."""
        return min((part.certainty for part in self.parts.values() if part.certainty is not None), default=None)

    @property
    def layers(self) -> Mapping[Layer, "Labelling"]:
        """The layers that can be approved. There is only one, as labels, jaw and pose are approved together."""
        return {Layer.TEETH: self} if self.origin else {}

    @property
    def undrawn(self) -> list[Layer]:
        return [] if self.origin else [Layer.TEETH]


def ious_by_label(one: Array, other: Array) -> dict[int, float]:
    """Returns the IoU over vertices of two arrays of labels, for gum and for each tooth that either has.

    A vertex that is removed in either is left out.
    """
    kept = (one != REMOVED) & (other != REMOVED)
    one = one[kept]
    other = other[kept]
    intersections = np.bincount(one[one == other], minlength=REMOVED)
    unions = np.bincount(one, minlength=REMOVED) + np.bincount(other, minlength=REMOVED) - intersections
    return {label: float(intersections[label] / unions[label]) for label in np.flatnonzero(unions).tolist()}
