"""The usual jaw: many jaws averaged point for point, so that its teeth stay sharp.

A network hedges what it cannot see, and so gives a blurred cloud. Bending this jaw to that cloud gives one clean
surface. Lengths are millimetres in the standard pose, and places are those of `depth_views`, with 0 for gum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from meibodesk.arrays import Array, dots, lengths
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.scan import Scan, cells_of, one_in_each_cell, sums_by

# Bends follow a Gaussian process, whose kernel is a sum: over each of these distances, a jaw bends by about so much.
BEND_MM_BY_DISTANCE_MM = {40: 4.0, 14: 1.6, 5: 0.7}
BEND_NODE_SPACING_MM = 4
BEND_MODES = 140  # how many of its modes are used, along each axis

# Beside its neighbours, a tooth usually stands so far out of line, and is turned or scaled by about this share.
TOOTH_SHIFT_MM = 0.6
TOOTH_STRAIN = 0.08

# Fitting pairs vertices with points and solves for the bend, in rounds. A pair further apart than the reach counts
# for little. The reach shrinks and the weight grows, as a jaw that is not stiff at first has its teeth crushed.
FIRST_REACH_MM = 6
LAST_REACH_MM = 1.2
FIRST_WEIGHT = 0.004
FIT_CLOUD_SPACING_MM = 1.2
FIT_MESH_SPACING_MM = 1.6
MESH_TO_CLOUD_REACH = 0.6  # times the reach
KNOWN_TOOTH_REACH = 2  # times the reach
SLIDING_COST = 0.06  # of a slip along the surface, beside 1 for a step off it

# These are of `spread_over`, which moves only the gum.
GUM_ROUNDS = 4
GUM_CLOUD_SPACING_MM = 0.8
FREE_GUM_DISTANCE_MM = 2.5  # gum this far from the teeth moves freely
MAX_STRETCH_MM = 7
STRETCH_SMOOTHING_ROUNDS = 25
STRETCH_GAIN = 1.2
SETTLING_REACH_MM = 2
SETTLING_SMOOTHING_ROUNDS = 6
SETTLING_GAIN = 0.7

# These are of averaging.
FIRST_PASS_JAWS = 12
COVERAGE_SPACING_MM = 4
TARGET_SPACING_MM = 0.35
TARGET_TRUST = 3  # a real scan is trusted far more than a network's cloud
TARGET_FIT_ROUNDS = 8
MATCH_REACH_MM = 1.5
MATCH_SMOOTHING_ROUNDS = (12, 4, 1)


class _Pairs(NamedTuple):
    """Vertices of the jaw, the points that they are drawn toward, and for each pair the reach that judges it."""

    vertices: Array
    targets: Array
    reaches: Array


@dataclass(frozen=True, eq=False)
class UsualJaw:
    """The average jaw's mesh, and each of its vertices' place. The names of both fields are stored in model files."""

    mesh: Scan
    places: Array

    @classmethod
    def of(cls, jaws: Sequence[ScanWithPlaces]) -> "UsualJaw":
        """Averages meshes. One of them is the template, whose vertices are laid on each jaw in turn."""
        template = _choose_template(jaws)
        usual = cls(template.scan, template.places)
        # A first pass on a few jaws gives a better template for the second.
        for averaged in (jaws[:FIRST_PASS_JAWS], jaws):
            # Every other jaw is mirrored, which makes the average nearly symmetric.
            either_way = [jaw.mirrored() if index % 2 else jaw for index, jaw in enumerate(averaged)]
            mean = np.mean([usual._laid_on(jaw) for jaw in either_way], axis=0)
            usual = cls(Scan(mean.astype(np.float32), template.scan.faces), template.places)
        return usual

    def bent_to(
        self,
        cloud: Scan,
        teeth: ScanWithPlaces | None = None,
        trust: float = 0.5,
        rounds: int = 12,
        tooth_by_tooth: bool = False,
    ) -> Scan:
        """Returns the mesh, bent smoothly onto a `cloud` that is in about the standard pose.

        Points that are known to be on certain `teeth` draw those teeth to them. The higher the `trust` in the cloud,
        the further the jaw departs from its usual shape. `tooth_by_tooth` lets each also move, turn and grow alone.
        """
        modes = np.hstack([self._modes, self._tooth_modes]) if tooth_by_tooth else self._modes
        cloud_points = one_in_each_cell(cloud.vertices, FIT_CLOUD_SPACING_MM)
        own_vertices, _ = cells_of(self.mesh.vertices, FIT_MESH_SPACING_MM)
        unbent = self.mesh.vertices + self._shift_to(cloud)
        bent = Scan(unbent, self.mesh.faces)

        for reach, weight in np.geomspace([FIRST_REACH_MM, FIRST_WEIGHT], [LAST_REACH_MM, trust], rounds):
            # Pairs are made both ways: from the cloud to the mesh, and from the mesh to the cloud.
            _, nearest_vertices = bent.nearest(cloud_points)
            _, nearest_points = cloud.nearest(bent.vertices[own_vertices])
            groups = [
                _pairs(nearest_vertices, cloud_points, reach),
                _pairs(own_vertices, cloud.vertices[nearest_points], MESH_TO_CLOUD_REACH * reach),
            ]
            if teeth:
                on_same_tooth = ScanWithPlaces(bent, self.places).nearest(teeth)
                groups.append(_pairs(on_same_tooth, teeth.scan.vertices, KNOWN_TOOTH_REACH * reach))
            vertices, targets, reaches = (np.concatenate(field) for field in zip(*groups, strict=True))

            # These are Geman-McClure weights, under which a wrong pair does little harm.
            weights = weight / (1 + (lengths(targets - bent.vertices[vertices]) / reaches) ** 2) ** 2
            amounts = _best_amounts(modes[vertices], bent.normals[vertices], targets - unbent[vertices], weights)
            bent = Scan(unbent + modes @ amounts, self.mesh.faces)
        return bent

    def spread_over(self, bent: Scan, cloud: Scan) -> Scan:
        """Stretches the gum of a `bent` mesh to wherever the cloud goes further, and lays it closer to the cloud."""
        cloud_points = one_in_each_cell(cloud.vertices, GUM_CLOUD_SPACING_MM)
        for _ in range(GUM_ROUNDS):
            bent = self._settled_on(self._stretched_to(bent, cloud_points), cloud)
        return Scan(bent.vertices.astype(np.float32), bent.faces)

    def shortfall(self, bent: Scan) -> float:
        """Returns how many times longer a `bent` mesh's arch would be if, for its width, it had the usual length."""
        on_teeth = self.places > 0
        usual_length, _, usual_width = self.mesh.vertices[on_teeth].std(axis=0)
        length, _, width = bent.vertices[on_teeth].std(axis=0)
        return float(usual_length / usual_width * width / length)

    def _stretched_to(self, bent: Scan, points: Array) -> Scan:
        """Moves the gum toward the points that lie beyond the mesh's edge."""
        _, nearest = bent.nearest(points)
        gaps = points - bent.vertices[nearest]
        is_beyond = np.isin(nearest, self.mesh.rim) & (lengths(gaps) < MAX_STRETCH_MM)
        # The pulls are smoothed together with their count, so that dividing by it gives a local mean.
        gaps_and_counts = np.column_stack([gaps, np.ones(len(gaps))])
        pulls = sums_by(nearest[is_beyond], gaps_and_counts[is_beyond], len(bent.vertices))
        pulls = self.mesh.smoothed(pulls, STRETCH_SMOOTHING_ROUNDS)
        shifts = self._freedom * STRETCH_GAIN * pulls[:, :3] / (pulls[:, 3:] + 0.05)
        return Scan(bent.vertices + shifts, bent.faces)

    def _settled_on(self, bent: Scan, cloud: Scan) -> Scan:
        """Moves the gum along its normals toward the cloud, wherever that is near."""
        _, nearest = cloud.nearest(bent.vertices)
        gaps = cloud.vertices[nearest] - bent.vertices
        heights = dots(gaps, bent.normals) / (1 + (lengths(gaps) / SETTLING_REACH_MM) ** 4)
        steps = self.mesh.smoothed(heights[:, None] * bent.normals, SETTLING_SMOOTHING_ROUNDS)
        return Scan(bent.vertices + SETTLING_GAIN * self._freedom * steps, bent.faces)

    @cached_property
    def _freedom(self) -> Array:
        """A column of how freely each vertex moves: from 0 on the teeth to 1 on gum that is well away from them."""
        distances, _ = self.mesh.part(self.places > 0).nearest(self.mesh.vertices)
        return np.asarray(distances / FREE_GUM_DISTANCE_MM, np.float32).clip(0, 1)[:, None]

    def _shift_to(self, cloud: Scan) -> Array:
        """Returns the shift that brings the mesh's front, top and midline to the cloud's.

        The front teeth and the cusps are alike from scan to scan, as the back and the lower edge are not.
        """
        own_extremes = np.quantile(self.mesh.vertices, [0.01, 0.99], axis=0)
        at_low_end, at_high_end = np.quantile(cloud.vertices, [0.01, 0.99], axis=0) - own_extremes
        return np.array([at_high_end[0], at_high_end[1], (at_low_end[2] + at_high_end[2]) / 2], np.float32)

    def _laid_on(self, jaw: ScanWithPlaces) -> Array:
        """Returns where each vertex lies on another jaw. One that has no counterpart there goes with its neighbours."""
        target = jaw.sampled(TARGET_SPACING_MM)
        coarse = jaw.sampled(FIT_CLOUD_SPACING_MM)
        on_shared_tooth = np.isin(coarse.places, self.places) & (coarse.places > 0)
        teeth = ScanWithPlaces(coarse.scan.part(on_shared_tooth), coarse.places[on_shared_tooth])
        bent = self.bent_to(target.scan, teeth, trust=TARGET_TRUST, rounds=TARGET_FIT_ROUNDS)

        # The last gaps are closed directly, by weighted means over ever smaller neighbourhoods.
        for rounds in MATCH_SMOOTHING_ROUNDS:
            gaps = target.scan.vertices[target.nearest(ScanWithPlaces(bent, self.places))] - bent.vertices
            weights = (1 / (1 + (lengths(gaps) / MATCH_REACH_MM) ** 4))[:, None]
            sums = self.mesh.smoothed(np.hstack([weights * gaps, weights]), rounds)
            bent = Scan(bent.vertices + sums[:, :3] / (sums[:, 3:] + 0.1), bent.faces)
        return bent.vertices

    @cached_property
    def _modes(self) -> Array:
        """The likeliest smooth fields over the mesh, as columns with a row for each vertex.

        They are the leading eigenvectors of the kernel on a grid of nodes, carried to the vertices by Nyström's method.
        Each is scaled to its standard deviation, so that a bend costs the sum of the squares of their amounts.
        """
        nodes = one_in_each_cell(self.mesh.vertices, BEND_NODE_SPACING_MM)
        variances, at_nodes = np.linalg.eigh(bend_kernel(nodes, nodes))
        leading = at_nodes[:, -BEND_MODES:] / np.sqrt(variances[-BEND_MODES:])
        return np.asarray(bend_kernel(self.mesh.vertices, nodes) @ leading, np.float32)

    @cached_property
    def _tooth_modes(self) -> Array:
        """Fields like `_modes`, four for each tooth, by which it alone takes any affine motion."""
        jaw = ScanWithPlaces(self.mesh, self.places)
        from_middles = self.mesh.vertices[:, None] - jaw.tooth_middles
        terms = np.insert(TOOTH_STRAIN * from_middles, 0, TOOTH_SHIFT_MM, axis=2)
        return np.asarray(jaw.tooth_shares[..., None] * terms, np.float32).reshape(len(terms), -1)


