"""How far each tooth has moved between two scans of a jaw that lie over one another. Importing this imports Open3D.

Lengths are millimetres.
"""

from collections.abc import Mapping

import numpy as np
import scipy

from meibodesk.arrays import Array, lengths, unit
from meibodesk.jaws.comparing.distances import Surface, fit_of
from meibodesk.jaws.comparing.movement import Movement
from meibodesk.jaws.comparing.registration import Registration, refined_by_icp
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.measurements import main_pieces
from meibodesk.jaws.numbering import PLACES, jaw_of, place_of
from meibodesk.jaws.pose import rotation_about
from meibodesk.jaws.scan import Scan, transform, translation
from meibodesk.jaws.usual_arch import usual_crowns

# A crown is sampled as finely as a scan of this width would be, which sets its tolerance at 0.27.
CROWN_SCALE_MM = 40
MIN_CROWN_VERTICES = 30
FIRST_TURNS_DEGREES = (0, -25, 25)  # about the tooth's long axis; the fit starts from each
MIN_OVERLAP = 0.7  # a crown that fits its later self less well is worn, restored, or another tooth
UP = np.array([0.0, 1, 0])


def tooth_movements(earlier: Scan, earlier_labels: Labelling, later: Scan, later_labels: Labelling) -> list[Movement]:
    """Returns the movement of each tooth that both have. Both scans are in the earlier one's standard pose."""
    later_crowns = {number: _crown(later, later_labels, number) for number in later_labels.teeth}
    numbers = [number for number in earlier_labels.teeth if number in later_crowns]
    return [_movement(number, _crown(earlier, earlier_labels, number), later_crowns) for number in numbers]


def _crown(scan: Scan, labelling: Labelling, number: int) -> Scan:
    is_crown = np.zeros(len(scan.vertices), bool)
    is_crown[np.concatenate(main_pieces(scan, labelling.vertices_of(number)))] = True
    return scan.part(is_crown)


def _fitted(earlier: Scan, later: Scan) -> Registration | None:
    """Returns the motion that takes one crown onto another, or None if they do not fit."""
    if any(len(crown.vertices) < MIN_CROWN_VERTICES or not crown.normals.any() for crown in (earlier, later)):
        return None
    source = Surface(earlier, CROWN_SCALE_MM)
    target = Surface(later, CROWN_SCALE_MM)
    to_origin = translation(-source.samples.points.mean(axis=0))
    to_later = translation(target.samples.points.mean(axis=0))
    starts = [to_later @ rotation_about(1, turn) @ to_origin for turn in FIRST_TURNS_DEGREES]
    motions = [refined_by_icp(source, target, start) for start in starts]
    fits = [Registration(motion, fit_of(source, target, motion)) for motion in motions]
    best = max(fits, key=lambda each: each.fit.merit)
    return None if best.fit.poor or best.fit.overlap < MIN_OVERLAP else best


def _movement(number: int, earlier: Scan, later_crowns: Mapping[int, Scan]) -> Movement:
    own = _fitted(earlier, later_crowns[number])
    if own is None:
        return Movement(number)
    middle = Surface(earlier, CROWN_SCALE_MM).samples.points.mean(axis=0)

    # Neighbours are much alike. If another crown stands nearer and fits better, the two scans are numbered differently.
    nearest = min(later_crowns, key=lambda each: float(lengths(later_crowns[each].vertices.mean(axis=0) - middle)))
    rival = None if nearest == number else _fitted(earlier, later_crowns[nearest])
    if rival and rival.fit.merit > own.fit.merit:
        return Movement(number)

    motion = own.matrix
    shift = transform(motion, middle) - middle
    mesial, outward = directions_at(number)
    turn = scipy.spatial.transform.Rotation.from_matrix(motion[:3, :3]).magnitude()
    return Movement(
        number,
        distance_mm=float(lengths(shift)),
        mesial_mm=float(shift @ mesial),
        outward_mm=float(shift @ outward),
        extrusion_mm=float(shift @ UP),
        turn_degrees=float(np.degrees(turn)),
    )


def directions_at(number: int) -> tuple[Array, Array]:
    """Returns the level unit vectors toward the midline along the usual arch, and away from the tongue, at a tooth."""
    place = place_of(number)
    before, after = usual_crowns(jaw_of(number), np.clip([place - 1, place + 1], 0, PLACES - 1)).middles
    along = unit((after - before) * [1, 0, 1])
    return along if place < PLACES // 2 else -along, np.cross(UP, along)
