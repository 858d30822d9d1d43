"""Making a jaw follow a person's marks. Lengths are the usual jaw's millimetres, and positions a picture's pixels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Final, Literal, NamedTuple

import numpy as np
import scipy

from meibodesk.arrays import Array, Mask, lengths
from meibodesk.jaws.fitting.arch_from_marks import MarkedArch, likeliest_arch
from meibodesk.jaws.fitting.result import Presence, Reconstruction, Width
from meibodesk.jaws.fitting.tooth_fit import JawFit, between_first_and_last
from meibodesk.jaws.reconstruction.depth_views import TEETH, place_of_tooth
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.templates import TRAITS
from meibodesk.jaws.reconstruction.usual_jaw import bend_kernel

HIDDEN: Final = "hidden"
# The position of a tooth's middle in the marked picture, `HIDDEN` if the picture does not show whether the tooth is
# there, or None if it is declared absent.
Mark = tuple[float, float] | Literal["hidden"] | None
ToothMarks = Mapping[int, Mark]  # by FDI number

MIN_MARKS = 4  # fewer do not settle a camera
MIN_MARKS_SPREAD_PX = 5
MAX_MISFIT = 1.7  # marks that are less likely than this are doubted
MAX_SEEN_SHIFT_MM = 3  # a tooth that is moved further is no longer the one that the networks saw
FULL_TURN_SHIFT_MM = 2  # a tooth that is moved so far turns with the arch
GUM_SLACK_MM = 0.3  # the gum need not follow a tooth more closely
EDGE_MARGIN_MM = 4  # a tooth whose middle is nearer to the picture's edge may be cut off by it
MAX_GROWTH = 1.3


class MarkedJaw(NamedTuple):
    """A jaw that has followed marks."""

    reconstruction: Reconstruction
    is_mirrored: bool  # whether the marked picture is a mirror image
    is_implausible: bool  # whether the marks do not lie as teeth with their numbers do


def by_tooth(marks: ToothMarks) -> tuple[Mask, Array]:
    """Returns, by tooth, whether it has a position and which. A wisdom tooth's mark is left out."""
    positions = np.full((1 + TEETH, 2), np.nan)
    for number, position in marks.items():
        positions[place_of_tooth(number)] = position if isinstance(position, tuple) else np.nan
    return np.isfinite(positions[1:, 0]), positions[1:]


def arch_of_marks(fit: JawFit, marks: ToothMarks, width: Width | None = None) -> MarkedArch | None:
    """Returns the likeliest camera and arch, or None if the marks are too few or all in one spot."""
    marked, positions = by_tooth(marks)
    if marked.sum() < MIN_MARKS or lengths(positions[marked].std(axis=0)) < MIN_MARKS_SPREAD_PX:
        return None
    return likeliest_arch(fit, marked, positions, width)


def follow(
    fit: JawFit, marks: ToothMarks, picture_shape: tuple[int, ...], width: Width | None = None
) -> MarkedJaw | None:
    """Puts each marked tooth under its mark, and takes away those that are absent.

    A fit with no camera gets one from the marks. If they cannot give one, or leave no tooth, the result is None.
    A `width` helps to find the arch of a jaw that no network has read. The result is not yet scaled to it.
    """
    marked, positions = by_tooth(marks)
    marked &= fit.template.mesh.has_tooth
    likeliest = arch_of_marks(fit, marks, None if fit.seen_axes else width)
    arch = likeliest if fit.camera is None else _arch_by_known_camera(fit, marked, positions)
    if arch is None:
        return None
    shifts = arch.departures[:, :3]
    expected = arch.camera.project(fit.marked_points(arch.aspect) + shifts)
    margin = EDGE_MARGIN_MM * arch.camera.pixels_per_unit
    is_in_picture = ((expected > margin) & (expected < np.array(picture_shape[::-1]) - margin)).all(axis=1)
    findings = _findings(fit, marks, marked, shifts, in_plain_view=is_in_picture & (arch.aspect is Aspect.OCCLUSAL))
    absent = np.array(findings) == Presence.ABSENT
    if absent.all():
        return None

    numbers = fit.numbers.copy()
    for number in marks:  # a deciduous tooth keeps its own number
        if place := place_of_tooth(number):
            numbers[place] = number
    moved = _moved(fit, absent, arch.departures)
    followed = replace(fit, vertices=moved.scan.vertices, numbers=numbers, findings=findings, camera=arch.camera)
    result = followed.result(marks=np.where(marked[:, None], positions, expected))
    return MarkedJaw(
        result, arch.camera.is_mirrored, is_implausible=likeliest is not None and likeliest.misfit > MAX_MISFIT
    )


