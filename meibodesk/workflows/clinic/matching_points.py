"""Keeping the points that a person has matched between two pictures of a lid.

They are in the coordinates of each case's view, and so hold only while both are cut and turned as they were.
"""

from collections.abc import Collection

import numpy as np
from sqlalchemy import Connection

from meibodesk.lids.comparing.alignment import MatchingPoints
from meibodesk.study.cases import Case
from meibodesk.study.database import delete_setting, put_setting, setting, settings_that_begin
from meibodesk.study.folder import Study

_SETTING_PREFIX = "matching points "


def stored_points(study: Study, earlier: Case, later: Case) -> MatchingPoints | None:
    """Returns the points of two cases, whichever of them was the earlier when they were matched."""
    with study.reading() as db:
        by_view = setting(db, _setting_name(earlier, later)) or {}
    earlier_points = by_view.get(_view_name(earlier))
    later_points = by_view.get(_view_name(later))
    if not earlier_points or not later_points:
        return None
    return MatchingPoints(np.array(earlier_points), np.array(later_points))


def store_points(study: Study, earlier: Case, later: Case, points: MatchingPoints) -> None:
    """Replaces the points of two cases. With none, they are aligned by their glands alone again."""
    by_view = {_view_name(earlier): points.earlier.tolist(), _view_name(later): points.later.tolist()}
    with study.writing() as db:
        put_setting(db, _setting_name(earlier, later), by_view)


def forget_points(db: Connection, case_ids: Collection[int]) -> None:
    """Deletes the points of every pair that one of these cases is in."""
    for name in settings_that_begin(db, _SETTING_PREFIX):
        if any(int(word) in case_ids for word in name.removeprefix(_SETTING_PREFIX).split()):
            delete_setting(db, name)


def _setting_name(one: Case, other: Case) -> str:
    first_id, second_id = sorted([one.id, other.id])
    return f"{_SETTING_PREFIX}{first_id} {second_id}"


def _view_name(case: Case) -> str:
    framing = case.framing
    return " ".join(map(str, [case.id, *framing.box, framing.quarter_turns]))
