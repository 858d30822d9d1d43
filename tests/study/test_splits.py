from collections import Counter
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from meibodesk.study.splits import plan_splits, split_of
from meibodesk.study.terms import Details, Split

PAIRS = st.lists(st.tuples(st.none() | st.integers(0, 15).map(str), st.integers(0, 30).map(str)), max_size=30)


def cases_of(pairs):
    return [
        SimpleNamespace(id=n, details=Details(code), fingerprint=picture) for n, (code, picture) in enumerate(pairs)
    ]


@given(PAIRS, PAIRS)
def test_no_subject_or_picture_straddles_or_moves_as_the_study_grows(first, later):
    cases = cases_of(first + later)
    before = plan_splits(cases[: len(first)], {})
    after = plan_splits(cases, before)
    assert all(split_of(case, before) for case in cases[: len(first)])
    assert before.items() <= after.items()
    used = [(case, split) for case in cases if (split := split_of(case, after))]
    assert len({(case.fingerprint, split) for case, split in used}) == len({case.fingerprint for case, _ in used})


def test_subjects_are_shared_seven_to_two_to_one():
    cases = cases_of((f"s{n}", f"p{n}") for n in range(100))
    planned = plan_splits(cases, {})
    assert Counter(split_of(case, planned) for case in cases) == {Split.TRAIN: 70, Split.VALIDATION: 20, Split.TEST: 10}
