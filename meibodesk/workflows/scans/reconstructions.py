"""Reading pictures of jaws, and keeping reconstructions in a study. The window imports this, so it imports no model."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from meibodesk.arrays import Array, Mask
from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.files import readable_name, write_whole
from meibodesk.formats.pictures.images import read_picture, read_stored_pixels
from meibodesk.formats.scans import ply
from meibodesk.jaws.fitting.result import Reconstruction, Span, Width
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.scan import Scan
from meibodesk.jaws.views import inferred_colours
from meibodesk.layers import Origin, Source
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.geometry.scaling import resize
from meibodesk.study import cases, revisions
from meibodesk.study.cases import Case, ScanSize
from meibodesk.study.cast_pictures import CastPicture, ReconstructionRecord, add_picture, reconstructed_from
from meibodesk.study.doubts import add_doubt
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person, Status
from meibodesk.workflows.cases.model_revisions import save_model_revision
from meibodesk.workflows.importing.scans import fingerprint_of
from meibodesk.workflows.scans.drafts import DraftJaw

CAUTION = "Its accuracy is measured on renders only. It is not fit for making appliances."

# The limits of a picture. A larger one is scaled down, and a smaller or narrower one is refused.
MAX_SIDE_PIXELS = 1280
MIN_SIDE_PIXELS = 32
MAX_ASPECT_RATIO = 8


def read_grey_levels(path: Path) -> Array:
    """Reads a picture as float32 grey levels from 0 to 1, no larger than a model has use for."""
    pixels = read_picture(path).pixels
    height, width = pixels.shape
    short_side, long_side = sorted(pixels.shape)
    if short_side < MIN_SIDE_PIXELS or long_side > MAX_ASPECT_RATIO * short_side:
        raise FileError(path, f"at {width} x {height}, it is too small or too narrow to show a jaw")
    scale = min(1, MAX_SIDE_PIXELS / long_side)
    resized = resize(pixels, Size(round(height * scale), round(width * scale)))
    white = np.iinfo(pixels.dtype).max
    return (resized / white).astype(np.float32)


def read_colours(path: Path, shape: tuple[int, ...]) -> Array | None:
    """Reads an ordinary colour photo as 8-bit RGB, at the `shape` of its grey levels. For any other, returns None."""
    colours = read_stored_pixels(path).colours
    if colours.ndim < 3 or colours.shape[2] < 3 or colours.dtype != np.uint8:
        return None
    return resize(np.ascontiguousarray(colours[..., :3]), Size(*shape))


def encode_ply(scan: Scan, inferred: Mask) -> bytes:
    """Returns a PLY file in which the vertices that were inferred, and not seen, have a colour of their own."""
    return ply.encode(scan, inferred_colours(inferred))


def add_reconstruction(
    study: Study,
    paths: Sequence[Path],
    draft: DraftJaw,
    width: Width | None,
    person: Person,
    true_scan: Case | None = None,
) -> int:
    """Adds a draft to the study as a scan in the standard pose, with its teeth labelled. Returns its case's id.

    `paths` are the pictures that it was made from. Given a `true_scan` of the same jaw, they are also paired with that
    scan, and the new case takes its subject.
    """
    result = draft.reconstruction
    assert result is not None
    _check_may_edit(person)
    scan = result.in_millimetres(width)
    if true_scan:
        pair_pictures(study, paths, draft, true_scan, person)
    original = _keep_mesh(study, scan, result.inferred)
    making = ReconstructionRecord(
        draft.model,
        width_mm=width.mm if width else None,
        doubtful=bool(draft.warning),
        span=width.span if width else Span.GUM,
        picture_names=[readable_name(path) for path in paths],
        findings={str(tooth.number): tooth.finding for tooth in result.teeth},
        remarks=" ".join(draft.remarks),
        is_marked=draft.is_marked,
        is_from_marks_alone=draft.is_from_marks_alone,
    )
    pictures = [replace(each, making=making, inferred=result.inferred) for each in _kept_pictures(study, paths, draft)]
    name = f"{Path(pictures[0].name).stem} reconstructed.ply"
    size = ScanSize(len(scan.vertices), len(scan.faces), mm_per_unit=1)
    with study.writing() as db:
        case_id, is_new = cases.add_case(db, name, original, fingerprint_of(scan), size)
        if is_new:
            for picture in pictures:
                add_picture(db, case_id, picture)
            cases.update_case(db, case_id, Source.PERSON, subject=true_scan.details.subject if true_scan else None)
            _save_labels(db, case_id, draft, result)
    return case_id


def _save_labels(db: Connection, case_id: int, draft: DraftJaw, result: Reconstruction) -> None:
    """Stores a new case's teeth, and any doubt. A shape that is no jaw has none."""
    labelling = (
        Labelling.of(result.labels, Origin(Source.MODEL, draft.model), result.jaw) if result.jaw else Labelling()
    )
    revision = revisions.Revision(
        case_id, parent_id=None, author=draft.model, source=Source.MODEL, summary="Reconstruct"
    )
    status = Status.PREDRAWN if result.jaw else Status.NEW
    save_model_revision(db, cases.get_case(db, case_id), revision, labelling.posed(np.eye(4)), status)
    if result.jaw:
        cases.update_progress(db, case_id, predrawn_id=revision.id)
    if draft.warning:
        add_doubt(db, revision.id, f"Do not trust this reconstruction, as {draft.warning}.")


