"""How far the team has come: by person, by week, and by the model whose pre-drawings they finished."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, timedelta
from statistics import fmean, median

from meibodesk.study.cases import Case
from meibodesk.study.effort import Effort
from meibodesk.study.review import Review
from meibodesk.study.terms import Status

# A case with one of these statuses waits for no annotator.
FINISHED_STATUSES = (Status.SUBMITTED, Status.APPROVED, Status.PARTLY_APPROVED)


@dataclass(frozen=True)
class Workload:
    """One person's numbers of cases, and the time that they spent: in all, and on their median case.

    Of the cases that they submitted, the lead has `judged` some, and `returned` some of those at least once.
    """

    person: str
    assigned: int
    waiting: int  # the assigned cases that they have not finished
    submitted: int
    judged: int
    returned: int
    seconds: float
    median_seconds: float | None


def workloads(
    names: Iterable[str], cases: Sequence[Case], efforts: dict[int, Effort], reviews: Sequence[Review]
) -> list[Workload]:
    """Returns the workload of these people and of everyone else who has or had work, in order of name.

    `efforts` is keyed by case id, and `reviews` come in the order in which they were made.
    """
    fates = _Fates(reviews)
    assigned: Counter[str] = Counter()
    waiting: Counter[str] = Counter()
    for case in cases:
        assigned.update(case.assignees)
        if case.status not in FINISHED_STATUSES:
            has_read = fates.awaiting_verdict[case.id] if case.is_read_blind else set()
            waiting.update(set(case.assignees) - has_read)

    seconds_by_person = defaultdict(list)
    for effort in efforts.values():
        for person, seconds in effort.seconds.items():
            seconds_by_person[person].append(seconds)

    loads = []
    for person in sorted({*names, *assigned, *seconds_by_person, *fates.submitted}):
        seconds_by_case = seconds_by_person[person]
        load = Workload(
            person,
            assigned=assigned[person],
            waiting=waiting[person],
            submitted=len(fates.submitted[person]),
            judged=len(fates.judged[person]),
            returned=len(fates.returned[person]),
            seconds=sum(seconds_by_case),
            median_seconds=median(seconds_by_case) if seconds_by_case else None,
        )
        loads.append(load)
    return loads


class _Fates:
    """What has become of people's submissions: the ids of their cases by name, and by id who awaits a verdict."""

    def __init__(self, reviews: Sequence[Review]) -> None:
        self.submitted: dict[str, set[int]] = defaultdict(set)
        self.judged: dict[str, set[int]] = defaultdict(set)
        self.returned: dict[str, set[int]] = defaultdict(set)
        self.awaiting_verdict: dict[int, set[str]] = defaultdict(set)
        for review in reviews:
            awaiting = self.awaiting_verdict[review.case_id]
            if review.status is Status.SUBMITTED:
                self.submitted[review.author].add(review.case_id)
                awaiting.add(review.author)
                continue
            for person in awaiting:
                self.judged[person].add(review.case_id)
                if review.status is Status.RETURNED:
                    self.returned[person].add(review.case_id)
            if review.status is Status.RETURNED:  # an approval can still be withdrawn, by returning the case
                awaiting.clear()


@dataclass(frozen=True)
class Week:
    """How many cases were passed on in one week, and the median of the time that those submitted took their authors."""

    monday: date
    submitted_by: Counter[str]
    approved: int
    returned: int
    median_seconds: float | None


def weeks(reviews: Sequence[Review], efforts: dict[int, Effort]) -> list[Week]:
    """Returns each week in which a case was passed on, in local time, the latest first."""
    by_monday = defaultdict(list)
    for review in reviews:
        day = review.made_at.replace(tzinfo=UTC).astimezone().date()
        by_monday[day - timedelta(days=day.weekday())].append(review)
    return [_week(monday, by_monday[monday], efforts) for monday in sorted(by_monday, reverse=True)]


def _week(monday: date, reviews: Sequence[Review], efforts: dict[int, Effort]) -> Week:
    """Sums up one week's reviews. A case that is passed on twice in the same way counts once."""
    submissions = {(review.author, review.case_id) for review in reviews if review.status is Status.SUBMITTED}
    seconds = [efforts[case_id].seconds[person] for person, case_id in submissions if case_id in efforts]
    return Week(
        monday,
        submitted_by=Counter(person for person, _ in submissions),
        approved=len({review.case_id for review in reviews if review.status is Status.APPROVED}),
        returned=len({review.case_id for review in reviews if review.status is Status.RETURNED}),
        median_seconds=median(seconds) if seconds else None,
    )


@dataclass(frozen=True)
class ModelEffort:
    """What it took people to finish the cases that one model pre-drew."""

    model: str
    cases: int
    median_seconds: float
    mean_edits: float


def effort_by_model(cases: Sequence[Case], efforts: dict[int, Effort]) -> list[ModelEffort]:
    """Returns the effort that each model's pre-drawings took, in the order in which the models were first used."""
    finished = [efforts[case.id] for case in cases if case.status in FINISHED_STATUSES and case.id in efforts]
    by_model: dict[str, list[Effort]] = defaultdict(list)
    for effort in sorted(finished, key=lambda effort: effort.predrawn_order):
        if effort.model:
            by_model[effort.model].append(effort)

    summaries = []
    for model, model_efforts in by_model.items():
        median_seconds = median(sum(effort.seconds.values()) for effort in model_efforts)
        mean_edits = fmean(effort.edits for effort in model_efforts)
        summaries.append(ModelEffort(model, len(model_efforts), median_seconds, mean_edits))
    return summaries
