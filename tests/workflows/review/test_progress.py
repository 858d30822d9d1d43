"""The team's progress, by person and by week."""

from collections import Counter
from datetime import date, datetime

from meibodesk.study.effort import Effort
from meibodesk.study.review import Review
from meibodesk.study.terms import Status
from meibodesk.workflows.review.progress import weeks, workloads

# Each is a case's id, a person, what they did, and the day in March 2025, whose Mondays are the 3rd and the 10th.
LOG = [
    (1, "ana", Status.SUBMITTED, 4),
    (2, "ana", Status.SUBMITTED, 4),
    (3, "ana", Status.SUBMITTED, 5),
    (1, "lead", Status.RETURNED, 5),
    (2, "lead", Status.APPROVED, 6),
    (1, "ben", Status.SUBMITTED, 11),
    (1, "lead", Status.APPROVED, 12),
]
REVIEWS = [
    Review(number, case_id, person, status, datetime(2025, 3, day, 12))
    for number, (case_id, person, status, day) in enumerate(LOG)
]
EFFORTS = {
    1: Effort(seconds=Counter(ana=60, ben=10)),
    2: Effort(seconds=Counter(ana=100)),
    3: Effort(seconds=Counter(ana=200)),
}


def test_the_share_returned_counts_only_reviewed_cases_and_only_against_their_author():
    ana, ben, newcomer = workloads(["cleo"], [], EFFORTS, REVIEWS)
    assert (ana.submitted, ana.judged, ana.returned, ana.median_seconds) == (3, 2, 1, 100)
    assert (ben.submitted, ben.judged, ben.returned) == (1, 1, 0)
    assert (newcomer.person, newcomer.median_seconds) == ("cleo", None)


def test_weeks_begin_on_monday_and_the_latest_comes_first():
    found = [
        (week.monday, week.submitted_by, week.approved, week.returned, week.median_seconds)
        for week in weeks(REVIEWS, EFFORTS)
    ]
    assert found == [(date(2025, 3, 10), {"ben": 1}, 1, 0, 10), (date(2025, 3, 3), {"ana": 3}, 1, 1, 100)]
