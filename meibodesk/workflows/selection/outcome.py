"""What came of an action on a selection of cases, and taking it back."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from meibodesk.study import cases, undoing
from meibodesk.study.case_view import cases_as_shown_to
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person
from meibodesk.study.undoing import Change
from meibodesk.wording import count_of

# Why a case was left alone. Each reason follows a number of cases, in a sentence.
GONE = "no longer in the study"
CHANGED = "changed by someone meanwhile"
READ_BLIND = "that you read blind"

# By case id, the reason why each was left alone.
LeftAlone = Mapping[int, str]


@dataclass(frozen=True)
class Outcome:
    """What an action did, in words such as "Approved 12 cases", what it left alone, and all that it changed."""

    title: str
    left_alone: LeftAlone
    change: Change

    @property
    def account(self) -> str:
        """The whole outcome, in one or two sentences."""
        if not self.left_alone:
            return f"{self.title}."
        return f"{self.title}. Left alone: {tally(self.left_alone.values())}."


def tally(reasons: Iterable[str]) -> str:
    """Counts reasons, in words such as "3 not drawn, 1 with a doubt"."""
    return ", ".join(f"{count:,} {reason}" for reason, count in Counter(reasons).most_common())


def act_on(
    study: Study,
    person: Person,
    seen: Sequence[Case],
    act: Callable[[Connection, list[Case]], LeftAlone],
    verb: str,
    after_count: str = "",
) -> Outcome:
    """Calls `act` with the cases as they are now, in one transaction. It returns those that it left alone.

    The outcome's title is the `verb`, the number of cases that were acted on, and the words `after_count`.
    """
    with study.writing() as db:
        listed = cases_as_shown_to(db, cases.some_cases(db, [case.id for case in seen]), person)
        now_by_id = {case.id: case for case in listed}
        # After a restore, an id may have come to be another picture's.
        present = [now_by_id[case.id] for case in seen if _is_same_file(case, now_by_id.get(case.id))]
        before = undoing.states_of(db, [case.id for case in present])
        left_alone = {case.id: GONE for case in seen if case.id not in before}
        left_alone.update(act(db, present))
        change = undoing.change_since(db, before)
    title = f"{verb} {count_of(len(seen) - len(left_alone), 'case')} {after_count}".strip()
    return Outcome(title, left_alone, change)


def _is_same_file(seen: Case, now: Case | None) -> bool:
    return now is not None and now.original == seen.original


def undo(study: Study, outcome: Outcome) -> str:
    """Takes an action back, and returns an account of that."""
    with study.writing() as db:
        undone_ids = undoing.undo(db, outcome.change)
    account = f"Undid: {outcome.title}."
    if kept_count := len(outcome.change.after) - len(undone_ids):
        account += f" Left alone: {kept_count:,} changed since."
    return account
