"""Having the model draw many cases again. A job does that, so what it changed is read once it has ended."""

from collections.abc import Collection

from meibodesk.study import runs, schema, undoing
from meibodesk.study.folder import Study
from meibodesk.study.undoing import CaseState, Change
from meibodesk.wording import count_of
from meibodesk.workflows.jobs.requests import Predraw
from meibodesk.workflows.selection.outcome import Outcome

WORKED_ON = "that people have worked on"
# All that drawing a lid again changes, unless it also cuts a page.
_TABLES_DRAWN_ON = (schema.progress, schema.doubts)
_DETAILS_DRAWN = ("lid", "lid_source", "quarter_turns", "turned_by")


class Redrawing:
    """The drawing again of those of some cases that nobody has worked on. Run its `request`, and ask its `outcome`."""

    def __init__(self, study: Study, case_ids: Collection[int]) -> None:
        self._study = study
        with study.reading() as db:
            touched_ids = runs.touched_cases(db)
            self._before = undoing.states_of(db, set(case_ids) - touched_ids)
        self._left_alone = dict.fromkeys(touched_ids.intersection(case_ids), WORKED_ON)
        self.request = Predraw(redraw=True, case_ids=tuple(self._before)) if self._before else None

    def outcome(self) -> Outcome:
        """Returns what was drawn. A case that anything else has changed meanwhile is no part of what can be undone."""
        with self._study.reading() as db:
            change = undoing.change_since(db, self._before)
            touched_ids = runs.touched_cases(db)
        after = {
            case_id: state
            for case_id, state in change.after.items()
            if case_id not in touched_ids and _is_only_drawn_on(change.before[case_id], state)
        }
        before = {case_id: change.before[case_id] for case_id in after}
        return Outcome(f"Drew {count_of(len(change.after), 'case')} again", self._left_alone, Change(before, after))


def _is_only_drawn_on(before: CaseState, after: CaseState) -> bool:
    changed_tables = {table for table, rows in before.work.items() if rows != after.work[table]}
    changed_details = {name for name, value in before.details.items() if value != after.details[name]}
    return changed_tables <= set(_TABLES_DRAWN_ON) and changed_details <= set(_DETAILS_DRAWN)
