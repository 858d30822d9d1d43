"""Exports the whole study as tables of subjects, lids and glands, with a data dictionary, in CSV and one workbook."""

import re
from collections import defaultdict
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.files import write_whole
from meibodesk.formats.new_folder import NewFolder
from meibodesk.formats.tables.spreadsheets import Value, write_csv, write_xlsx
from meibodesk.lids.terms import Eye, Lid
from meibodesk.progress import Event, Failure, Finished, Notice, Progress
from meibodesk.study.folder import Study
from meibodesk.wording import count_of
from meibodesk.workflows.cohorts.jaw_tables import jaw_tables
from meibodesk.workflows.cohorts.lab_numbers import limit_in
from meibodesk.workflows.cohorts.records import (
    Record,
    Snapshot,
    fact_names,
    grade_model_for,
    measure_records,
    notes_on_removed,
    read_snapshot,
    records_of,
)
from meibodesk.workflows.exporting import mark_columns
from meibodesk.workflows.exporting.de_identifying import DeIdentifier
from meibodesk.workflows.exporting.excluded import marked_sentence
from meibodesk.workflows.exporting.requests import ExportTables
from meibodesk.workflows.lids.columns import GLAND_COLUMNS, LID_COLUMNS, LID_MEASURES, gland_rows, lid_row
from meibodesk.workflows.lids.stored import case_pixels
from meibodesk.workflows.review.readings import READING_COLUMNS, reading_tables
from meibodesk.workflows.scans.results import COLUMNS as JAW_COLUMNS

Row = dict[str, Value]

# The columns that tell one visit from another. A de-identified export has `visit_day` in place of `visit_date`.
_VISIT_COLUMNS = ("subject", "visit_date", "visit_day")
_DICTIONARY_COLUMNS = ("table", "column", "unit", "meaning")
# At most five digits before the point, and no leading zero. So a code such as 007, or a record number, stays text.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,4})(\.\d+)?")


class _Description(NamedTuple):
    """What the data dictionary says of a column."""

    unit: str
    meaning: str


class _Sharing(NamedTuple):
    """What de-identifies an export, and the folder that its pictures go into."""

    de_identifier: DeIdentifier
    folder: Path


class _FactColumn(NamedTuple):
    """One of the lab's own columns. It is exported under `heading`, and `fact` is its name among a case's facts."""

    heading: str
    fact: str
    numeric: bool

    def value(self, record: Record) -> Value:
        text = record.details.facts.get(self.fact)
        if text is not None and self.numeric and limit_in(text) is None:
            return float(text)
        return text


def export_tables(study: Study, request: ExportTables, hidden_ids: Collection[int] = ()) -> Iterator[Event]:
    """Writes the tables into a new folder. A lid that cannot be read is named and left out."""
    if request.conflict:
        raise MeiboDeskError(request.conflict)
    records = records_of(study, request.snapshot, request.approved_only)
    records = [record for record in records if record.case_id not in hidden_ids]
    notes = notes_on_removed(study, request.snapshot)
    de_identifier = None
    if request.de_identify:
        de_identifier = DeIdentifier(study, records, keep=request.keep_columns, drop=request.drop_columns)
        records = de_identifier.records

    with NewFolder(request.out) as folder:
        sharing = _Sharing(de_identifier, folder.staging) if de_identifier else None
        tables = yield from _lid_tables(study, records, request.snapshot, sharing)
        lids = tables["lids"]
        tables |= yield from jaw_tables(study, request, hidden_ids)
        if request.readings:
            readings = yield from reading_tables(study, {record.case_id for record in records})
            tables |= readings
            if not any(readings.values()):
                notes.append("There is no table of readings, as no blind reading of these cases is finished.")
        _write_tables(folder.staging, tables)
        if de_identifier:
            de_identifier.write_warning(folder.staging)
            folder.finish(last_step=de_identifier.write_key)
            notes += de_identifier.notices()
        else:
            if request.snapshot:
                _describe_snapshot(folder.staging, read_snapshot(study, request.snapshot), notes)
            folder.finish()
            notes += _notes_on_excluded(lids)
    yield from map(Notice, notes)
    written = count_of(len(lids), "lid")
    if scans := tables.get("scans"):
        written += f" and {count_of(len(scans), 'scan')}"
    if request.snapshot:
        written += f", from the snapshot '{request.snapshot}',"
    yield Finished(f"Wrote the tables of {written} to {request.out}.")


