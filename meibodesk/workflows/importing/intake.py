"""Reading the files of an import one by one, and storing them in batches."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from meibodesk.arrays import Array
from meibodesk.errors import EXPECTED_ERRORS, describe
from meibodesk.files import folded, natural_order
from meibodesk.formats import mgd1k
from meibodesk.formats.pictures.images import AssumedDepth, Picture, read_picture
from meibodesk.formats.scans.files import is_scan
from meibodesk.formats.tables.cells import eye_and_lid_in_name
from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import Annotation, Extent, Tracing
from meibodesk.lids.geometry.raster import Size
from meibodesk.progress import CaseChanged, Event, Failure, Imported, Notice, Progress
from meibodesk.study import cases, revisions
from meibodesk.study.cases import Case
from meibodesk.study.database import StorageError
from meibodesk.study.depths import KeptDepth, keep_depth, white_of
from meibodesk.study.folder import Study
from meibodesk.study.pages import lids_of_page
from meibodesk.study.terms import Details, Kind
from meibodesk.wording import count_of
from meibodesk.workflows.importing.case_tables import TableRow
from meibodesk.workflows.importing.finding import image_key
from meibodesk.workflows.importing.gland_tables import GhostMarks
from meibodesk.workflows.importing.masks.reading import MaskReader
from meibodesk.workflows.importing.outlines.layers import gland_names, layers_of
from meibodesk.workflows.importing.outlines.matching import Target
from meibodesk.workflows.importing.outlines.storing import store_layers
from meibodesk.workflows.importing.outlines.survey import Survey
from meibodesk.workflows.importing.removed import notice_on_removed
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.importing.scans import import_scan

REGION_LOST = (
    "its glands were traced only within a region, which a mask does not keep, so they now count for the whole lid; "
    "export the study as outlines to keep the region"
)
SECONDS_BETWEEN_COMMITS = 0.5  # each commit waits for the disk, for about as long as reading a picture takes

_Step = Callable[[], Iterable[Event]]


@dataclass(frozen=True)
class _CopiedPicture:
    """A picture whose file has been copied into the study. `details` are what the file and its name say."""

    original: str
    fingerprint: str
    size: Size
    details: Details
    assumed_depth: AssumedDepth | None


@dataclass
class _Pending:
    """What has been read for one picture, and is not in the database yet."""

    target: Target
    picture: _CopiedPicture | None = None  # None if the picture is a case of the study already
    is_further_lid: bool = False  # of a page, and so with no file of its own
    layers: dict[Layer, Tracing] = field(default_factory=dict)
    files: dict[Layer, Path] = field(default_factory=dict)  # where each layer came from
    from_masks: set[Layer] = field(default_factory=set)

    def add_layer(self, layer: Layer, tracing: Tracing, file: Path) -> None:
        self.layers[layer] = tracing
        self.files[layer] = file


class Intake:
    """Stores what a survey has found. Run the survey first.

    `rows` are those of the import's table, and `mgd1k_pictures` is that data set's folder if it is being imported.
    """

    def __init__(
        self, study: Study, request: Import, survey: Survey, rows: Sequence[TableRow], mgd1k_pictures: Path | None
    ) -> None:
        self._study = study
        self._request = request
        self._survey = survey
        self._mgd1k_pictures = mgd1k_pictures
        self._rows_by_stem = {image_key(row.stem or row.image): row for row in rows if row.image}
        self._ghost_marks = GhostMarks(request.gland_table, request.encoding) if request.gland_table else None
        self._pending: list[_Pending] = []
        self._names_by_fingerprint: dict[str, str] = {}
        self._added_counts: Counter[Kind] = Counter()
        self._outlined_count = 0
        self._first_changed_id: int | None = None
        self.has_stored_outlines = False
        self.case_ids: list[int] = []  # of the import's pictures and scans, whether or not they were new
        self.new_case_ids: set[int] = set()  # of its pictures
        self.files_by_case: dict[int, Path] = {}  # where each of its pictures came from

    @cached_property
    def _masks(self) -> MaskReader:
        return MaskReader(self._survey.masks)

    def run(self, absent_stems: Collection[str] = ()) -> Iterator[Event]:
        """Imports every file. One that cannot be read is reported and passed over, but a database fault raises.

        The pictures with the folded `absent_stems` are known to be missing, so their masks and rows go unmentioned.
        """
        steps = self._steps()
        next_commit = 0.0
        for done, step in enumerate(steps):
            yield Progress("Importing", done, len(steps))
            try:
                yield from step()
            except StorageError:
                raise
            except EXPECTED_ERRORS as error:
                yield Failure(describe(error))
            if time.monotonic() > next_commit or done + 1 == len(steps):
                yield from self._commit()
                next_commit = time.monotonic() + SECONDS_BETWEEN_COMMITS
        yield from self._survey.masks.report_missing(self._survey.gland_masks, absent_stems)
        if self._ghost_marks:
            yield from map(Notice, self._ghost_marks.remarks)
            yield from self._ghost_marks.report_unused(absent_stems)

    def summary(self) -> Imported:
        """Returns the job's last event, which says what `run` added."""
        first_case_id = self.case_ids[0] if self.case_ids else self._first_changed_id
        outlines = f"outlines for {count_of(self._outlined_count, 'image')}"
        if not self._survey.files and self._outlined_count:
            return Imported(f"Read {outlines} into {self._study.name}.", first_case_id)
        if not self._survey.files and self._ghost_marks:
            return Imported(f"Read the ghost marks into {self._study.name}.", first_case_id)

        if self._outlined_count and not self._added_counts.total():
            return Imported(f"Read {outlines} into {self._study.name}. No image is new.", first_case_id)

        kinds = list(self._added_counts) or [Kind.IMAGE]
        added = " and ".join(count_of(self._added_counts[kind], kind) for kind in kinds)
        message = f"Added {added} to {self._study.name}"
        if self._outlined_count:
            message += f", and read {outlines}"
        if not_added := len(self._survey.files) - self._added_counts.total():
            message += f"; {not_added} were there already or failed"
        return Imported(f"{message}.", first_case_id)

    def _steps(self) -> list[_Step]:
        """Returns a call for each file to import, and for each case of the study that gets outlines or ghost marks."""
        steps: list[_Step] = []
        for path in self._survey.files:
            steps.append(partial(self._import_scan if is_scan(path) else self._read_picture, path))
        for target in self._survey.targets:
            if target.case_id:
                steps.append(partial(self._read_outlines_of_case, target))
        # A table of ghosts may come by itself, after the outlines.
        if self._ghost_marks and not self._request.paths:
            with self._study.reading() as db:
                images = cases.all_cases(db, Kind.IMAGE)
            for case in images:
                if self._ghost_marks.mentions(case.stem):
                    steps.append(partial(self._mark_ghosts_of_case, case, self._ghost_marks))
        return steps

    def _import_scan(self, path: Path) -> Iterator[Event]:
        yield from self._commit()  # Cases must keep the order of their files.
        imported = yield from import_scan(self._study, path, self._request)
        if imported:
            self.case_ids.append(imported.case_id)
            self._count_file(Kind.SCAN, is_new=imported.is_new)

    def _count_file(self, kind: Kind, *, is_new: bool) -> None:
        self._added_counts[kind] += 1 if is_new else 0  # a count of 0 still makes the summary name the kind

    def _read_picture(self, path: Path) -> Iterator[Event]:
        """Copies a picture into the study, and reads its masks and outlines."""
        picture = read_picture(path)
        size = Size(*picture.pixels.shape)
        details = self._details_of(path, picture)
        copied = _CopiedPicture(
            self._study.keep_original(path), fingerprint_of(picture.pixels), size, details, picture.assumed_depth
        )
        lids = [_Pending(Target.of_file(path), copied)]
        for target in sorted(self._survey.further_lids.get(path, []), key=lambda target: natural_order(target.stem)):
            lids.append(_Pending(target, copied, is_further_lid=True))
        self._pending += lids  # first, so that the picture is stored even if its outlines fail
        for note in picture.notes:
            yield Notice(f"{path}: {note}")
        for pending in lids:
            yield from self._read_masks(pending)
            yield from self._read_outlines(pending)

    def _read_masks(self, pending: _Pending) -> Iterator[Event]:
        layers = yield from self._masks.layers_of(pending.target, self._request)
        for layer, (tracing, file) in layers.items():
            if self._request.person.may_edit:
                pending.add_layer(layer, tracing, file)
                pending.from_masks.add(layer)
            else:
                yield Notice(f"{file}: not imported, as clinicians can import no outlines")

    def _details_of(self, path: Path, picture: Picture) -> Details:
        eye, lid = eye_and_lid_in_name(path.stem)
        details = Details(visit_day=picture.day, eye=picture.eye or eye, lid=lid, mm_per_pixel=picture.mm_per_pixel)
        if self._mgd1k_pictures in path.parents:
            return replace(details, subject=mgd1k.subject_of(path.stem), device=mgd1k.DEVICE)
        return details

    def _read_outlines_of_case(self, target: Target) -> Iterator[Event]:
        pending = _Pending(target)
        self._pending.append(pending)
        yield from self._read_outlines(pending)

    def _read_outlines(self, pending: _Pending) -> Iterator[Event]:
        """Adds the layers that the survey found outlines for. A layer that has come from a mask is kept."""
        placement = self._survey.placement(pending.target, self._request.labels, self._request.roles)
        if placement.files and not self._request.person.may_edit:
            yield Notice(f"{placement.files[0]}: not imported, as clinicians can import no outlines")
            return
        yield from placement.remarks()

        for layer, tracing in layers_of(placement).items():
            file = placement.file_of(layer)
            if layer in pending.from_masks:
                yield Notice(f"{file}: not used: its {layer} outlines, as {pending.files[layer]} is imported")
            else:
                pending.add_layer(layer, tracing, file)
        if pending.layers:
            self._outlined_count += 1

        if glands := pending.layers.get(Layer.GLANDS):
            stem = pending.target.stem
            row = self._rows_by_stem.get(folded(stem))
            if row and row.traced is Extent.REGION and glands.region is None:
                yield Notice(f"{pending.files[Layer.GLANDS]}: {REGION_LOST}")
            glands = self._with_extent_and_separation(glands, row)
            if self._ghost_marks:
                roi_names = {} if Layer.GLANDS in pending.from_masks else gland_names(placement)
                glands = self._ghost_marks.apply(glands, stem, roi_names)
            pending.layers[Layer.GLANDS] = glands

    def _with_extent_and_separation(self, glands: Tracing, row: TableRow | None) -> Tracing:
        """Adds what a mask cannot say but a table or the request can: where glands were traced, and if one by one."""
        separated = glands.separated
        if row and row.separated is not None:
            separated = row.separated
        extent = glands.extent
        if extent is Extent.WHOLE:
            extent = Extent.CENTRAL if row and row.traced is Extent.CENTRAL else self._request.traced
        return replace(glands, extent=extent, separated=separated)

    def _mark_ghosts_of_case(self, case: Case, marks: GhostMarks) -> list[Event]:
        """Applies ghost marks to the glands that an earlier import gave a case. This step has nothing to report."""
        with self._study.reading() as db:
            glands = revisions.annotation_at(db, case.current_id).layers.get(Layer.GLANDS)
        if glands and glands.origin.source is Source.IMPORT:
            pending = _Pending(Target.of_case(self._study, case))
            pending.add_layer(Layer.GLANDS, marks.apply(glands, case.stem, roi_names={}), marks.path)
            self._pending.append(pending)
        return []

    def _commit(self) -> list[Event]:
        """Stores all that is pending in one transaction, and returns the events once that has ended."""
        batch = self._pending
        self._pending = []
        events: list[Event] = []
        if batch:
            with self._study.writing() as db:
                for pending in batch:
                    events += self._store(db, pending)
        return events

    def _store(self, db: Connection, pending: _Pending) -> Iterator[Event]:
        """Stores one picture's layers, and first its case if the picture came with this import."""
        target = pending.target
        case_id = target.case_id
        if pending.picture:
            same_picture = self._name_of_same_picture(db, pending.picture.fingerprint, target.name)
            case_id, is_new = self._add_case(db, target.name, pending.picture)
            case = cases.get_case(db, case_id)
            if case.size != pending.picture.size:
                yield Failure(f"{target.path}: the study has it at its thumbnail's size; import it under another name")
                return
            has_outlines = bool(pending.layers) and not case.removed_by
            lid_ids = [case_id] if is_new else self._listed_lids(db, case_id, has_outlines=has_outlines)
            for lid_id in lid_ids:
                self._apply_request(db, lid_id)
            yield from (CaseChanged(lid_id) for lid_id in lid_ids if lid_id != case_id)
            self.case_ids += lid_ids
            self.files_by_case[case_id] = target.path
            if not pending.is_further_lid:
                self._count_file(Kind.IMAGE, is_new=is_new)
            if case.removed_by:
                yield notice_on_removed(target.path, case)
                return
            if same_picture and is_new and not pending.is_further_lid:
                yield Notice(f"{target.path}: the same picture as {same_picture}, which is already in the study")
        assert case_id is not None
        if self._first_changed_id is None:
            self._first_changed_id = case_id
        if pending.layers:
            yield from self._store_layers(db, case_id, pending)
        yield CaseChanged(case_id)

    def _store_layers(self, db: Connection, case_id: int, pending: _Pending) -> list[Failure]:
        """Stores a picture's layers, with the way up and the doubt that an exported table gives them."""
        self.has_stored_outlines = True
        layers = Annotation(pending.layers)
        row = self._rows_by_stem.get(folded(pending.target.stem))
        if row and row.quarter_turns:
            layers = layers.lying_at(row.quarter_turns)
        doubt = row.doubt if row and row.doubt else ""
        return store_layers(db, case_id, layers.layers, pending.files, self._request, pending.from_masks, doubt)

    def _name_of_same_picture(self, db: Connection, fingerprint: str, name: str) -> str | None:
        """Returns the name of the first case with these pixels, or None if the picture called `name` is the first."""
        if fingerprint in self._names_by_fingerprint:
            return self._names_by_fingerprint[fingerprint]
        earlier = cases.cases_with_picture(db, fingerprint)
        first_name = earlier[0].name if earlier else None
        self._names_by_fingerprint[fingerprint] = first_name or name
        return first_name

    def _add_case(self, db: Connection, name: str, picture: _CopiedPicture) -> tuple[int, bool]:
        """Returns a picture's case and whether it is new."""
        case_id, is_new = cases.add_case(db, name, picture.original, picture.fingerprint, picture.size)
        if is_new:
            cases.update_case(db, case_id, Source.IMPORT, **picture.details.known())
            self.new_case_ids.add(case_id)
        if picture.assumed_depth and white_of(db, picture.original) is None:
            keep_depth(db, picture.original, KeptDepth(picture.assumed_depth.least_white, picture.assumed_depth))
        return case_id, is_new

    def _listed_lids(self, db: Connection, case_id: int, *, has_outlines: bool) -> list[int]:
        """Returns the cases of a picture that comes again. If it has been cut, its own may have been dropped."""
        lid_ids = [lid.id for lid in lids_of_page(db, cases.get_case(db, case_id)) if not lid.removed_by]
        if has_outlines and case_id not in lid_ids:  # they bring it back
            lid_ids.append(case_id)
        return lid_ids

    def _apply_request(self, db: Connection, case_id: int) -> None:
        """Gives a case the request's subject, day, device and scale, whether or not it is new."""
        request = self._request
        details = Details(request.subject, request.visit_day, device=request.device, mm_per_pixel=request.mm_per_pixel)
        cases.update_case(db, case_id, Source.IMPORT, **details.known())


def fingerprint_of(pixels: Array) -> str:
    """Returns a hash that is equal for equal pixels, whatever the format of their file."""
    shape = np.array(pixels.shape, "<i8")
    return hashlib.sha256(shape.tobytes() + pixels.tobytes()).hexdigest()
