"""Pre-drawing one picture of a study, which includes cutting it if it is a page. Importing this imports torch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from meibodesk.arrays import Array
from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.measuring.measurements import measure
from meibodesk.lids.pages import find_panels
from meibodesk.lids.predrawing.hints import Hints
from meibodesk.models.lids.model import Drawing
from meibodesk.progress import CaseChanged, Event, Notice
from meibodesk.study import cases, pages, revisions, runs
from meibodesk.study.cases import Case
from meibodesk.study.doubts import add_doubt
from meibodesk.study.folder import Study
from meibodesk.study.revisions import Revision
from meibodesk.study.terms import Status
from meibodesk.workflows.cases.model_revisions import is_unchanged, save_model_revision
from meibodesk.workflows.lids.cutting import details_from_name, forget_details_from_name
from meibodesk.workflows.lids.drawing import Drawer
from meibodesk.workflows.lids.framed_drawing import (
    SIDES_ON_A_PAGE,
    DrawnLid,
    begin_every_lid,
    begin_in_box,
    doubt_about,
)
from meibodesk.workflows.lids.measuring import Keepable, keep_measures, to_keep
from meibodesk.workflows.lids.stored import case_pixels, keep_evidence

CUT_BY_HAND = "choose Case › Cut the page into lids"
UNCUT_PAGE = f"it seems to be a page, and was not cut as it has someone's work; {CUT_BY_HAND}"


def begin_picture(study: Study, drawer: Drawer, case: Case, *, redraw: bool) -> Callable[[], list[Event]]:
    """Runs the networks on a case's picture. This may be on another thread, so it stores nothing.

    The call that it returns stores the lids, and gives a `CaseChanged` for each, with any notices.
    """
    with study.reading() as db:
        given = Annotation() if redraw else revisions.annotation_at(db, case.current_id)
        may_cut = case.box is None and not runs.has_outlines_by_people(db, case.id)
        further_lids = pages.sides_of_further_lids(db, case) if may_cut else []
    picture = _Picture(study, drawer, case, case_pixels(study, case), given, redraw)
    hints = Hints(quarter_turns=case.quarter_turns if case.turned_by is Source.PERSON else None)
    known_lid = None if case.lid_source is Source.MODEL else case.details.lid

    if may_cut and not given.layers:
        first_lid = None if "lid" in details_from_name(case) else known_lid
        finish_lids = begin_every_lid(drawer, picture.pixels, [first_lid, *further_lids], known_lid, hints)
        return lambda: list(picture.store(finish_lids()))

    finish_drawing = begin_in_box(drawer, picture.pixels, case.box, known_lid, given, hints)
    notices = []
    if case.box is None and find_panels(picture.pixels):
        notices.append(Notice(f"{case.name}: {UNCUT_PAGE}"))
    return lambda: [*picture.store([DrawnLid(finish_drawing(), box=None)]), *notices]


@dataclass(frozen=True)
class _Picture:
    """A case that is being drawn, as it was when that began, with the layers that it had."""

    study: Study
    drawer: Drawer
    case: Case
    pixels: Array
    given: Annotation
    redraw: bool

    def store(self, lids: list[DrawnLid]) -> Iterator[Event]:
        """Saves the lids in one transaction, so that a page is never half cut. Someone's work meanwhile prevents it."""
        if lids[0].drawing.annotation == self.given:
            return
        all_measures = [
            to_keep(measure(lid.drawing.annotation, self.pixels, box=lid.box or self.case.box)) for lid in lids
        ]
        with self.study.writing() as db:
            if not self._may_store(db, cuts=lids[0].box is not None):
                return
            case_ids = self._cut(db, lids)
            for case_id, lid, measures in zip(case_ids, lids, all_measures, strict=True):
                self._save(db, cases.get_case(db, case_id), lid.drawing, measures)
            stored = [cases.get_case(db, case_id) for case_id in case_ids]
            missing = pages.awaited_lids(db, self.case) if self.case.box is None else []

        for case_id, lid in zip(case_ids, lids, strict=True):
            if lid.drawing.evidence:
                keep_evidence(self.study, case_id, lid.drawing.evidence)
        for case in stored:
            yield CaseChanged(case.id)
            if case.status is Status.NO_EYELID:
                yield Notice(f"{case.name}: {case.status}")
        if len(stored) > 1:
            stems = ", ".join(case.stem for case in stored)
            yield Notice(f"{self.case.name}: a page of {len(stored)} lids ({stems}). {SIDES_ON_A_PAGE}")
        for absent in missing:
            yield Notice(f"{self.case.name}: a table names the lid {absent.stem}, which was not found; {CUT_BY_HAND}")

    def _may_store(self, db: Connection, *, cuts: bool) -> bool:
        """Says whether the case is as it was drawn. Blind work leaves its current revision alone, but forbids a cut."""
        if cuts and runs.has_outlines_by_people(db, self.case.id):
            return False
        return is_unchanged(db, self.case, redraw=self.redraw)

    def _cut(self, db: Connection, lids: list[DrawnLid]) -> list[int]:
        """Returns a case's id for each lid. On a page, each case gets its box, and all but the first are new."""
        first_box, *other_boxes = (lid.box for lid in lids)
        if first_box is None:
            return [self.case.id]
        first = cases.get_case(db, self.case.id)
        pages.set_box(db, first, first_box)
        if other_boxes:
            forget_details_from_name(db, first)
        return [first.id, *(pages.add_lid(db, first, box) for box in other_boxes if box)]

    def _save(self, db: Connection, case: Case, drawing: Drawing, measures: Keepable) -> None:
        """Makes a drawing the case's current revision, and records what the model saw and doubts."""
        annotation = drawing.annotation
        summary = "Add missing layers" if self.given.layers else "Pre-draw"
        revision = Revision(case.id, case.current_id, self.drawer.origin.name, Source.MODEL, summary)
        save_model_revision(db, case, revision, annotation, Status.NO_EYELID if annotation.no_eyelid else None)
        add_doubt(db, revision.id, doubt_about(drawing) or self._doubt_that_stays(case))
        keep_measures(db, dict.fromkeys(Layer, revision.id), case.page_box, measures)
        if not self.given.layers:
            cases.update_progress(db, case.id, predrawn_id=revision.id, certainty=drawing.certainty)
        if drawing.lid and case.lid_source in (None, Source.MODEL):
            cases.update_case(db, case.id, Source.MODEL, lid=drawing.lid)
        if case.turned_by is not Source.PERSON:
            cases.update_case(db, case.id, Source.MODEL, quarter_turns=annotation.quarter_turns)

    def _doubt_that_stays(self, case: Case) -> str:
        """Returns the case's doubt if the outlines that it is about are kept, and only layers are added to them."""
        return case.doubt if self.given.layers else ""
