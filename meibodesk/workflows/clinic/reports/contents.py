"""All that a report of one visit is made from."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import cached_property
from importlib import import_module

from threadpoolctl import threadpool_limits

from meibodesk.errors import FileError
from meibodesk.study.cases import all_cases, cases_of_subject
from meibodesk.study.folder import Study
from meibodesk.study.letterhead import read_letterhead
from meibodesk.study.terms import Kind
from meibodesk.study.visit_measures import visit_measures
from meibodesk.study.visit_records import VisitRecord, visit_record
from meibodesk.workflows.clinic.follow_up import FollowUp
from meibodesk.workflows.clinic.trends import History, RetakeNoise
from meibodesk.workflows.clinic.visits import SITES, Site, Visit, last_take_before, load_views, visits_of


class Contents:
    """One visit of one subject, and those before it. What only one of the reports needs is read when it is asked for.

    `day` picks the visit: None is the newest, and `date.min` the undated one. The `hidden_ids` are left out.
    """

    def __init__(self, study: Study, subject: str, day: date | None, hidden_ids: Collection[int] = ()) -> None:
        self._study = study
        self._hidden_ids = hidden_ids
        with study.reading() as db:
            lids = [case for case in cases_of_subject(db, subject) if not case.scan]
            hidden = [case for case in lids if case.id in hidden_ids]
            visits = visits_of([case for case in lids if case not in hidden], hidden)
            self.visit = _visit_on(study, subject, day, visits)
            self.record = visit_record(db, subject, self.visit.day) if self.visit.day else VisitRecord()
            self.letterhead = read_letterhead(db)
            self.measures = visit_measures(db)
        self._visits = visits[: visits.index(self.visit) + 1]
        self.views = load_views(study, self.visit)

    @cached_property
    def history(self) -> History:
        return History.of(self._study, self._visits)

    @cached_property
    def noise(self) -> RetakeNoise:
        with self._study.reading() as db:
            lids = [case for case in all_cases(db, Kind.IMAGE) if case.id not in self._hidden_ids]
        return RetakeNoise.of(self._study, lids, next(iter(self.views.values())).case.details.device)

    @cached_property
    def follow_ups(self) -> dict[Site, FollowUp]:
        """Each lid that was photographed before, compared with the last time."""
        pairs = {}
        for site, view in self.views.items():
            earlier = last_take_before(self._visits, self.visit, site)
            if earlier and not view.case.excluded:
                pairs[site] = (earlier, view)
        # Aligning a lid takes a second, most of it in OpenCV, which lets threads run side by side.
        import_module("scipy.interpolate")  # first, as two threads that import it together can break it
        with threadpool_limits(1), ThreadPoolExecutor(max_workers=len(SITES)) as pool:
            started = {site: pool.submit(FollowUp.since, self._study, *pair) for site, pair in pairs.items()}
        return {site: future.result() for site, future in started.items()}


def _visit_on(study: Study, subject: str, day: date | None, visits: Sequence[Visit]) -> Visit:
    if not visits:
        raise FileError(study.folder, f"the study has no subject {subject} with a picture")
    if day is None:
        return visits[-1]
    for visit in reversed(visits):
        if (visit.day or date.min) == day:
            return visit
    days = ", ".join(str(visit.day or "undated") for visit in visits)
    raise FileError(study.folder, f"{subject} has no visit on {day}, only: {days}")
