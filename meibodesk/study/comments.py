"""People's comments on a case, and the replies under them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row

from meibodesk.errors import MeiboDeskError
from meibodesk.study.schema import comments


@dataclass(frozen=True)
class Comment:
    """A remark on a case. `spot` is the point of the picture or the scan that it is pinned to, if any.

    One `for_reader` went back with that person's blind reading, and no other reader is shown it.
    """

    id: int
    author: str
    text: str
    spot: tuple[float, ...] | None
    resolved: bool
    made_at: datetime
    for_reader: str | None = None
    replies: tuple["Comment", ...] = ()


def add_comment(
    db: Connection, case_id: int, author: str, text: str, spot: tuple[float, ...] | None, for_reader: str | None = None
) -> None:
    db.execute(comments.insert().values(case_id=case_id, author=author, text=text, spot=spot, for_reader=for_reader))


def pass_pins_to_readers(db: Connection, case_id: int, author: str, readers: Sequence[str]) -> None:
    """Gives each blind reader their own copy of someone's open, pinned comments. None sees how another answers."""
    for comment in comments_on(db, case_id):
        if comment.author != author or comment.spot is None or comment.resolved or comment.for_reader:
            continue
        for reader in readers:
            add_comment(db, case_id, author, comment.text, comment.spot, reader)
        if comment.replies:  # these are not for the readers, and must not be lost
            resolve_comment(db, comment.id, resolved=True)
        else:
            db.execute(comments.delete().filter_by(id=comment.id))


def add_reply(db: Connection, case_id: int, comment_id: int, author: str, text: str) -> None:
    """Adds a reply under a comment. That opens the comment again, so that the reply is seen."""
    reopened = db.execute(comments.update().filter_by(id=comment_id, case_id=case_id).values(resolved=False))
    if not reopened.rowcount:
        raise MeiboDeskError(f"That comment has been taken back, so this reply was not saved: {text}")
    db.execute(comments.insert().values(case_id=case_id, author=author, text=text, reply_to=comment_id))


def resolve_comment(db: Connection, comment_id: int, resolved: bool) -> None:
    db.execute(comments.update().filter_by(id=comment_id).values(resolved=resolved))


def comments_on(db: Connection, case_id: int) -> list[Comment]:
    """Returns a case's comments, each with its replies, the oldest first."""
    rows = db.execute(comments.select().filter_by(case_id=case_id).order_by("id")).all()
    replies_by_comment = defaultdict(list)
    for row in rows:
        if row.reply_to is not None:
            replies_by_comment[row.reply_to].append(_as_comment(row, replies=[]))
    return [_as_comment(row, replies_by_comment[row.id]) for row in rows if row.reply_to is None]


def ids_with_open_comments(db: Connection) -> set[int]:
    """Returns the ids of the cases that have a comment that nobody has resolved."""
    query = comments.select().with_only_columns(comments.c.case_id).filter_by(resolved=False, reply_to=None)
    return set(db.scalars(query))


def _as_comment(row: Row[Any], replies: list[Comment]) -> Comment:
    return Comment(
        id=row.id,
        author=row.author,
        text=row.text,
        spot=tuple(row.spot) if row.spot else None,
        resolved=row.resolved,
        made_at=row.made_at,
        for_reader=row.for_reader,
        replies=tuple(replies),
    )
