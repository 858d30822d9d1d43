"""The dialog in which the lead sets people's roles and, for a team database, their logins."""

from typing import NamedTuple

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import STRETCH, button, choice, choose, chosen, grid, label, row
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.study import people
from meibodesk.study.people import Member
from meibodesk.study.terms import Person, Role

WITHOUT_LOGINS = (
    "Roles prevent mistakes: anyone who can open the study can choose another. "
    "With a team database, each person can be tied to a login."
)
WITH_LOGINS = (
    "Someone who is tied to a login works under that name and role whenever they use it, and nobody else can take "
    "their name. The server's administrator creates the logins. Keep the owner's password to the lab lead."
)


class _Fields(NamedTuple):
    """One person's row."""

    name: QLineEdit
    role: QComboBox
    login: QLineEdit


class PeopleDialog(Dialog):
    """Shows a row for each person, and stores the changes when it is confirmed."""

    def __init__(self, parent: QWidget, desk: Desk) -> None:
        self._desk = desk
        self._has_logins = bool(desk.study.marker.database)
        self.rows: list[_Fields] = []
        self._grid = grid(8, 6)
        headings = ["Name", "Role", "Database login"] if self._has_logins else ["Name", "Role"]
        for position, heading in enumerate(headings):
            self._grid.addWidget(label(heading, look="faint"), 0, position)
        advice = label(WITH_LOGINS if self._has_logins else WITHOUT_LOGINS, look="faint", wrap=True)
        add = row(button("Add a person", self._add_empty_row), STRETCH)
        super().__init__(parent, "People", self._grid, add, advice, confirm="Save")
        with desk.study.reading() as db:
            self._shown = people.members(db)
        for member in self._shown:
            self._add_row(member).name.setEnabled(False)  # their work is recorded under it
        self.check = self._store

    def _add_empty_row(self) -> None:
        self._add_row(Member(Person("", Role.ANNOTATOR))).name.setFocus()

    def _add_row(self, member: Member) -> _Fields:
        roles = choice({role.capitalize(): role for role in Role})
        choose(roles, member.person.role)
        login = QLineEdit(member.login or "", placeholderText="Not tied")
        fields = _Fields(QLineEdit(member.person.name), roles, login)
        self.rows.append(fields)
        for position, field in enumerate(fields if self._has_logins else fields[:2]):
            self._grid.addWidget(field, len(self.rows), position)
        return fields

    def _store(self) -> None:
        typed = [
            Member(Person(fields.name.text(), chosen(fields.role)), fields.login.text().strip() or None)
            for fields in self.rows
            if fields.name.text().strip()
        ]
        changed = [member for member in typed if member not in self._shown]
        if changed:
            people.set_members(self._desk.study, self._desk.person, changed)
