"""Cases: each is one picture or one scan, with whose it is and how far its work has come."""

from collections import defaultdict, namedtuple
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from typing import Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy import ColumnElement, Connection, Row

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded, free_stem, natural_order, safe_stem
from meibodesk.layers import Source
from meibodesk.lids.framing import Framing
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.pages import Box
from meibodesk.lids.terms import Eye, Lid
from meibodesk.study.database import in_batches, setting, upsert
from meibodesk.study.schema import assignments, cases, devices, doubts, heads, kept_heads, progress, subjects
from meibodesk.study.subjects import subject_id
from meibodesk.study.terms import Details, Kind, Status

ERASED_SETTING = "erased cases"  # their ids
# A `Case` has none of these, and decoding them would slow a list of thousands.
_UNREAD_COLUMNS = ("kind", "folded_stem", "subject_id", "mm_per_pixel", "added_at", "set_by_people")


class CaseGoneError(MeiboDeskError):
    """The study no longer has a case: it was erased, or an older backup has taken the study's place."""


class ScanSize(NamedTuple):
    """How many vertices and faces a scan has, and the length in millimetres of its file's unit."""

    vertices: int
    faces: int
    mm_per_unit: float


@dataclass(frozen=True)
class Case:
    """One picture or one scan of a study, as it was when it was read from the database."""

    id: int
    name: str  # the name of the file that was imported or, for a further lid of a page, its stem with that suffix
    stem: str  # unique in the study; exported files are named by it
    original: str  # the name of the stored copy; see `Study.original_path`
    fingerprint: str  # equal for equal pixels or vertices, whatever the file's format
    size: Size  # 0 x 0 for a scan
    details: Details
    lid_source: Source | None  # who said whether the lid is upper or lower
    status: Status
    current_id: str | None  # the revision that the case opens at
    predrawn_id: str | None  # the revision in which a model drew it from nothing
    undrawn: bool  # whether any layer is still to be drawn
    certainty: float | None  # how sure the model was of its pre-drawing
    assignees: tuple[str, ...]
    chosen_at: datetime | None  # when a person last picked it from several pictures of one lid and visit
    excluded: str  # why it is left out of the results, or empty
    scan: ScanSize | None = None  # None for a picture
    page_name: str | None = None  # the name of the imported file, once that has been cut
    box: Box | None = None  # the lid's part of the picture; None until a model or a person has cut it
    dropped: bool = False  # it is in no list: a person has removed its box, or only a table has named it so far
    quarter_turns: int = 0  # with which it is shown, anticlockwise
    turned_by: Source | None = None
    doubt: str = ""  # why its current revision is not to be trusted, or empty
    removed_by: str | None = None  # who has set it aside; it is then in no list until it is restored
    tags: tuple[str, ...] = ()
    is_read_blind: bool = False  # by its assignees
    has_other_versions: bool = False  # people's work stands beside its current revision

    @property
    def is_unsettled(self) -> bool:
        """Whether the lead has yet to settle between people's versions, which blind readers may still be making."""
        return self.is_read_blind or self.has_other_versions

    @property
    def is_listed(self) -> bool:
        return not self.dropped and self.removed_by is None

    @property
    def image(self) -> str:
        """The name of the file that it came from, which the lids of a page share."""
        return self.page_name or self.name

    @property
    def framing(self) -> Framing:
        """The part of the picture that is shown, and which way up."""
        return Framing(self.box or Box.whole(self.size), self.quarter_turns)

    @property
    def is_on_page(self) -> bool:
        """Whether its lid has only a part of the picture."""
        return self.page_box is not None

    @property
    def page_box(self) -> Box | None:
        """Its lid's part of the picture, or None if it has the whole."""
        return None if self.box == Box.whole(self.size) else self.box

    @property
    def kind(self) -> Kind:
        return Kind.SCAN if self.scan else Kind.IMAGE


def add_case(db: Connection, name: str, original: str, fingerprint: str, size: Size | ScanSize) -> tuple[int, bool]:
    """Adds a case, and returns its id and whether it is new. The same file under the same name is the same case."""
    known_id = db.scalar(sql.select(cases.c.id).where(cases.c.original == original, cases.c.name == name))
    if known_id:
        return known_id, False

    stem = _unused_stem(db, name)
    # An erased case's id is never used again, as an edit that waits on another computer may still name it.
    case_id = max([db.scalar(sql.select(sql.func.max(cases.c.id))) or 0, *erased_ids(db)]) + 1
    insert = cases.insert().values(
        id=case_id,
        kind=Kind.SCAN if isinstance(size, ScanSize) else Kind.IMAGE,
        name=name,
        stem=stem,
        folded_stem=folded(stem),
        original=original,
        fingerprint=fingerprint,
        **size._asdict(),  # the fields of either kind of size are named as the columns are
    )
    db.execute(insert)
    db.execute(progress.insert().values(case_id=case_id, status=Status.NEW, undrawn=True))
    return case_id, True


def erased_ids(db: Connection) -> list[int]:
    return list(setting(db, ERASED_SETTING) or [])


