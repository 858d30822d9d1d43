"""The jobs that go from a scan to its picture, and from pictures back to a jaw.

A picture is a photo of a *cast*, which is a plaster model of the jaw, or of a mouth, or a *sketch*, which is a line
drawing. Its *tones* are its grey levels from 0 to 1.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from uuid import uuid4

import numpy as np

from meibodesk.errors import FileError
from meibodesk.files import folded, write_whole
from meibodesk.formats.pictures.images import IMAGE_SUFFIXES, encode, read_picture, read_stored_pixels
from meibodesk.formats.scans import reconstruction_files, stl
from meibodesk.formats.scans.files import Units, read_scan
from meibodesk.jaws.fitting.marks import MIN_MARKS, Mark, ToothMarks, arch_of_marks
from meibodesk.jaws.fitting.result import Span, Width
from meibodesk.jaws.fitting.tooth_fit import JawFit
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import jaw_of
from meibodesk.jaws.pose import PosedJaw
from meibodesk.jaws.reconstruction.depth_views import place_of_tooth
from meibodesk.jaws.reconstruction.mouths import flesh_share
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.reconstruction.templates import Templates
from meibodesk.jaws.samples import samples_of
from meibodesk.jaws.scan import Scan
from meibodesk.progress import Event, Failure, Finished, Notice, Produced, Progress
from meibodesk.study import runs
from meibodesk.study.cases import Case, all_cases
from meibodesk.study.folder import Study
from meibodesk.study.terms import Kind, Person
from meibodesk.workflows.importing.scans import question_about_units
from meibodesk.workflows.jobs.model_folders import ModelFolders, model_folder
from meibodesk.workflows.jobs.requests import JawPicture, Reconstruct
from meibodesk.workflows.scans.drafting import GivenPicture, draft_jaw
from meibodesk.workflows.scans.drafts import DraftJaw
from meibodesk.workflows.scans.reconstructions import CAUTION, encode_ply, pair_pictures, read_grey_levels

if TYPE_CHECKING:
    from meibodesk.models.cast.model import CastModel
    from meibodesk.models.sketch.model import SketchModel

CLOUD_SPACING_MM = 0.25  # between the points that are sampled from a reconstructed mesh
OUTLINE_THRESHOLD = 0.5  # in a picture of an outline, the pixels that are brighter than this are inside it


class Outputs(NamedTuple):
    """The files that a reconstruction is written to."""

    cloud: Path
    mesh: Path | None

    @property
    def labels(self) -> Path:
        return self.cloud.with_suffix(".json")


def render_file(path: Path, out: Path, *, aspect: Aspect, sketch: bool, units: Units | None) -> Iterator[Event]:
    """Writes a view of a scanned jaw to a new file, as a photo or as a line drawing."""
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
    write_whole(out, encode(render(jaw.scan, sketch, aspect.camera), out.suffix))
    yield Finished(f"Wrote {out}.")


def reconstruct_file(
    request: Reconstruct, outputs: Outputs, width_mm: float | None, span: Span | None, marks_path: Path | None
) -> Iterator[Event]:
    """Reconstructs a jaw with no study, and writes it as a point cloud with its labels, and perhaps as a mesh."""
    _check_output(outputs.cloud, {".ply"})
    if outputs.mesh:
        _check_output(outputs.mesh, {".stl"})
    first_path = request.pictures[0].path
    given = [_read_given(picture, request.sketch) for picture in request.pictures]
    # A large picture is read at a smaller size than the one that its marks are given in.
    height, width = read_picture(first_path).pixels.shape
    mark_scale = width / given[0].tones.shape[1]
    marks = None
    if marks_path:
        marks = reconstruction_files.read_marks(marks_path, width, height)
        if wisdom_teeth := [str(number) for number in marks if not place_of_tooth(number)]:
            yield Notice(f"{marks_path}: wisdom teeth are not reconstructed, and so not {' or '.join(wisdom_teeth)}")
        marks = {number: _shrunk(mark, mark_scale) for number, mark in marks.items()}

    model = _load_model(request, study_models=None)
    if marks_path and marks:
        request = _as_marks_tell(request, model.network.templates.value, marks, marks_path)
    draft = draft_jaw(model, given, request.jaw, request.in_mirror, marks_on=0)
    measured = Width(width_mm, span or draft.default_span(is_marked=bool(marks))) if width_mm else None
    if marks_path and marks and request.jaw:
        draft = draft.with_marks(marks, request.jaw, measured)
        if not draft.reconstruction:
            raise FileError(marks_path, f"nothing was written, as at least {MIN_MARKS} teeth must be marked apart")

    advice = "; mark its teeth, in the window or with --marks" if draft.pictures[0].fault and not marks_path else ""
    if not draft.reconstruction:
        raise FileError(first_path, f"nothing was written, as {draft.warning}{advice}")
    yield from _write(draft, measured, outputs, mark_scale)

    if draft.warning:
        # The files are written, but this is a `Failure` so that the exit status tells a script not to trust them.
        yield Failure(f"{first_path}: warning: do not trust {outputs.cloud.name}, as {draft.warning}{advice}")
    if not width_mm:
        yield Notice(f"{first_path}: the scale is assumed; give the jaw's width with --width-mm for the true one")
    yield Finished(" ".join([*_summary(draft, measured, outputs.cloud), *draft.remarks, CAUTION]))


def _shrunk(mark: Mark, factor: float) -> Mark:
    return (mark[0] / factor, mark[1] / factor) if isinstance(mark, tuple) else mark


def _as_marks_tell(
    request: Reconstruct, templates: Templates | None, marks: ToothMarks, marks_path: Path
) -> Reconstruct:
    """Returns the request with the jaw that the marks' numbers tell, and with whether they lie as in a mirror."""
    jaw = jaw_of(next(iter(marks)))
    if request.jaw not in (None, jaw):
        raise FileError(marks_path, f"these are {jaw} teeth, and the jaw was given as {request.jaw}")
    arch = arch_of_marks(JawFit.unread(templates.of(jaw)), marks) if templates else None
    in_mirror = request.in_mirror
    if arch and arch.aspect is Aspect.OCCLUSAL:
        if in_mirror and not arch.camera.is_mirrored:
            raise FileError(marks_path, "by these numbers the picture is no mirror image; check their left and right")
        in_mirror = arch.camera.is_mirrored
    return replace(request, jaw=jaw, in_mirror=in_mirror)


