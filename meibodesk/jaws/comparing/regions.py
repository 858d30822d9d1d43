"""The parts of a labelled jaw on which two scans can be superimposed. Lengths are millimetres."""

from collections.abc import Collection
from enum import StrEnum

import numpy as np
import shapely

from meibodesk.arrays import Mask
from meibodesk.jaws.labelling import REMOVED, Labelling
from meibodesk.jaws.numbering import GUM
from meibodesk.jaws.pose import outward_sign
from meibodesk.jaws.scan import Scan, at_most

# Gum moves with the teeth that it lies beside.
MIN_GUM_DISTANCE_MM = 2
MIN_PALATE_DISTANCE_MM = 5
MAX_GUM_DISTANCE_MM = 10  # what lies further is cheek, or the wall of a cast's base
# The floor of a cast's base faces away from the crowns, and lies at least this deep. It is no part of the patient.
MIN_FLOOR_DEPTH_MM = 9
MAX_FLOOR_NORMAL_Y = -0.7
MAX_TOOTH_POINTS = 20_000


class Region(StrEnum):
    """What is taken not to have moved."""

    WHOLE = "the whole scan"
    PALATE = "the palate"
    GUM = "the gum"
    TEETH = "chosen teeth"


def vertices_in(region: Region, posed: Scan, labelling: Labelling, teeth: Collection[int] = ()) -> Mask:
    """Returns which vertices of a scan in the standard pose lie in a region. `teeth` are for `Region.TEETH`."""
    labels = labelling.labels(len(posed.vertices))
    if region is Region.WHOLE:
        return np.asarray((labels != REMOVED) & ~_on_floor(posed))
    if region is Region.TEETH:
        return np.isin(labels, list(teeth))
    crowns = at_most(posed.vertices[np.isin(labels, labelling.teeth)], MAX_TOOTH_POINTS)
    distances, _ = Scan(crowns).nearest(posed.vertices)
    is_gum = (labels == GUM) & ~_on_floor(posed)
    if region is Region.GUM:
        return np.asarray(is_gum & (distances > MIN_GUM_DISTANCE_MM) & (distances < MAX_GUM_DISTANCE_MM))

    # The palate lies within the arch, and between the two rows of teeth.
    middles = [posed.vertices[labelling.vertices_of(number)].mean(axis=0)[::2] for number in labelling.teeth]
    is_within = shapely.contains_xy(shapely.MultiPoint(middles).convex_hull, *posed.vertices[:, ::2].T)
    return np.asarray(is_gum & is_within & (distances > MIN_PALATE_DISTANCE_MM))


def _on_floor(posed: Scan) -> Mask:
    """Returns the vertices on the floor of a base. A cloud's normals may face either way, so it has none."""
    if posed.is_cloud:
        return np.zeros(len(posed.vertices), bool)
    upward = outward_sign(posed.vertices, posed.normals) * posed.normals[:, 1]
    return np.asarray((upward < MAX_FLOOR_NORMAL_Y) & (posed.vertices[:, 1] < -MIN_FLOOR_DEPTH_MM))
