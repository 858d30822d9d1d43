"""Who has a version of which case: people, models and imported masks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sql

from meibodesk.layers import Layer, Source
from meibodesk.study.folder import Study
from meibodesk.study.schema import heads, reviews, revisions
from meibodesk.workflows.cohorts.records import Record

IMPORTED = "Imported masks"


@dataclass(frozen=True)
class Raters:
    """`versions` gives each rater's last revision by case, and `roots` the first revision behind each revision."""

    versions: dict[str, dict[int, str]]
    roots: dict[str, str]

    @classmethod
    def of(cls, study: Study) -> "Raters":
        versions: dict[str, dict[int, str]] = defaultdict(dict)
        roots: dict[str, str] = {}
        authors = {}
        query = sql.select(*revisions.c["id", "parent_id", "case_id", "author", "source"]).order_by(
            revisions.c.sequence
        )
        by_models: set[str | None] = {None}  # a model that only added a layer to people's work is no rater
        with study.reading() as db:
            for row in db.execute(query):
                roots[row.id], authors[row.id] = roots.get(row.parent_id, row.id), row.author
                if row.source == Source.IMPORT:
                    versions[IMPORTED][row.case_id] = row.id
                elif row.source == Source.MODEL and row.parent_id in by_models:
                    by_models.add(row.id)
                    versions[f"{row.author} (model)"][row.case_id] = row.id
            for row in db.execute(reviews.select().filter_by(status="submitted").order_by("id")):
                versions[row.author][row.case_id] = row.revision_id
            for row in db.execute(heads.select()):
                if authors.get(row.revision_id) == row.author:
                    versions[row.author][row.case_id] = row.revision_id
        return cls(dict(versions), roots)

    def paired(self, records: Sequence[Record], names: tuple[str, str]) -> list[list[Record]]:
        """For each of the two, the records that both have, as that one left them."""
        sides = [self.versions.get(name, {}) for name in names]
        shared = [record for record in records if all(record.case_id in side for side in sides)]
        return [[replace(r, revisions=dict.fromkeys(Layer, side[r.case_id])) for r in shared] for side in sides]

    def with_one_start(self, one: Sequence[Record], other: Sequence[Record]) -> int:
        pairs = zip(one, other, strict=True)
        return sum(self.roots[a.revisions[Layer.GLANDS]] == self.roots[b.revisions[Layer.GLANDS]] for a, b in pairs)
