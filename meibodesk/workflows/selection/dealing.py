"""Handing cases out to people."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.study.assignments import BlindStart, assign
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.heads import start_afresh
from meibodesk.study.logins import require_owner
from meibodesk.study.people import enrol, find_person, tied_person
from meibodesk.study.terms import Person, Role
from meibodesk.wording import some_of
from meibodesk.workflows.selection.outcome import CHANGED, LeftAlone, Outcome, act_on

Readers = tuple[str, ...]  # the people who get one case


@dataclass(frozen=True)
class Deal:
    """How cases are handed out. With no `names`, they become nobody's.

    Each case goes to one person, but a `share_read_twice` goes to two, or with `all_read_all` each goes to everyone.
    People who share a case work blind, from `blind_start`.
    """

    names: Sequence[str]
    share_read_twice: float = 0
    all_read_all: bool = False
    blind_start: BlindStart = BlindStart.EMPTY

    def count_read_twice(self, case_count: int) -> int:
        """Returns how many of so many cases go to two people. A share above zero gives at least one."""
        if not self.share_read_twice or not case_count:
            return 0
        return max(1, round(self.share_read_twice * case_count))


def deal_out(case_count: int, deal: Deal, team: Sequence[str], rng: random.Random) -> list[Readers]:
    """Returns who gets each case, by chance. People get equal numbers of cases, give or take one."""
    if deal.all_read_all or not team:
        return [tuple(team)] * case_count
    twice_count = deal.count_read_twice(case_count)
    if twice_count and len(team) < 2:
        raise MeiboDeskError("Reading cases twice needs two people.")

    team = rng.sample(team, len(team))  # or the same people would always get what is left over
    loads: Counter[str] = Counter()
    pair_counts: Counter[Readers] = Counter()
    hands: list[Readers] = []
    for turn in range(case_count):
        choices = combinations(team, 2 if turn < twice_count else 1)
        # Of the least loaded, the two who have shared the fewest cases, so that every pair's agreement is measured.
        readers = min(choices, key=lambda names: (sum(loads[name] for name in names), pair_counts[names]))
        loads.update(readers)
        pair_counts[readers] += 1
        hands.append(readers)
    rng.shuffle(hands)
    return hands


def assign_cases(study: Study, lead: Person, seen: Sequence[Case], deal: Deal) -> Outcome:
    """Hands cases out, in place of the assignments that the lead was shown. Any others stay."""
    lead.must_lead("assign cases")
    seen_by_id = {case.id: case for case in seen}

    def assign_each(db: Connection, now: list[Case]) -> LeftAlone:
        team = _enrol_team(db, deal.names)
        left_alone = {case.id: CHANGED for case in now if not _is_assigned_alike(seen_by_id[case.id], case)}
        dealt = [case for case in now if case.id not in left_alone]
        for case, readers in zip(dealt, deal_out(len(dealt), deal, team, random.Random()), strict=True):
            blind_start = deal.blind_start if deal.all_read_all or len(readers) > 1 else None
            for reader in assign(db, case.id, readers, blind_start):
                if blind_start:
                    start_afresh(db, case.id, reader)
        return left_alone

    return act_on(study, lead, seen, assign_each, "Assigned", f"to {some_of(deal.names) or 'nobody'}")


def _is_assigned_alike(seen: Case, now: Case) -> bool:
    return (seen.assignees, seen.is_read_blind) == (now.assignees, now.is_read_blind)


def _enrol_team(db: Connection, names: Sequence[str]) -> list[str]:
    """Enrols unknown people as annotators, and returns each name once, spelt as the study has it."""
    team = []
    for name in names:
        enrolled = find_person(db, name)
        if enrolled is None:
            if tied_person(db):
                require_owner(db, f"add people, such as {name}")
            enrolled = enrol(db, Person(name, Role.ANNOTATOR))
        if not enrolled.may_edit:
            raise MeiboDeskError(f"{enrolled.name} is a clinician, and so cannot correct cases.")
        if enrolled.name not in team:
            team.append(enrolled.name)
    return team
