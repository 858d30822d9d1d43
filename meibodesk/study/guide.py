"""The lab's own tracing guide: topics in the lead's words, each with or without an example lid."""

from dataclasses import asdict, dataclass

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.study.schema import guide_topics
from meibodesk.study.terms import Person

MAX_TOPICS = 500
_WRITING = "write the lab's tracing guide"


@dataclass(frozen=True)
class Example:
    """A lid as it was drawn in one revision. `region` is the left, top, right and bottom of the part to show."""

    case_id: int
    revision_id: str | None
    region: tuple[float, ...]


@dataclass(frozen=True)
class Topic:
    """One entry of the guide."""

    id: int
    title: str
    text: str
    example: Example | None


def topics(db: Connection) -> list[Topic]:
    """Returns the guide's topics, in the lead's order."""
    found = []
    for row in db.execute(guide_topics.select().order_by("position")):
        example = Example(row.case_id, row.revision_id, tuple(row.region)) if row.case_id else None
        found.append(Topic(row.id, row.title, row.text, example))
    return found


def add_topic(db: Connection, lead: Person, title: str, text: str, example: Example | None) -> None:
    """Adds a topic at the end."""
    lead.must_lead(_WRITING)
    if len(topics(db)) >= MAX_TOPICS:
        raise MeiboDeskError(f"The guide holds at most {MAX_TOPICS} topics. Delete one first.")
    last_position = db.scalar(sql.select(sql.func.max(guide_topics.c.position))) or 0
    shown = asdict(example) if example else {}
    db.execute(guide_topics.insert().values(position=last_position + 1, title=title, text=text, **shown))


def reword_topic(db: Connection, lead: Person, seen: Topic, title: str, text: str) -> None:
    """Gives a topic new words, unless someone has changed those that were `seen`."""
    lead.must_lead(_WRITING)
    as_seen = guide_topics.update().filter_by(id=seen.id, title=seen.title, text=seen.text)
    if not db.execute(as_seen.values(title=title, text=text)).rowcount:
        raise MeiboDeskError("Someone has meanwhile changed or deleted this topic.")


def move_topic_up(db: Connection, lead: Person, topic_id: int) -> None:
    lead.must_lead(_WRITING)
    ids = [topic.id for topic in topics(db)]
    if topic_id not in ids[1:]:
        return
    place = ids.index(topic_id)
    ids.insert(place - 1, ids.pop(place))
    for position, each_id in enumerate(ids):
        db.execute(guide_topics.update().filter_by(id=each_id).values(position=position))


def delete_topic(db: Connection, lead: Person, topic_id: int) -> None:
    lead.must_lead(_WRITING)
    db.execute(guide_topics.delete().filter_by(id=topic_id))
