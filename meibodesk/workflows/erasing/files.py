"""Taking erased cases out of the files in a study's folder, other than its database and its runs."""

import csv
import shutil
import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from meibodesk.files import require_closed
from meibodesk.formats.json_files import read_json, write_json
from meibodesk.formats.tables.spreadsheets import ENCODING, csv_cell, write_csv
from meibodesk.study.cases import Case
from meibodesk.study.folder import (
    BACKUPS_FOLDER,
    CACHE_FOLDER,
    KEYS_FOLDER,
    LOCAL_DATABASE,
    ORIGINALS_FOLDER,
    RUNS_FOLDER,
    SNAPSHOTS_FOLDER,
    Study,
)
from meibodesk.study.terms import MARKER
from meibodesk.study.upkeep.automatic_backups import automatic_backups
from meibodesk.study.upkeep.moving import LEFT_DATABASES
from meibodesk.study.upkeep.scratch import delete_abandoned
from meibodesk.wording import count_of, some_of
from meibodesk.workflows.cohorts.records import Snapshot
from meibodesk.workflows.erasing.plan import Erasure
from meibodesk.workflows.lids.stored import evidence_path

# A file that no record names may belong to an import that is under way, unless it is older than this.
ABANDONED_AFTER_SECONDS = 60
# How `files.replacing` names a file until it is whole.
_UNFINISHED_FILES = "." + "[0-9a-f]" * 32 + "*"


def clean_snapshots(study: Study, erasure: Erasure) -> Iterator[str]:
    """Takes the cases out of each snapshot, and says so in its methods. Yields the names of those that it changes."""
    for path in sorted((study.root / SNAPSHOTS_FOLDER).glob("[!.]*.json")):
        snapshot = read_json(path, Snapshot)
        kept = [
            record
            for record in snapshot.records
            if record.case_id not in erasure.case_ids and not erasure.is_subject(record.details.subject)
        ]
        if len(kept) == len(snapshot.records):
            continue
        methods = snapshot.methods
        kept_reasons = {record.excluded for record in kept}
        for reason in {record.excluded for record in snapshot.records} - kept_reasons - {""}:
            methods = methods.replace(f"{reason}: ", "since erased: ")  # someone typed it, so it could name a person
        erased = count_of(len(snapshot.records) - len(kept), "image")
        methods += f" The tables lack {erased} that the lab erased after these counts were made."
        write_json(path, replace(snapshot, records=kept, methods=methods), Snapshot)
        yield snapshot.name


def require_keys_closed(study: Study) -> None:
    """Raises `OSError` if a key is open in Excel. A second try could not report on the keys that were cleaned."""
    for path in _keys(study):
        require_closed(path)


def _keys(study: Study) -> list[Path]:
    return sorted((study.root / KEYS_FOLDER).glob("[!.]*.csv"))


def clean_keys(study: Study, erasure: Erasure, remaining: Collection[Case]) -> Iterator[str]:
    """Takes the cases out of the keys of de-identified exports. Yields, for each, how to find them in that export."""
    other_images = {csv_cell(case.image) for case in remaining}
    for path in _keys(study):
        with path.open(encoding=ENCODING, newline="") as file:
            reader = csv.DictReader(file)
            rows = list(reader)
        erased = [row for row in rows if _is_erased(row, erasure, other_images)]
        if erased and reader.fieldnames:
            stems = some_of([row["stem"] for row in erased], limit=len(erased))
            yield f"In the de-identified export whose key is {path.name}, delete {stems}."
            write_csv(path, [reader.fieldnames, *(list(row.values()) for row in rows if row not in erased)])


def _is_erased(row: dict[str, str], erasure: Erasure, other_images: Collection[str]) -> bool:
    """Says whether a row of a key is an erased case's, though its subject may have been corrected since."""
    if erasure.subject and row["real_subject"] == csv_cell(erasure.subject):
        return True
    namesakes = [case for case in erasure.cases if row["real_image"] == csv_cell(case.image)]
    if "case_id" in row:
        return any(row["case_id"] == str(case.id) for case in namesakes)
    # The keys of release 0.1 have only names, and a device may give all its pictures the same one.
    if row["real_image"] not in other_images:
        return bool(namesakes)
    return any(row["real_subject"] in ("", csv_cell(case.details.subject)) for case in namesakes)


def clean_cache(study: Study, remaining: Collection[Case]) -> None:
    """Empties the cache, except for the remaining lids' evidence, which only drawing them again would bring back."""
    kept = {evidence_path(study, case.id) for case in remaining}
    for path in sorted((study.root / CACHE_FOLDER).rglob("*"), reverse=True):
        if not path.is_dir() and path not in kept:
            path.unlink(missing_ok=True)


def delete_originals(study: Study, erased: Collection[str], in_use: Collection[str]) -> None:
    """Deletes the erased originals, and whatever interrupted jobs have left anywhere, as that may be a copy of one."""
    for original in erased:
        study.original_path(original).unlink(missing_ok=True)
    unused = [path for path in (study.root / ORIGINALS_FOLDER).glob("*/*") if path.name not in in_use]
    for path in [*unused, *study.root.rglob(_UNFINISHED_FILES)]:
        if path.exists() and time.time() - path.stat().st_mtime > ABANDONED_AFTER_SECONDS:
            _delete(path)


def delete_older_databases(study: Study) -> None:
    """Deletes the automatic backups, and the SQLite files that moves have left. The caller holds `backups_lock`."""
    older = [*automatic_backups(study).values(), *study.root.glob(LEFT_DATABASES)]
    if study.marker.database:
        older += study.root.glob(f"{LOCAL_DATABASE}*")
    for path in older:
        path.unlink()
    delete_abandoned(study.root / BACKUPS_FOLDER)


def peoples_files(study: Study) -> list[Path]:
    """Returns what people have put in the study's folder, such as exports, reports and backups. It is left alone."""
    own_names = {MARKER, BACKUPS_FOLDER, CACHE_FOLDER, KEYS_FOLDER, ORIGINALS_FOLDER, RUNS_FOLDER, SNAPSHOTS_FOLDER}
    at_top = [path for path in study.root.glob("[!.]*") if not path.name.startswith(LOCAL_DATABASE)]
    archives = set((study.root / BACKUPS_FOLDER).glob("*.zip")) - set(automatic_backups(study).values())
    return sorted([*(path for path in at_top if path.name not in own_names), *archives])


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