def _write(draft: DraftJaw, width: Width | None, outputs: Outputs, mark_scale: float) -> Iterator[Event]:
    result = draft.reconstruction
    assert result is not None
    scan = result.in_millimetres(width)
    if scan.is_cloud and outputs.mesh:
        cause = f"{draft.model} was trained on other shapes than jaws, and gives only a point cloud"
        raise FileError(outputs.mesh, f"{cause}; ask for no mesh, or choose another model")
    cloud = scan
    vertices = np.arange(len(scan.vertices))
    if not scan.is_cloud:
        samples = samples_of(scan, CLOUD_SPACING_MM)
        cloud = Scan(samples.points)
        vertices = samples.vertex
    write_whole(outputs.cloud, encode_ply(cloud, result.inferred[vertices]))
    if outputs.mesh:
        write_whole(outputs.mesh, stl.encode(scan))

    if outputs.labels.exists() and not reconstruction_files.holds_reconstruction(outputs.labels):
        yield Notice(f"{outputs.labels}: the labels were not written, as another file has this name")
        return
    notes = {"doubt": draft.warning or "", "note": " ".join([*draft.remarks, CAUTION])}
    labels = result.labels[vertices]
    write_whole(outputs.labels, reconstruction_files.encode_labels(result, labels, draft.model, mark_scale, notes))


def _summary(draft: DraftJaw, width: Width | None, out: Path) -> list[str]:
    assert draft.reconstruction is not None
    jaw = draft.reconstruction.jaw
    sentences = [f"Wrote the {jaw} jaw to {out}." if jaw else f"Wrote {out}."]
    if width:
        sentences.append(f"It is {width.mm:g} mm {width.span.words}.")
    if not draft.is_from_marks_alone:
        sentences.append(f"No picture shows the {draft.reconstruction.inferred.mean():.0%} in blue.")
    return sentences


def reconstruct_draft(study: Study, request: Reconstruct) -> Iterator[Event]:
    """Reconstructs a jaw for the window, and leaves the draft in the study's cache for it to read."""
    yield Progress("Reconstructing")
    path = study.cache_path("drafts", f"{uuid4().hex}.npz")
    _draft_in(study, request).write(path)
    yield Produced("Reconstructed.", path)


def pair_file(study: Study, scan_name: str, request: Reconstruct, person: Person) -> Iterator[Event]:
    """Keeps a real picture, and the outline of the cast in it, with the study's scan of the same jaw."""
    case = _scan_named(study, scan_name)
    draft = _draft_in(study, request)
    (picture,) = request.pictures
    pair_pictures(study, [picture.path], draft, case, person)
    if draft.warning:
        yield Notice(f"{picture.path}: check its outline in the window, as {draft.warning}")
    yield Finished(f"Paired {picture.path} with {case.name}.")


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


def _draft_in(study: Study, request: Reconstruct) -> DraftJaw:
    given = [_read_given(picture, request.sketch) for picture in request.pictures]
    model = _load_model(request, runs.current_models(study))
    return draft_jaw(model, given, request.jaw, request.in_mirror, request.marks_on)


def _read_given(picture: JawPicture, is_sketch: bool) -> GivenPicture:
    tones = read_grey_levels(picture.path)
    outline = read_grey_levels(picture.outline) > OUTLINE_THRESHOLD if picture.outline else None
    if outline is not None and outline.shape != tones.shape:
        raise FileError(picture.path, "its outline is of another size")
    colours = read_stored_pixels(picture.in_colour or picture.path).colours
    return GivenPicture(tones, outline, 0 if is_sketch else flesh_share(colours))


def _load_model(request: Reconstruct, study_models: ModelFolders | None) -> "CastModel | SketchModel":
    """With no study, `study_models` is None. This imports torch, which is slow, so the pictures are read first."""
    from meibodesk.models.cast.model import CastModel
    from meibodesk.models.core.devices import choose_device
    from meibodesk.models.sketch.model import SketchModel

    model_class = SketchModel if request.sketch else CastModel
    return model_class.load(model_folder(request.task, request.model, study_models), choose_device(request.device))


def _check_output(path: Path, suffixes: Collection[str]) -> None:
    """Raises `FileError` unless `path` has one of these suffixes and does not exist yet."""
    if path.suffix.lower() not in suffixes:
        raise FileError(path, f"the name must end in {' or '.join(sorted(suffixes))}")
    if path.exists():
        raise FileError(path, "this file exists; choose another name")
