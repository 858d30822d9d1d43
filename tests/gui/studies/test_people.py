"""Setting people's roles and logins, and logging in, in the window."""

from uuid import uuid4

import psycopg
from PySide6.QtWidgets import QLineEdit

from meibodesk.gui.widgets.builders import choose
from meibodesk.study import people
from meibodesk.study.folder import LOGIN_VARIABLE
from meibodesk.study.terms import Person, Role
from tests.support.lab import LEAD, add_case


def add_person(user, name, role, login=""):
    def fill(dialog):
        user.pushes("Add a person", dialog)
        fields = dialog.rows[-1]
        fields.name.setText(name)
        choose(fields.role, role)
        fields.login.setText(login)

    with user.answers("Save", fill):
        user.window.commands["people"].trigger()


def test_the_role_that_the_lead_gives_holds_when_that_person_opens_the_study(user, study):
    add_person(user, "ann", Role.CLINICIAN)
    user.opens(study, Person("Ann", Role.LEAD))
    assert user.desk.person == Person("ann", Role.CLINICIAN)
    assert not user.window.commands["people"].isEnabled()


def test_a_login_that_the_lead_has_tied_gives_its_name_and_role(start, team_study, monkeypatch):
    monkeypatch.setenv(LOGIN_VARIABLE, "")  # so that what the window sets is undone
    login = f"ann_{uuid4().hex[:6]}"
    with psycopg.connect(team_study.marker.database, autocommit=True) as db:
        db.execute(f"CREATE ROLE {login} LOGIN")
    add_case(team_study)
    user = start().opens(team_study, LEAD)
    add_person(user, "ann", Role.ANNOTATOR, login)

    with user.answers("OK", lambda dialog: dialog.findChild(QLineEdit).setText(login)):
        user.window.commands["login"].trigger()
    assert user.desk.person == Person("ann", Role.ANNOTATOR)
    with user.desk.study.reading() as db:
        assert people.tied_person(db) == user.desk.person
    user.presses("S", "Del")
    assert user.window.save_status.summary.text() == "All edits saved"
