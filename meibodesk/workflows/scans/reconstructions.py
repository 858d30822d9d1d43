"""A model's draft of a jaw, and keeping it in a study. The window imports this, so it imports no model."""

import tempfile
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.files import readable_name, replacing, write_whole
from meibodesk.formats.pictures.images import read_picture
from meibodesk.formats.scans import ply
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.fusing import Reconstruction
from meibodesk.jaws.reconstruction.photos import MM_PER_PIXEL, WIDTH
from meibodesk.jaws.scan import Scan
from meibodesk.jaws.views import inferred_colours
from meibodesk.layers import Source
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.geometry.scaling import resize
from meibodesk.study import cases, heads, revisions
from meibodesk.study.cases import Case, ScanSize
from meibodesk.study.cast_pictures import CastPicture, ReconstructionRecord, add_picture, reconstructed_from
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person, Status
from meibodesk.workflows.importing.scans import fingerprint_of

CAUTION = "Its accuracy is measured on renders only. It is not fit for making appliances."
ASSUMED_TEETH = "It is always an upper jaw with fourteen average teeth, whatever the picture shows."

# The widths of a jaw, in millimetres, that a user may give.
MIN_JAW_WIDTH_MM = 20
MAX_JAW_WIDTH_MM = 150

# The limits of a picture. A larger one is scaled down, and a smaller or narrower one is refused.
MAX_SIDE_PIXELS = 1280
MIN_SIDE_PIXELS = 32
MAX_ASPECT_RATIO = 8


@dataclass(frozen=True, eq=False)
class DraftJaw:
    """What a model made of a picture, before anyone has given its scale."""

    model: str  # the model's name
    sketch: bool  # whether the picture is a line drawing, and not a photo
    outline: Mask  # the pixels of the cast, or a sketch's ink, that the model went by
    reconstruction: Reconstruction | None  # None if the picture showed next to nothing
    is_of_mouth: bool = False  # whether the photo has the colours of a mouth

    @property
    def warning(self) -> str | None:
        """Why the draft is not to be trusted, or None."""
        if self.is_of_mouth:
            return "much of this photo is red or pink, as a mouth is, and the model knows only plaster casts"
        if self.reconstruction is None:
            reasons = "next to nothing stands out from the background"
        elif self.reconstruction.doubts:
            reasons = ", and ".join(self.reconstruction.doubts)
        else:
            return None
        kind = "sketches" if self.sketch else "photos"
        return f"this is unlike the {kind} that the model learned from: {reasons}"

    def in_millimetres(self, width: float | None) -> Scan:
        """Returns the jaw, scaled to a `width` in millimetres from side to side.

        Without a width, the picture is taken to span as many millimetres as one from `meibodesk render` does.
        """
        assert self.reconstruction is not None
        scan = self.reconstruction.scan
        if width:
            mm_per_unit = width / np.ptp(scan.vertices[:, 2])  # z runs from side to side in the standard pose
        else:
            mm_per_pixel = MM_PER_PIXEL * WIDTH / self.outline.shape[1]
            mm_per_unit = mm_per_pixel / self.reconstruction.units_per_pixel
        return scan.scaled(float(mm_per_unit))

    def write(self, path: Path) -> None:
        """Saves the draft as a NumPy archive, which is how it passes from the worker to the window."""
        arrays = {name: value for name, value in vars(self).items() if name != "reconstruction"}
        if self.reconstruction:
            arrays |= vars(self.reconstruction) | {
                "scan": self.reconstruction.scan.vertices,
                "faces": self.reconstruction.scan.faces,
            }
        with replacing(path) as temporary:
            np.savez(temporary, allow_pickle=False, **arrays)

    @classmethod
    def read(cls, path: Path) -> "DraftJaw":
        with np.load(path) as archive:
            reconstruction = None
            if "scan" in archive:
                values = {field.name: archive[field.name] for field in fields(Reconstruction)}
                values["scan"] = Scan(archive["scan"], archive["faces"])
                values["doubts"] = tuple(archive["doubts"].tolist())
                reconstruction = Reconstruction(**values)
            model = str(archive["model"])
            return cls(model, bool(archive["sketch"]), archive["outline"], reconstruction, bool(archive["is_of_mouth"]))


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


