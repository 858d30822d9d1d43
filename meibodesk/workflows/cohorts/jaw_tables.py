"""The tables of scans, teeth and landmarks, beside those of the lids."""

from collections.abc import Collection, Generator

from meibodesk.errors import FileError
from meibodesk.progress import Event, Failure, Notice, Progress
from meibodesk.study.folder import Study
from meibodesk.study.subjects import recorded_facts
from meibodesk.wording import count_of
from meibodesk.workflows.exporting.requests import ExportTables
from meibodesk.workflows.scans.measuring import JawMeasurer
from meibodesk.workflows.scans.results import COLUMNS, Row


def jaw_tables(
    study: Study, request: ExportTables, hidden_ids: Collection[int]
) -> Generator[Event, None, dict[str, list[Row]]]:
    """Measures every labelled scan. A scan's row ends with the lab's own columns for its subject and its visit."""
    measurer = JawMeasurer(study, hidden_ids, approved_only=request.approved_only)
    cases = [case for case in measurer.cases if not case.undrawn]
    if cases and (request.snapshot or request.de_identify):
        yield Notice(f"Left out: {count_of(len(cases), 'scan')}. Snapshots and de-identified tables have lids only.")
        return {}
    with study.reading() as db:
        recorded = recorded_facts(db)

    tables: dict[str, list[Row]] = {table: [] for table in COLUMNS}
    all_facts = []
    for done, (case, result) in enumerate(measurer.results(cases)):
        yield Progress("Measuring scans", done, len(cases))
        if isinstance(result, FileError):
            yield Failure(str(result))
            continue
        for table, rows in result.rows().items():
            tables[table] += rows
        subject = case.details.subject or ""
        of_visit = recorded.get((subject, case.details.visit_day), {})
        all_facts.append({**recorded.get((subject, None), {}), **of_visit, **case.details.facts})

    names = dict.fromkeys(name for facts in all_facts for name in facts)
    for row, facts in zip(tables["scans"], all_facts, strict=True):
        row |= {f"{name} (lab)" if name in COLUMNS["scans"] else name: facts.get(name) for name in names}
    return tables