def _unused_stem(db: Connection, file_name: str) -> str:
    """Returns a file's stem, with a number added if a case has it already: a device may give every picture one name."""
    wanted = safe_stem(PurePath(file_name).stem)
    is_same = cases.c.folded_stem == folded(wanted)
    if not db.scalar(sql.select(cases.c.id).where(is_same)):
        return wanted
    is_numbered = cases.c.folded_stem.startswith(f"{folded(wanted)}-", autoescape=True)
    taken = set(db.scalars(sql.select(cases.c.folded_stem).where(is_same | is_numbered)))
    return free_stem(wanted, lambda stem: folded(stem) in taken)


def is_stem_taken(db: Connection, stem: str) -> bool:
    return db.scalar(sql.select(cases.c.id).where(cases.c.folded_stem == folded(stem))) is not None


def update_case(db: Connection, case_id: int, source: Source, **changes: Any) -> None:
    """Changes what is known about a case. `source` is recorded with the lid, the turn, and all that a person sets.

    The keywords are the fields of `Details`, `excluded`, `chosen_at` and `quarter_turns`. None clears a value.
    `facts` are added to those that the case has.
    """
    if source is Source.PERSON:
        changes["set_by_people"] = sorted(details_set_by_people(db, case_id) | changes.keys())
    if "subject" in changes:
        code = changes.pop("subject")
        changes["subject_id"] = subject_id(db, code) if code else None
    if "excluded" in changes:
        changes["excluded"] = changes["excluded"] or ""
    if "lid" in changes:
        changes["lid_source"] = source if changes["lid"] else None
    if "quarter_turns" in changes:
        changes["turned_by"] = source
    if changes.get("device"):
        upsert(db, devices, [{"name": changes["device"]}])
    if "facts" in changes:
        known_facts = db.scalar(sql.select(cases.c.facts).where(cases.c.id == case_id))
        changes["facts"] = known_facts | changes["facts"]
    if changes:
        db.execute(cases.update().where(cases.c.id == case_id).values(changes))


def set_tags(db: Connection, case_id: int, tags: Collection[str]) -> None:
    db.execute(cases.update().filter_by(id=case_id).values(tags=sorted(tags, key=natural_order) or None))


def tags_in_use(db: Connection) -> set[str]:
    return {tag for tags in db.scalars(sql.select(cases.c.tags).where(cases.c.tags.is_not(None))) for tag in tags}


def details_set_by_people(db: Connection, case_id: int) -> set[str]:
    """Returns the keywords of `update_case` that people have given for a case, as opposed to imports and models."""
    return set(db.scalar(sql.select(cases.c.set_by_people).filter_by(id=case_id)) or ())


def update_progress(db: Connection, case_id: int, **changes: object) -> None:
    """Changes how far a case has come. The keywords are the columns of the `progress` table."""
    db.execute(progress.update().where(progress.c.case_id == case_id).values(changes))


def bring_back(db: Connection, case_id: int) -> None:
    """Puts a dropped lid in the lists again. Whatever gives it outlines must do so, or they would vanish with it."""
    db.execute(cases.update().filter_by(id=case_id, dropped=True).values(dropped=False))


def get_case(db: Connection, case_id: int) -> Case:
    """Returns a case, even one that was removed or dropped from its page, which no list of cases has."""
    found = cases_where(db, cases.c.id == case_id, with_dropped=True, with_removed=True)
    if not found:
        raise CaseGoneError("The case is no longer in the study.")
    return found[0]


def all_cases(db: Connection, kind: Kind | None = None) -> list[Case]:
    """Returns every case, or those of one kind. Like all lists of cases here, it is in the order of their import."""
    if kind is None:
        return cases_where(db, sql.true())
    return cases_where(db, cases.c.kind == kind)


def some_cases(db: Connection, ids: Collection[int]) -> list[Case]:
    return [case for batch in in_batches(sorted(ids)) for case in cases_where(db, cases.c.id.in_(batch))]


def cases_of_subject(db: Connection, code: str) -> list[Case]:
    subject_ids = sql.select(subjects.c.id).where(subjects.c.folded_code == folded(code))
    return cases_where(db, cases.c.subject_id.in_(subject_ids))


def cases_with_picture(db: Connection, fingerprint: str) -> list[Case]:
    """Returns the cases whose pixels, or vertices, have this fingerprint."""
    return cases_where(db, cases.c.fingerprint == fingerprint)


def list_marks(db: Connection) -> dict[int, tuple[object, ...]]:
    """Returns for each case's id a value that changes when its row in a list does. It is quicker to read than cases."""
    details = (cases.c.subject_id, cases.c.visit_day, cases.c.eye, cases.c.lid, cases.c.device, cases.c.excluded)
    standing = (progress.c.status, progress.c.current_id, cases.c.removed_by, cases.c.dropped, cases.c.tags)
    marks = {row[0]: tuple(row) for row in db.execute(sql.select(cases.c.id, *details, *standing).join(progress)).all()}
    for row in db.execute(assignments.select().where(assignments.c.open).order_by("person")):
        marks[row.case_id] += (row.person, row.blind_start, row.submitted_id)
    return marks


