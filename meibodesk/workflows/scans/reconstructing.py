"""The jobs that go from a scan to its picture, and from a picture back to a jaw.

The picture is a photo of a *cast*, which is a plaster model of the jaw, or a *sketch*, which is a line drawing. Its
*tones* are its grey levels from 0 to 1.
"""

from collections.abc import Collection, Iterator
from pathlib import Path
from uuid import uuid4

from meibodesk.errors import FileError
from meibodesk.files import folded, write_whole
from meibodesk.formats.pictures.images import IMAGE_SUFFIXES, encode, read_stored_pixels
from meibodesk.formats.scans import stl
from meibodesk.formats.scans.files import Units, read_scan
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.pose import PosedJaw
from meibodesk.jaws.reconstruction.mouths import has_colours_of_mouth
from meibodesk.jaws.samples import samples_of
from meibodesk.jaws.scan import Scan
from meibodesk.progress import Event, Failure, Finished, Notice, Produced, Progress
from meibodesk.study import runs
from meibodesk.study.cases import Case, all_cases
from meibodesk.study.folder import Study
from meibodesk.study.terms import Kind, Person
from meibodesk.workflows.importing.scans import question_about_units
from meibodesk.workflows.jobs.model_folders import ModelFolders, model_folder
from meibodesk.workflows.jobs.requests import Reconstruct
from meibodesk.workflows.scans.reconstructions import (
    ASSUMED_TEETH,
    CAUTION,
    DraftJaw,
    encode_ply,
    pair_picture,
    read_grey_levels,
)

CLOUD_SPACING_MM = 0.25  # between the points that are sampled from a reconstructed mesh
OUTLINE_THRESHOLD = 0.5  # in a picture of an outline, the pixels that are brighter than this are inside it


def render_file(path: Path, out: Path, *, sketch: bool, units: Units | None) -> Iterator[Event]:
    """Writes the front view of a scanned jaw to a new file, as a photo or as a line drawing."""
    from meibodesk.jaws.reconstruction.rendering import render  # imports Open3D

    _check_output(out, IMAGE_SUFFIXES)
    scan = read_scan(path).scan
    if scan.is_cloud:
        raise FileError(path, "it is a point cloud, and only a mesh can be rendered")
    question = None if units else question_about_units(path, scan)
    if question:
        yield question
        return
    mm_per_unit = (units or Units.MILLIMETRES).millimetres
    # A file outside a study has no stored pose or corrections, so the pose is found from the cusps alone.
    jaw = PosedJaw.of(scan.scaled(mm_per_unit), given=Labelling())
    if jaw is None:
        raise FileError(
            path, "no row of teeth was found, so its front is unknown; check that it is one jaw, and its --units"
        )
    write_whole(out, encode(render(jaw.scan, sketch), out.suffix))
    yield Finished(f"Wrote {out}.")


def reconstruct_file(request: Reconstruct, out: Path, mesh_out: Path | None, width_mm: float | None) -> Iterator[Event]:
    """Reconstructs a jaw with no study, and writes it as a point cloud and, if `mesh_out` is given, as a mesh."""
    _check_output(out, {".ply"})
    if mesh_out:
        _check_output(mesh_out, {".stl"})
    draft = _make_draft(request, study_models=None)
    if not draft.reconstruction:
        raise FileError(request.picture, f"nothing was written, as {draft.warning}")

    scan = draft.in_millimetres(width_mm)
    if scan.is_cloud:
        if mesh_out:
            cause = f"{draft.model} was trained on other shapes than jaws, and gives only a point cloud"
            raise FileError(mesh_out, f"{cause}; ask for no mesh, or choose another model")
        cloud = scan
        inferred = draft.reconstruction.inferred
    else:
        samples = samples_of(scan, CLOUD_SPACING_MM)
        cloud = Scan(samples.points)
        inferred = draft.reconstruction.inferred[samples.vertex]
    write_whole(out, encode_ply(cloud, inferred))
    if mesh_out:
        write_whole(mesh_out, stl.encode(scan))

    if draft.warning:
        # The files are written, but this is a `Failure` so that the exit status tells a script not to trust them.
        yield Failure(f"{request.picture}: warning: do not trust {out.name}, as {draft.warning}")
    if not width_mm:
        yield Notice(f"{request.picture}: the scale is assumed; give the jaw's width with --width-mm for the true one")
    caution = CAUTION if scan.is_cloud else f"{ASSUMED_TEETH} {CAUTION}"
    yield Finished(f"Wrote {out}. The {inferred.mean():.0%} in blue is hidden from the camera. {caution}")


def reconstruct_draft(study: Study, request: Reconstruct) -> Iterator[Event]:
    """Reconstructs a jaw for the window, and leaves the draft in the study's cache for it to read."""
    yield Progress("Reconstructing")
    draft = _make_draft(request, runs.current_models(study))
    path = study.cache_path("drafts", f"{uuid4().hex}.npz")
    draft.write(path)
    yield Produced("Reconstructed.", path)


def pair_file(study: Study, scan_name: str, request: Reconstruct, person: Person) -> Iterator[Event]:
    """Keeps a real picture, and the outline of the cast in it, with the study's scan of the same jaw."""
    case = _scan_named(study, scan_name)
    draft = _make_draft(request, runs.current_models(study))
    pair_picture(study, request.picture, draft, case, person)
    if draft.warning:
        yield Notice(f"{request.picture}: check its outline in the window, as {draft.warning}")
    yield Finished(f"Paired {request.picture} with {case.name}.")


def _scan_named(study: Study, name: str) -> Case:
    """Returns the one scan with this stem, or else with this file name. Raises `FileError` for none or several."""
    with study.reading() as db:
        scans = all_cases(db, Kind.SCAN)
    # Names are compared as a file system does, in upper or lower case alike.
    by_stem = [case for case in scans if folded(case.stem) == folded(name)]
    by_file_name = [case for case in scans if folded(case.name) == folded(name)]
    matches = by_stem or by_file_name
    if not matches:
        raise FileError(study.folder, f"it has no scan named {name}")
    if len(matches) > 1:
        raise FileError(study.folder, f"say which {name}: {', '.join(case.stem for case in matches)}")
    return matches[0]


def _make_draft(request: Reconstruct, study_models: ModelFolders | None) -> DraftJaw:
    """Runs the model on the request's picture. With no study, `study_models` is None."""
    tones = read_grey_levels(request.picture)
    outline = read_grey_levels(request.outline) > OUTLINE_THRESHOLD if request.outline else None

    # These import torch, which is slow, so they come after the pictures have proved readable.
    from meibodesk.models.cast.model import CastModel
    from meibodesk.models.core.devices import choose_device
    from meibodesk.models.sketch.model import SketchModel

    device = choose_device(request.device)
    model_class = SketchModel if request.sketch else CastModel
    model = model_class.load(model_folder(request.task, request.model, study_models), device)
    if outline is None:
        outline = model.outline(tones)
    elif outline.shape != tones.shape:
        raise FileError(request.picture, "its outline is of another size")
    colours = read_stored_pixels(request.in_colour or request.picture).colours
    is_of_mouth = not request.sketch and has_colours_of_mouth(colours)
    return DraftJaw(model.info.name, request.sketch, outline, model.reconstruct(tones, outline), is_of_mouth)


def _check_output(path: Path, suffixes: Collection[str]) -> None:
    """Raises `FileError` unless `path` has one of these suffixes and does not exist yet."""
    if path.suffix.lower() not in suffixes:
        raise FileError(path, f"the name must end in {' or '.join(sorted(suffixes))}")
    if path.exists():
        raise FileError(path, "this file exists; choose another name")
