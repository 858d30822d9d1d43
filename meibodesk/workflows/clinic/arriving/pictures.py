"""What the files of a visit say about themselves, before any is stored."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

from sqlalchemy import Connection

from meibodesk.arrays import Array
from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.files import folded
from meibodesk.formats.pictures.images import as_8_bit, day_in_exif, read_picture
from meibodesk.formats.tables.cells import eye_and_lid_in_name
from meibodesk.lids.exposure import well_exposed
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.geometry.scaling import resize
from meibodesk.progress import Failure, Notice
from meibodesk.study import cases, schema
from meibodesk.study.cases import Case
from meibodesk.study.database import put_setting, setting
from meibodesk.study.folder import Study
from meibodesk.study.terms import Details, Kind
from meibodesk.wording import some_of
from meibodesk.workflows.importing.finding import find_files
from meibodesk.workflows.importing.intake import fingerprint_of
from meibodesk.workflows.importing.name_patterns import NamePattern

MAX_PICTURES = 24  # four lids, each taken six times
MAX_CODE_LENGTH = 80
PREVIEW_SIDE_PX = 240
_PATTERNS_SETTING = "name patterns"  # by device
_ISO_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d-\d\d-\d\d(?!\d)")


@dataclass(frozen=True)
class ArrivedPicture:
    """One file, with the day, the eye and the lid that it or its name gives. `known` are cases with the same pixels."""

    path: Path
    details: Details
    preview: Array  # small, and of 8 bits
    fingerprint: str
    saved_at: datetime
    known: Sequence[Case]

    def read_by(self, pattern: NamePattern | None) -> Details:
        """Returns its details, with those that it lacks filled in from a pattern, if its name fits that."""
        if pattern is None:
            return self.details
        readings = [each.read([self.path.name], dates=None)[0] for each in (pattern, pattern.ignoring_date())]
        by_pattern = next((reading for reading in readings if isinstance(reading, Details)), Details())
        return replace(by_pattern, **self.details.known())

    def doubt_on_date(self, pattern: NamePattern | None) -> str:
        """Returns why the date in its name cannot be read, if its name fits the pattern and the file has no other."""
        if pattern is None or self.details.visit_day:
            return ""
        (reading,) = pattern.read([self.path.name], dates=None)
        (without_date,) = pattern.ignoring_date().read([self.path.name], dates=None)
        return reading.partition(";")[0] if isinstance(reading, str) and isinstance(without_date, Details) else ""

    def obstacle(self, subject: str, day: date) -> str:
        """Returns why it cannot be filed under this visit, or nothing. A picture never moves from another visit."""
        for case in self.known:
            details = case.details
            if case.removed_by:
                return f"the study has this picture, as {case.name}, which {case.removed_by} has removed"
            if details.subject and folded(details.subject) != folded(subject):
                return f"the study has this picture under the subject {details.subject}, as {case.name}"
            if details.subject and details.visit_day not in (None, day):
                return f"the study has this picture under the visit of {details.visit_day}, as {case.name}"
        return ""


def read_arrivals(study: Study, paths: Sequence[Path]) -> Iterator[ArrivedPicture | Failure | Notice]:
    """Yields the pictures among some files and folders. Raises an error if there are more than a visit has."""
    files = yield from find_files(paths, [Kind.IMAGE])
    if len(files) > MAX_PICTURES:
        raise MeiboDeskError(
            f"These are {len(files):,} pictures, and one visit has at most {MAX_PICTURES}. "
            "To add those of several patients, import them."
        )
    for path in files:
        try:
            yield _read(study, path)
        except FileError as error:
            yield Failure(str(error))


def _read(study: Study, path: Path) -> ArrivedPicture:
    picture = read_picture(path)
    eye, lid = eye_and_lid_in_name(path.stem)
    day = picture.day or day_in_exif(path) or _day_in_name(path.stem)
    fingerprint = fingerprint_of(picture.pixels)
    with study.reading() as db:
        known = cases.cases_where(db, schema.cases.c.fingerprint == fingerprint, with_removed=True)
    height, width = (max(1, side * PREVIEW_SIDE_PX // max(picture.pixels.shape)) for side in picture.pixels.shape)
    preview = resize(as_8_bit(well_exposed(picture.pixels)), Size(height, width))
    details = Details(visit_day=day, eye=picture.eye or eye, lid=lid)
    return ArrivedPicture(path, details, preview, fingerprint, datetime.fromtimestamp(path.stat().st_mtime), known)


def _day_in_name(stem: str) -> date | None:
    """Returns a name's one date such as 2025-03-25. Any other form could be a number, or be read in two ways."""
    with suppress(ValueError):
        (text,) = _ISO_DATE.findall(stem)
        return date.fromisoformat(text)
    return None


def day_of(pictures: Sequence[ArrivedPicture], pattern: NamePattern | None) -> date | None:
    """Returns the day that the pictures give, or None if none does. Raises an error if it is in doubt."""
    for picture in pictures:
        if doubt := picture.doubt_on_date(pattern):
            raise MeiboDeskError(f"In the name {picture.path.name}, {doubt}. Give the visit's date.")
    all_details = [picture.read_by(pattern) for picture in pictures]
    days = sorted({details.visit_day for details in all_details if details.visit_day})
    if len(days) > 1:
        raise MeiboDeskError(
            f"The pictures are of several days: {some_of(list(map(str, days)))}. Give the visit's date."
        )
    return days[0] if days else None


def subjects_in(all_details: Sequence[Details]) -> list[str]:
    """Returns the different subjects that the pictures' names give."""
    return sorted({folded(each.subject): each.subject for each in all_details if each.subject}.values())


def check_visit(subject: str, day: date) -> None:
    """Raises an error unless these can be a visit's subject and day."""
    if not subject.strip() or len(subject) > MAX_CODE_LENGTH:
        raise MeiboDeskError(f"Give the subject's code, of at most {MAX_CODE_LENGTH} characters.")
    if day > date.today():
        raise MeiboDeskError(f"The date {day} lies in the future.")


def pattern_of(db: Connection, camera: str | None) -> str:
    """Returns the pattern of file names that is remembered for a device, or nothing."""
    patterns: dict[str, str] = setting(db, _PATTERNS_SETTING) or {}
    return patterns.get(camera or "", "")


def remember_pattern(db: Connection, camera: str | None, pattern: str) -> None:
    put_setting(db, _PATTERNS_SETTING, {**(setting(db, _PATTERNS_SETTING) or {}), camera or "": pattern})
