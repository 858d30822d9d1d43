"""Finding out who is opening a study, and in which role."""

from PySide6.QtWidgets import QComboBox, QWidget

from meibodesk.gui.core import preferences
from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.widgets.builders import choice, choose, chosen, form, label
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.study import people
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person, Role, computer_user

ROLES = {
    "Annotator: corrects outlines and submits them": Role.ANNOTATOR,
    "Lab lead: also approves, assigns and trains": Role.LEAD,
    "Clinician: looks, grades and prints": Role.CLINICIAN,
}


def sign_in(window: StudyWindow, study: Study, may_ask: bool) -> Person | None:
    """Records who is opening a study, and returns them, or None if they cancel.

    It is whoever the database login is tied to, who last opened the study on this computer, or else the computer's
    user. Even with `may_ask`, someone who works alone is asked only if the study is open already, which is how they
    change their name or role.
    """
    with study.reading() as db:
        known_people = people.everyone(db)
        tied = people.tied_person(db)
        remembered = preferences.last_person(study.marker.id)
        last = remembered or computer_user()
        person = people.find_person(db, last.name) or last  # the lead may have given them another role
    if tied:
        return tied

    has_team = bool(study.marker.database) or any(known.name != person.name for known in known_people)
    is_open_already = window.desk is not None and window.desk.study.folder == study.folder
    if may_ask and (has_team or is_open_already):
        suggested = remembered or preferences.last_person() or person
        dialog = PersonDialog(window, study.name, known_people, suggested)
        if not dialog.confirmed():
            return None
        person = dialog.person()
    return people.sign_in(study, person)


class PersonDialog(Dialog):
    """Asks for a name and a role. Giving a name that the study knows selects that person's role."""

    def __init__(self, parent: QWidget, study_name: str, known_people: list[Person], suggested: Person) -> None:
        self._roles_by_name = {person.name: person.role for person in known_people}
        self.name = QComboBox(editable=True)
        self.name.addItems([person.name for person in known_people])
        self.name.setCurrentText(suggested.name)
        self.role = choice(ROLES)
        choose(self.role, self._roles_by_name.get(suggested.name, suggested.role))
        fields = form({"Name": self.name, "Role": self.role})
        advice = label("Your name is recorded with your edits and approvals.", look="faint")
        super().__init__(parent, f"Who is opening '{study_name}'?", fields, advice, confirm="Open")
        if field := self.name.lineEdit():
            field.selectAll()
        self.name.currentTextChanged.connect(self._select_known_role)
        self.check = self.person

    def _select_known_role(self, name: str) -> None:
        if name in self._roles_by_name:
            choose(self.role, self._roles_by_name[name])

    def person(self) -> Person:
        name = self.name.currentText().strip()
        if not name:
            raise ValueError("Type your name.")
        return Person(name, chosen(self.role))