def _choose_template(jaws: Sequence[ScanWithPlaces]) -> ScanWithPlaces:
    """Returns, of the jaws with the most teeth, the one that best covers the surfaces of all the others."""
    most_places = max(len(np.unique(jaw.places)) for jaw in jaws)
    fullest = [jaw for jaw in jaws if len(np.unique(jaw.places)) == most_places]
    clouds = [jaw.sampled(COVERAGE_SPACING_MM).scan.vertices for jaw in jaws]

    def mean_distance_from_others(jaw: ScanWithPlaces) -> float:
        return float(np.mean([jaw.scan.nearest(cloud)[0].mean() for cloud in clouds]))

    return min(fullest, key=mean_distance_from_others)


def _pairs(vertices: Array, targets: Array, reach: float) -> _Pairs:
    return _Pairs(vertices, targets, reaches=np.full(len(vertices), reach))


def bend_kernel(points: Array, nodes: Array) -> Array:
    """Returns the covariance between the shift of each point (rows) and that of each node (columns)."""
    squared_distances = scipy.spatial.distance.cdist(points, nodes, "sqeuclidean").astype(np.float32)
    terms = (
        bend**2 * np.exp(-squared_distances / (2 * distance**2)) for distance, bend in BEND_MM_BY_DISTANCE_MM.items()
    )
    return np.asarray(sum(terms))


def _best_amounts(modes: Array, normals: Array, gaps: Array, weights: Array) -> Array:
    """Returns how much of each mode (rows) along each axis (columns) best closes the gaps, with little bending.

    Each argument has a row for each pair. It is ridge regression on a cost that is mostly point to plane.
    """
    mode_count = modes.shape[1]
    # A pair that misses by the vector m costs m @ its 3 x 3 matrix @ m.
    along_normals = normals[:, :, None] * normals[:, None]
    costs = (weights[:, None, None] * (along_normals + SLIDING_COST * np.eye(3))).astype(np.float32)

    # The normal equations have a block for each two axes, and the blocks are symmetric.
    blocks = {}
    for row in range(3):
        for column in range(row, 3):
            blocks[row, column] = blocks[column, row] = modes.T @ (costs[:, row, column, None] * modes)
    system = np.block([[blocks[row, column] for column in range(3)] for row in range(3)]) + np.eye(3 * mode_count)
    right_side = modes.T @ dots(costs, gaps[:, None]).astype(np.float32)
    amounts = np.linalg.solve(system, right_side.T.ravel())
    return np.asarray(amounts.reshape(3, mode_count).T, np.float32)
