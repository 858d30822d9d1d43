"""Measuring a study's scans, with Bolton's ratios for the two jaws of a visit."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date

from meibodesk.errors import FileError
from meibodesk.formats.tables.spreadsheets import Value
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.measurements import bolton_ratios
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.scan import Scan
from meibodesk.study import review
from meibodesk.study.cases import Case, all_cases
from meibodesk.study.cast_pictures import CastPicture, reconstructed_from
from meibodesk.study.folder import Study
from meibodesk.study.terms import Kind, Status
from meibodesk.workflows.scans.classes import is_predicted_column
from meibodesk.workflows.scans.reconstructions import describe_reconstruction
from meibodesk.workflows.scans.results import JawResult
from meibodesk.workflows.scans.stored import case_scan, result_labelling


class JawMeasurer:
    """Measures each scan once, with its approved labels or else its newest.

    Scans with `hidden_ids`, or with no approval if `approved_only`, are no other jaw's partner.
    """

    def __init__(self, study: Study, hidden_ids: Collection[int] = (), *, approved_only: bool = False) -> None:
        self._study = study
        self._results: dict[int, JawResult] = {}
        self._visits: dict[tuple[str | None, date | None], list[Case]] = defaultdict(list)
        with study.reading() as db:
            self._approvals = review.all_approvals(db)
            scans = all_cases(db, Kind.SCAN)
        self.cases = [case for case in scans if case.id not in hidden_ids]
        if approved_only:
            self.cases = [case for case in self.cases if case.id in self._approvals]
        for case in self.cases:
            if case.details.subject and case.details.visit_day and not case.excluded:
                self._visits[case.details.subject, case.details.visit_day].append(case)

    def result(self, case: Case, scan_in_mm: Scan | None = None) -> JawResult:
        """Returns a scan's result. Its mesh is read, unless it is given as it is sculpted. Raises `FileError`."""
        own = self._measured(case, scan_in_mm)
        by_jaw = self._sound_jaws_of_visit(case)
        if any(len(by_jaw[jaw]) != 1 for jaw in Jaw) or not any(own is by_jaw[jaw][0] for jaw in Jaw):
            return own
        (upper,), (lower,) = by_jaw[Jaw.UPPER], by_jaw[Jaw.LOWER]
        return replace(own, bolton=bolton_ratios(upper.contact_widths, lower.contact_widths))

    def results(self, cases: Iterable[Case]) -> Iterator[tuple[Case, JawResult | FileError]]:
        for case in cases:
            try:
                yield case, self.result(case)
            except FileError as error:
                yield case, error

    def _sound_jaws_of_visit(self, case: Case) -> dict[Jaw | None, list[JawResult]]:
        """Returns by jaw the visit's true scans that are not doubted."""
        by_jaw = defaultdict(list)
        for each in self._visits.get((case.details.subject, case.details.visit_day), ()):
            with suppress(FileError):  # it is named when its own turn comes
                result = self._measured(each)
                if not result.about["doubt"] and not result.about["reconstructed"]:
                    by_jaw[result.labelling.jaw].append(result)
        return by_jaw

    def _measured(self, case: Case, scan_in_mm: Scan | None = None) -> JawResult:
        if case.id not in self._results:
            about, labelling, source = self._read(case)
            scan = scan_in_mm or labelling.apply_sculpting(case_scan(self._study, case))
            self._results[case.id] = replace(JawResult.of(about, scan, labelling), source=source)
        return self._results[case.id]

    def _read(self, case: Case) -> tuple[dict[str, Value], Labelling, CastPicture | None]:
        approvals = self._approvals.get(case.id, {})
        with self._study.reading() as db:
            labelling = result_labelling(db, case, approvals)
            source_picture = reconstructed_from(db, case.id)
        predicted = {column: answer for column, answer in case.details.facts.items() if is_predicted_column(column)}
        about: dict[str, Value] = {
            "scan": case.name,
            "stem": case.stem,
            "status": Status.APPROVED if approvals else review.result_status(case),
            "subject": case.details.subject,
            "visit": case.details.visit_day,
            "note": describe_reconstruction(source_picture) if source_picture else None,
            "model_classes": "; ".join(f"{column}: {answer}" for column, answer in predicted.items()),
            "excluded": case.excluded,
            "doubt": review.result_doubt(case, approvals),
            "reconstructed": source_picture is not None or labelling.reconstructed_by is not None,
        }
        return about, labelling, source_picture
