"""Giving many cases details or tags, and removing them."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.layers import Source
from meibodesk.study import cases, removal
from meibodesk.study.assignments import blind_assignments_of
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person
from meibodesk.wording import some_of
from meibodesk.workflows.cases.details import DETAIL_TITLES, detail_set_meanwhile
from meibodesk.workflows.selection.outcome import CHANGED, READ_BLIND, LeftAlone, Outcome, act_on

DETAILS_OF_LIDS_ONLY = ("eye", "mm_per_pixel")
MAX_TAG_LENGTH = 40


def set_details(study: Study, person: Person, seen: Sequence[Case], changes: Mapping[str, object]) -> Outcome:
    """Sets details that change no outline, by the names that `cases.update_case` takes. None clears one."""
    seen_by_id = {case.id: case for case in seen}
    changes_to_scans = {name: value for name, value in changes.items() if name not in DETAILS_OF_LIDS_ONLY}

    def change(db: Connection, now: list[Case]) -> LeftAlone:
        own_readings = blind_assignments_of(db, person.name)
        left_alone = {}
        for case in now:
            wanted = changes_to_scans if case.scan else changes
            if not wanted:
                left_alone[case.id] = "with no such detail"
            elif "excluded" in wanted and case.id in own_readings:  # the other readers would see it
                left_alone[case.id] = READ_BLIND
            elif detail_set_meanwhile(seen_by_id[case.id], case, wanted):
                left_alone[case.id] = CHANGED
            else:
                cases.update_case(db, case.id, Source.PERSON, **wanted)
        return left_alone

    return act_on(study, person, seen, change, f"Set the {some_of([DETAIL_TITLES[name] for name in changes])} of")


def tag_cases(
    study: Study, person: Person, seen: Sequence[Case], added: Collection[str], taken_off: Collection[str] = ()
) -> Outcome:
    """Puts tags on cases, and takes others off. A tag that the study has in another letter case is that tag."""
    for tag in added:
        if len(tag) > MAX_TAG_LENGTH:
            raise MeiboDeskError(f"A tag has at most {MAX_TAG_LENGTH} characters, and '{tag}' has more.")

    def tag_each(db: Connection, now: list[Case]) -> LeftAlone:
        spellings = {folded(tag): tag for tag in [*reversed(list(added)), *cases.tags_in_use(db)]}
        added_tags = {spellings[folded(tag)] for tag in added}
        own_readings = blind_assignments_of(db, person.name)
        for case in now:
            if case.id not in own_readings:
                cases.set_tags(db, case.id, (set(case.tags) - set(taken_off)) | added_tags)
        return {case.id: READ_BLIND for case in now if case.id in own_readings}

    return act_on(study, person, seen, tag_each, "Changed the tags of")


def remove_selected(study: Study, lead: Person, seen: Sequence[Case]) -> Outcome:
    def remove(db: Connection, now: list[Case]) -> LeftAlone:
        removal.set_aside(db, lead, [case.id for case in now])
        return {}

    return act_on(study, lead, seen, remove, "Removed")
