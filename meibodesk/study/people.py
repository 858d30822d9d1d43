"""Who works on a study, and who is at work now. The window and the commands both find that out here."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.study import logins, schema
from meibodesk.study.database import LoginRefusedError, StorageError, upsert
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person, Role, computer_user, is_study

_ROLES_BY_RIGHTS = (Role.LEAD, Role.ANNOTATOR, Role.CLINICIAN)  # each may do all that the next may


@dataclass(frozen=True)
class Member:
    """A person whom the study lists, with the PostgreSQL login that they are tied to, if any."""

    person: Person
    login: str | None = None


def members(db: Connection) -> list[Member]:
    rows = db.execute(schema.people.select().order_by("name"))
    return [Member(Person(row.name, Role(row.role)), row.login) for row in rows]


def everyone(db: Connection) -> list[Person]:
    return [member.person for member in members(db)]


def find_person(db: Connection, name: str) -> Person | None:
    """Returns the listed person with this name, in any letter case."""
    return next((person for person in everyone(db) if folded(person.name) == folded(name)), None)


def tied_person(db: Connection) -> Person | None:
    """Returns the person whom this connection's login is tied to, if any."""
    login = logins.current_login(db)
    if login is None:
        return None
    return next((member.person for member in members(db) if member.login == login), None)


def identify(db: Connection, claimed: Person | None = None) -> Person:
    """Returns who is at work. The window says who they claim to be, and a command does not.

    A tied login decides. Otherwise a claim is believed, unless it is to the name of someone who is tied. With no claim,
    it is whoever the computer's account belongs to, or the lead if the study knows no such person.
    """
    if tied := tied_person(db):
        return tied
    person = claimed or _owner_of_account(db)
    if logins.current_login(db) is not None:
        for member in members(db):
            if member.login and folded(member.person.name) == folded(person.name):
                raise LoginRefusedError(f"To work as {member.person.name}, use the database login {member.login}.")
    return person


def _owner_of_account(db: Connection) -> Person:
    """Returns the person who has the account's name, or who opens the study from it."""
    user = computer_user()
    if listed := find_person(db, user.name):
        return listed
    rows = db.execute(schema.people.select().filter_by(account=user.name)).all()
    if len(rows) == 1:
        return Person(rows[0].name, Role(rows[0].role))
    # Any of those who share an account may be the one at work, so it may do what the most trusted of them may.
    roles = [Role(row.role) for row in rows]
    return Person(user.name, min(roles, key=_ROLES_BY_RIGHTS.index, default=user.role))


def command_user(folder: Path) -> Person:
    """Returns who is running a command on the study in this folder, which need not exist yet."""
    if not is_study(folder):
        return computer_user()
    with Study.open(folder) as study, study.reading() as db:
        return identify(db)


def enrol(db: Connection, person: Person) -> Person:
    """Records a person and their role, and returns them under the name that the study has for them."""
    known = find_person(db, person.name)
    name = known.name if known else person.name.strip()
    if not name:
        raise MeiboDeskError("A person needs a name.")
    upsert(db, schema.people, [{"name": name, "role": person.role}])
    return Person(name, person.role)


def sign_in(study: Study, claimed: Person) -> Person:
    """Returns who is opening the window, and enrols them. If the study cannot be written, they can still look at it."""
    with study.reading() as db:
        person = identify(db, claimed)
        if tied_person(db):
            return person
    with suppress(StorageError), study.writing() as db:
        person = enrol(db, person)
        db.execute(schema.people.update().filter_by(name=person.name).values(account=computer_user().name))
    return person


def set_members(study: Study, lead: Person, changed: Sequence[Member]) -> None:
    """Adds these people, or changes their roles and logins. A login that is no longer tied loses its rights."""
    lead.must_lead("change people's roles and logins")
    with study.writing() as db:
        logins.require_owner(db, "change people's roles and logins")
        tied_before = {member.login for member in members(db) if member.login}
        for member in changed:
            name = enrol(db, member.person).name
            if member.login:
                _check_login(db, member, tied_before)
            db.execute(schema.people.update().filter_by(name=name).values(login=member.login))
        _check_logins_differ(db)
        if logins.current_login(db) is not None:
            for login in tied_before:
                logins.revoke_rights(db, login)
            logins.grant_rights(db)


def _check_login(db: Connection, member: Member, tied_before: set[str]) -> None:
    assert member.login is not None
    if logins.current_login(db) is None:
        if member.login not in tied_before:  # those of a study that has left its server are kept for its return
            raise MeiboDeskError("Only a study in a team database has logins.")
    elif not logins.login_exists(db, member.login):
        raise MeiboDeskError(f"The server has no login named {member.login}. Its administrator can create one.")
    elif member.login == logins.owner_login(db) and not member.person.leads:
        raise MeiboDeskError(f"The login {member.login} owns the database, so only a lab lead can be tied to it.")


def _check_logins_differ(db: Connection) -> None:
    tied = [member.login for member in members(db) if member.login]
    for login in tied:
        if tied.count(login) > 1:
            raise MeiboDeskError(f"The login {login} can be tied to only one person.")
