"""One of the four lids on the Visit page."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton, QToolButton

from meibodesk.gui.clinic.scene_view import SceneView
from meibodesk.gui.widgets.builders import (
    STRETCH,
    button,
    choice,
    choose,
    chosen,
    column,
    label,
    panel,
    row,
    set_options,
    show_text,
)
from meibodesk.lids.measuring.suggested_grade import GRADES
from meibodesk.lids.terms import Eye
from meibodesk.study.cases import Case
from meibodesk.workflows.clinic.visits import EYE_NAMES, SITES, LidView, Site
from meibodesk.workflows.lids.results import NO_GRADE_YET, LidResult

MAX_TITLE_WIDTH_PX = 150
MIN_PICTURE_HEIGHT_PX = 90


class LidTile(QFrame):
    """Shows a lid's picture between its grade by eye and what its outlines give.

    `take_chosen` gives the id of the case that is to stand for the visit. `graded` gives the clinician's meiboscore,
    or None for no grade. `eye_chosen` answers an unknown eye, and `confirmed` a doubt about the drawing.
    """

    take_chosen = Signal(int)
    graded = Signal(object)
    eye_chosen = Signal(object)
    confirmed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("lid")
        self.view: LidView | None = None
        self.picture = SceneView()
        self.picture.setMinimumHeight(MIN_PICTURE_HEIGHT_PX)
        self.title = label(look="heading")
        self.figures = label(wrap=True)
        self.doubt = label(look="caution", wrap=True)
        self.looks_right = _small(button("Looks right", self.confirmed.emit))
        self.takes = choice([], lambda: self.take_chosen.emit(chosen(self.takes)))
        self.takes.setToolTip("The take that stands for this visit")
        self.grade_buttons = {grade: self._grade_button(grade) for grade in GRADES}
        self._grading = panel(row(label("By eye", look="faint"), *self.grade_buttons.values(), spacing=3))
        eye_buttons = [_small(button(EYE_NAMES[eye], partial(self.eye_chosen.emit, eye))) for eye in Eye]
        self.eye_question = panel(row(label("Which eye?", look="caution"), *eye_buttons, STRETCH))

        top = row(self.title, STRETCH, self._grading)
        doubt = row(self.doubt, self.looks_right, grow=self.doubt)
        bottom = row(self.figures, grow=self.figures)
        bottom.addWidget(self.takes, alignment=Qt.AlignmentFlag.AlignRight)
        parts = (top, self.picture, self.eye_question, doubt, bottom)
        self.setLayout(column(*parts, margin=5, spacing=3, grow=self.picture))

    def _grade_button(self, grade: int) -> QToolButton:
        widget = QToolButton()
        widget.setText(str(grade))
        widget.setCheckable(True)
        widget.setToolTip(f"Your own meiboscore (key {grade})")
        widget.setObjectName("grade")
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        widget.clicked.connect(lambda is_on: self.graded.emit(grade if is_on else None))
        return widget

    def show_lid(self, site: Site, view: LidView | None, takes: Sequence[Case]) -> None:
        """Shows a lid's title, grade and `takes`. With no `view`, it was not photographed."""
        self.view = view
        title = site.title if site in SITES else site.stem
        self.title.setText(self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideLeft, MAX_TITLE_WIDTH_PX))
        take_ids = sorted(case.id for case in takes)
        set_options(self.takes, {f"Take {number}/{len(takes)}": each for number, each in enumerate(take_ids, 1)})
        choose(self.takes, view.case.id if view else None)
        self.takes.setVisible(len(takes) > 1)
        self._grading.setVisible(view is not None)
        self.eye_question.setVisible(view is not None and site.eye is None)
        self.show_grade(view.case.details.clinician_grade if view else None)

    def show_grade(self, given: int | None) -> None:
        for grade, widget in self.grade_buttons.items():
            widget.setChecked(grade == given)

    def show_figures(self, *, is_shown: bool, in_full: bool) -> None:
        """Shows or hides all that comes from the outlines. `in_full` adds the reason for a doubt."""
        result = self.view.result if self.view and is_shown else None
        doubt = result.doubt if result else ""
        show_text(self.doubt, "The drawing is doubted." if doubt and not in_full else doubt)
        self.doubt.setToolTip(doubt)
        self.looks_right.setVisible(bool(doubt))
        show_text(self.figures, _figures_text(result) if result else "")
        suggestion = result.suggestion if result and not result.withholds_grade else None
        self.figures.setToolTip(suggestion.chances_text if suggestion else "")

    def set_mark(self, mark: str) -> None:
        """Has the style sheet mark the tile as "focused", as the "target" of a drag, or as nothing."""
        self.setProperty("mark", mark)
        self.style().polish(self)


def _small(widget: QPushButton) -> QPushButton:
    widget.setObjectName("small")
    return widget


def _figures_text(result: LidResult) -> str:
    """Returns the grade that the atrophy gives, and the one that a model suggests."""
    if result.withholds_grade:
        return NO_GRADE_YET
    measures = result.measures
    phrases = []
    if measures.meiboscore is not None:
        about = "about " if "atrophy" in result.estimates else ""
        phrases.append(f"Atrophy {about}{measures.atrophy_pct:.1f}%: grade {measures.meiboscore}.")
    if result.suggestion:
        phrases.append(f"A model suggests {result.suggestion.text}.")
    return " ".join(phrases) or "The outlines give no grade."
