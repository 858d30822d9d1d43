"""Bringing one scan onto another from any pose. Importing this imports Open3D."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import open3d

from meibodesk.arrays import Array
from meibodesk.jaws.comparing.distances import Fit, Surface, fit_of
from meibodesk.jaws.samples import Samples
from meibodesk.jaws.scan import Scan, nearest_points, translation

SAMPLES_ACROSS = (60, 40, 85)  # how many samples span a scan's width, at each try
MIN_SAMPLES = 30
CONVINCING_OVERLAP = 0.45  # a fit that is not poor and overlaps more than this ends the search

FPFH_RADIUS = 6  # sample spacings
FPFH_MAX_NEIGHBOURS = 150

INLIER_DISTANCE = 1.5  # sample spacings
MIN_EDGE_RATIO = 0.9  # of the distances between two matched points in one scan and in the other
RANSAC_MAX_ITERATIONS = 300_000
RANSAC_CONFIDENCE = 0.9999

# For each stage of ICP, the moving points' spacing and the furthest that a pair may be apart, both in tolerances.
_Stages = Sequence[tuple[float, float]]
ICP_STAGES = ((4, 5), (3, 2), (1.5, 1))
WIDE_ICP_STAGES = ((4, 12),)  # for a start that is out by as much as the teeth have moved

# Takes two scans' samples and their spacing, and returns pairs of points that look alike, as an array for each scan.
Matcher = Callable[[Samples, Samples, float], tuple[Array, Array]]

_pipeline = open3d.pipelines.registration
MIN_WIDTH = 1e-9  # a scan of a single point has no width to measure by


@dataclass(frozen=True)
class Registration:
    """The 4 x 4 matrix that takes the moving scan onto the fixed one, and how well they then fit."""

    matrix: Array
    fit: Fit


def register(moving: Scan, fixed: Scan, matcher: Matcher) -> Registration:
    """Finds the best rigid motion: points are matched, RANSAC finds the motion that most agree on, and ICP refines it.

    There is always a result. Its `fit` says whether it is to be believed.
    """
    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
    open3d.utility.random.seed(0)
    width = max(fixed.width, moving.width, MIN_WIDTH)
    centre_moving = translation(-np.median(moving.vertices, axis=0))
    centre_fixed = translation(-np.median(fixed.vertices, axis=0))
    source = Surface(moving.moved(centre_moving), width)
    target = Surface(fixed.moved(centre_fixed), width)

    best = Registration(np.eye(4), fit_of(source, target, np.eye(4)))
    for rough in _rough_motions(source.samples, target.samples, width, matcher):
        matrix = refined_by_icp(source, target, rough)
        fit = fit_of(source, target, matrix)
        if fit.merit > best.fit.merit:
            best = Registration(matrix, fit)
        if not best.fit.poor and best.fit.overlap > CONVINCING_OVERLAP:
            break
    return Registration(np.linalg.inv(centre_fixed) @ best.matrix @ centre_moving, best.fit)


def register_on_region(region: Scan, fixed: Scan, rough: Sequence[Array], width: float) -> Registration:
    """Refines some `rough` motions until a region of the moving scan lies on the fixed one, and returns the best.

    `width` is the whole scan's. Both scans must lie near the origin.
    """
    source = Surface(region, width)
    target = Surface(fixed, width)
    matrices = [refined_by_icp(source, target, refined_by_icp(source, target, each, WIDE_ICP_STAGES)) for each in rough]
    fits = [Registration(matrix, fit_of(source, target, matrix)) for matrix in matrices]
    return max(fits, key=lambda registration: registration.fit.merit)


def match_by_fpfh(source: Samples, target: Samples, spacing: float) -> tuple[Array, Array]:
    """A `Matcher` that pairs points whose fast point feature histograms are each other's nearest."""
    search = open3d.geometry.KDTreeSearchParamHybrid(FPFH_RADIUS * spacing, FPFH_MAX_NEIGHBOURS)
    source_features = _pipeline.compute_fpfh_feature(_cloud_with_normals(source), search).data.T
    target_features = _pipeline.compute_fpfh_feature(_cloud_with_normals(target), search).data.T
    to_target = nearest_points(among=target_features, to=source_features, count=1)[:, 0]
    to_source = nearest_points(among=source_features, to=target_features, count=1)[:, 0]
    is_mutual = to_source[to_target] == np.arange(len(to_target))
    return source.points[is_mutual], target.points[to_target[is_mutual]]


def _rough_motions(source: Samples, target: Samples, width: float, matcher: Matcher) -> Iterator[Array]:
    """Yields a motion for each spacing of the samples, and lastly one for a source that is inside out."""
    tries = [(source, across) for across in SAMPLES_ACROSS]
    tries.append((replace(source, normals=-source.normals), SAMPLES_ACROSS[0]))
    for samples, across in tries:
        spacing = width / across
        thin_source = samples.thinned(spacing)
        thin_target = target.thinned(spacing)
        if min(len(thin_source), len(thin_target)) >= MIN_SAMPLES:
            source_points, target_points = matcher(thin_source, thin_target, spacing)
            yield _motion_by_ransac(source_points, target_points, INLIER_DISTANCE * spacing)


def _motion_by_ransac(source_points: Array, target_points: Array, inlier_distance: float) -> Array:
    """Returns the rigid motion that takes the most points to within that distance of their partners."""
    indices = np.arange(len(source_points), dtype=np.int32)
    result = _pipeline.registration_ransac_based_on_correspondence(
        _cloud(source_points),
        _cloud(target_points),
        open3d.utility.Vector2iVector(np.column_stack([indices, indices])),
        inlier_distance,
        checkers=[
            _pipeline.CorrespondenceCheckerBasedOnEdgeLength(MIN_EDGE_RATIO),
            _pipeline.CorrespondenceCheckerBasedOnDistance(inlier_distance),
        ],
        criteria=_pipeline.RANSACConvergenceCriteria(RANSAC_MAX_ITERATIONS, RANSAC_CONFIDENCE),
    )
    return np.asarray(result.transformation)


def refined_by_icp(source: Surface, target: Surface, matrix: Array, stages: _Stages = ICP_STAGES) -> Array:
    """Runs point-to-plane ICP over a shrinking distance, so that what only one scan shows stops pulling."""
    target_cloud = _cloud_with_normals(target.samples)
    for spacing, reach in stages:
        source_cloud = _cloud_with_normals(source.samples.thinned(spacing * source.tolerance))
        max_distance = reach * source.tolerance
        estimation = _pipeline.TransformationEstimationPointToPlane(_pipeline.TukeyLoss(max_distance))
        matrix = _pipeline.registration_icp(source_cloud, target_cloud, max_distance, matrix, estimation).transformation
    return np.array(matrix)


def _cloud(points: Array) -> open3d.geometry.PointCloud:
    return open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(float)))


def _cloud_with_normals(samples: Samples) -> open3d.geometry.PointCloud:
    cloud = _cloud(samples.points)
    cloud.normals = open3d.utility.Vector3dVector(samples.normals.astype(float))
    return cloud
