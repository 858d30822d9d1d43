"""Recording the rows of a lab's table with the cases, subjects and visits that they are about."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.layers import Source
from meibodesk.progress import CaseChanged, Event, Failure, Notice
from meibodesk.study.cases import Case, all_cases, cases_of_subject, get_case, update_case
from meibodesk.study.folder import Study
from meibodesk.study.pages import DETAILS_OF_ONE_LID, await_lid, lids_of_page
from meibodesk.study.splits import choose_split, subject_unit, units_of
from meibodesk.study.subjects import record_facts
from meibodesk.study.terms import Details
from meibodesk.wording import count_of
from meibodesk.workflows.importing.case_tables import TableRow
from meibodesk.workflows.importing.finding import image_key
from meibodesk.workflows.importing.folders import PictureFolders
from meibodesk.workflows.importing.page_lids import is_page, page_stem
from meibodesk.workflows.importing.table_changes import TableChanges
from meibodesk.workflows.lids import deriving


def apply_table(
    study: Study, path: Path, rows: Sequence[TableRow], files: Mapping[int, Path], only_ids: Collection[int] | None
) -> Iterator[Event]:
    """Applies the rows of the table at `path` to the whole study, and reports those that fit no case or several.

    A row for a further lid of a page that is still to be cut is kept for that lid. `files` says where the cases that
    have just been imported came from. With `only_ids`, the rows are about those cases alone, and name their files.
    """
    cases_by_key = defaultdict(list)
    with study.reading() as db:
        for case in all_cases(db):
            if only_ids is None:
                for key in {image_key(case.name), folded(case.stem)}:
                    cases_by_key[key].append(case)
            elif case.id in only_ids:
                cases_by_key[image_key(case.name)].append(case)
    pages = [_page_of_absent_lid(study, row, cases_by_key) for row in rows]  # this may read pictures

    folders = PictureFolders(files.values())
    changes = TableChanges(path)
    events: list[Event] = []  # held back until the transaction has ended
    unmatched = []
    without_images: dict[str, list[TableRow]] = defaultdict(list)  # rows about subjects, by why they match no case
    with study.writing() as db:
        matches_by_row = []
        for row, page in zip(rows, pages, strict=True):
            if page is None:
                matches_by_row.append(_in_given_folder(row, _cases_named_in(row, cases_by_key), files, folders))
            elif page.box is None:
                number = image_key(_lid_name(row)).rpartition("-")[2]
                matches_by_row.append([await_lid(db, page, f"{page.stem}-{number}")])
            else:
                matches_by_row.append([])  # and the row is not given to the page's first lid

        named_ids = {matches[0].id for matches in matches_by_row if len(matches) == 1}
        rival_rows = _rival_rows(rows, matches_by_row)
        for row, matches in zip(rows, matches_by_row, strict=True):
            try:
                if row.image is None:
                    if reason := _describe_subject(db, row, changes):
                        without_images[reason].append(row)
                elif rival := rival_rows.get(row.line):
                    raise MeiboDeskError(f"not used, as line {rival.line} says otherwise of {matches[0].name}")
                elif len(matches) == 1:
                    _describe_case(db, matches[0], row, changes)
                    other_ids = _describe_rest_of_page(db, matches[0], row, named_ids, changes)
                    if not matches[0].dropped:
                        events += map(CaseChanged, [matches[0].id, *other_ids])
                elif matches:
                    raise MeiboDeskError(f"several cases are named {row.image}; add a column 'stem' to tell them apart")
                else:
                    unmatched.append(row)
            except MeiboDeskError as error:
                events.append(Failure(f"{path}: line {row.line}: {error}"))
    yield from events
    yield from changes.notices()

    for reason, kept_rows in without_images.items():
        example = f"from line {kept_rows[0].line} ({kept_rows[0].details.subject})"
        yield Notice(f"{path}: {len(kept_rows):,} of {count_of(len(rows), 'row')} match no image, {example}: {reason}.")
    if unmatched:
        first = unmatched[0]
        message = (
            f"{path}: no image in the study matches {count_of(len(unmatched), 'row')}, "
            f"from line {first.line} ({_lid_name(first)})"
        )
        yield Failure(message) if len(unmatched) == len(rows) else Notice(message)


def _cases_named_in(row: TableRow, cases_by_key: Mapping[str, list[Case]]) -> list[Case]:
    """Returns the cases that a row may be about. Among namesakes, its stem decides, and then the image's suffix."""
    stem = row.stem or ""
    image = row.image or ""
    namesakes = cases_by_key.get(image_key(stem)) or cases_by_key.get(image_key(image), [])
    by_stem = [case for case in namesakes if folded(case.stem) == folded(stem)]
    by_file_name = [case for case in namesakes if folded(case.name) == folded(PureWindowsPath(image).name)]
    return by_stem or by_file_name or namesakes