def read_tables(
    study: Study, snapshot: str | None, approved_only: bool
) -> Generator[Event, None, dict[str, list[Row]]]:
    """Returns the tables of subjects, lids and glands that `export_tables` writes, and their dictionary."""
    tables = yield from _lid_tables(study, records_of(study, snapshot, approved_only), snapshot)
    return tables | {"dictionary": _dictionary(tables)}


def _lid_tables(
    study: Study, records: Sequence[Record], snapshot: str | None, sharing: _Sharing | None = None
) -> Generator[Event, None, dict[str, list[Row]]]:
    """Returns the tables of subjects, lids and glands."""
    grade_model = grade_model_for(study, snapshot)
    fact_columns = _fact_columns(fact_names(records), records)
    lids: list[Row] = []
    glands: list[Row] = []
    mark_counts = []
    results = measure_records(study, records, grade_model)
    for done, (record, (case, result)) in enumerate(zip(records, results, strict=True)):
        yield Progress("Measuring", done, len(records))
        if isinstance(result, FileError):
            yield Failure(str(result))
            continue
        if sharing:
            result = sharing.de_identifier.recode(record, result)
            sharing.de_identifier.write_pictures(sharing.folder, result, case_pixels(study, case))
        lid = lid_row(result)
        lid["counted"] = record.is_counted
        for name in ("excluded", "unsettled"):  # they come after `counted`, which keeps its place for scripts
            lid[name] = lid.pop(name)
        if sharing:
            lid = sharing.de_identifier.clean_row(record, lid)
        for column in fact_columns:
            lid[column.heading] = column.value(record)
        lids.append(lid)
        mark_counts.append(result.mark_counts)
        glands += [{"subject": result.details.subject, **gland} for gland in gland_rows(result)]

    mark_columns.add_mark_counts(lids, mark_counts)
    return {"subjects": _subject_rows(lids, fact_columns), "lids": lids, "glands": glands}


def _notes_on_excluded(lids: Sequence[Row]) -> list[str]:
    excluded = [lid for lid in lids if lid["excluded"]]
    notes = [marked_sentence(len(excluded))] if excluded else []
    if still_counted := sum(bool(lid["counted"]) for lid in excluded):
        notes.append(
            f"The table of subjects still counts {count_of(still_counted, 'lid')} excluded since the snapshot was "
            "frozen. Freeze a new one for figures without the excluded."
        )
    return notes


def _fact_columns(facts: Sequence[str], records: Sequence[Record]) -> list[_FactColumn]:
    """Returns a column for each fact. A fact with the name of one of MeiboDesk's own columns gets the prefix `lab_`."""
    own_columns = _own_descriptions()
    columns = []
    for fact in facts:
        heading = f"lab_{fact}" if fact in own_columns or fact.startswith(mark_columns.PREFIX) else fact
        texts = [record.details.facts.get(fact) for record in records]
        # A cell such as ">24" stays as it was typed, and does not turn the numbers round it into text.
        numeric = all(_PLAIN_NUMBER.fullmatch(text) or limit_in(text) is not None for text in texts if text)
        columns.append(_FactColumn(heading, fact, numeric))
    return columns


def _subject_rows(lids: Sequence[Row], fact_columns: Sequence[_FactColumn]) -> list[Row]:
    """Returns a row for each visit of each subject, made from the rows of its counted lids."""
    lids_by_visit = defaultdict(list)
    for lid in lids:
        if lid["subject"] and lid["counted"]:
            visit = tuple(lid.get(name) for name in _VISIT_COLUMNS)
            lids_by_visit[visit].append(lid)
    return [_visit_row(visit_lids, fact_columns) for visit_lids in lids_by_visit.values()]


def _visit_row(lids: Sequence[Row], fact_columns: Sequence[_FactColumn]) -> Row:
    """Sums up one visit's lids: each eye's meiboscore, the mean of each measurement, and the facts that they share."""
    first_lid = lids[0]
    row: Row = {name: first_lid[name] for name in _VISIT_COLUMNS if name in first_lid}
    row["lids"] = len(lids)
    for eye in Eye:
        eye_lids = [lid for lid in lids if lid["eye"] is eye and lid["lid"] in (Lid.UPPER, Lid.LOWER)]
        grades = _known_values(eye_lids, "meiboscore")
        row[_meiboscore_sum_column(eye)] = int(sum(grades)) if len(grades) == len(Lid) else None
    for name in _averaged_columns():
        values = _known_values(lids, name)
        row[name] = fmean(values) if values else None
    for column in fact_columns:
        lids_agree = len({lid[column.heading] for lid in lids}) == 1
        row[column.heading] = first_lid[column.heading] if lids_agree else None
    row["doubt"] = " ".join(f"{lid['stem']}: {lid['doubt']}" for lid in lids if lid["doubt"])
    return row


