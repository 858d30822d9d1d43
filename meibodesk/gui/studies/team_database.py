"""Moving a study's records to or from a PostgreSQL server, and logging in to that server."""

import os
from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from meibodesk.errors import MeiboDeskError
from meibodesk.gui.core import preferences
from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.widgets.builders import form, label
from meibodesk.gui.widgets.dialogs import Dialog, ask
from meibodesk.study.database import server_url
from meibodesk.study.folder import LOGIN_VARIABLE, Marker
from meibodesk.workflows.jobs.requests import Move

ADVICE = (
    "Several computers can work on a study whose records are in PostgreSQL and whose folder is on a shared "
    "drive. The database must exist and be empty. Other people should close the study first."
)
_LOGIN_AT_START = os.environ.get(LOGIN_VARIABLE, "")


def move_database(window: StudyWindow, then_reopen: Callable[[], object]) -> None:
    """Moves the records to a server that the user names or, if they are on one, back into the study's folder."""
    desk = window.open_desk
    if desk.outbox.waiting or desk.training_jobs.busy:
        window.banner.add("Wait until every edit is saved and training has stopped.")
        return
    if request := _ask_where_to(window, current_server=desk.study.marker.database):
        desk.jobs.start(desk.study.folder, request, lambda _finished: then_reopen())


def _ask_where_to(parent: QWidget, current_server: str | None) -> Move | None:
    """Returns the move that the user wants, or None if they cancel."""
    if current_server:
        question = f"The records are in {current_server}. Move them back into the study's folder?"
        return Move(None) if ask(parent, question, "Move back") else None
    dialog = ServerDialog(parent)
    return Move(dialog.address.text()) if dialog.confirmed() else None


class ServerDialog(Dialog):
    """Asks for a database's address and password."""

    def __init__(self, parent: QWidget) -> None:
        self.address = QLineEdit(placeholderText="postgresql://user@server:5432/database")
        self.password = _password_field()
        advice = label(ADVICE, look="faint", wrap=True)
        fields = form({"Address": self.address, "Password": self.password})
        super().__init__(parent, "Move to a team database", advice, fields, confirm="Move")
        self.setMinimumWidth(560)
        self.check = self._check_address_and_use_password

    def _check_address_and_use_password(self) -> None:
        try:
            server_url(self.address.text())
        except MeiboDeskError as error:
            raise ValueError(f"{str(error).capitalize()}.") from None
        _use_password(self.password.text())


def ask_for_login(parent: QWidget, marker: Marker, cause: str) -> bool:
    """Asks for a login to a study's database and its password, and puts them to use. Returns False if cancelled."""
    assert marker.database is not None
    login = QLineEdit(preferences.last_login(marker.id), placeholderText=server_url(marker.database).username or "")
    password = _password_field()
    fields = form({"Login": login, "Password": password})
    dialog = Dialog(parent, "Log in to the team database", label(cause, look="faint", wrap=True), fields)
    password.setFocus()
    if not dialog.confirmed():
        return False
    preferences.remember_login(marker.id, login.text().strip())
    _use_password(password.text())
    return True


def use_login(marker: Marker | None) -> None:
    """Has this process, and the workers that it starts, log in as the user last did for a study."""
    login = preferences.last_login(marker.id) if marker else ""
    os.environ[LOGIN_VARIABLE] = login or _LOGIN_AT_START


def _password_field() -> QLineEdit:
    return QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText="Never stored")


def _use_password(password: str) -> None:
    """Puts a password where PostgreSQL's client looks for it. It lasts as long as this process; workers inherit it."""
    if password:
        os.environ["PGPASSWORD"] = password
