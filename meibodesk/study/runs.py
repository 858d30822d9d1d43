"""A study's models: their run folders, and which one is current for each task."""

from dataclasses import dataclass
from datetime import datetime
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


@dataclass(frozen=True)
class Promotion:
    """No `run` is the shipped model, or the rule where none ships."""

    run: str | None
    rollback: bool
    author: str
    made_at: datetime


def new_run_name(task: Task) -> str:
    return f"{task}-{datetime.now():%Y%m%d-%H%M}-{uuid4().hex[:4]}"


def run_folders(study: Study, task: Task) -> list[Path]:
    """The newest first."""
    return sorted(study.runs_folder.glob(f"{task}-*"), key=lambda folder: folder.name, reverse=True)


def model_folder(study: Study, task: Task, run: str | None) -> Path | None:
    return study.runs_folder / run if run else shipped_model(task)


def promotions(db: Connection, task: Task) -> list[Promotion]:
    rows = db.execute(schema.promotions.select().filter_by(task=task).order_by("id"))
    return [Promotion(row.run, row.rollback, row.author, row.made_at) for row in rows]


def lineage(db: Connection, task: Task) -> list[str | None]:
    """From the shipped model to the current run. Rolling back takes the last one off."""
    runs: list[str | None] = [None]
    for promotion in promotions(db, task):
        runs = runs[:-1] if promotion.rollback else [*runs, promotion.run]
    return runs


def current_run(db: Connection, task: Task) -> str | None:
    return lineage(db, task)[-1]


def current_models(study: Study) -> dict[Task, Path | None]:
    with study.reading() as db:
        return {task: model_folder(study, task, current_run(db, task)) for task in Task}


def promote(study: Study, task: Task, run: str | None, person: Person) -> None:
    person.must_lead("promote a model")
    if folder := model_folder(study, task, run):
        checked_weights(folder, read_info(folder, task))
    with study.writing() as db:
        if run != current_run(db, task):
            db.execute(schema.promotions.insert().values(task=task, run=run, rollback=False, author=person.name))


def roll_back(study: Study, task: Task, person: Person) -> str | None:
    """Returns the run that is current again."""
    person.must_lead("roll a model back")
    with study.writing() as db:
        runs = lineage(db, task)
        if len(runs) == 1:
            raise MeiboDeskError(f"No model for {task} has been promoted, so there is nothing to roll back.")
        db.execute(schema.promotions.insert().values(task=task, run=runs[-2], rollback=True, author=person.name))
    return runs[-2]


def untouched_cases(db: Connection, case_id: int | None = None, kind: Kind | None = None) -> set[int]:
    """Pre-drawn cases that nobody has edited, imported into, reviewed, commented on or been given blind."""
    progress, revisions, assignments = schema.progress, schema.revisions, schema.assignments
    touched = sql.union(
        sql.select(revisions.c.case_id).where(revisions.c.source != Source.MODEL),
        sql.select(assignments.c.case_id).where(assignments.c.blind_start.is_not(None)),
        sql.select(schema.reviews.c.case_id),
        sql.select(schema.comments.c.case_id),
    )
    query = sql.select(progress.c.case_id).where(
        progress.c.predrawn_id.is_not(None), progress.c.case_id.not_in(touched)
    )
    if kind:
        query = query.join(schema.cases).where(schema.cases.c.kind == kind)
    return set(db.scalars(query if case_id is None else query.where(progress.c.case_id == case_id)))
