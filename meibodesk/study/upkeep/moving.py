"""Moving a study's records between SQLite and PostgreSQL.

The move happens at the moment when `study.json` is replaced. Until then the old database is the study's.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sql
from sqlalchemy import URL, Connection

from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.files import move_into_place, write_whole
from meibodesk.progress import Event, Finished, Progress
from meibodesk.study import database, logins, schema
from meibodesk.study.folder import ARRIVING_SETTING, ID_SETTING, LOCAL_DATABASE, MOVED_SETTING, Study
from meibodesk.study.terms import MARKER
from meibodesk.study.upkeep.copies import copy_tables, copy_to_file, writing_to
from meibodesk.study.upkeep.scratch import scratch_folder

LEFT_DATABASES = "before-move-*.sqlite"  # the files that the study's records were in before they came back


def move_study(study: Study, address: str | None) -> Iterator[Event]:
    """Moves a study's records to an empty PostgreSQL database or, with no address, back into its folder.

    The old database can still be read afterwards, but it refuses writes.
    """
    url = database.server_url(address) if address else None
    marker = replace(study.marker, database=url.render_as_string() if url else None)
    yield Progress("Moving the study")
    if marker != study.marker:
        with study.writing() as source:
            logins.require_owner(source, "move the study's records")
            if url:
                _copy_to_server(source, url, study.marker.id)
            else:
                _copy_into_folder(source, study)
            write_whole(study.root / MARKER, marker.encode())
            database.put_setting(source, MOVED_SETTING, value=True)  # a window that is still open must not write here
    else:
        with study.reading() as db:
            if not database.setting(db, ARRIVING_SETTING):
                raise FileError(study.folder, "the study already uses that database")
    with writing_to(url or study.root / LOCAL_DATABASE) as target:
        database.delete_setting(target, ARRIVING_SETTING)
    yield Finished(f"{study.name} now keeps its records in {marker.database or 'its own folder'}.")


def _copy_to_server(source: Connection, url: URL, study_id: str) -> None:
    """Fills a database in one transaction. It must be empty, or hold only what an unfinished move put there."""
    with writing_to(url) as target:
        encoding = target.scalar(sql.text("SHOW server_encoding"))
        if encoding != "UTF8":
            raise MeiboDeskError(
                f"{url}: the database's encoding is {encoding}, which cannot hold every name; "
                "create it with ENCODING 'UTF8' TEMPLATE template0"
            )
        if _is_unfinished_copy(target, study_id):
            schema.metadata.drop_all(target)
            target.execute(sql.text("DROP TABLE alembic_version"))
        if sql.inspect(target).get_table_names():
            raise MeiboDeskError(f"{url}: the database is not empty; each study needs a new one")
        copy_tables(source, target)
        database.put_setting(target, ARRIVING_SETTING, value=True)
        logins.grant_rights(target)


def _is_unfinished_copy(db: Connection, study_id: str) -> bool:
    """Says whether a move of this study filled a database that it never used. One in use may be another copy's."""
    if database.schema_version(db) != schema.SCHEMA_VERSION or not sql.inspect(db).has_table(schema.settings.name):
        return False
    return database.setting(db, ID_SETTING) == study_id and bool(database.setting(db, ARRIVING_SETTING))


def _copy_into_folder(source: Connection, study: Study) -> None:
    """Copies a database into the study's SQLite file. The file that an earlier move left there is kept, renamed."""
    local = study.root / LOCAL_DATABASE
    with scratch_folder(study.cache_path("copies", "")) as scratch:
        copy = scratch / LOCAL_DATABASE
        copy_to_file(source, copy, str(study.folder))
        with writing_to(copy) as target:
            database.put_setting(target, ARRIVING_SETTING, value=True)
        if local.exists():
            move_into_place(local, _name_for_left_database(study.root))
        move_into_place(copy, local)


def _name_for_left_database(folder: Path) -> Path:
    return folder / LEFT_DATABASES.replace("*", f"{schema.now():%Y%m%d-%H%M%S-%f}")
