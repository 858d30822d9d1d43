"""Finding a scan's pose by trying some, numbering the teeth in each, and laying those teeth on the usual arch.

The cusps alone give a pose that is often turned by some degrees and, on one side of an arch, often quite wrong.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from meibodesk.arrays import Array, lengths
from meibodesk.jaws.numbering import PLACES, Jaw
from meibodesk.jaws.pose import crowns_of, find_poses, jaw_samples, rotation_about
from meibodesk.jaws.samples import Samples
from meibodesk.jaws.scan import principal_axes, transform, translation
from meibodesk.jaws.usual_arch import pose_from_teeth, usual_crowns

# A pose in which so many teeth are this surely numbered is not doubted, and no others are tried.
CONVINCING_TEETH = 10
CONVINCING_CERTAINTY = 0.85
FOLLOWED_TRIALS = 3  # of the rough poses, the best so many are settled and tried again
SETTLING_ROUNDS = 2
HALVING_UNREST_MM = 15
ROW_DEPTH_MM = 3  # a row of teeth is located by the surface this near the occlusal plane
MIN_ROW_POINTS = 20


class Reading(NamedTuple):
    """What a model makes of some samples, in one pose."""

    places: Array  # each sample's, or `NO_PLACE`
    jaw: Jaw
    certainties: list[float]  # of each tooth's number
    merit: float  # how many samples it takes for teeth that it can number


class _Trial(NamedTuple):
    """A pose that has been tried, and the one that the teeth which were found in it give."""

    merit: float
    is_convincing: bool
    settled: Array
    unrest: float = 0  # how far settling moves the samples, on average

    @property
    def steady_merit(self) -> float:
        """The merit, less so if the teeth do not stand where their numbers belong. Then the numbers are wrong."""
        return self.merit / (1 + (self.unrest / HALVING_UNREST_MM) ** 2)


def search_pose(samples: Samples, read: Callable[[Samples], Reading], spacing: float) -> Array | None:
    """Returns the pose of a scan's samples, or None if they show no jaw. `read` takes posed crowns of that spacing."""

    def tried(pose: Array) -> _Trial:
        posed = jaw_samples(samples, pose)
        if posed is None:
            return _Trial(merit=-1, is_convincing=False, settled=pose)
        crowns = crowns_of(posed).thinned(spacing)
        reading = read(crowns)
        step = pose_from_teeth(crowns.points, crowns.normals, reading.places, reading.jaw)
        sure_count = sum(certainty > CONVINCING_CERTAINTY for certainty in reading.certainties)
        if step is None:
            return _Trial(reading.merit, is_convincing=False, settled=pose)
        unrest = float(lengths(transform(step, crowns.points) - crowns.points).mean())
        return _Trial(reading.merit, sure_count >= CONVINCING_TEETH, step @ pose, unrest)

    # Half an arch may have too few clear cusps. Faint ones will do here, as the teeth that are found check each pose.
    by_cusps = find_poses(samples) or find_poses(samples, takes_faint_cusps=True)
    trials = [tried(pose) for pose in by_cusps]
    if not trials:
        return None
    if not _best(trials).is_convincing:
        trials += [tried(pose) for level in by_cusps for pose in _poses_as_one_side(samples, level)]
        followed = sorted(trials, key=lambda trial: -trial.steady_merit)[:FOLLOWED_TRIALS]
        for _ in range(SETTLING_ROUNDS):
            followed = [tried(trial.settled) for trial in followed]
            trials += followed
    return _best(trials).settled


def choose_cusp_pose(samples: Samples, read: Callable[[Samples], Reading], spacing: float) -> Array | None:
    """Does what `search_pose` does, but only chooses among the poses that the cusps give, and settles none."""
    candidates = [(pose, posed) for pose in find_poses(samples) if (posed := jaw_samples(samples, pose)) is not None]
    if not candidates:
        return None
    pose, _ = max(candidates, key=lambda candidate: read(crowns_of(candidate[1]).thinned(spacing)).merit)
    return pose


def _best(trials: list[_Trial]) -> _Trial:
    return max(trials, key=lambda trial: trial.steady_merit)


def _poses_as_one_side(samples: Samples, level: Array) -> Iterator[Array]:
    """Yields the four poses that lay a row of teeth along the left or the right of the usual arch, either way round.

    `level` is any pose that has the crowns up.
    """
    points = samples.moved(level).points
    row = points[np.abs(points[:, 1]) < ROW_DEPTH_MM]
    if len(row) < MIN_ROW_POINTS:
        return
    sides = (np.arange(1, PLACES // 2), np.arange(PLACES // 2, PLACES - 1))
    for places, degrees in product(sides, (0, 180)):
        usual = _onto_x_axis(usual_crowns(Jaw.UPPER, places).middles)
        yield np.linalg.inv(usual) @ rotation_about(1, degrees) @ _onto_x_axis(row) @ level


def _onto_x_axis(points: Array) -> Array:
    """Returns the level shift and turn that put a row of points about the origin, and along x."""
    flat = points * [1, 0, 1]
    middle = flat.mean(axis=0)
    x, _, z = principal_axes(flat - middle)[-1]
    return np.asarray(rotation_about(1, np.degrees(np.arctan2(z, x))) @ translation(-middle))