def _kept_pictures(study: Study, paths: Sequence[Path], draft: DraftJaw) -> list[CastPicture]:
    """Stores a draft's pictures among the study's originals."""
    kept = []
    for path, picture in zip(paths, draft.pictures, strict=True):
        # With no outline it is not learned from, which would teach that left is right.
        is_mirror_image = draft.is_mirrored and picture.aspect is not Aspect.FRONT
        outline = np.zeros_like(picture.outline) if is_mirror_image else picture.outline
        kept.append(CastPicture(readable_name(path), study.keep_original(path), draft.sketch, outline))
    return kept


def _keep_mesh(study: Study, scan: Scan, inferred: Mask) -> str:
    """Stores a reconstruction among the study's originals, and returns its name there."""
    with tempfile.TemporaryDirectory() as scratch:
        mesh_file = Path(scratch, "reconstruction.ply")
        write_whole(mesh_file, encode_ply(scan, inferred))
        return study.keep_original(mesh_file)


def pair_pictures(study: Study, paths: Sequence[Path], draft: DraftJaw, case: Case, person: Person) -> None:
    """Keeps a draft's pictures with the true scan of their jaw. Once that is approved, training uses the pairs."""
    _check_may_edit(person)
    if draft.is_mirrored:
        raise FileError(paths[draft.marks_on], "it was not paired, as it is a mirror image")
    for path, picture in zip(paths, draft.pictures, strict=True):
        if picture.aspect is None:
            raise FileError(path, f"it was not paired, as {picture.fault}")
    pictures = _kept_pictures(study, paths, draft)
    with study.writing() as db:
        if not case.scan or not case.scan.faces or reconstructed_from(db, case.id):
            raise FileError(paths[0], f"it was not paired, as {case.name} is not the mesh of a true scan")
        for kept in pictures:
            add_picture(db, case.id, kept)


def describe_reconstruction(picture: CastPicture) -> str:
    """Returns a few sentences on how a scan was reconstructed from this picture, and how far to trust it."""
    making = picture.making
    assert making is not None
    sentences = [f"Reconstructed from {' and '.join(making.picture_names or [picture.name])} by {making.model}."]
    if making.width_mm:
        across = "" if making.span is Span.GUM else f" {making.span.words}"
        sentences.append(f"Scaled to a width of {making.width_mm:g} mm{across}.")
    else:
        sentences.append("Its scale is assumed.")
    if making.doubtful and not making.picture_names:  # since 0.1, the case itself carries the doubt
        sentences.append("The picture was unlike the model's training data.")
    return " ".join(filter(None, [*sentences, making.remarks, CAUTION]))


def _check_may_edit(person: Person) -> None:
    if not person.may_edit:
        raise MeiboDeskError("Clinicians can look at a reconstruction, but not add it to the study.")
