"""Correcting where a page is cut into lids."""

from collections.abc import Sequence
from math import ceil, floor
from pathlib import PurePath

import shapely
from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.tables.cells import eye_and_lid_in_name
from meibodesk.layers import Source
from meibodesk.lids.pages import Box, in_reading_order
from meibodesk.study import cases, heads, pages, revisions, runs
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person

MIN_BOX_SIDE_PX = 32


def cut_page(study: Study, case_id: int, boxes: Sequence[Box], person: Person) -> list[int]:
    """Cuts a case's picture into these boxes, and returns the ids of their cases in reading order.

    With no boxes, it is one picture. Each case goes with the box that its lid lies in, and a box with no case gets a
    new one. A case whose box has changed is left for pre-drawing, unless it has someone's work, which its box
    then grows to hold. A case with no box is dropped; if it has someone's work, this raises and changes nothing.
    """
    if not person.may_edit:
        raise MeiboDeskError("Clinicians can look at where a page is cut, but not change it.")
    with study.writing() as db:
        case = cases.get_case(db, case_id)
        wanted = _checked_boxes(boxes, Box.whole(case.size))
        _refuse_boxes_on_removed_lids(db, case, wanted)
        lids = [lid for lid in pages.lids_of_page(db, case, with_dropped=True) if not pages.is_awaited(lid)]
        worked_on = {lid.id for lid in lids if runs.is_touched(db, lid.id)}
        lids_by_box = _match(db, lids, wanted, worked_on)

        kept_ids = {lid.id for lid in lids_by_box.values()}
        for lid in lids:
            if lid.id not in kept_ids:
                pages.drop_lid(db, lid.id)
        for box, lid in lids_by_box.items():
            has_work = lid.id in worked_on
            pages.set_box(db, lid, _grown_round(outlines_of(db, lid), box, case) if has_work else box)
            if box != lid.framing.box and not has_work:
                pages.forget_drawing(db, lid.id)
        if len(wanted) > 1 and not case.is_on_page:
            forget_details_from_name(db, case)
        return [lids_by_box[box].id if box in lids_by_box else pages.add_lid(db, case, box) for box in wanted]


def details_from_name(case: Case) -> list[str]:
    """Returns which of "eye" and "lid" a case has just as its file's name gives them, and from no person."""
    eye, lid = eye_and_lid_in_name(PurePath(case.name).stem)
    names = []
    if eye and eye is case.details.eye:
        names.append("eye")
    if lid and lid is case.details.lid and case.lid_source is Source.IMPORT:
        names.append("lid")
    return names


def forget_details_from_name(db: Connection, case: Case) -> None:
    """Clears the eye and the lid that a page's name gave, as nothing says which of its lids they are true of."""
    cases.update_case(db, case.id, Source.IMPORT, **dict.fromkeys(details_from_name(case)))


def _checked_boxes(boxes: Sequence[Box], whole: Box) -> list[Box]:
    """Returns the boxes in reading order, or the whole picture's if there are none. Refuses one that cannot be used."""
    for box in boxes:
        if min(box.size) < MIN_BOX_SIDE_PX or not shapely.box(*whole).covers(shapely.box(*box)):
            raise MeiboDeskError(f"A box must lie on the picture, and be at least {MIN_BOX_SIDE_PX} pixels each way.")
    return in_reading_order(list(set(boxes))) or [whole]


def _refuse_boxes_on_removed_lids(db: Connection, case: Case, boxes: Sequence[Box]) -> None:
    """Raises an error if a box would bring a removed lid back into the results, as part of another case."""
    for lid in pages.removed_lids_of_page(db, case):
        middle = shapely.box(*lid.framing.box).centroid
        if any(shapely.box(*box).covers(middle) for box in boxes):
            raise MeiboDeskError(
                f"A box lies on {lid.name}, which {lid.removed_by} has removed. The lab lead can restore it first."
            )


def _match(db: Connection, lids: list[Case], boxes: list[Box], worked_on: set[int]) -> dict[Box, Case]:
    """Gives each lid the first free box that it lies in. Those with work choose first, and dropped ones last."""
    lids_by_box: dict[Box, Case] = {}
    for lid in sorted(lids, key=lambda lid: (lid.id not in worked_on, lid.dropped)):
        free = [box for box in boxes if box not in lids_by_box]
        middle = _middle_of(db, lid, has_work=lid.id in worked_on)
        fitting = [box for box in free if middle is None or shapely.box(*box).covers(middle)]
        if fitting:
            lids_by_box[lid.box if lid.box in fitting else fitting[0]] = lid
        elif lid.id in worked_on:
            raise MeiboDeskError(
                f"{lid.name} has someone's work, so it needs a box of its own round its lid. "
                "To leave it out of the results, exclude it under Details."
            )
    return lids_by_box


def _middle_of(db: Connection, lid: Case, *, has_work: bool) -> shapely.Point | None:
    """Returns the middle of a lid's work, or else of its box. None means that it may be anywhere on the picture."""
    if has_work and (outlines := outlines_of(db, lid)):
        return outlines.centroid
    return shapely.box(*lid.framing.box).centroid if lid.is_on_page else None


def outlines_of(db: Connection, lid: Case) -> shapely.GeometryCollection:
    """Returns the outlines of a lid as it stands, for whoever has a version of it."""
    outlines = []
    for revision_id in {lid.current_id, *(head.revision_id for head in heads.live_heads(db, lid.id))}:
        outlines += [shape.outline for _, shape in revisions.annotation_at(db, revision_id).every_shape()]
    return shapely.GeometryCollection(outlines)


def _grown_round(outlines: shapely.GeometryCollection, box: Box, case: Case) -> Box:
    """Returns the smallest box on a case's picture that holds both, so that no outline is hidden outside its box."""
    left, top, right, bottom = shapely.GeometryCollection([outlines, shapely.box(*box)]).bounds
    height, width = case.size
    return Box(max(0, floor(left)), max(0, floor(top)), min(width, ceil(right)), min(height, ceil(bottom)))
