"""Backing up the study, and restoring a backup as a new study."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from meibodesk.files import free_stem, safe_folder_name
from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.study.folder import BACKUPS_FOLDER
from meibodesk.study.terms import is_study
from meibodesk.study.upkeep.backups import may_restore_into
from meibodesk.workflows.jobs.requests import BackUp, Restore

BACKUP_FILTER = "Backups (*.zip)"


def back_up(window: StudyWindow) -> None:
    folder = window.open_desk.study.folder
    suggestion = folder.with_name(f"{folder.name} {datetime.now():%Y-%m-%d %H%M}.zip")
    name, _ = QFileDialog.getSaveFileName(window, "Back up the study", str(suggestion), BACKUP_FILTER)
    if name:
        window.start_job(BackUp(Path(name)))


def restore_backup(window: StudyWindow, then_open: Callable[[Path], object]) -> None:
    """Asks for a backup and a place, and restores it into a new folder there. No study need be open."""
    start = str(window.desk.study.folder / BACKUPS_FOLDER) if window.desk else ""
    archive_name, _ = QFileDialog.getOpenFileName(window, "Restore a backup", start, BACKUP_FILTER)
    if not archive_name:
        return
    archive = Path(archive_name)
    is_automatic = is_study(archive.parent.parent)
    suggestion = archive.parent.parent.parent if is_automatic else archive.parent  # beside its study, and not in it
    parent_name = QFileDialog.getExistingDirectory(window, "Where shall the restored study go?", str(suggestion))
    if not parent_name:
        return
    parent = Path(parent_name)
    folder = parent / free_stem(safe_folder_name(archive.stem), lambda stem: not may_restore_into(parent / stem))
    window.jobs.start(folder, Restore(archive), lambda _finished: then_open(folder))