def _in_given_folder(
    row: TableRow, namesakes: list[Case], files: Mapping[int, Path], folders: PictureFolders
) -> list[Case]:
    """Drops the cases that came from another folder than the one that a row gives its image."""
    given = PureWindowsPath(row.image or "").parent
    return [case for case in namesakes if case.id not in files or not folders.is_elsewhere(given, files[case.id])]


def _rival_rows(rows: Sequence[TableRow], matches_by_row: Sequence[list[Case]]) -> dict[int, TableRow]:
    """Returns, by a row's line, another row that names the same case in another way and differs about it."""
    rows_by_case = defaultdict(list)
    for row, matches in zip(rows, matches_by_row, strict=True):
        if len(matches) == 1:
            rows_by_case[matches[0].id].append(row)
    rivals = {}
    for first, *others in rows_by_case.values():
        for other in others:
            if other.details != first.details:
                rivals[first.line] = other
                rivals[other.line] = first
    return rivals


def _page_of_absent_lid(study: Study, row: TableRow, cases_by_key: Mapping[str, list[Case]]) -> Case | None:
    """Returns a page's own case if the row names a further lid of it, such as `page-2`, that the study lacks."""
    key = image_key(_lid_name(row))
    pages = cases_by_key.get(page_stem(key), [])
    if key in cases_by_key or len(pages) != 1 or pages[0].scan:
        return None
    (page,) = pages
    if page.is_on_page or row.page_box or is_page(study.original_path(page.original)):
        return page
    return None


def _lid_name(row: TableRow) -> str:
    return row.stem or row.image or ""


def _describe_rest_of_page(
    db: Connection, case: Case, row: TableRow, named_ids: set[int], changes: TableChanges
) -> list[int]:
    """Passes a row that names a page's file to the page's lids that have no row, and returns their ids.

    They get what is true of a whole page, such as the subject and the date.
    """
    if row.stem or not case.is_on_page or case.name != case.image:
        return []
    shared = {name: value for name, value in row.details.known().items() if name not in DETAILS_OF_ONE_LID}
    others = [lid for lid in lids_of_page(db, case) if lid.id not in named_ids]
    for other in others:
        update_case(db, other.id, Source.IMPORT, **changes.allowed(db, other, shared))
    return [other.id for other in others]


def _describe_case(db: Connection, case: Case, row: TableRow, changes: TableChanges) -> None:
    deriving.describe_case(db, case, changes.allowed(db, case, row.details.known()))
    if row.excluded:
        update_case(db, case.id, Source.IMPORT, excluded=row.excluded)
    if row.split:
        updated = get_case(db, case.id)  # the row may have given it a subject
        choose_split(db, units_of(updated)[0], row.split, row.details.subject or case.name)


def _describe_subject(db: Connection, row: TableRow, changes: TableChanges) -> str | None:
    """Applies a row that names no image to its subject's cases, or to those of the visit, eye and lid that it gives.

    The lab's own columns are recorded with the subject or the visit, unless the row is about one eye or lid.
    Returns why the row matches no case, or None if it matches some.
    """
    details = row.details
    code = details.subject or ""
    of_cases = replace(details, subject=None, visit_day=None, eye=None, lid=None)
    if details.eye or details.lid:
        record_facts(db, code, details.visit_day, {})  # With no facts, this only adds the subject and the visit.
    else:
        record_facts(db, code, details.visit_day, details.facts)
        of_cases = replace(of_cases, facts={})
    of_subject = cases_of_subject(db, code)
    selected = [case for case in of_subject if _is_selected_by(details, case)]
    for case in selected:
        update_case(db, case.id, Source.IMPORT, **changes.allowed(db, case, of_cases.known()))
    if row.split:
        choose_split(db, subject_unit(code), row.split, code)
    return None if selected else _why_unmatched(details, of_subject)


def _why_unmatched(wanted: Details, of_subject: Sequence[Case]) -> str:
    if not of_subject:
        return "the study has no image of that subject"
    if wanted.visit_day and any(case.details.visit_day is None for case in of_subject):
        return "the row has a date, and the subject's images have none; date the images, or drop the column of dates"
    return "the subject has no image of that date, eye and lid"


def _is_selected_by(wanted: Details, case: Case) -> bool:
    return (
        wanted.visit_day in (None, case.details.visit_day)
        and wanted.eye in (None, case.details.eye)
        and wanted.lid in (None, case.details.lid)
    )
