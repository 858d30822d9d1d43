"""Made-up upper jaws in the standard pose, with known labels and sizes. Lengths are in millimetres."""

import json
from functools import cache

import numpy as np

from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.formats.scans import ply
from meibodesk.jaws.edits.labels import with_jaw
from meibodesk.jaws.examples.deformations import deformed
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import Jaw, arch_of
from meibodesk.jaws.reconstruction import photos
from meibodesk.jaws.reconstruction.depth_views import numbers_of, places_of
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.scan import Scan
from meibodesk.jaws.views import PALETTE
from meibodesk.workflows.cases.outbox import Outbox
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.scans.editing import ScanEditor
from tests.support.lab import LEAD, MODEL, finish, store_predrawing

TEETH = arch_of(Jaw.UPPER)[1:-1]  # 17 to 27: the whole arch but for the wisdom teeth

# Every crown is the same dome.
WIDTH = 7.5
HEIGHT = 6.0
CROWN_SPACING = 8.0  # from one crown's middle to the next, along the arch

# The arch is the parabola x = ARCH_FRONT_X - ARCH_CURVATURE * z².
ARCH_FRONT_X = 22
ARCH_CURVATURE = 0.05

# The gum is a ridge along the arch, flat on top, whose sides fall away.
GUM_HALF_LENGTH = 60
GUM_HALF_WIDTH = 7
GUM_TOP_HALF_WIDTH = 3


def on_arch(along, across=0.0):
    """Returns x and z of the point that lies `along` the arch from the midline, and `across` outward from it."""
    # A table of the distance along the arch, from which z is interpolated.
    table_z = np.linspace(-40, 40, 801)
    table_x = ARCH_FRONT_X - ARCH_CURVATURE * table_z**2
    table_along = np.concatenate([[0], np.hypot(np.diff(table_x), np.diff(table_z)).cumsum()])
    midline = len(table_z) // 2
    z = np.interp(along, table_along - table_along[midline], table_z)
    x = ARCH_FRONT_X - ARCH_CURVATURE * z**2

    # The outward normal there is (1, slope_per_z * z), before it is scaled to unit length.
    slope_per_z = 2 * ARCH_CURVATURE
    normal_length = np.hypot(1, slope_per_z * z)
    return x + across / normal_length, z + across * slope_per_z * z / normal_length


def crown_of(number):
    """Returns the tip of the tooth with this FDI number."""
    arch = arch_of(Jaw.UPPER)
    teeth_from_midline = arch.index(number) - (len(arch) - 1) / 2
    x, z = on_arch(CROWN_SPACING * teeth_from_midline)
    return np.array([x, 0, z])


@cache
def made_jaw(step=0.4, seed=0):
    """Returns a scan and its labels: the teeth 17 to 27 as domes on a ridge of gum, with their tips at y = 0.

    The vertices lie `step` apart. Jaws of different seeds differ by a slight ripple, so that their files differ.
    """
    along, across = np.meshgrid(
        np.arange(-GUM_HALF_LENGTH, GUM_HALF_LENGTH, step),
        np.arange(-GUM_HALF_WIDTH, GUM_HALF_WIDTH, step),
        indexing="ij",
    )
    x, z = on_arch(along, across)
    side_drop = 0.15 * np.maximum(np.abs(across) - GUM_TOP_HALF_WIDTH, 0) ** 2
    ripple = 0.01 * np.sin(along + seed)
    y = -HEIGHT - side_drop + ripple

    labels = np.zeros(along.shape, np.uint8)
    for number in TEETH:
        tip_x, _, tip_z = crown_of(number)
        # Of a half ellipsoid: 1 at the tip, 0 at the crown's edge, and negative outside it.
        height_squared = 1 - (np.hypot(x - tip_x, z - tip_z) / (WIDTH / 2)) ** 2
        on_crown = height_squared > 0
        y = np.where(on_crown, y + HEIGHT * np.abs(height_squared) ** 0.5, y)
        labels[on_crown] = number

    vertices = np.stack([x, y, z], axis=-1).reshape(-1, 3).astype(np.float32)
    return Scan(vertices, _grid_faces(*along.shape)), labels.ravel()


