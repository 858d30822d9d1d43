"""The searches of the list of cases that people have saved. The whole team shares them."""

from collections.abc import Mapping

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded, natural_order
from meibodesk.study.database import put_setting, setting

MAX_SAVED_SEARCHES = 100
_SETTING = "saved searches"

Search = Mapping[str, str]  # the list's settings, by name


def saved_searches(db: Connection) -> dict[str, Search]:
    """Returns the searches by their titles, in alphabetical order."""
    stored: dict[str, Search] = setting(db, _SETTING) or {}
    return {title: stored[title] for title in sorted(stored, key=natural_order)}


def save_search(db: Connection, title: str, search: Search) -> None:
    """Saves a search. A title that is taken is refused, as that search may be someone else's."""
    searches = saved_searches(db)
    if folded(title) in map(folded, searches):
        raise MeiboDeskError(f"There is a saved search named {title} already.")
    if len(searches) >= MAX_SAVED_SEARCHES:
        raise MeiboDeskError(f"A study keeps at most {MAX_SAVED_SEARCHES} searches. Delete one first.")
    put_setting(db, _SETTING, {**searches, title: search})


def delete_search(db: Connection, title: str) -> None:
    searches = saved_searches(db)
    searches.pop(title, None)
    put_setting(db, _SETTING, searches)
