"""Looking through what is to be imported, and asking about its outlines and masks."""

from collections.abc import Callable
from itertools import chain

from meibodesk.gui.core.background import Background, run_in_steps
from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.importing.mask_dialog import MaskDialog
from meibodesk.gui.importing.outlines_dialog import OutlinesDialog
from meibodesk.progress import Event, Failure, Notice, Progress
from meibodesk.workflows.importing.masks.questions import MaskQuestions
from meibodesk.workflows.importing.outlines.survey import Survey
from meibodesk.workflows.importing.request import Import


def survey_and_ask(window: StudyWindow, request: Import, start: Callable[[Import], None]) -> None:
    """Surveys the files in the background, and then asks. `start` gets the answered request, unless cancelled."""
    desk = window.open_desk
    survey = Survey(request, desk.study)
    questions = MaskQuestions(survey, request)
    messages: list[str] = []

    def follow(events: list[Event]) -> None:
        for event in events:
            if isinstance(event, Progress):
                window.statusBar().showMessage(f"{event.doing}: {event.done:,} of {event.total:,} files")
            elif isinstance(event, Failure | Notice):
                messages.append(event.message)

    def ask() -> None:
        window.statusBar().clearMessage()
        with survey:
            answered = _ask_about_masks(window, request, questions)
            if answered and survey.targets:
                dialog = OutlinesDialog(window, survey, answered, messages)
                answered = dialog.request() if dialog.confirmed() else None
        if answered:
            start(answered)
        elif not window.jobs.busy:
            window.jobs.workers.dismiss_spare()

    run_in_steps(Background(desk), chain(survey.run(), questions.gather()), follow, ask)


def _ask_about_masks(window: StudyWindow, request: Import, questions: MaskQuestions) -> Import | None:
    """Returns the request with the user's answer to each question, or None if they cancel."""
    for question in questions.found:
        dialog = MaskDialog(window, questions, question)
        if not dialog.confirmed():
            return None
        request = question.answered(request, dialog.choice)
    return request
