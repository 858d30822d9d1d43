"""Views of a jaw, deformed anew for each, from which reconstruction is learned. Importing this imports Open3D.

Photos are returned as an array of `VIEW_DTYPE`, and drawings as one of `DRAWING_DTYPE`. A `jaw` is a mesh in the
standard pose, in millimetres.
"""

from dataclasses import replace

import cv2
import numpy as np
import open3d
import scipy
from numpy.random import Generator

from meibodesk.arrays import Array, Mask, lengths
from meibodesk.jaws.examples.deformations import varied
from meibodesk.jaws.reconstruction.depth_views import (
    FRONT_SPACING,
    NORMAL_SCALE,
    VIEW_DTYPE,
    ViewPlacement,
    occlusal_pixel_centres,
)
from meibodesk.jaws.reconstruction.photos import Aspect, Camera, lines_of, on_jaw
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.rendering import Hits, RayCaster
from meibodesk.jaws.reconstruction.sketches import CLOUD_POINTS, DRAWING_DTYPE, framed_lines
from meibodesk.jaws.samples import random_points
from meibodesk.jaws.scan import Scan, jaw_sized

# How a training camera differs from that of `render`. Half of them are aimed with care, and the rest are not.
CAREFUL_CHANCE = 0.5
CAREFUL_TILT_STD_DEGREES = 2.5
MAX_TILT_DEGREES = 12
TURN_STD_DEGREES = 4.5  # about the jaw's upright, which a person judges by its midline alone
LEAN_STD_DEGREES = 2.2
CAMERA_DISTANCES_MM = (230, 400)
FRAME_SHIFT_STD_MM = 0.5
FRAME_SCALE_STD = 0.008

SQUARE_ON_CHANCE = 0.4  # the chance that a shape is drawn straight from one of its four sides
SHAPE_STRETCH_STD = 0.12

# The search for a real photo's camera.
TRIED_ELEVATIONS = range(5, 60, 5)
FIRST_STEP_DEGREES = 4
MAX_CAMERAS_TRIED = 80

MAX_FRONT_HEIGHT_OVER_WIDTH = 0.72  # a taller drawing looks onto the crowns
ABOVE_ANY_JAW_MM = 99


def training_views(jaw: ScanWithPlaces, is_upper: bool, count: int, rng: Generator) -> Array:
    """Returns an even `count` of views for photos. Each deformation of the jaw gives one from each aspect."""
    views = np.zeros(count, VIEW_DTYPE)
    views["is_upper"] = is_upper
    for pair in views.reshape(-1, len(Aspect)):
        other = varied(jaw, rng)
        solid = RayCaster(other.scan)
        for view, aspect in zip(pair, Aspect, strict=True):
            camera = _random_camera(aspect, rng)
            exact = _frame_around(other.scan, camera)
            # In use, the frame comes from an outline that is a little wrong.
            middle = exact.middle + rng.normal(0, FRAME_SHIFT_STD_MM, 2)
            spacing = exact.spacing * rng.normal(1, FRAME_SCALE_STD)
            _fill_view(view, solid, other.places, camera, ViewPlacement(middle, spacing))
    return views


def paired_view(jaw: ScanWithPlaces, is_upper: bool, tones: Array, outline: Mask) -> Array:
    """Returns one view of a real photo of the jaw. `tones` are from 0 to 1, and `outline` marks the jaw in them."""
    solid = RayCaster(jaw.scan)
    # The photo may be on its side or upside down.
    matches = [_camera_matching(jaw.scan, solid, np.rot90(outline, turns)) for turns in range(4)]
    turns = int(np.argmin([mismatch for _, mismatch in matches]))
    camera, _ = matches[turns]

    views = np.zeros(1, VIEW_DTYPE)
    views["is_upper"] = is_upper
    _fill_view(views[0], solid, jaw.places, camera, _frame_around(jaw.scan, camera))
    photo = ViewPlacement.of(np.rot90(outline, turns)).cut(np.rot90(tones, turns).copy())
    views["photo"] = (255 * photo).clip(1, 255)  # a 0 would say that there is no real photo
    return views


