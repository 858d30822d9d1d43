"""Finding a camera and the likeliest arch together, from nothing but a mark on each tooth.

A picture cannot tell a tilted camera from a short arch. What settles it is how teeth are known to stand beside one
another: their departures from the usual jaw are taken to be Gaussian. A measured width helps, as it tells how
large the teeth appear beside their usual size. Lengths are the usual jaw's millimetres.
"""

from typing import NamedTuple

import numpy as np
import scipy

from meibodesk.arrays import Array, Mask, unit
from meibodesk.jaws.fitting.result import END_TEETH, Span, Width
from meibodesk.jaws.fitting.tooth_fit import JawFit
from meibodesk.jaws.reconstruction.depth_views import TEETH
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.reconstruction.placed_camera import PlacedCamera
from meibodesk.jaws.reconstruction.templates import TRAITS
from meibodesk.jaws.reconstruction.usual_jaw import bend_kernel

MARK_ERROR_MM = 0.4
WIDTH_ERROR_MM = 0.7
# Beside what the training jaws showed, which are few, a tooth may stand out of line so far, and the arch may bend.
OWN_TRAIT_STDS_MM = (0.3, 0.15, 0.3, 0.05)
BEND_SHARES = (0.25, 0.03, 0.25, 0)  # of the bends of `usual_jaw`, for each trait
GAP_CLOSING_MM = 4  # the teeth behind a missing one may have moved up by about this

# The mean and the std of a camera's elevation, swing and perspective. A mouth does not open far enough for an occlusal
# photo to be square on, so that is nearly always taken from the front. The lens is 70 mm to 400 mm away.
USUAL_CAMERAS = {
    Aspect.OCCLUSAL: np.array([(68, 16), (0, 6), (8.4, 3.4)]),
    Aspect.FRONT: np.array([(15, 15), (0, 8), (8.4, 3.4)]),
}
# Only an occlusal photo is taken in a mirror.
WAYS_TO_PICTURE = ((Aspect.OCCLUSAL, False), (Aspect.OCCLUSAL, True), (Aspect.FRONT, False))


class MarkedArch(NamedTuple):
    """A camera, and how each tooth must depart from a jaw to fall on its mark."""

    camera: PlacedCamera
    aspect: Aspect
    departures: Array  # by tooth: its shift along x, y and z, and the growth of its radius
    misfit: float  # the root mean square of the marks' surprise, in standard deviations


class _KnownWidth(NamedTuple):
    """How much wider the jaw is than the usual one, and how much each of the teeth's traits adds to that width."""

    excess: Array
    effects: Array  # one row, or none if no width is known


def likeliest_arch(fit: JawFit, marked: Mask, positions: Array, width: Width | None = None) -> MarkedArch:
    """Explains the `positions` of the teeth that are `marked`, by tooth.

    Unless the fit has a camera, this tries each aspect, and a mirror.
    """
    ways = [(Aspect.of(fit.camera.axes), fit.camera.is_mirrored)] if fit.camera else WAYS_TO_PICTURE
    covariance = _covariance(fit, marked)
    known = _known_width(fit, marked, width)
    arches = [_arch_from(aspect, mirror, fit, covariance, marked, positions, known) for aspect, mirror in ways]
    return min(arches, key=lambda arch: arch.misfit)


def _known_width(fit: JawFit, marked: Mask, width: Width | None) -> _KnownWidth:
    """Returns what a width says of the traits. One across the gum says nothing of them."""
    if width is None or width.span is Span.GUM:
        return _KnownWidth(np.zeros(0), np.zeros((0, TEETH * TRAITS)))
    jaw = fit.with_every_tooth
    effects = np.zeros((TEETH, TRAITS))
    if width.span is Span.TEETH:
        on_marked = jaw.part(jaw.on_teeth(marked))
        across = on_marked.scan.vertices[:, 2]
        ends = on_marked.places[[across.argmin(), across.argmax()]] - 1
        effects[ends, 3] = 1  # a larger tooth reaches further out
    else:
        ends = np.array(END_TEETH[width.span])
        across = jaw.tooth_middles[ends, 2]
    effects[ends, 2] = [-1, 1]
    return _KnownWidth(np.array([width.mm - np.ptp(across)]), effects.reshape(1, -1))


def _covariance(fit: JawFit, marked: Mask) -> Array:
    """Returns the covariance of all the teeth's traits, one tooth after another."""
    middles = fit.with_every_tooth.tooth_middles
    covariance = fit.template.covariance + np.kron(np.eye(TEETH), np.diag(np.square(OWN_TRAIT_STDS_MM)))
    covariance += np.kron(bend_kernel(middles, middles), np.diag(np.square(BEND_SHARES)))

    along_arch = unit(np.gradient(middles, axis=0))
    indices = np.arange(TEETH)
    for gap in np.flatnonzero(~marked):
        is_behind = indices < gap if gap < TEETH // 2 else indices > gap
        shares = is_behind + 0.5 * (indices == gap)
        closing = np.pad(GAP_CLOSING_MM * shares[:, None] * along_arch, ((0, 0), (0, 1))).ravel()
        covariance += np.outer(closing, closing)
    return np.asarray(covariance)


def _arch_from(
    aspect: Aspect,
    is_mirrored: bool,
    fit: JawFit,
    covariance: Array,
    marked: Mask,
    positions: Array,
    width: _KnownWidth,
) -> MarkedArch:
    points = fit.marked_points(aspect)[marked]
    means, stds = USUAL_CAMERAS[aspect].T
    usual = PlacedCamera(np.array([means[0], means[1], 0, means[2], 0, 0, 0]), is_mirrored)
    start = usual.laid_on(points, positions[marked])

    def misses_of(camera: PlacedCamera) -> tuple[Array, Array, Array]:
        """Returns how far the marks miss their teeth, how the traits change that, and the misses' covariance."""
        on_rays = camera.unproject(positions[marked], camera.nearness(points))
        misses = np.append((on_rays - points) @ camera.axes[:2].T, width.excess)
        of_marks = np.kron(np.eye(TEETH)[marked], np.pad(camera.axes[:2], ((0, 0), (0, 1))))
        effects = np.vstack([of_marks, width.effects])
        errors = np.repeat([MARK_ERROR_MM, WIDTH_ERROR_MM], [len(of_marks), len(width.excess)])
        return misses, effects, effects @ covariance @ effects.T + np.diag(errors**2)

    def surprises(settings: Array) -> Array:
        misses, _, spread = misses_of(start.with_settings(settings))
        of_marks = scipy.linalg.solve_triangular(np.linalg.cholesky(spread), misses, lower=True, check_finite=False)
        return np.append(of_marks, (settings[[0, 1, 3]] - means) / stds)

    best = scipy.optimize.least_squares(surprises, start.settings, method="lm", ftol=1e-4)
    camera = start.with_settings(best.x)
    misses, effects, spread = misses_of(camera)
    departures = covariance @ effects.T @ np.linalg.solve(spread, misses)
    return MarkedArch(camera, aspect, departures.reshape(TEETH, TRAITS), float(np.sqrt(np.mean(best.fun**2))))