def encode_ply(scan: Scan, inferred: Mask) -> bytes:
    """Returns a PLY file in which the vertices that were inferred, and not seen, have a colour of their own."""
    return ply.encode(scan, inferred_colours(inferred))


def add_reconstruction(
    study: Study, path: Path, draft: DraftJaw, width: float | None, person: Person, true_scan: Case | None = None
) -> int:
    """Adds a draft to the study as a scan in the standard pose, with no teeth labelled. Returns its case's id.

    `path` is the picture that it was made from, and `width` is as for `DraftJaw.in_millimetres`.
    Given a `true_scan` of the same jaw, the picture is also paired with that scan, and the new case takes its subject.
    """
    assert draft.reconstruction is not None
    _check_may_edit(person)
    if true_scan:
        pair_picture(study, path, draft, true_scan, person)
    scan = draft.in_millimetres(width)
    original = _keep_mesh(study, scan, draft.reconstruction.inferred)
    picture = CastPicture(
        name=readable_name(path),
        original=study.keep_original(path),
        sketch=draft.sketch,
        outline=draft.outline,
        making=ReconstructionRecord(draft.model, width_mm=width, doubtful=bool(draft.warning)),
        inferred=draft.reconstruction.inferred,
    )
    name = f"{Path(picture.name).stem} reconstructed.ply"
    size = ScanSize(len(scan.vertices), len(scan.faces), mm_per_unit=1)
    with study.writing() as db:
        case_id, is_new = cases.add_case(db, name, original, fingerprint_of(scan), size)
        if is_new:
            add_picture(db, case_id, picture)
            cases.update_case(db, case_id, Source.PERSON, subject=true_scan.details.subject if true_scan else None)
            # A model that learned from jaws gives an upper jaw's mesh. Any other gives a cloud of unknown kind.
            labelling = Labelling(jaw=None if scan.is_cloud else Jaw.UPPER).posed(np.eye(4))
            revision = revisions.Revision(
                case_id, parent_id=None, author=draft.model, source=Source.MODEL, summary="Reconstruct"
            )
            revisions.append(db, revision, labelling)
            heads.build_on_current(db, cases.get_case(db, case_id), revision.id, undrawn=True, status=Status.NEW)
    return case_id


def _keep_mesh(study: Study, scan: Scan, inferred: Mask) -> str:
    """Stores a reconstruction among the study's originals, and returns its name there."""
    with tempfile.TemporaryDirectory() as scratch:
        mesh_file = Path(scratch, "reconstruction.ply")
        write_whole(mesh_file, encode_ply(scan, inferred))
        return study.keep_original(mesh_file)


def pair_picture(study: Study, path: Path, draft: DraftJaw, case: Case, person: Person) -> None:
    """Keeps the picture at `path` with the true scan of its jaw. Once that is approved, training uses the pair."""
    _check_may_edit(person)
    if not draft.reconstruction:
        raise FileError(path, f"it was not paired, as {draft.warning}")
    picture = CastPicture(readable_name(path), study.keep_original(path), draft.sketch, draft.outline)
    with study.writing() as db:
        if not case.scan or not case.scan.faces or reconstructed_from(db, case.id):
            raise FileError(path, f"it was not paired, as {case.name} is not the mesh of a true scan")
        add_picture(db, case.id, picture)


def describe_reconstruction(picture: CastPicture) -> str:
    """Returns a few sentences on how a scan was reconstructed from this picture, and how far to trust it."""
    making = picture.making
    assert making is not None
    sentences = [f"Reconstructed from {picture.name} by {making.model}."]
    if making.width_mm:
        sentences.append(f"Scaled to a width of {making.width_mm:g} mm.")
    else:
        sentences.append("Its scale is assumed.")
    if making.doubtful:
        sentences.append("The picture was unlike the model's training data.")
    sentences.append(CAUTION)
    return " ".join(sentences)


def _check_may_edit(person: Person) -> None:
    if not person.may_edit:
        raise MeiboDeskError("Clinicians can look at a reconstruction, but not add it to the study.")