def drawings_of_jaw(jaw: ScanWithPlaces, is_upper: bool, count: int, rng: Generator) -> Array:
    """Returns an even `count` of drawings. Each deformation of the jaw gives one from each aspect."""
    drawings = np.zeros(count, DRAWING_DTYPE)
    drawings["is_upper"] = is_upper
    for pair in drawings.reshape(-1, len(Aspect)):
        other = varied(jaw, rng)
        for drawing, aspect in zip(pair, Aspect, strict=True):
            _fill_drawing(drawing, other, _random_camera(aspect, rng), rng, is_jaw=True)
    return drawings


def drawings_of_shape(shape: ScanWithPlaces, _is_upper: bool, count: int, rng: Generator) -> Array:
    """Returns `count` drawings of any mesh whose up is +y, each with other proportions and from another side."""
    mesh = shape.scan
    # With corners of their own, faces keep sharp edges, and two that lie back to back do not cancel their normals.
    mesh = Scan(mesh.vertices[mesh.faces.ravel()], np.arange(mesh.faces.size).reshape(-1, 3))
    drawings = np.zeros(count, DRAWING_DTYPE)
    for drawing in drawings:
        camera = _random_camera_around(rng)
        stretched = Scan(mesh.vertices * rng.normal(1, SHAPE_STRETCH_STD, 3), mesh.faces)
        all_gum = np.zeros(len(mesh.vertices), np.uint8)
        _fill_drawing(drawing, ScanWithPlaces(jaw_sized(stretched), all_gum), camera, rng, is_jaw=False)
    return drawings


def paired_drawing(jaw: ScanWithPlaces, is_upper: bool, ink: Mask) -> Array:
    """Returns one drawing that a person made of the jaw. It is taken to be from one of the cameras of `render`."""
    _, _, width, height = cv2.boundingRect(ink.astype(np.uint8))
    aspect = Aspect.OCCLUSAL if height > MAX_FRONT_HEIGHT_OVER_WIDTH * width else Aspect.FRONT
    drawings = np.zeros(1, DRAWING_DTYPE)
    drawings["is_upper"] = is_upper
    _fill_drawing(drawings[0], jaw, aspect.camera, np.random.default_rng(0), is_jaw=True)
    lines, _ = framed_lines(ink)
    drawings["lines"] = 255 * lines
    return drawings


def simplified(jaw: ScanWithPlaces, faces: int = 16_000) -> ScanWithPlaces:
    """Returns the jaw with at most so many faces. Each new vertex takes the place of the nearest old one."""
    if len(jaw.scan.faces) <= faces:
        return jaw
    mesh = open3d.geometry.TriangleMesh(
        open3d.utility.Vector3dVector(jaw.scan.vertices), open3d.utility.Vector3iVector(jaw.scan.faces)
    )
    mesh = mesh.simplify_quadric_decimation(faces).remove_unreferenced_vertices()
    scan = Scan(np.asarray(mesh.vertices, np.float32), np.asarray(mesh.triangles, np.int32).copy())
    _, nearest = jaw.scan.nearest(scan.vertices)
    return ScanWithPlaces(scan, jaw.places[nearest])


def _random_camera(aspect: Aspect, rng: Generator) -> Camera:
    usual = aspect.camera
    if rng.random() < CAREFUL_CHANCE:
        tilt = rng.normal(0, CAREFUL_TILT_STD_DEGREES)
    else:
        tilt = rng.uniform(-MAX_TILT_DEGREES, MAX_TILT_DEGREES)
    camera = replace(
        usual,
        elevation=usual.elevation + tilt,
        turn=rng.normal(0, TURN_STD_DEGREES),
        distance=rng.uniform(*CAMERA_DISTANCES_MM),
    )
    lean = rng.normal(0, LEAN_STD_DEGREES)  # toward one side of the jaw
    return replace(camera, roll=lean) if aspect is Aspect.FRONT else replace(camera, swing=lean)


def _random_camera_around(rng: Generator) -> Camera:
    """Returns a view such as people draw a thing from: any side and a little above, and often square on."""
    if rng.random() < SQUARE_ON_CHANCE:
        turn = 90 * int(rng.integers(4)) + rng.normal(0, 2)
        elevation = rng.uniform(0, 4)
    else:
        turn = rng.uniform(0, 360)
        elevation = rng.uniform(0, 30)
    return Camera(elevation, turn, roll=rng.normal(0, 2))


