"""Creating the window's pages. A page's action is "page." and its name."""

from PySide6.QtWidgets import QWidget

from meibodesk.gui.cases.annotate_page import AnnotatePage
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk


def create_page(name: str, desk: Desk, actions: Actions) -> QWidget:
    """Returns a new page. All but Annotate are imported only here, so that the window opens without their plots."""
    match name:
        case "annotate":
            return AnnotatePage(desk, actions)
        case "visit":
            from meibodesk.gui.clinic.visit_page import VisitPage

            return VisitPage(desk, actions)
        case "cohort":
            from meibodesk.gui.cohorts.cohort_page import CohortPage

            return CohortPage(desk, actions)
        case "team":
            from meibodesk.gui.review.team_page import TeamPage

            return TeamPage(desk, actions)
        case "train":
            from meibodesk.gui.training.train_page import TrainPage

            return TrainPage(desk)
    raise ValueError(f"There is no page named {name}")
