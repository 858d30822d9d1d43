"""Finding a subject's code in what people have written about others. It may mean something else there, so it stays."""

import re
from collections.abc import Iterator

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.study import removal, schema, subjects

MIN_CODE_LENGTH = 3  # a shorter code would be found in every age and grade


def places_that_mention(db: Connection, code: str) -> list[str]:
    """Returns the places where the code stands as a word of its own, such as "a comment on lid2.png"."""
    if len(code) < MIN_CODE_LENGTH:
        return []
    # An underscore parts words here, as it does in file names.
    pattern = re.compile(rf"(?<![^\W_]){re.escape(code)}(?![^\W_])", re.IGNORECASE)
    return list(dict.fromkeys(place for place, text in _texts(db) if pattern.search(text)))


def _texts(db: Connection) -> Iterator[tuple[str, str]]:
    """Yields each text that people have given the study, after the words for where it is."""
    for case in removal.every_case(db):
        yield f"the name of {case.name}", case.name
        for text in (case.excluded, *case.details.facts.values()):
            yield f"the details of {case.name}", text
    for (subject, _), facts in subjects.recorded_facts(db).items():
        for text in facts.values():
            yield f"the details of subject {subject}", text
    for name, text in db.execute(sql.select(schema.cases.c.name, schema.comments.c.text).join(schema.comments)):
        yield f"a comment on {name}", text
