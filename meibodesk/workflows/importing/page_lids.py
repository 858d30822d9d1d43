"""Importing the results of a page, which come as masks or outlines named `page`, `page-2` and so on."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import shapely
from sqlalchemy import Connection

from meibodesk.errors import FileError
from meibodesk.formats.pictures.images import read_picture
from meibodesk.lids.pages import Box, find_panels
from meibodesk.progress import CaseChanged, Event
from meibodesk.study import cases, pages, runs
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.workflows.importing.case_tables import TableRow
from meibodesk.workflows.importing.finding import image_key
from meibodesk.workflows.lids.cutting import forget_details_from_name, outlines_of

MAX_STRAY_PX = 8  # by which outlines may pass the side of the photograph that they were drawn on


def page_stem(stem: str) -> str:
    """Returns `page` for a stem such as `page-2`, which may be that of a further lid. Otherwise it is empty."""
    numbered = re.fullmatch(r"(.+)-([2-9]|[1-9]\d)", stem)
    return numbered[1] if numbered else ""


def is_page(picture: Path) -> bool:
    return bool(_panels_of(picture))


def _panels_of(picture: Path) -> list[Box]:
    """Returns the photographs on a picture. One that cannot be read has none, and whatever imports it says why."""
    try:
        status = picture.stat()
        return _panels_of_version(picture, (status.st_mtime_ns, status.st_size))
    except (FileError, OSError):
        return []


@lru_cache(maxsize=16)  # each of a page's lids and layers asks
def _panels_of_version(picture: Path, _version: tuple[int, int]) -> list[Box]:
    return find_panels(read_picture(picture).pixels)


def restore_pages(study: Study, case_ids: Sequence[int], rows: Sequence[TableRow]) -> Iterator[Event]:
    """Gives their boxes to the imported lids that came with outlines, and that were cut from a page before.

    A box comes from the table's row, or else it is the photograph that the outlines lie in.
    """
    rows_by_stem = {image_key(row.stem or row.image): row for row in rows if row.image and row.page_box}
    cases_by_original = defaultdict(list)
    with study.reading() as db:
        for case_id in dict.fromkeys(case_ids):
            case = cases.get_case(db, case_id)
            if not case.scan and not case.dropped:
                cases_by_original[case.original].append(case)
    for namesakes in cases_by_original.values():
        first = min(namesakes, key=lambda case: len(case.name))
        lids = [first, *(case for case in namesakes if page_stem(image_key(case.name)) == image_key(first.name))]
        if len(lids) > 1 or image_key(first.name) in rows_by_stem:
            yield from _restore_page(study, lids, rows_by_stem)


def _restore_page(study: Study, lids: list[Case], rows_by_stem: Mapping[str, TableRow]) -> list[Event]:
    """Makes one page of cases with the same picture, of which the first has the shortest name."""
    first = lids[0]
    panels = _panels_of(study.original_path(first.original))
    events: list[Event] = []
    with study.writing() as db:
        for lid in lids:
            box = _box_of(db, lid, rows_by_stem.get(image_key(lid.name)), panels)
            if box:
                pages.set_box(db, lid, box, page_name=first.image)
                if len(lids) > 1:
                    forget_details_from_name(db, lid)
                events.append(CaseChanged(lid.id))
    return events


def _box_of(db: Connection, lid: Case, row: TableRow | None, panels: list[Box]) -> Box | None:
    """Returns the box that holds an uncut lid's imported outlines, or None if it has none of either."""
    if lid.box or not runs.has_outlines_by_people(db, lid.id):
        return None
    outlines = outlines_of(db, lid)
    picture = shapely.box(*Box.whole(lid.size))
    for box in [row.page_box, *panels] if row and row.page_box else panels:
        area = shapely.box(*box)
        if picture.covers(area) and (area.buffer(MAX_STRAY_PX).covers(outlines) or (row and outlines.is_empty)):
            return box
    return None