def _grid_faces(rows, columns):
    """Returns two triangles for each cell of a grid whose vertices are numbered row by row."""
    grid = np.arange(rows * columns).reshape(rows, columns)
    top_left = grid[:-1, :-1].ravel()
    bottom_left = grid[1:, :-1].ravel()
    bottom_right = grid[1:, 1:].ravel()
    top_right = grid[:-1, 1:].ravel()
    lower = np.column_stack([top_left, bottom_left, bottom_right])
    upper = np.column_stack([top_left, bottom_right, top_right])
    return np.concatenate([lower, upper]).astype(np.int32)


def labelling_of(labels):
    """Returns the labels as a model's labelling of an upper jaw that already stands in the standard pose."""
    return Labelling.of(labels, MODEL, Jaw.UPPER).posed(np.eye(4))


def save_scan(path, scan, labels=None):
    """Writes the scan as an unlabelled PLY file, with any `labels` in a JSON file beside it. Returns the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    all_gum = np.zeros(len(scan.vertices), np.uint8)
    path.write_bytes(ply.encode(scan, PALETTE[all_gum], all_gum))
    if labels is not None:
        path.with_suffix(".json").write_text(json.dumps({"labels": labels.tolist()}))
    return path


def add_scan(study, name="jaw.ply", scan=None, labels=None):
    """Imports a scan, stores `labels` as its pre-labelling, and returns the case's id. Both default to `made_jaw`'s."""
    if scan is None:
        scan, _ = made_jaw()
    if labels is None:
        _, labels = made_jaw()
    path = save_scan(study.folder.parent / "scans" / name, scan)
    case_id = finish(study, Import([path], LEAD)).first_case_id
    with study.writing() as db:
        store_predrawing(db, case_id, labelling_of(labels), "Pre-label")
    return case_id


def add_visit_of_jaws(study, subject, day, lower_scale=0.9):
    """Adds a subject's upper jaw, and a lower one that is a smaller copy of it. Returns the two cases' ids."""
    upper, _ = made_jaw(seed=day.toordinal())
    case_ids = []
    for jaw, scan in ((Jaw.UPPER, upper), (Jaw.LOWER, upper.scaled(lower_scale))):
        editor = scan_editor(study, LEAD, add_scan(study, f"{subject} {day} {jaw}.ply", scan))
        editor.set_details(subject=subject, visit_day=day)
        editor.apply("Choose the jaw", with_jaw(editor.annotation, jaw))
        case_ids.append(editor.case.id)
    return case_ids


def scan_editor(study, person, case_id=1):
    return ScanEditor(study, case_id, person, Outbox(study))


@cache
def shipped_templates():
    from meibodesk.models.cast.model import CastModel  # slow to import, and most tests do not need it

    return CastModel.load(shipped_model(Task.CAST)).network.templates.value


@cache
def lifelike_jaw(seed=0, jaw=Jaw.UPPER, without=()):
    """Returns a scan and its labels: the shipped model's usual jaw, bent out of shape and `without` some teeth."""
    numbers = numbers_of(jaw)
    mesh = shipped_templates().of(jaw).mesh.without_teeth(np.isin(numbers[1:], without))
    return deformed(mesh.scan, np.random.default_rng(seed)), numbers[mesh.places]


@cache
def jaw_picture(seed=0, sketch=False, aspect=Aspect.FRONT, jaw=Jaw.UPPER, without=()):
    """Returns a view of `lifelike_jaw`, as a photo or as a line drawing."""
    from meibodesk.jaws.reconstruction.rendering import render  # slow to import

    scan, _ = lifelike_jaw(seed, jaw, without)
    return render(scan, sketch, aspect.camera)


def true_marks(scan, labels, camera=Aspect.OCCLUSAL.camera):
    """Returns where the middle of each tooth falls in a picture that `render` makes with this camera."""
    middles = ScanWithPlaces(scan, places_of(labels)).tooth_middles
    pixels = (camera.project(middles) - [0, camera.drop]) / photos.MM_PER_PIXEL + [photos.WIDTH / 2, photos.HEIGHT / 2]
    return {int(number): tuple(pixels[places_of(number) - 1].tolist()) for number in np.unique(labels[labels > 0])}
