"""A jaw whose vertices know their tooth. Places are those of `depth_views`, with 0 for gum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from meibodesk.arrays import Array, Mask, dots, lengths
from meibodesk.jaws.edits.sculpting import smoothed_away
from meibodesk.jaws.reconstruction.depth_views import EPSILON, MIRROR, TEETH, mirrored_places
from meibodesk.jaws.samples import samples_of
from meibodesk.jaws.scan import Scan, kd_tree, sums_by

PLACE_SEPARATION_MM = 1000  # in a search for the nearest vertex, each place is this far from the next
SHARE_SMOOTHING_ROUNDS = 2


@dataclass(frozen=True, eq=False)
class ScanWithPlaces:
    """A mesh or a cloud, with each vertex's place along the arch.

    An array "by tooth" has a row for each of the `TEETH`, from place 1 on, which is zeros for a tooth that is absent.
    """

    scan: Scan
    places: Array

    @cached_property
    def has_tooth(self) -> Mask:
        """Whether each tooth is there, by tooth."""
        return np.asarray(np.bincount(self.places, minlength=1 + TEETH)[1:] > 0)

    @cached_property
    def areas(self) -> Array:
        """The surface that each vertex stands for. A cloud's points count alike."""
        count = len(self.places)
        if self.scan.is_cloud:
            return np.ones(count)
        return np.bincount(self.scan.faces.ravel(), lengths(self.scan.face_vectors).repeat(3) / 3, minlength=count)

    @cached_property
    def tooth_middles(self) -> Array:
        return self.mean_by_tooth(self.scan.vertices, self.areas)

    @cached_property
    def tooth_radii(self) -> Array:
        """How far each crown's surface lies from its middle, as a root mean square."""
        from_middles = self.scan.vertices - np.vstack([np.zeros(3), self.tooth_middles])[self.places]
        return np.asarray(np.sqrt(self.mean_by_tooth(dots(from_middles, from_middles)[:, None], self.areas)[:, 0]))

    @cached_property
    def tooth_shares(self) -> Array:
        """How closely each vertex (rows) goes with each tooth (columns): 1 on its crown, and fading across its edge."""
        on_tooth = self.places[:, None] == np.arange(1, 1 + TEETH)
        return self.scan.smoothed(on_tooth.astype(np.float32), SHARE_SMOOTHING_ROUNDS)

    def mean_by_tooth(self, rows: Array, weights: Array) -> Array:
        """Averages `rows`, of which each vertex has one."""
        sums = sums_by(self.places, np.column_stack([weights[:, None] * rows, weights]), 1 + TEETH)[1:]
        return np.asarray(sums[:, :-1] / sums[:, -1:].clip(EPSILON))

    def on_teeth(self, chosen: Mask) -> Mask:
        """Returns which vertices are on the teeth that are `chosen`, by tooth."""
        return np.asarray(np.insert(chosen, 0, False)[self.places])

    def shifts_with_teeth(self, matrices: Array, shifts: Array) -> Array:
        """Returns how far each vertex moves if each tooth takes a 3 x 3 matrix about its middle, and then a shift."""
        strains = matrices - np.eye(3)
        at_origin = shifts - np.einsum("tij,tj->ti", strains, self.tooth_middles)
        strain_of_vertex = (self.tooth_shares @ strains.reshape(TEETH, -1)).reshape(-1, 3, 3)
        return np.asarray(np.einsum("vij,vj->vi", strain_of_vertex, self.scan.vertices) + self.tooth_shares @ at_origin)

    def with_vertices(self, vertices: Array) -> "ScanWithPlaces":
        return ScanWithPlaces(Scan(vertices.astype(np.float32), self.scan.faces), self.places)

    def without_teeth(self, gone: Mask) -> "ScanWithPlaces":
        """Returns the mesh with healed gum for the teeth that are `gone`, by tooth. It keeps all its vertices."""
        return ScanWithPlaces(smoothed_away(self.scan, self.on_teeth(gone)), self.with_teeth_as_gum(gone).places)

    def with_teeth_as_gum(self, gone: Mask) -> "ScanWithPlaces":
        """Returns the same surface, on which the teeth that are `gone`, by tooth, count as gum."""
        return ScanWithPlaces(self.scan, np.where(self.on_teeth(gone), 0, self.places).astype(np.uint8))

    def part(self, kept: Mask) -> "ScanWithPlaces":
        return ScanWithPlaces(self.scan.part(kept), self.places[kept])

    def mirrored(self) -> "ScanWithPlaces":
        faces = self.scan.faces[:, ::-1]  # a mirror reverses the winding
        return ScanWithPlaces(Scan(self.scan.vertices * MIRROR, faces), mirrored_places(self.places))

    def sampled(self, spacing: float) -> "ScanWithPlaces":
        """Returns a cloud of points about that far apart."""
        samples = samples_of(self.scan, spacing)
        return ScanWithPlaces(Scan(samples.points).with_normals(samples.normals), self.places[samples.vertex])

    def nearest(self, other: "ScanWithPlaces") -> Array:
        """Returns, for each of the other's vertices, the index of the nearest of these with the same place, if any."""
        _, indices = self._tree.query(other._search_keys)
        return np.asarray(indices)

    @cached_property
    def _search_keys(self) -> Array:
        """The vertices, with their places as a fourth coordinate."""
        return np.column_stack([self.scan.vertices, PLACE_SEPARATION_MM * self.places.astype(np.float32)])

    @cached_property
    def _tree(self) -> "scipy.spatial.KDTree":
        return kd_tree(self._search_keys)
