"""How much work the cases have taken."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.layers import Source
from meibodesk.study.schema import progress, reviews, revisions


@dataclass
class Effort:
    """On one case. `model` pre-drew it; `seconds` is active time, by person."""

    model: str | None = None
    predrawn_order: int = 0
    edits: int = 0
    seconds: Counter[str] = field(default_factory=Counter)


def efforts(db: Connection) -> dict[int, Effort]:
    by_case: dict[int, Effort] = defaultdict(Effort)
    for table, by_hand in ((revisions, revisions.c.source == Source.PERSON), (reviews, reviews.c.active_seconds > 0)):
        totals = sql.select(table.c.case_id, table.c.author, sql.func.count(), sql.func.sum(table.c.active_seconds))
        for case_id, author, count, seconds in db.execute(totals.where(by_hand).group_by("case_id", "author")):
            by_case[case_id].seconds[author] += seconds
            by_case[case_id].edits += count if table is revisions else 0
    models = sql.select(progress.c.case_id, revisions.c.author, revisions.c.sequence).join(
        revisions, revisions.c.id == progress.c.predrawn_id
    )
    for case_id, model, sequence in db.execute(models):
        if case_id in by_case:
            by_case[case_id].model, by_case[case_id].predrawn_order = model, sequence
    return dict(by_case)
