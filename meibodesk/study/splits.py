"""Which subjects train a model and which judge it. Once a subject or a picture is in a split, it stays there."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.study import schema
from meibodesk.study.cases import Case
from meibodesk.study.database import put_setting, setting, upsert
from meibodesk.study.terms import Person, Split

TARGET_SHARES = {Split.TRAIN: 0.7, Split.VALIDATION: 0.2, Split.TEST: 0.1}
MIN_HELD_OUT_SUBJECTS = 5  # fewer could all improve by luck too often

_LOCK_SETTING = "test set locked"
_SPELLINGS = {
    "train": Split.TRAIN,
    "training": Split.TRAIN,
    "val": Split.VALIDATION,
    "valid": Split.VALIDATION,
    "validation": Split.VALIDATION,
    "test": Split.TEST,
    "testing": Split.TEST,
}


class Unit(NamedTuple):
    """A thing that is put in a split whole: a "subject" by its code, or a "picture" by its fingerprint."""

    kind: str
    key: str


def parse_split(text: str) -> Split:
    """Returns the split that a table's cell names. The message of its `ValueError` is to follow the cell's text."""
    split = _SPELLINGS.get(folded(text))
    if split is None:
        raise ValueError("is not a split; write train, validation or test")
    return split


def subject_unit(code: str) -> Unit:
    return Unit("subject", folded(code))


def units_of(case: Case) -> list[Unit]:
    """Returns the case's subject, if that is known, and then its picture."""
    picture = Unit("picture", case.fingerprint)
    if case.details.subject:
        return [subject_unit(case.details.subject), picture]
    return [picture]


def stored_splits(db: Connection) -> dict[Unit, Split]:
    return {Unit(row.unit, row.key): Split(row.split) for row in db.execute(schema.splits.select())}


def choose_split(db: Connection, unit: Unit, split: Split, name: str) -> None:
    """Stores the lab's own choice of a split. `name` is what to call the unit in an error.

    A unit that is in another split cannot move, as a model may have been trained on it.
    """
    stored = db.execute(schema.splits.select().filter_by(unit=unit.kind, key=unit.key)).first()
    if stored and stored.split != split:
        raise MeiboDeskError(f"{name} is already in the {stored.split} split, and cannot move to {split}")
    store_splits(db, {unit: split})


def store_splits(db: Connection, splits: dict[Unit, Split]) -> None:
    """Stores the splits of the units that have none yet."""
    rows = [{"unit": unit.kind, "key": unit.key, "split": split} for unit, split in splits.items()]
    upsert(db, schema.splits, rows, replace=False)


def groups_of(cases: Sequence[Case]) -> dict[int, Unit]:
    """Returns each case's group, by the case's id. A group is named by one of its units.

    Cases that share a subject or a picture, however indirectly, are in the same group.
    """
    # Union-find: each unit points towards the unit that names its group.
    parents: dict[Unit, Unit] = {}

    def root_of(unit: Unit) -> Unit:
        while parents.setdefault(unit, unit) != unit:
            parent = parents[unit]
            parents[unit] = parents[parent]  # shortens the path for the next search
            unit = parent
        return unit

    for case in cases:
        first, *others = units_of(case)
        for unit in others:
            parents[root_of(unit)] = root_of(first)
    return {case.id: root_of(units_of(case)[0]) for case in cases}


def plan_splits(cases: Sequence[Case], stored: dict[Unit, Split]) -> dict[Unit, Split]:
    """Returns the `stored` splits, together with a split for each of the cases' units that has none.

    A new unit joins the split of its group, and a new group joins the split that is most in need of one.
    """
    groups = groups_of(cases)
    units_by_group: dict[Unit, list[Unit]] = defaultdict(list)
    for case in cases:
        units_by_group[groups[case.id]] += units_of(case)

    split_by_group: dict[Unit, Split] = {}
    for group, units in units_by_group.items():
        stored_units = [unit for unit in units if unit in stored]
        if stored_units:
            split_by_group[group] = stored[stored_units[0]]

    group_counts = Counter(split_by_group.values())
    planned: dict[Unit, Split] = {}
    for group in sorted(units_by_group, key=_shuffling_key):
        if group not in split_by_group:
            split_by_group[group] = _neediest_split(group_counts)
            group_counts[split_by_group[group]] += 1
        for unit in units_by_group[group]:
            planned[unit] = split_by_group[group]
    return planned | stored


def _shuffling_key(group: Unit) -> bytes:
    """Returns a key that sorts groups as if at random, but alike on every computer and whatever their order."""
    return hashlib.sha256(group.key.encode()).digest()


def _neediest_split(group_counts: Counter[Split]) -> Split:
    """Returns the split for one more group: the split that would be furthest below its share without it."""
    total = group_counts.total() + 1
    neediest = max(Split, key=lambda split: TARGET_SHARES[split] * total - group_counts[split])

    # A small study holds out as many as it trains on, until there are enough for a verdict.
    held_out = group_counts[Split.VALIDATION] + group_counts[Split.TEST]
    if neediest is Split.TRAIN and held_out < min(MIN_HELD_OUT_SUBJECTS, group_counts[Split.TRAIN]):
        return Split.VALIDATION
    return neediest


def split_of(case: Case, splits: dict[Unit, Split]) -> Split | None:
    """Returns the case's split, or None if its picture and its subject are in different ones, so it serves neither."""
    splits_of_case = {splits[unit] for unit in units_of(case)}
    return splits_of_case.pop() if len(splits_of_case) == 1 else None


def is_test_locked(db: Connection) -> bool:
    """Returns whether the test split is kept out of every verdict, for publishing."""
    return bool(setting(db, _LOCK_SETTING))


def lock_test(db: Connection, person: Person, locked: bool) -> None:
    person.must_lead("lock or unlock the test set")
    put_setting(db, _LOCK_SETTING, locked)
