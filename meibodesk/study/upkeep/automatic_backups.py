"""The backups of its records that a study keeps in its own folder, and which of them it lets go."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import sqlalchemy as sql
from filelock import FileLock, Timeout

from meibodesk.errors import FileError
from meibodesk.study import schema
from meibodesk.study.folder import BACKUPS_FOLDER, LOCAL_DATABASE, Study
from meibodesk.study.upkeep.backups import write_backup
from meibodesk.study.upkeep.check import storage_faults
from meibodesk.study.upkeep.copies import records_copy, writing_to
from meibodesk.study.upkeep.erasing import compact

INTERVAL = timedelta(hours=1)
# Beside the newest backups, the last one stays from each of the latest days and weeks that have any.
NEWEST_KEPT = 3
DAYS_KEPT = 5
WEEKS_KEPT = 4
_NAME_FORMAT = "records-%Y-%m-%d-%H%M%S-UTC.zip"


def automatic_backups(study: Study) -> dict[datetime, Path]:
    """Returns the study's automatic backups by their times, the newest first."""
    by_time = {}
    for path in (study.root / BACKUPS_FOLDER).glob("*.zip"):
        with suppress(ValueError):  # someone's own file
            by_time[datetime.strptime(path.name, _NAME_FORMAT)] = path
    return dict(sorted(by_time.items(), reverse=True))


def is_backup_due(study: Study) -> bool:
    """Says whether the newest backup is old and, as far as can be told without opening the database, outdated."""
    now = schema.now()
    # One from a computer whose clock is ahead must not put the next off.
    past = [time for time in automatic_backups(study) if time <= now]
    if not past:
        return True
    newest_time = past[0]
    if now - newest_time < INTERVAL:
        return False
    if study.marker.database:
        return True
    last_written = datetime.fromtimestamp((study.root / LOCAL_DATABASE).stat().st_mtime, UTC)
    return last_written.replace(tzinfo=None) >= newest_time


def backups_lock(study: Study, wait_seconds: float) -> FileLock:
    """Returns the lock that whoever makes or deletes automatic backups holds."""
    folder = study.existing_folder() / BACKUPS_FOLDER
    folder.mkdir(exist_ok=True)
    return FileLock(folder / ".lock", timeout=wait_seconds, thread_local=False)


def back_up_if_due(study: Study) -> None:
    """Makes an automatic backup if it is time for one, unless someone else is making it."""
    if not is_backup_due(study):
        return
    with study.reading() as db:
        if db.scalar(sql.select(schema.cases.c.id).limit(1)) is None:
            return
    with suppress(Timeout), backups_lock(study, wait_seconds=0):
        back_up_records(study)


def back_up_records(study: Study) -> None:
    """Makes an automatic backup, and deletes those that it outdates. The caller holds `backups_lock`."""
    compact(study)
    folder = study.root / BACKUPS_FOLDER
    archive = folder / schema.now().strftime(_NAME_FORMAT)
    with records_copy(study, fallback=folder) as copy:
        with writing_to(copy, name=str(study.folder)) as db:
            if fault := next(storage_faults(db), None):  # it must never take the place of a sound backup
                raise FileError(study.folder, fault)
        list(write_backup(study, copy, archive, files=None))
    backups = automatic_backups(study)
    for time in backups.keys() - times_to_keep(backups):
        backups[time].unlink()


def times_to_keep(times: Iterable[datetime]) -> set[datetime]:
    """Returns the times of the backups that stay."""
    newest_first = sorted(times, reverse=True)
    last_of_day: dict[object, datetime] = {}
    last_of_week: dict[object, datetime] = {}
    for time in newest_first:
        last_of_day.setdefault(time.date(), time)
        last_of_week.setdefault(time.isocalendar()[:2], time)
    days = list(last_of_day.values())
    weeks = list(last_of_week.values())
    return {*newest_first[:NEWEST_KEPT], *days[:DAYS_KEPT], *weeks[:WEEKS_KEPT]}
