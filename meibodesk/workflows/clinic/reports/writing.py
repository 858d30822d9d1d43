"""Turning a visit into a file, or into pictures of its pages. Importing this imports matplotlib."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from meibodesk.arrays import Array
from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.formats import figures
from meibodesk.lids.measuring.suggested_grade import GRADES
from meibodesk.progress import Event, Notice, Produced, Progress
from meibodesk.study.folder import Study
from meibodesk.wording import some_of
from meibodesk.workflows.clinic.reports.contents import Contents
from meibodesk.workflows.clinic.reports.patient import patient_report
from meibodesk.workflows.clinic.reports.record import record_page
from meibodesk.workflows.clinic.reports.scale import generated_example
from meibodesk.workflows.jobs.requests import MAX_PRINTED_NAME_LENGTH, Printing, Reader, Report


def write_report(study: Study, request: Report) -> Iterator[Event]:
    """Writes a report of one visit of one subject. It shows that visit and the ones before it."""
    yield Progress("Writing the report")
    contents = Contents(study, request.subject, request.day, request.hidden_ids)
    if request.out.exists() and not request.overwrite and figures.MAKER.encode() not in request.out.read_bytes():
        raise FileError(request.out, "the file exists and is not a report; choose another name")
    report = LaidOutReport(contents, request.printing)
    report.save(request.out)
    if report.warning:
        yield Notice(report.warning)
    yield Produced(f"Wrote the report to {request.out}.", request.out)


def prepare() -> None:
    """Does ahead of time what only the first report of a run needs."""
    import_module("fontTools.subset")
    import_module("scipy.interpolate")
    for grade in GRADES:
        generated_example(grade)


class LaidOutReport:
    """A report's pages, which can be shown and then saved."""

    def __init__(self, contents: Contents, printing: Printing) -> None:
        if len(printing.name) > MAX_PRINTED_NAME_LENGTH:
            raise MeiboDeskError(f"A name has at most {MAX_PRINTED_NAME_LENGTH} characters.")
        self.printing = printing
        lay_out = patient_report if printing.reader is Reader.PATIENT else record_page
        with figures.styled():
            self._document = lay_out(contents, printing)
            unprintable = self._document.unprintable_characters()
        self.warning = f"No font has {some_of(unprintable)}, so those come out as boxes." if unprintable else ""

    def save(self, path: Path) -> None:
        with figures.styled():
            figures.save_figures(path, self._document.pages)

    def pictures(self, dots_per_inch: float) -> list[Array]:
        """Returns the pages as RGB pixels, for the screen or a printer."""
        with figures.styled():
            return self._document.pictures(dots_per_inch)
