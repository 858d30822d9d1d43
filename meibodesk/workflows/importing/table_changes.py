"""What a table may change of the details that cases already have, and what the user is told of that."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from meibodesk.layers import Source
from meibodesk.progress import Notice
from meibodesk.study.cases import Case, details_set_by_people
from meibodesk.wording import some_of
from meibodesk.workflows.cases.details import DETAIL_TITLES, detail_of


class TableChanges:
    """Keeps one table from undoing people's corrections, and notes each other value that it replaces."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._kept: list[str] = []
        self._replaced: list[str] = []

    def allowed(self, db: Connection, case: Case, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the changes to a case's details, without those to a detail that a person has set."""
        allowed = dict(changes)
        for name, title in DETAIL_TITLES.items():
            old = detail_of(case, name)
            new = changes.get(name)
            is_models_guess = name == "lid" and case.lid_source is Source.MODEL
            if old is None or new is None or is_models_guess:
                continue
            differs = str(old).casefold() != str(new).casefold()  # letter case does not tell subjects apart
            if differs and name in details_set_by_people(db, case.id):
                del allowed[name]
                self._kept.append(f"the {title} of {case.name} ({old}, and not {new})")
            elif differs:
                self._replaced.append(f"the {title} of {case.name} (from {old} to {new})")
        return allowed

    def notices(self) -> Iterator[Notice]:
        if self._kept:
            yield Notice(f"{self._path}: what people have set under Details stays: {some_of(self._kept)}.")
        if self._replaced:
            yield Notice(f"{self._path}: it has changed {some_of(self._replaced)}.")
