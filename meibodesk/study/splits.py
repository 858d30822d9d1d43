"""Which subjects train a model and which judge it. Once assigned, a subject or a picture stays."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.study import schema
from meibodesk.study.cases import Case
from meibodesk.study.database import put_setting, setting, upsert
from meibodesk.study.terms import Split

Unit = tuple[str, str]


SHARES = {Split.TRAIN: 0.7, Split.VALIDATION: 0.2, Split.TEST: 0.1}
FEWEST_HELD_OUT = 5  # subjects; fewer could all improve by luck too often
_SPELLINGS = {"training": Split.TRAIN, "val": Split.VALIDATION, "valid": Split.VALIDATION, "testing": Split.TEST}


def parse_split(text: str) -> Split:
    if split := (_SPELLINGS | {split.value: split for split in Split}).get(folded(text)):
        return split
    raise ValueError("is not a split; write train, validation or test")


def subject_unit(code: str) -> Unit:
    return "subject", folded(code)


def units_of(case: Case) -> list[Unit]:
    """The first is what the case is held out with."""
    subject = [subject_unit(case.details.subject)] if case.details.subject else []
    return [*subject, ("picture", case.fingerprint)]


def stored_splits(db: Connection) -> dict[Unit, Split]:
    return {(row.unit, row.key): Split(row.split) for row in db.execute(schema.splits.select())}


def choose_split(db: Connection, unit: Unit, split: Split, name: str) -> None:
    """The lab's own choice, which cannot undo one that a model may have been trained on."""
    stored = db.execute(schema.splits.select().filter_by(unit=unit[0], key=unit[1])).first()
    if stored and stored.split != split:
        raise MeiboDeskError(f"{name} is already in the {stored.split} split, and cannot move to {split}")
    store_splits(db, {unit: split})


def store_splits(db: Connection, splits: dict[Unit, Split]) -> None:
    rows = [{"unit": unit, "key": key, "split": split} for (unit, key), split in splits.items()]
    upsert(db, schema.splits, rows, replace=False)


def groups_of(cases: Sequence[Case]) -> dict[int, Unit]:
    """Cases that share a subject or a picture, however indirectly, get the same group."""
    leader: dict[Unit, Unit] = {}

    def lead(unit: Unit) -> Unit:
        while (above := leader.setdefault(unit, unit)) != unit:
            leader[unit] = leader[above]
            unit = above
        return unit

    for case in cases:
        first, *others = units_of(case)
        for other in others:
            leader[lead(other)] = lead(first)
    return {case.id: lead(units_of(case)[0]) for case in cases}


def plan_splits(cases: Sequence[Case], stored: dict[Unit, Split]) -> dict[Unit, Split]:
    """`stored`, and a split for every unit that has none: the one that is furthest below its share."""
    members: dict[Unit, list[Unit]] = {}
    groups = groups_of(cases)
    for case in cases:
        members.setdefault(groups[case.id], []).extend(units_of(case))
    inherited = {group: next((stored[u] for u in units if u in stored), None) for group, units in members.items()}
    counts = Counter(split for split in inherited.values() if split)
    planned: dict[Unit, Split] = {}
    for group in sorted(members, key=lambda group: hashlib.sha256(group[1].encode()).digest()):
        split = inherited[group]
        if split is None:
            split = max(Split, key=lambda split: SHARES[split] * (counts.total() + 1) - counts[split])
            if counts[Split.VALIDATION] + counts[Split.TEST] < min(FEWEST_HELD_OUT, counts[Split.TRAIN]):
                split = Split.VALIDATION if split is Split.TRAIN else split
            counts[split] += 1
        planned |= dict.fromkeys(members[group], split)
    return planned | stored


def split_of(case: Case, splits: dict[Unit, Split]) -> Split | None:
    """None when the case's picture and its subject are in different splits: it can then serve neither."""
    found = {splits[unit] for unit in units_of(case)}
    return found.pop() if len(found) == 1 else None


def is_test_locked(db: Connection) -> bool:
    return bool(setting(db, "test set locked"))


def lock_test(db: Connection, locked: bool) -> None:
    put_setting(db, "test set locked", locked)
