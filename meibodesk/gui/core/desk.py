"""The open study, the person who is working on it, and the open case. Every view follows the desk's signals."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from meibodesk.errors import FileError
from meibodesk.gui.core import preferences
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.jobs import Jobs
from meibodesk.gui.core.list_watcher import ListWatcher
from meibodesk.gui.core.resident import ResidentWorker
from meibodesk.gui.core.saver import Saver
from meibodesk.gui.core.watcher import Watcher
from meibodesk.gui.widgets.builders import single_shot_timer
from meibodesk.lids.annotation import Annotation
from meibodesk.progress import CaseChanged, Failure, Notice
from meibodesk.study import cases
from meibodesk.study.assignments import blind_assignments_of
from meibodesk.study.case_view import OutdatedViewError, also_saved, cases_as_shown_to
from meibodesk.study.cases import Case, CaseGoneError
from meibodesk.study.database import StorageError
from meibodesk.study.folder import Study
from meibodesk.study.terms import Kind, Person
from meibodesk.workflows.cases.editing import CaseEditor, Drawn, Edit
from meibodesk.workflows.cases.outbox import Outbox
from meibodesk.workflows.jobs.requests import BackUpAutomatically
from meibodesk.workflows.lids.editing import LidEditor
from meibodesk.workflows.scans.editing import ScanEditor

# How often the desk sees whether it is time for an automatic backup.
BACKUP_LOOK_INTERVAL_MS = 60_000
# Cases that change within this time are read again together, in one query.
REFRESH_DELAY_MS = 120

Editor = LidEditor | ScanEditor


class Desk(QObject):
    """An open study, and the one case in it that is open for editing.

    Every change to the open case goes through `apply` or `changing`, so that the views follow it.

    `editor` is None before a case is opened, and also if its file cannot be read: `open_error` then says why.
    `training_jobs` and `scoring_jobs` have queues of their own, so as not to hold up the other `jobs`. Timers,
    `Background`s and `ResidentWorker`s that are children of the desk are stopped when it closes.
    """

    cases_changed = Signal(object)  # carries the ids of the cases, or None for all
    case_opened = Signal()  # `edited` follows it
    edited = Signal()  # the open case has changed in any way
    warning = Signal(str)  # carries a message for the banner
    status_message = Signal(str)  # carries a message for the status line
    case_requested = Signal(int)  # another page asks for the Annotate page, with the case of this id open
    selection_requested = Signal(object)  # the same, with the cases of these ids selected
    visit_dropped = Signal(object)  # carries the paths that were dropped on the Visit page
    closing = Signal()  # the last moment at which a page can store what has been typed

    def __init__(self, study: Study, person: Person, jobs: Jobs) -> None:
        super().__init__()
        self.study = study
        self.person = person
        self.jobs = jobs
        self.training_jobs = Jobs(self)
        self.scoring_jobs = Jobs(self)
        self._backup_jobs = Jobs(self)
        for queue in self._queues:
            queue.person = person
        self.cases: dict[int, Case] = {}
        self.case_id: int | None = None
        self.editor: Editor | None = None
        self.open_error = ""
        self.selected_ids: list[int] = []  # what the actions on a selection act on; the list of cases keeps it
        # While this is set, other people's work does not change the list: what is decided must be what was seen.
        self.holds_list = False

        self._stale_case_ids: set[int] = set()
        self._refresh_timer = single_shot_timer(self, self._refresh_stale_cases, REFRESH_DELAY_MS)

        self.outbox = Outbox(study)
        self.outbox.retry()  # saves what was still waiting when the study was last closed
        self.saver = Saver(self, self.outbox)
        self.saver.caught_up.connect(self.show_others_work)
        self._watcher = Watcher(self, lambda: None if self.outbox.waiting else self.editor)
        self._watcher.outdated.connect(self.show_others_work)
        self._list_watcher = ListWatcher(self, study, is_paused=lambda: self.holds_list or bool(self.outbox.waiting))
        self._list_watcher.changed.connect(self._mark_all_stale)
        self._backup_timer = QTimer(self, interval=BACKUP_LOOK_INTERVAL_MS)
        self._backup_timer.timeout.connect(self.back_up_if_due)
        self._backup_timer.start()

        self.jobs.event_received.connect(self._on_job_event)
        self._backup_jobs.event_received.connect(self._on_backup_event)
        self.refresh()
        self.saver.watch()

    @property
    def _queues(self) -> list[Jobs]:
        return [self.jobs, self.training_jobs, self.scoring_jobs, self._backup_jobs]

    def close(self) -> None:
        """Stops all work on the study, and closes it."""
        self.closing.emit()
        for queue in self._queues:
            queue.stop_now()
            queue.person = None
        self.jobs.event_received.disconnect(self._on_job_event)
        preferences.remember_case(self.study.marker.id, self.case_id)
        for timer in self.findChildren(QTimer):
            timer.stop()
        self.saver.stop()
        self._watcher.stop()
        self._list_watcher.stop()
        for background in self.findChildren(Background):
            background.stop()
        for worker in self.findChildren(ResidentWorker):
            worker.stop()
        self.study.close()

    @property
    def lid(self) -> LidEditor | None:
        """The editor, if the open case is a lid."""
        return self.editor if isinstance(self.editor, LidEditor) else None

    @property
    def scan(self) -> ScanEditor | None:
        """The editor, if the open case is a scan."""
        return self.editor if isinstance(self.editor, ScanEditor) else None

    @property
    def annotation(self) -> Annotation:
        """The outlines of the open lid. They are empty if no lid is open."""
        return self.lid.annotation if self.lid else Annotation()

    @property
    def selected_cases(self) -> list[Case]:
        return [self.cases[case_id] for case_id in self.selected_ids if case_id in self.cases]

    def cases_of(self, kind: Kind) -> list[Case]:
        return [case for case in self.cases.values() if case.kind is kind]

    @property
    def blind_case_ids(self) -> set[int]:
        """The cases that this person is annotating blind, of which no other page may show anything."""
        with self.study.reading() as db:
            return set(blind_assignments_of(db, self.person.name))

    @property
    def viewable_lids(self) -> list[Case]:
        """The lids whose outlines other pages may show."""
        hidden_ids = self.blind_case_ids
        return [case for case in self.cases_of(Kind.IMAGE) if case.id not in hidden_ids]

    @property
    def viewable_scans(self) -> list[Case]:
        hidden_ids = self.blind_case_ids
        return [case for case in self.cases_of(Kind.SCAN) if case.id not in hidden_ids]

    def refresh(self, ids: Collection[int] | None = None) -> None:
        """Reads the cases with these ids from the study again. With no ids, reads every case."""
        with self.study.reading() as db:
            found = cases.all_cases(db) if ids is None else cases.some_cases(db, ids)
            found = cases_as_shown_to(db, found, self.person)
        found_by_id = {case.id: case for case in found}
        # The missing have been removed, or dropped from their pages.
        missing_ids = set(self.cases if ids is None else ids) - found_by_id.keys()
        for case_id in missing_ids:
            self.cases.pop(case_id, None)
        self.cases.update(found_by_id)
        self.cases_changed.emit(None if ids is None else found_by_id.keys())

    def open_case(self, case_id: int) -> None:
        """Opens a case, unless edits to the one that is open are still waiting to be saved."""
        if self.outbox.waiting and self.editor:
            self.warning.emit("Stay with this case until its edits are saved. You can go on correcting it.")
        else:
            self._create_editor(case_id)
        # These are sent after a refusal too, so that the case list goes back to the case that stays open.
        self.case_opened.emit()
        self.edited.emit()

    def _create_editor(self, case_id: int) -> None:
        """Replaces the editor with one for this case, or with None if the case's file cannot be read."""
        if case_id not in self.cases:
            self.refresh([case_id])
        listed = self.cases.get(case_id)  # None for a lid that someone has dropped from its page
        editor_class = ScanEditor if listed and listed.scan else LidEditor
        try:
            self.editor = editor_class(self.study, case_id, self.person, self.outbox)
            self.open_error = ""
        except (FileError, CaseGoneError) as error:
            self.editor = None
            self.open_error = str(error)
        self.case_id = case_id
        if self.editor and self.editor.case != self.cases.get(case_id):
            self.refresh([case_id])

    def apply(self, editor: CaseEditor[Drawn] | None, edit: Edit[Drawn]) -> bool:
        """Makes an edit as one undo step, and returns whether it changed anything. With no editor, nothing changes."""
        changed = False
        if editor:
            with self.changing(editor):
                changed = editor.apply(edit.summary, edit.result)
        if not changed and edit.if_unchanged:
            self.status_message.emit(edit.if_unchanged)
        return changed

    @contextmanager
    def changing(self, editor: CaseEditor[Any]) -> Iterator[None]:
        """Has the views follow whatever the block does to the open case, such as undoing, commenting or approving."""
        known_rivals = editor.rivals
        try:
            yield
        except OutdatedViewError:  # the editor has read the case again
            self._follow_editor(editor)
            raise
        new_rivals = [rival for rival in editor.rivals if rival not in known_rivals]
        if new_rivals:
            self.warning.emit(also_saved(new_rivals, editor.case.name))
        self._follow_editor(editor)

    def _follow_editor(self, editor: CaseEditor[Any]) -> None:
        self.edited.emit()
        self._mark_stale(editor.case.id)
        self.saver.watch()

    def reload_case(self) -> None:
        """Reads the open case from the study again, after something other than its editor has changed it.

        A case that has been removed or erased is closed.
        """
        editor = self.editor
        if editor is None:
            return
        try:
            editor.reload()
        except CaseGoneError:
            self._close_case(f"{editor.case.name} is no longer in the study.")
            return
        if editor.case.removed_by:
            self._close_case(f"{editor.case.removed_by} has removed {editor.case.name}.")
        else:
            self._follow_editor(editor)

    def _close_case(self, reason: str) -> None:
        self.editor = None
        self.open_error = reason
        self.refresh()
        self.case_opened.emit()
        self.edited.emit()

    def show_others_work(self) -> None:
        """Reads the open case again, and says what other people have done to it."""
        editor = self.editor
        if editor is None:
            return
        seen = editor.view
        with suppress(StorageError):  # the watcher will find it outdated again
            self.reload_case()
        # A first drawing that arrives needs no words.
        is_first_drawing = seen.head.revision_id is None and not editor.rivals
        news = editor.view.news_since(seen)
        if news and editor is self.editor and not is_first_drawing:
            self.warning.emit(news)

    def follow_outbox(self) -> None:
        """Brings the views up to date after held edits have been kept or discarded."""
        self.saver.watch()
        with suppress(StorageError):
            self.reload_all()

    def reload_all(self) -> None:
        """Reads the list of cases and the open case from the study again."""
        self.refresh()
        self.reload_case()

    def _on_job_event(self, event: object) -> None:
        if isinstance(event, CaseChanged):
            self._mark_stale(event.case_id)
            if event.case_id == self.case_id:
                self.reload_case()

    def _mark_stale(self, case_id: int) -> None:
        self._mark_all_stale([case_id])

    def _mark_all_stale(self, case_ids: Collection[int]) -> None:
        self._stale_case_ids.update(case_ids)
        if not self._refresh_timer.isActive():
            self._refresh_timer.start()

    def _refresh_stale_cases(self) -> None:
        if self.outbox.waiting:  # the database cannot be reached
            return
        with suppress(StorageError):  # the next edit will report it
            self.refresh(self._stale_case_ids.copy())
            self._stale_case_ids.clear()

    def back_up_if_due(self) -> None:
        """Has a worker make an automatic backup, if it is time for one."""
        from meibodesk.study.upkeep.automatic_backups import is_backup_due  # it would slow the window's start

        with suppress(OSError):
            if self.cases and not self._backup_jobs.busy and is_backup_due(self.study):
                self._backup_jobs.start(self.study.folder, BackUpAutomatically())

    def _on_backup_event(self, event: object) -> None:
        if isinstance(event, Failure | Notice):
            self._backup_timer.stop()  # one warning is enough, until the study is next opened
            self.warning.emit(event.message)
