"""The lids of a page: cases that share one original, and each have a box of it.

The file's own case stands for the first lid. A further lid is named after its stem, as `page-2.png`. Cutting deletes
no case: one whose box is removed is *dropped*, and comes back if a box is put there again. A table may describe a lid
before its page is cut. That lid is *awaited*: a dropped case with no box, which the cut then takes up.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import PurePath

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.files import folded, safe_stem
from meibodesk.layers import Source
from meibodesk.lids.pages import Box
from meibodesk.lids.terms import Lid
from meibodesk.study import cases, schema
from meibodesk.study.assignments import assign, assignments_of, save_assignment
from meibodesk.study.cases import Case
from meibodesk.study.terms import Status

# The details that describe one lid, and so never pass to the other lids of its page.
DETAILS_OF_ONE_LID = ("eye", "lid", "clinician_grade")
MAX_LIDS_ON_A_PAGE = 32  # far more than any device exports


def lids_of_page(db: Connection, case: Case, *, with_dropped: bool = False) -> list[Case]:
    """Returns the cases that come from the same imported file as this one. An uncut picture has just its own."""
    return cases.cases_where(db, _is_of_same_file(case), with_dropped=with_dropped)


def removed_lids_of_page(db: Connection, case: Case) -> list[Case]:
    is_removed = schema.cases.c.removed_by.is_not(None)
    return cases.cases_where(db, _is_of_same_file(case) & is_removed, with_removed=True)


def _is_of_same_file(case: Case) -> sql.ColumnElement[bool]:
    columns = schema.cases.c
    return (columns.original == case.original) & (sql.func.coalesce(columns.page_name, columns.name) == case.image)


def is_awaited(lid: Case) -> bool:
    return lid.dropped and lid.page_name is not None and lid.box is None and lid.name != lid.page_name


def awaited_lids(db: Connection, case: Case) -> list[Case]:
    """Returns the lids that a table has named on this case's page, and that no cut has taken up."""
    return [lid for lid in lids_of_page(db, case, with_dropped=True) if is_awaited(lid)]


def set_box(db: Connection, case: Case, box: Box, page_name: str | None = None) -> None:
    """Gives a case its box, and brings it back if it was dropped. The whole picture's box says that it is no page.

    `page_name` is for a lid that was imported under a name of its own, as from an export of its page.
    """
    _update(db, case.id, page_name=page_name or case.image, box=list(box), dropped=False)


def await_lid(db: Connection, first: Case, stem: str) -> Case:
    """Returns the case that the lid with this stem has, or will have once the page of the case `first` is cut."""
    name = stem + PurePath(first.image).suffix
    case_id, is_new = cases.add_case(db, name, first.original, first.fingerprint, first.size)
    if is_new:
        _update(db, case_id, page_name=first.image, dropped=True)
    return cases.get_case(db, case_id)


def add_lid(db: Connection, first: Case, box: Box) -> int:
    """Gives a further lid of a page its case, with the first free stem of `page-2`, `page-3`, …, and returns its id.

    It has the subject, visit, device, scale, facts, turn and assignments of the lid `first`, unless a table has said
    otherwise.
    """
    lid = await_lid(db, first, next(_further_stems(db, first)))
    set_box(db, lid, box, first.image)
    share_details(db, first, lid)
    if first.turned_by is Source.PERSON:
        cases.update_case(db, lid.id, Source.PERSON, quarter_turns=first.quarter_turns)
    for assignment in assignments_of(db, first.id):
        if assignment.open:
            save_assignment(db, replace(assignment, case_id=lid.id, submitted_id=None))
    return lid.id


def sides_of_further_lids(db: Connection, first: Case) -> list[Lid | None]:
    """Returns, as far as a table has said, whether the page's second lid and those after it are upper or lower."""
    sides_by_stem = {folded(lid.stem): lid.details.lid for lid in awaited_lids(db, first)}
    if not sides_by_stem:
        return []
    return [sides_by_stem.get(folded(stem)) for stem in islice(_further_stems(db, first), MAX_LIDS_ON_A_PAGE)]


def _further_stems(db: Connection, first: Case) -> Iterator[str]:
    """Yields the stems that the next lids of a page would get: those that are free, or that await such a lid."""
    awaited_stems = {folded(lid.stem) for lid in awaited_lids(db, first)}
    for number in count(2):
        stem = f"{safe_stem(PurePath(first.image).stem)}-{number}"
        if folded(stem) in awaited_stems or not cases.is_stem_taken(db, stem):
            yield stem


def share_details(db: Connection, first: Case, lid: Case) -> None:
    """Gives a lid the subject, visit, device, scale and facts of its page's `first`, where it has none of its own."""
    columns = schema.cases.c
    shared = sql.select(columns.subject_id, columns.visit_day, columns.device, columns.mm_per_pixel)
    values = db.execute(shared.where(columns.id == first.id)).one()._asdict()
    own_values = db.execute(shared.where(columns.id == lid.id)).one()._asdict()
    values |= {name: value for name, value in own_values.items() if value is not None}
    _update(db, lid.id, facts={**first.details.facts, **lid.details.facts}, **values)


def drop_lid(db: Connection, case_id: int) -> None:
    """Takes a case out of every list, table and export."""
    assign(db, case_id, [], blind_start=None)
    _update(db, case_id, dropped=True)


def forget_drawing(db: Connection, case_id: int) -> None:
    """Makes a case undrawn again, so that pre-drawing takes it up. Its revisions stay in the history."""
    cases.update_progress(
        db, case_id, status=Status.NEW, current_id=None, predrawn_id=None, undrawn=True, certainty=None
    )


def _update(db: Connection, case_id: int, **values: object) -> None:
    db.execute(schema.cases.update().filter_by(id=case_id).values(values))