def _arch_by_known_camera(fit: JawFit, marked: Mask, positions: Array) -> MarkedArch:
    """Moves each marked tooth straight across the picture, and no other."""
    camera = fit.camera
    assert camera is not None
    aspect = Aspect.of(camera.axes)
    points = fit.marked_points(aspect)[marked]
    departures = np.zeros((TEETH, TRAITS))
    departures[marked, :3] = camera.unproject(positions[marked], camera.nearness(points)) - points
    return MarkedArch(camera, aspect, departures, misfit=0)


def _findings(fit: JawFit, marks: ToothMarks, marked: Mask, shifts: Array, in_plain_view: Mask) -> list[Presence]:
    """Returns what is known of each tooth. One with no mark is absent, unless the picture could not have shown it."""
    by_place = {place_of_tooth(number): mark for number, mark in marks.items()}
    is_between_marks = between_first_and_last(marked)
    findings = []
    for index, before in enumerate(fit.findings):
        if marked[index]:
            is_still_seen = before is Presence.SEEN and lengths(shifts[index]) < MAX_SEEN_SHIFT_MM
            findings.append(Presence.SEEN if is_still_seen else Presence.MARKED)
        elif by_place.get(1 + index, HIDDEN) is None:
            findings.append(Presence.ABSENT)
        elif 1 + index in by_place or fit.seen_elsewhere[index] or (fit.seen_axes and before is Presence.ASSUMED):
            findings.append(before)
        elif is_between_marks[index] or in_plain_view[index]:
            findings.append(Presence.ABSENT)
        else:
            findings.append(before)
    return findings


def _moved(fit: JawFit, absent: Mask, departures: Array) -> ScanWithPlaces:
    """Returns the jaw with its teeth moved and grown by their departures, and with the gum following them."""
    whole = fit.with_every_tooth
    stays_absent = fit.found(Presence.ABSENT) & absent
    vertices = np.where(whole.on_teeth(stays_absent)[:, None], fit.vertices, whole.scan.vertices)
    jaw = whole.with_teeth_as_gum(stays_absent).with_vertices(vertices)

    shifts = departures[:, :3]
    growths = (1 + departures[:, 3] / whole.tooth_radii.clip(1)).clip(1 / MAX_GROWTH, MAX_GROWTH)
    known = fit.template.mesh.has_tooth
    turns = np.tile(np.eye(3), (TEETH, 1, 1))
    turns[known] = _turns_with_arch(whole.tooth_middles[known], shifts[known])
    of_teeth = jaw.shifts_with_teeth(growths[:, None, None] * turns, shifts)

    # The gum takes the smoothest bend that goes with the teeth.
    middles = whole.tooth_middles[~absent]
    amounts = np.linalg.solve(bend_kernel(middles, middles) + GUM_SLACK_MM**2 * np.eye(len(middles)), shifts[~absent])
    gum_shares = 1 - jaw.tooth_shares.sum(axis=1, keepdims=True)
    of_gum = gum_shares * (bend_kernel(jaw.scan.vertices, middles) @ amounts)
    return jaw.with_vertices(jaw.scan.vertices + of_teeth + of_gum).without_teeth(absent)


def _turns_with_arch(middles: Array, shifts: Array) -> Array:
    """Returns a 3 x 3 matrix for each tooth, which turns it as far as the row of teeth turns there."""
    before, after = (np.gradient(points[:, 2] + 1j * points[:, 0]) for points in (middles, middles + shifts))
    angles = np.angle(after * np.conj(before)) * (lengths(shifts) / FULL_TURN_SHIFT_MM).clip(0, 1)
    return np.asarray(scipy.spatial.transform.Rotation.from_rotvec(np.outer(angles, [0, 1, 0])).as_matrix())
