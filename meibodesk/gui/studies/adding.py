"""Adding files to the open study: the questions before and after the import, and then the pre-drawing."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from meibodesk.formats.scans.files import Units
from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.widgets.builders import choice, choose, chosen, label
from meibodesk.gui.widgets.dialogs import Dialog, ask
from meibodesk.progress import Finished, Imported, UnitsUnclear, WouldReplaceWork
from meibodesk.wording import count_of, some_of
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Demo, Predraw


class CaseAdder:
    """Runs the jobs that add cases to a window's study, and has the new cases opened and pre-drawn."""

    def __init__(self, window: StudyWindow) -> None:
        self._window = window
        self._scans_with_unclear_units: list[UnitsUnclear] = []
        self._cases_with_other_work: list[str] = []
        window.jobs.event_received.connect(self._note_what_is_left_out)

    def ask_what_to_import(self) -> None:
        from meibodesk.gui.studies.import_dialog import ImportDialog  # it would slow the window's start

        dialog = ImportDialog(self._window, self._window.open_desk.person)
        if dialog.confirmed():
            self.review_and_start(dialog.request())

    def review_and_start(self, request: Import) -> None:
        """Starts an import. Any outlines that come with it, and any masks that leave a doubt, are shown first."""
        if not request.person.may_edit:
            self.start(request)
            return
        self._window.jobs.workers.expect_drawing()  # it starts up during the survey
        from meibodesk.gui.studies.surveying import survey_and_ask  # it would slow the window's start

        survey_and_ask(self._window, request, self.start)

    def start(self, request: Import | Demo) -> None:
        """Queues a job that adds cases, with no questions first."""
        window = self._window
        window.commands["page.annotate"].trigger()
        window.jobs.workers.expect_drawing()
        window.jobs.start(window.open_desk.study.folder, request, partial(self._on_added, request))

    def predraw(self) -> None:
        """Queues the pre-drawing of whatever is undrawn, beginning with the open case."""
        self._window.start_job(Predraw(first=self._window.open_desk.case_id))

    def _note_what_is_left_out(self, event: object) -> None:
        if isinstance(event, UnitsUnclear):
            self._scans_with_unclear_units.append(event)
        elif isinstance(event, WouldReplaceWork):
            self._cases_with_other_work.append(event.case_name)

    def _on_added(self, request: Import | Demo, finished: Finished) -> None:
        """Asks about whatever was left out, then opens the first new case and starts pre-drawing."""
        left_out = self._scans_with_unclear_units
        self._scans_with_unclear_units = []
        case_names = list(dict.fromkeys(self._cases_with_other_work))
        self._cases_with_other_work = []
        if isinstance(request, Import):
            self._import_again_with_units(request, left_out)
            self._offer_new_versions(request, case_names)
        if not isinstance(finished, Imported) or finished.first_case_id is None:
            return
        desk = self._window.open_desk
        desk.refresh()
        is_editing = desk.editor is not None and desk.editor.to_undo is not None
        if not is_editing:
            desk.open_case(finished.first_case_id)
        self.predraw()

    def _offer_new_versions(self, request: Import, case_names: list[str]) -> None:
        """Asks whether outlines that differ from people's work are to become the next versions of their cases."""
        if not case_names:
            return
        question = (
            f"What you imported for {some_of(case_names)} differs from work that people have done there, and was "
            "left out.\n\nA new version leaves that work in the case's history, and is not approved."
        )
        if ask(self._window, question, "Import as a new version", cancel="Leave it out"):
            self.start(replace(request, new_version=True, approve=False))

    def _import_again_with_units(self, request: Import, scans: list[UnitsUnclear]) -> None:
        """Asks once for each group of scans that seem to have the same units."""
        for likely in sorted({scan.likely for scan in scans}):
            paths = [Path(scan.path) for scan in scans if scan.likely == likely]
            if units := _ask_for_units(self._window, paths, Units(likely)):
                self.start(replace(request, paths=paths, masks={}, units=units))


def _ask_for_units(parent: QWidget, paths: list[Path], likely: Units) -> Units | None:
    """Returns the units that the user gives for some scans, or None if they cancel."""
    box = choice({units.name.capitalize(): units for units in Units})
    choose(box, likely)
    subject = paths[0].name
    if len(paths) > 1:
        subject += f", like {count_of(len(paths) - 1, 'other scan')},"
    question = label(f"{subject} is not the size of a jaw in millimetres. What are its units?", wrap=True)
    if Dialog(parent, "Units", question, box, confirm="Import").confirmed():
        answer: Units = chosen(box)
        return answer
    return None
