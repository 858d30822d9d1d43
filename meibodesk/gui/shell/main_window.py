"""The main window: its pages, its messages, and which actions are enabled."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit, QStackedWidget, QToolBar, QWidget

from meibodesk import error_log
from meibodesk.errors import EXPECTED_ERRORS, describe
from meibodesk.gui.cases.annotate_page import AnnotatePage
from meibodesk.gui.core import preferences
from meibodesk.gui.core.action_table import Needs
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.jobs import JobBar
from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.core.workers import Workers
from meibodesk.gui.help.menu import bind_help
from meibodesk.gui.help.tour import Tour
from meibodesk.gui.shell.device_button import DeviceButton
from meibodesk.gui.shell.error_dialog import ErrorDialog
from meibodesk.gui.shell.pages import create_page
from meibodesk.gui.shell.save_status import SaveStatus, ask_to_close_unsaved
from meibodesk.gui.shell.welcome import Welcome
from meibodesk.gui.studies.commands import bind_study_commands
from meibodesk.gui.studies.held_edits import HeldEditsDialog
from meibodesk.gui.studies.opening import StudyOpener
from meibodesk.gui.widgets.builders import column, escape_ampersands, panel, spacer
from meibodesk.gui.widgets.dialogs import ask
from meibodesk.gui.widgets.floating import Floating
from meibodesk.gui.widgets.theme import apply_theme
from meibodesk.progress import Failure, Finished, Notice, UnexpectedError, UnitsUnclear, WouldReplaceWork
from meibodesk.study.terms import MARKER, is_study
from meibodesk.workflows.cases.queue import Queue

STATUS_MESSAGE_DURATION_MS = 8000
PREFERRED_SIZE = QSize(1440, 880)
TITLE_BAR_PX = 40  # an allowance, as the system tells the true height only once the window is shown
# The actions at the right of the page bar, with their short titles. The last gets the user's name and role.
PAGE_BAR_ACTIONS = {"open_images": "Add files", "export": "Export", "guide": "Guide", "person": ""}
KEYS_THAT_END_TYPING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape)


class MainWindow(StudyWindow):
    """Shows the welcome page, or the `pages` of the open study. Each is created when it is first turned to."""

    failed = Signal(object)  # carries an exception; it may be sent from any thread

    def __init__(self, workers: Workers | None = None) -> None:
        is_light = preferences.recall("theme") == "light"
        apply_theme("light" if is_light else "dark")  # first, as the actions' icons take its colours
        super().__init__(workers)
        self.pages: dict[str, QWidget] = {}
        self._reported_errors: set[str] = set()

        self.save_status = SaveStatus(self._show_held_edits)
        self._page_stack = QStackedWidget()
        contents = panel(column(self._page_stack))
        self.setCentralWidget(contents)
        Floating(contents, self.save_status.bar, self.banner)
        self.page_bar = self._add_page_bar()
        self.statusBar().addPermanentWidget(JobBar(self.jobs))
        self.statusBar().addPermanentWidget(self.last_export)
        self.device_button = DeviceButton(self.commands, self.jobs.workers)
        self.device_button.warning.connect(self.banner.add)
        self.statusBar().addPermanentWidget(self.device_button)
        self.statusBar().addPermanentWidget(self.save_status.summary)
        self.studies = StudyOpener(self)
        self.tour = Tour(self, landmarks=self, open_demo=self.studies.open_demo)
        self.error_dialog = ErrorDialog(self)

        self.failed.connect(self.show_error, Qt.ConnectionType.QueuedConnection)
        self.jobs.event_received.connect(self._on_job_event)
        self.commands["light_theme"].setChecked(is_light)
        self._bind_commands()

        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # Qt's own menu would offer to hide the bars
        self.resize(PREFERRED_SIZE.boundedTo(self.screen().availableSize()))
        self._show_welcome()

    def show_within_screen(self) -> None:
        """Shows the window, maximised where it would otherwise reach past the screen and hide its status line."""
        if self.height() + TITLE_BAR_PX > self.screen().availableSize().height():
            self.showMaximized()
        else:
            self.show()

    def _add_page_bar(self) -> QToolBar:
        """Adds the bar at the top, with the pages at its left and a few common actions at its right."""
        bar = QToolBar(movable=False, iconSize=QSize(18, 18))
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.setObjectName("pages")
        bar.addActions(list(self.commands.family("page.").values()))
        bar.addWidget(spacer())
        for name, title in PAGE_BAR_ACTIONS.items():
            self.commands[name].setIconText(title)
            bar.addAction(self.commands[name])
        self.addToolBar(bar)
        return bar

    def _bind_commands(self) -> None:
        self.commands.bind(
            self, quit=self.close, close_study=self.close_study, light_theme=self._switch_theme, tour=self.tour.start
        )
        self.commands.bind_family(self, "page.", self._turn_to_checked_page)
        bind_study_commands(self, self.studies)
        bind_help(self, open_example=lambda: self.annotate.lids.as_example())

    @property
    def annotate(self) -> AnnotatePage:
        """The Annotate page, which exists whenever a study is open."""
        page = self.pages["annotate"]
        assert isinstance(page, AnnotatePage)
        return page

    def show_study(self, desk: Desk) -> None:
        """Shows a study at the case where it was left. A clinician begins on the Visit page."""
        self._remove_pages()
        self.desk = desk
        training_bar = JobBar(desk.training_jobs)  # so that a run is in sight from every page
        self.statusBar().insertPermanentWidget(0, training_bar)
        training_bar.hide()
        desk.closing.connect(training_bar.deleteLater)
        desk.warning.connect(self.banner.add)
        desk.status_message.connect(self._show_status_message)
        desk.case_requested.connect(self._show_case)
        desk.selection_requested.connect(self._show_selection)
        self.commands["person"].setIconText(escape_ampersands(f"{desk.person.name}, {desk.person.role}"))
        self.commands["page.annotate"].setChecked(True)
        self._turn_to_checked_page()  # the action sends no signal if it was checked already
        desk.saver.changed.connect(self._show_state)
        self.annotate.needs_changed.connect(self._show_state)
        self.annotate.cases.open_where_left_off()
        if not desk.person.may_edit:
            self.commands["page.visit"].setChecked(True)

    def close_study(self) -> bool:
        """Closes the open study, if any. Returns False if the user chose to keep it open."""
        desk = self.desk
        if desk is None:
            return True
        if not self._may_close(desk):
            return False
        self.annotate.cases.thumbnails.stop()
        desk.close()
        self.desk = None
        self.banner.dismiss()
        self.last_export.hide()
        self._show_welcome()
        return True

    def _may_close(self, desk: Desk) -> bool:
        if desk.outbox.waiting and desk.outbox.is_only_busy:
            desk.outbox.retry()
        if desk.outbox.held:
            return ask_to_close_unsaved(self, desk.outbox)
        if desk.training_jobs.busy:
            question = "A model is training. It can be resumed later from where it stops."
            return bool(ask(self, question, "Stop and close"))
        return True

    def _show_held_edits(self) -> None:
        HeldEditsDialog(self, self.open_desk).confirmed()

    def _show_welcome(self) -> None:
        self._remove_pages()
        self._page_stack.addWidget(Welcome(self.commands, partial(self.studies.open_study, ask_who=True)))
        self._show_state()

    def _remove_pages(self) -> None:
        """Deletes every page, and disconnects its handlers from the actions."""
        self.tour.end()
        self.pages = {}
        self._page_stack.hide()  # Otherwise each page would be shown as the one before it is removed.
        while page := self._page_stack.widget(0):
            self._page_stack.removeWidget(page)
            self.commands.unbind(page)
            page.deleteLater()
        self._page_stack.show()

    def _show_case(self, case_id: int) -> None:
        if self.desk:
            self.commands["page.annotate"].setChecked(True)
            self.desk.open_case(case_id)

    def _show_selection(self, case_ids: list[int]) -> None:
        self.commands["page.annotate"].setChecked(True)
        self.commands["fold_panels"].setChecked(False)
        self.annotate.cases.bar.show_queue(Queue())
        self.annotate.cases.select(case_ids)

    def _turn_to_checked_page(self) -> None:
        """Shows the page whose action is checked, and creates it if need be."""
        name = self.commands.checked_in_family("page.")
        if name is None or self.desk is None:
            return
        if name not in self.pages:
            self.pages[name] = create_page(name, self.desk, self.commands)
            self._page_stack.addWidget(self.pages[name])
        self._page_stack.setCurrentWidget(self.pages[name])
        self.pages[name].setFocus()
        self._show_state()

    def _show_state(self) -> None:
        """Brings the actions, the title and the note on saving up to date with the study and the current page."""
        self.commands.enable_for(self._needs_met())
        self.page_bar.setVisible(self.desk is not None)
        self.setWindowTitle(self._title())
        self.save_status.show(self.desk.saver if self.desk else None)

    def _needs_met(self) -> Needs:
        """Returns which of the things that actions can need are true."""
        if self.desk is None:
            return Needs.LID  # the menus then show the actions for lids, disabled
        met = Needs.STUDY | self.annotate.workspace.needs_met
        if self._page_stack.currentWidget() is self.annotate:
            met |= self.annotate.needs_met
        if self._shows_visits:
            met |= Needs.VISIT
        if self.desk.person.may_edit:
            met |= Needs.EDITOR
        if self.desk.person.leads:
            met |= Needs.LEAD
        return met

    @property
    def _shows_visits(self) -> bool:
        return "visit" in self.pages and self._page_stack.currentWidget() is self.pages["visit"]

    def _title(self) -> str:
        names = []
        if self.desk and self.desk.editor and self._page_stack.currentWidget() is self.annotate:
            names.append(self.desk.editor.case.name)
        if self.desk:
            names.append(self.desk.study.name)
        return " – ".join([*names, "MeiboDesk"])

    def _switch_theme(self) -> None:
        name = "light" if self.commands["light_theme"].isChecked() else "dark"
        preferences.remember("theme", name)
        apply_theme(name)
        self.commands.refresh_icons()

    def _show_status_message(self, message: str) -> None:
        self.statusBar().showMessage(message, STATUS_MESSAGE_DURATION_MS)

    def _on_job_event(self, event: object) -> None:
        """Shows a job's message in the status line, the error dialog or the banner."""
        match event:
            case Finished():
                self._show_status_message(event.message)
            case UnitsUnclear() | WouldReplaceWork():
                pass  # the user is asked about these when the import ends
            case UnexpectedError():
                self.error_dialog.tell(event)
            case Failure() | Notice():
                self.banner.add(event.message)

    def show_error(self, error: BaseException) -> None:
        """Shows an expected error in the banner. An unexpected one is logged, and gets a dialog the first time."""
        if isinstance(error, EXPECTED_ERRORS):
            self.banner.add(describe(error))
            return
        signature = error_log.traceback_without_messages(error)
        if signature in self._reported_errors:
            # An error in painting would recur each time that its dialog was closed.
            self.banner.add(error_log.APOLOGY)
        else:
            self._reported_errors.add(signature)
            self.error_dialog.tell(error_log.record(error))

    def event(self, event: QEvent) -> bool:
        """Lets go of held keys when the window loses focus, and keeps Enter in a text field from being a shortcut."""
        if event.type() is QEvent.Type.WindowDeactivate:
            self.commands.release_held()
        elif self._ends_typing(event):
            # Qt first offers the key as a ShortcutOverride, and accepting that keeps it from submitting the case.
            # The key press that follows takes the focus out of the field.
            page = self._page_stack.currentWidget()
            if page and event.type() is QEvent.Type.KeyPress:
                page.setFocus()
            event.accept()
            return True
        return super().event(event)

    def _ends_typing(self, event: QEvent) -> bool:
        return (
            isinstance(event, QKeyEvent)
            and event.type() is not QEvent.Type.KeyRelease
            and event.key() in KEYS_THAT_END_TYPING
            and isinstance(self.focusWidget(), QLineEdit | QAbstractSpinBox)
        )

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self.commands.release_held(event.key())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(_local_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        """Takes what is dropped on the Visit page as one patient's visit. Anywhere else, it is opened or imported."""
        paths = _local_paths(event)
        if self._shows_visits and not any(is_study(path) or path.name == MARKER for path in paths):
            self.open_desk.visit_dropped.emit(paths)
        else:
            self.studies.open_paths(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.close_study())
        if event.isAccepted():
            self.jobs.stop_now()  # a backup may be being restored, which needs no open study


def _local_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
