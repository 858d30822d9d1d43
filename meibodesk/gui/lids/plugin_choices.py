"""Choosing among the click assistants and pre-drawers of plugins. With none installed, nothing is shown."""

from functools import partial

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from meibodesk.gui.core.desk import Desk
from meibodesk.gui.lids.assistant import AssistantRunner
from meibodesk.gui.widgets.builders import choice, choose, chosen, escape_ampersands, label, row, show_text
from meibodesk.gui.widgets.dialogs import ask
from meibodesk.gui.widgets.theme import icon
from meibodesk.plugins import PreDrawer
from meibodesk.study import runs
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.jobs.requests import Predraw
from meibodesk.workflows.plugins.pre_drawer_choice import choose_pre_drawer, pre_drawer_of
from meibodesk.workflows.plugins.registry import fault_listeners, registry


def warn_of_plugin_faults(desk: Desk, owner: QWidget) -> None:
    """Shows in the banner the faults of plugins that are known already, and any that occur while `owner` exists."""
    warn = desk.warning.emit
    for fault in registry().faults.values():
        warn(fault)
    fault_listeners.append(warn)
    owner.destroyed.connect(lambda: fault_listeners.remove(warn))


class AssistantChoice(QWidget):
    """The box for choosing a click assistant, with what the assistant is doing beside it."""

    def __init__(self, assistant: AssistantRunner) -> None:
        super().__init__()
        self._assistant = assistant
        self.offers_a_choice = len(assistant.offers) > 1
        self.box = choice({offer.title: offer for offer in assistant.offers}, self._on_chosen)
        self.box.setToolTip("What outlines the gland that you click")
        self.box.setMinimumContentsLength(11)
        self._activity = label(look="faint")
        self.setLayout(row(self._activity, self.box))
        assistant.changed.connect(self._show_state)
        assistant.download_needed.connect(self._ask_to_download)
        self._show_state()

    def _on_chosen(self) -> None:
        if chosen(self.box) is not self._assistant.offer:
            self._assistant.choose(chosen(self.box))

    def _show_state(self) -> None:
        choose(self.box, self._assistant.offer)
        activity = self._assistant.activity
        show_text(self._activity, f"{activity}…" if activity else "")

    def _ask_to_download(self, what: str) -> None:
        assistant = self._assistant
        if ask(self, f"{assistant.offer.title} needs to download {what}.", "Download"):
            assistant.choose(assistant.offer, may_download=True)
        else:
            assistant.choose(assistant.built_in)


class PreDrawerChoice(QToolButton):
    """The lead's menu of pre-drawers. The choice is stored in the study, so that a team's lids all begin alike."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._desk = desk
        offers = registry().offers(PreDrawer)
        self.offers_a_choice = len(offers) > 1 and desk.person.leads
        self.setIcon(icon("robot-outline"))
        self.setToolTip("Choose what pre-draws this study's lids")

        menu = QMenu(self)
        heading = menu.addAction("Pre-draw this study with")
        heading.setEnabled(False)
        group = QActionGroup(menu)
        self._entries: dict[str, QAction] = {}
        for offer in offers:
            entry = group.addAction(escape_ampersands(offer.title))
            entry.setCheckable(True)
            entry.triggered.connect(partial(self._choose, offer))
            self._entries[offer.name] = entry
        menu.addActions(group.actions())
        menu.aboutToShow.connect(self._check_current)
        self.setMenu(menu)

    def _check_current(self) -> None:
        current = pre_drawer_of(self._desk.study)[0]
        self._entries[current.name].setChecked(True)

    def _choose(self, offer: PreDrawer, _checked: bool = True) -> None:
        """Makes an offer the study's pre-drawer, and asks whether to draw the untouched cases again with it."""
        desk = self._desk
        choose_pre_drawer(desk.study, offer.name, desk.person)
        with desk.study.reading() as db:
            untouched_count = len(runs.untouched_cases(db, kind=Kind.IMAGE))
        news = f"{offer.title} now pre-draws this study."
        desk.status_message.emit(news)
        question = f"{news} Redraw the {count_of(untouched_count, 'case')} that nobody has touched?"
        if untouched_count and ask(self, question, "Redraw", cancel="Not now"):
            desk.jobs.start(desk.study.folder, Predraw(first=desk.case_id, redraw=True, kind=Kind.IMAGE))
