"""Who works on a study. A name says who did what; it is not a login."""

from contextlib import suppress

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.study import schema
from meibodesk.study.database import StorageError, upsert
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person, Role


def everyone(db: Connection) -> list[Person]:
    return [Person(row.name, Role(row.role)) for row in db.execute(schema.people.select().order_by("name"))]


def enrol(db: Connection, person: Person) -> Person:
    """A name typed in another letter case is the same person."""
    name = next(
        (known.name for known in everyone(db) if folded(known.name) == folded(person.name)), person.name.strip()
    )
    if not name:
        raise MeiboDeskError("A person needs a name.")
    upsert(db, schema.people, [{"name": name, "role": person.role}])
    return Person(name, person.role)


def sign_in(study: Study, person: Person) -> Person:
    """A study that cannot be written can still be looked at."""
    with suppress(StorageError), study.writing() as db:
        person = enrol(db, person)
    return person