def device_scales(db: Connection) -> dict[str, float | None]:
    """Returns each camera's millimetres per pixel by its name, or None where that is not known."""
    return {row.name: row.mm_per_pixel for row in db.execute(devices.select().order_by(devices.c.name))}


def set_device_scale(db: Connection, name: str, mm_per_pixel: float | None) -> None:
    """Sets the scale of a camera's pictures that have none of their own. None forgets it."""
    upsert(db, devices, [{"name": name, "mm_per_pixel": mm_per_pixel}])


def _has_head_elsewhere(table: sql.Table, *conditions: ColumnElement[bool]) -> sql.Exists:
    """Returns the condition that a table of heads has one for the case, anywhere but at its current revision."""
    is_elsewhere = table.c.revision_id.is_distinct_from(progress.c.current_id)
    return sql.exists().where(table.c.case_id == progress.c.case_id, is_elsewhere, *conditions)


def _case_rows_query() -> sql.Select[Any]:
    """Returns the query for all that `_as_case` needs."""
    scale = sql.func.coalesce(cases.c.mm_per_pixel, devices.c.mm_per_pixel).label("scale")
    is_open_doubt = (doubts.c.revision_id == progress.c.current_id) & doubts.c.cleared_by.is_(None)
    tables = cases.join(progress).outerjoin(subjects).outerjoin(devices).outerjoin(doubts, is_open_doubt)
    has_other_versions = (_has_head_elsewhere(heads, heads.c.live) | _has_head_elsewhere(kept_heads)).label(
        "has_other_versions"
    )
    own = [column for column in cases.c if column.name not in _UNREAD_COLUMNS]
    columns = sql.select(*own, progress, subjects.c.code, scale, doubts.c.reason, has_other_versions)
    return columns.select_from(tables).order_by(cases.c.id)


_CASE_ROWS = _case_rows_query()  # building it takes longer than running it for one case
# A named tuple's fields are read in a tenth of the time of a `Row`'s.
_CaseRow: Any = namedtuple("_CaseRow", _CASE_ROWS.selected_columns.keys())  # type: ignore[misc]


def cases_where(
    db: Connection, condition: ColumnElement[bool], *, with_dropped: bool = False, with_removed: bool = False
) -> list[Case]:
    """Reads the cases that meet a condition on the `cases` table, in two queries however many there are."""
    if not with_dropped:
        condition &= ~cases.c.dropped
    if not with_removed:
        condition &= cases.c.removed_by.is_(None)
    assignments_by_case = defaultdict(list)
    open_assignments = sql.select(assignments).join(cases).where(condition, assignments.c.open).order_by("person")
    for row in db.execute(open_assignments):
        assignments_by_case[row.case_id].append(row)

    rows: Iterable[Any] = map(_CaseRow._make, db.execute(_CASE_ROWS.where(condition)).all())
    return [_as_case(row, assignments_by_case.get(row.id, ())) for row in rows]


# Each enum's members by their stored text. Looking one up here takes a tenth of the time of calling the enum.
_EYES = {None: None} | {eye.value: eye for eye in Eye}
_LIDS = {None: None} | {lid.value: lid for lid in Lid}
_SOURCES = {None: None} | {source.value: source for source in Source}
_STATUSES = {status.value: status for status in Status}


def _as_case(row: Any, open_assignments: Sequence[Row[Any]]) -> Case:
    """Makes a case of its row, and those of its open assignments."""
    details = Details(
        subject=row.code,
        visit_day=row.visit_day,
        eye=_EYES[row.eye],
        lid=_LIDS[row.lid],
        device=row.device,
        mm_per_pixel=row.scale,
        clinician_grade=row.clinician_grade,
        facts=row.facts,
    )
    return Case(
        id=row.id,
        name=row.name,
        stem=row.stem,
        original=row.original,
        fingerprint=row.fingerprint,
        size=Size(row.height or 0, row.width or 0),
        details=details,
        lid_source=_SOURCES[row.lid_source],
        status=_STATUSES[row.status],
        current_id=row.current_id,
        predrawn_id=row.predrawn_id,
        undrawn=row.undrawn,
        certainty=row.certainty,
        assignees=tuple(assignment.person for assignment in open_assignments),
        chosen_at=row.chosen_at,
        excluded=row.excluded,
        scan=ScanSize(row.vertices, row.faces, row.mm_per_unit) if row.vertices else None,
        page_name=row.page_name,
        box=Box(*row.box) if row.box else None,
        dropped=row.dropped,
        quarter_turns=row.quarter_turns,
        turned_by=_SOURCES[row.turned_by],
        doubt=row.reason or "",
        removed_by=row.removed_by,
        tags=tuple(row.tags or ()),
        is_read_blind=any(assignment.blind_start for assignment in open_assignments),
        has_other_versions=row.has_other_versions,
    )
