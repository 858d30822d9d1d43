"""A study's models: their run folders, and which one is current for each task.

A run is known by the name of its folder. None in place of a name is the shipped model or, where none ships, the
task's baseline, such as a rule.
"""

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from uuid import uuid4

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.model_files import Task, checked_weights, read_info, shipped_model
from meibodesk.layers import Source
from meibodesk.study import schema
from meibodesk.study.folder import Study
from meibodesk.study.terms import Kind, Person

_BY_PEOPLE = (Source.PERSON, Source.IMPORT)


@dataclass(frozen=True)
class Promotion:
    """The record that a run became current, by being promoted or by a rollback to it."""

    run: str | None
    rollback: bool
    author: str
    made_at: datetime


def new_run_name(task: Task) -> str:
    """Returns a name such as "lids-20250325-1430-9f2c": the task, the date, the time and four random digits."""
    return f"{task}-{datetime.now():%Y%m%d-%H%M}-{uuid4().hex[:4]}"


def day_of_run(name: str) -> date | None:
    """Returns the day in a run's name, or None if someone has renamed its folder."""
    try:
        return datetime.strptime(name.split("-")[1], "%Y%m%d").date()
    except ValueError:
        return None


def run_folders(study: Study, task: Task) -> list[Path]:
    """Returns the folders of the task's runs, the newest first."""
    return sorted(study.runs_folder.glob(f"{task}-*"), key=lambda folder: folder.name, reverse=True)


def model_folder(study: Study, task: Task, run: str | None) -> Path | None:
    """Returns the folder of a run or, for None, of the shipped model. Returns None if no model ships."""
    if run:
        return study.runs_folder / run
    return shipped_model(task)


def promotions(db: Connection, task: Task) -> list[Promotion]:
    """Returns the task's promotions and rollbacks, the oldest first."""
    rows = db.execute(schema.promotions.select().filter_by(task=task).order_by("id"))
    return [Promotion(row.run, row.rollback, row.author, row.made_at) for row in rows]


def lineage(db: Connection, task: Task) -> list[str | None]:
    """Returns the stack of runs from the shipped model to the current one. A rollback takes the last one off."""
    stack: list[str | None] = [None]
    for promotion in promotions(db, task):
        if promotion.rollback:
            stack = stack[:-1]
        else:
            stack.append(promotion.run)
    return stack


def current_run(db: Connection, task: Task) -> str | None:
    return lineage(db, task)[-1]


def current_models(study: Study) -> dict[Task, Path | None]:
    """Returns the folder of each task's current model, or None for a task that has no model."""
    with study.reading() as db:
        return {task: model_folder(study, task, current_run(db, task)) for task in Task}


def promote(study: Study, task: Task, run: str | None, person: Person, seen: list[str | None] | None = None) -> None:
    """Makes a run the task's current model. Raises a `FileError` if its model is damaged or for another task.

    `seen` is the `lineage` that the person was shown. If it has changed since, nothing is done.
    """
    person.must_lead("promote a model")
    folder = model_folder(study, task, run)
    if folder is not None:
        checked_weights(folder, read_info(folder, task))
    with study.writing() as db:
        if run != _lineage_as_seen(db, task, seen)[-1]:
            db.execute(schema.promotions.insert().values(task=task, run=run, rollback=False, author=person.name))


def roll_back(study: Study, task: Task, person: Person, seen: list[str | None] | None = None) -> str | None:
    """Undoes the task's last promotion, and returns the run that is current again. `seen` is as for `promote`."""
    person.must_lead("roll a model back")
    with study.writing() as db:
        stack = _lineage_as_seen(db, task, seen)
        if len(stack) == 1:
            raise MeiboDeskError(f"No model for {task} has been promoted, so there is nothing to roll back.")
        previous = stack[-2]
        db.execute(schema.promotions.insert().values(task=task, run=previous, rollback=True, author=person.name))
    return previous


def _lineage_as_seen(db: Connection, task: Task, seen: list[str | None] | None) -> list[str | None]:
    stack = lineage(db, task)
    if seen is not None and stack != seen:
        current = stack[-1] or "the shipped model"
        raise MeiboDeskError(f"Someone has meanwhile made {current} current. Nothing was changed.")
    return stack


def untouched_cases(db: Connection, case_id: int | None = None, kind: Kind | None = None) -> set[int]:
    """Returns the ids of the pre-drawn cases that a new model may draw again, optionally of one case or one kind."""
    progress = schema.progress.c
    is_untouched = progress.predrawn_id.is_not(None) & progress.case_id.not_in(_touched_ids())
    is_listed = ~schema.cases.c.dropped & schema.cases.c.removed_by.is_(None)
    query = sql.select(progress.case_id).join(schema.cases).where(is_untouched, is_listed)
    if kind is not None:
        query = query.where(schema.cases.c.kind == kind)
    if case_id is not None:
        query = query.where(progress.case_id == case_id)
    return set(db.scalars(query))


def touched_cases(db: Connection) -> set[int]:
    """Returns the ids of all the cases that `is_touched` is true of."""
    return set(db.scalars(_touched_ids()))


def is_touched(db: Connection, case_id: int) -> bool:
    """Says whether anyone has edited a case, imported into it, reviewed it, commented on it or been given it blind."""
    return bool(db.scalar(sql.select(sql.literal(case_id).in_(_touched_ids()))))


def has_outlines_by_people(db: Connection, case_id: int) -> bool:
    """Says whether a case has a revision that a person made or imported, on whichever branch."""
    revisions = schema.revisions.c
    query = sql.select(revisions.id).where(revisions.case_id == case_id, revisions.source.in_(_BY_PEOPLE))
    return db.scalar(query.limit(1)) is not None


def _touched_ids() -> sql.CompoundSelect[int]:
    """Returns the query for the cases that `is_touched` describes. Clearing a doubt counts as a review."""
    return sql.union(
        sql.select(schema.revisions.c.case_id).where(schema.revisions.c.source.in_(_BY_PEOPLE)),
        sql.select(schema.revisions.c.case_id).join(schema.doubts).where(schema.doubts.c.cleared_by.is_not(None)),
        sql.select(schema.assignments.c.case_id).where(schema.assignments.c.blind_start.is_not(None)),
        sql.select(schema.reviews.c.case_id),
        sql.select(schema.comments.c.case_id),
    )
