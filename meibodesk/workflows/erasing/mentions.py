"""Finding a subject's code in what people have written about others. It may mean something else there, so it stays."""

import re
from collections.abc import Collection, Iterator

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.study import guide, removal, schema, searches, subjects
from meibodesk.study.visit_records import all_notes

MIN_CODE_LENGTH = 3  # a shorter code would be found in every age and grade


def places_that_mention(db: Connection, code: str) -> list[str]:
    """Returns the places where the code stands as a word of its own, such as "a comment on lid2.png"."""
    return list(dict.fromkeys(place for place, text in _texts(db) if _mentions(text, code)))


def forget_searches_for(db: Connection, names: Collection[str]) -> None:
    """Deletes the saved searches that have one of these codes or cases' names in their title or their words."""
    for title, search in searches.saved_searches(db).items():
        text = " ".join([title, *search.values()])
        if any(_mentions(text, name) for name in names):
            searches.delete_search(db, title)


def _mentions(text: str, code: str) -> bool:
    # An underscore parts words here, as it does in file names.
    as_a_word = rf"(?<![^\W_]){re.escape(code)}(?![^\W_])"
    return len(code) >= MIN_CODE_LENGTH and re.search(as_a_word, text, re.IGNORECASE) is not None


def _texts(db: Connection) -> Iterator[tuple[str, str]]:
    """Yields each text that people have given the study, after the words for where it is."""
    for case in removal.every_case(db):
        yield f"the name of {case.name}", case.name
        for text in (case.excluded, *case.tags, *case.details.facts.values()):
            yield f"the details of {case.name}", text
    for (subject, _), facts in subjects.recorded_facts(db).items():
        for text in facts.values():
            yield f"the details of subject {subject}", text
    for name, text in db.execute(sql.select(schema.cases.c.name, schema.comments.c.text).join(schema.comments)):
        yield f"a comment on {name}", text
    for subject, note in all_notes(db):
        yield f"a note on a visit of subject {subject}", note
    for topic in guide.topics(db):
        yield "the lab's tracing guide", f"{topic.title} {topic.text}"
