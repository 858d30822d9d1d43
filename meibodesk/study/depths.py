"""The white with which a study reads each original whose file does not state its bit depth.

It is kept for the original and not for the device, so that giving a case another device changes no measurement.
"""

from dataclasses import asdict
from typing import Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.formats.pictures.images import AssumedDepth
from meibodesk.study.database import delete_setting, put_setting, setting
from meibodesk.study.schema import settings

# A setting's name is this, and then the name of the original.
SETTING_PREFIX = "white of "


class KeptDepth(NamedTuple):
    """The white that a picture is read with, and what the picture by itself suggests."""

    white: float
    assumed: AssumedDepth
    is_given: bool = False  # by the user, so that no other picture changes it


def white_of(db: Connection, original: str) -> float | None:
    """Returns None for a picture whose file states its depth, and for one that the first release imported."""
    kept = setting(db, SETTING_PREFIX + original)
    return kept["white"] if kept else None


def keep_depth(db: Connection, original: str, depth: KeptDepth) -> None:
    put_setting(db, SETTING_PREFIX + original, depth._asdict() | {"assumed": asdict(depth.assumed)})


def forget_depth(db: Connection, original: str) -> None:
    delete_setting(db, SETTING_PREFIX + original)


def all_depths(db: Connection) -> dict[str, KeptDepth]:
    """Returns every depth that is kept, by the name of its original."""
    rows = db.execute(sql.select(settings).where(settings.c.name.startswith(SETTING_PREFIX)))
    return {row.name.removeprefix(SETTING_PREFIX): _depth_from(**row.value) for row in rows}


def _depth_from(white: float, assumed: dict[str, Any], is_given: bool) -> KeptDepth:
    return KeptDepth(white, AssumedDepth(**assumed), is_given)
