"""Taking back one change to many cases, by putting their rows back as they were.

Revisions are never among those rows, so undoing loses no drawing. A case that has changed since is left as it is.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection, Table

from meibodesk.study import schema
from meibodesk.study.database import in_batches, upsert

_Row = dict[str, Any]

# The tables that say how a case's work stands. If a change touched any, all must be unchanged for it to be undone.
_WORK_TABLES = (
    schema.progress,
    schema.heads,
    schema.kept_heads,
    schema.approvals,
    schema.assignments,
    schema.reviews,
    schema.comments,
    schema.doubts,
)


@dataclass(frozen=True)
class CaseState:
    """One case's row of `cases`, and its rows of the tables that say how its work stands."""

    details: _Row
    work: Mapping[Table, list[_Row]]


@dataclass(frozen=True)
class Change:
    """The states of the cases that one action changed, before it and after it, by their ids."""

    before: Mapping[int, CaseState]
    after: Mapping[int, CaseState]


def states_of(db: Connection, case_ids: Collection[int]) -> dict[int, CaseState]:
    """Reads the states of those of these cases that the study has."""
    states = {}
    for batch in in_batches(case_ids):
        work: dict[int, dict[Table, list[_Row]]] = defaultdict(lambda: {table: [] for table in _WORK_TABLES})
        for table in _WORK_TABLES:
            for case_id, row in _rows_of_cases(db, table, batch):
                work[case_id][table].append(row)
        for case_id, row in _rows_of_cases(db, schema.cases, batch):
            states[case_id] = CaseState(row, work[case_id])
    return states


def _rows_of_cases(db: Connection, table: Table, case_ids: list[int]) -> Iterator[tuple[int, _Row]]:
    """Yields a table's rows about these cases, each after the id of its case."""
    if table is schema.doubts:
        case_id = schema.revisions.c.case_id
        query = sql.select(case_id, table).select_from(table.join(schema.revisions))
    else:
        case_id = table.c.id if table is schema.cases else table.c.case_id
        query = sql.select(case_id.label("of_case"), table)
    names = table.columns.keys()
    for of_case, *values in db.execute(query.where(case_id.in_(case_ids)).order_by(*table.primary_key)):
        yield of_case, dict(zip(names, values, strict=True))


def change_since(db: Connection, before: Mapping[int, CaseState]) -> Change:
    """Returns how the cases have changed since they were in these states."""
    now = states_of(db, before.keys())
    changed_ids = [case_id for case_id in now if now[case_id] != before[case_id]]
    return Change({each: before[each] for each in changed_ids}, {each: now[each] for each in changed_ids})


def undo(db: Connection, change: Change) -> list[int]:
    """Takes a change back from the cases that are still as it left them, and returns their ids."""
    undone_ids = []
    to_store: dict[Table, list[_Row]] = defaultdict(list)
    to_delete: dict[Table, list[_Row]] = defaultdict(list)
    for case_id, now in states_of(db, change.after.keys()).items():
        before = change.before[case_id]
        after = change.after[case_id]
        old_details = {name: value for name, value in before.details.items() if value != after.details[name]}
        # After a restore, the id may be another picture's.
        details_stand = all(now.details[name] == after.details[name] for name in ["original", *old_details])
        work_stands = before.work == after.work or now.work == after.work
        if not (details_stand and work_stands):
            continue
        undone_ids.append(case_id)
        if old_details:
            db.execute(schema.cases.update().filter_by(id=case_id).values(old_details))
        for table, old_rows in before.work.items():
            new_rows = after.work[table]
            old_keys = [_key_of(table, row) for row in old_rows]
            to_store[table] += [row for row in old_rows if row not in new_rows]
            to_delete[table] += [_key_of(table, row) for row in new_rows if _key_of(table, row) not in old_keys]
    to_delete.pop(schema.doubts, None)  # a new drawing stays in the history, and so must the doubt about it

    for table, keys in to_delete.items():
        if keys:
            is_the_row = [column == sql.bindparam(column.name) for column in table.primary_key]
            db.execute(table.delete().where(*is_the_row), keys)
    for table, rows in to_store.items():
        upsert(db, table, rows)
    return undone_ids


def _key_of(table: Table, row: _Row) -> _Row:
    return {column.name: row[column.name] for column in table.primary_key}