def _meiboscore_sum_column(eye: Eye) -> str:
    return f"meiboscore_sum_{eye.lower()}"


def _averaged_columns() -> list[str]:
    """Returns the names of the measurements that the subjects table averages, which are all but the grades."""
    return [column.name for column in LID_MEASURES if not column.name.endswith(("grade", "meiboscore"))]


def _known_values(rows: Sequence[Row], name: str) -> list[float]:
    values = [row[name] for row in rows]
    return [value for value in values if isinstance(value, int | float)]


def _write_tables(folder: Path, tables: Mapping[str, list[Row]]) -> None:
    """Writes each table that has rows, and the data dictionary: as CSV files, and as the sheets of one workbook."""
    sheets: dict[str, list[list[Value]]] = {}
    for table, rows in tables.items():
        if rows:
            sheets[table] = [[*rows[0]], *(list(row.values()) for row in rows)]
    sheets["dictionary"] = [[*_DICTIONARY_COLUMNS], *(list(row.values()) for row in _dictionary(tables))]

    for name, sheet in sheets.items():
        write_csv(folder / f"{name}.csv", sheet)
    write_xlsx(folder / "tables.xlsx", sheets)


def _dictionary(tables: Mapping[str, list[Row]]) -> list[Row]:
    """Returns a row for each column of each table that has rows."""
    dictionary: list[Row] = []
    for table, rows in tables.items():
        for heading in rows[0] if rows else ():
            cells = (table, heading, *_describe(table, heading))
            dictionary.append(dict(zip(_DICTIONARY_COLUMNS, cells, strict=True)))
    return dictionary


def _describe(table: str, heading: str) -> _Description:
    """Returns what the data dictionary says of one column of one table."""
    if heading.startswith(mark_columns.PREFIX):
        return _Description("", mark_columns.MEANING)
    if heading in READING_COLUMNS.get(table, {}):
        return _Description("", READING_COLUMNS[table][heading])
    if heading in JAW_COLUMNS.get(table, {}):
        unit = {"mm": "mm", "pct": "%"}.get(heading.rpartition("_")[2], "")
        return _Description(unit, JAW_COLUMNS[table][heading])
    if table == "glands":
        for column in GLAND_COLUMNS:
            if column.name == heading:
                return _Description(column.unit, column.meaning)
    unit, meaning = _own_descriptions().get(heading, _Description("", "From the lab's own table"))
    if table == "subjects" and heading in _averaged_columns():
        meaning += "; mean of the visit's lids"
    if table == "subjects" and heading == "doubt":
        meaning = "Which of the visit's lids are not to be trusted, and why"
    return _Description(unit, meaning)


def _own_descriptions() -> dict[str, _Description]:
    """Returns, by name, the descriptions of the columns that MeiboDesk puts in the tables of lids and of subjects."""
    descriptions = {column.name: _Description(column.unit, column.meaning) for column in LID_COLUMNS}
    descriptions["counted"] = _Description(
        "", "0 for an excluded lid and for a spare retake, which cohorts and the subjects table leave out"
    )
    descriptions["visit_day"] = _Description("days", "Days since the subject's first visit")
    descriptions["lids"] = _Description("", "Number of lids behind this visit's means")
    for eye in Eye:
        descriptions[_meiboscore_sum_column(eye)] = _Description("", f"Meiboscores of both lids of {eye}, 0 to 6")
    return descriptions


def _describe_snapshot(folder: Path, snapshot: Snapshot, notes: Sequence[str]) -> None:
    """Writes which snapshot the tables are of, and its methods with any notes and the versions that it used."""
    # The name has a file of its own, as scripts take the paragraph from the first line of methods.txt.
    name_and_time = f"Snapshot '{snapshot.name}', frozen on {snapshot.made_at:%Y-%m-%d at %H:%M} UTC\n"
    write_whole(folder / "snapshot.txt", name_and_time.encode())

    versions = [f"{name} {version}" for name, version in (snapshot.software | snapshot.models).items()]
    lines = [snapshot.methods, *notes, "", *versions, ""]
    write_whole(folder / "methods.txt", "\n".join(lines).encode())
