"""The offer to draw the untouched cases again, once another model is current."""

from sqlalchemy import Connection

from meibodesk.study import runs
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.jobs.requests import Predraw
from meibodesk.workflows.training.description import OfferedJob


def offer_to_redraw(db: Connection, model_title: str, *, kind: Kind) -> OfferedJob | None:
    """Returns the offer for the cases of one kind, or None if people have touched them all."""
    untouched = runs.untouched_cases(db, kind=kind)
    if not untouched:
        return None
    cases = count_of(len(untouched), "case")
    question = f"{model_title} is now current. Redraw the {cases} that nobody has touched?"
    return OfferedJob(question, "Redraw", Predraw(redraw=True, kind=kind))
