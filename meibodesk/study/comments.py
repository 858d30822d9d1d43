"""People's comments on a case, and the replies under them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row

from meibodesk.errors import MeiboDeskError
from meibodesk.study.schema import comments


@dataclass(frozen=True)
class Comment:
    """A remark on a case. `spot` is the point of the picture or the scan that it is pinned to, if any.

    One that is `for_readers` says why blind readings were sent back, and so is shown to their readers.
    """

    id: int
    author: str
    text: str
    spot: tuple[float, ...] | None
    resolved: bool
    made_at: datetime
    for_readers: bool = False
    replies: tuple["Comment", ...] = ()


def add_comment(
    db: Connection, case_id: int, author: str, text: str, spot: tuple[float, ...] | None, *, for_readers: bool = False
) -> None:
    db.execute(comments.insert().values(case_id=case_id, author=author, text=text, spot=spot, for_readers=for_readers))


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
        for_readers=row.for_readers,
        replies=tuple(replies),
    )