def _frame_around(mesh: Scan, camera: Camera) -> ViewPlacement:
    return ViewPlacement.around(camera.project(mesh.vertices))


def _camera_matching(posed: Scan, solid: RayCaster, outline: Mask) -> tuple[Camera, float]:
    """Returns the camera in whose view the scan looks most like a photo's `outline`, and how much they still differ."""
    silhouette = ViewPlacement.of(outline).cut(outline.astype(np.float32))

    def camera_at(angles: Array) -> Camera:
        elevation, swing, roll = angles
        return Camera(elevation, swing=swing, roll=roll)

    def mismatch(angles: Array) -> float:
        camera = camera_at(angles)
        hits = solid.seen(camera, _frame_around(posed, camera).pixel_centres())
        difference: Array = on_jaw(hits.normals) - silhouette
        return float(np.abs(cv2.GaussianBlur(difference, (0, 0), 1)).mean())

    occlusal = Aspect.OCCLUSAL.camera
    starts = [(occlusal.elevation, 0, occlusal.roll), *((elevation, 0, 0) for elevation in TRIED_ELEVATIONS)]
    start = min(np.array(starts, float), key=mismatch)
    simplex = start + np.vstack([np.zeros(3), FIRST_STEP_DEGREES * np.eye(3)])
    best = scipy.optimize.minimize(
        mismatch, start, method="Nelder-Mead", options={"initial_simplex": simplex, "maxfev": MAX_CAMERAS_TRIED}
    )
    return camera_at(best.x), float(best.fun)


def _fill_view(view: np.void, solid: RayCaster, places: Array, camera: Camera, frame: ViewPlacement) -> None:
    """Fills in what a camera sees of a jaw, in a `VIEW_DTYPE` record."""
    units_per_mm = FRONT_SPACING / frame.spacing
    hits = solid.seen(camera, frame.pixel_centres())
    view["normals"] = np.ceil(NORMAL_SCALE * hits.normals)  # rounded up, so that z stays above 0 on the jaw
    view["points"] = units_per_mm * hits.points
    view["places"] = _places_hit(hits, places)
    view["is_occlusal"] = Aspect.of(camera.axes) is Aspect.OCCLUSAL
    if view["is_occlusal"]:
        return

    x_and_z = occlusal_pixel_centres()[..., ::-1] / units_per_mm
    starts = np.insert(x_and_z, 1, ABOVE_ANY_JAW_MM, axis=-1)
    from_above = solid.hit(starts, directions=np.array([0, -1, 0]))
    view["heights"] = units_per_mm * from_above.points[..., 1]


def _places_hit(hits: Hits, places: Array) -> Array:
    """Returns the place under each pixel. The background counts as gum."""
    return np.where(on_jaw(hits.normals), places[hits.vertices], 0)


def _fill_drawing(drawing: np.void, shape: ScanWithPlaces, camera: Camera, rng: Generator, is_jaw: bool) -> None:
    """Fills in what a camera sees of a shape, in a `DRAWING_DTYPE` record."""
    mesh = shape.scan
    frame = _frame_around(mesh, camera)
    fine = frame.twice_as_fine()
    hits = RayCaster(mesh).seen(camera, fine.pixel_centres())
    drawing["places"] = _places_hit(hits, shape.places)[1::4, 1::4]
    ink = lines_of(hits.normals, hits.points @ camera.axes[2], fine.spacing, sensitivity=rng.uniform(0.6, 1.3))
    if not is_jaw:  # other things also have sharp outer edges, where the normal jumps
        normal_jumps = lengths(cv2.morphologyEx(hits.normals, cv2.MORPH_GRADIENT, np.ones((2, 2))))
        ink |= normal_jumps > rng.uniform(0.6, 1.1)
    if ink.any():
        lines, _ = framed_lines(ink)
        drawing["lines"] = 255 * lines
    drawing["axes"] = camera.axes

    # A jaw is scaled by its outline's width. Any other shape keeps the size that it was given.
    scale = FRONT_SPACING / frame.spacing if is_jaw else 1
    drawing["cloud"] = random_points(mesh, CLOUD_POINTS, rng) * scale
