"""A study's folder: opening it, creating it, and the files that it keeps."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self, TypeVar
from uuid import uuid4

import psutil
from sqlalchemy import URL, Connection

from meibodesk import __version__
from meibodesk.errors import FileError
from meibodesk.files import digest, make_folder, replacing, write_whole
from meibodesk.paths import with_room
from meibodesk.study import database, logins
from meibodesk.study.schema import SCHEMA_VERSION
from meibodesk.study.terms import MARKER, is_study

Content = TypeVar("Content")
LOCAL_DATABASE = "study.sqlite"
BACKUPS_FOLDER = "backups"
CACHE_FOLDER = "cache"
KEYS_FOLDER = "keys"
ORIGINALS_FOLDER = "originals"
RUNS_FOLDER = "runs"
SNAPSHOTS_FOLDER = "snapshots"
RESTORE_MARK = ".restoring"  # a file that is in a folder while a backup is unpacked there
MARKER_FORMAT = 1
ID_SETTING = "id"  # equals the marker's id, which ties the database to its folder
MOVED_SETTING = "moved"  # true in a database whose records have been moved to another
ARRIVING_SETTING = "arriving"  # true in a database that a move has filled, until the study first writes to it
LOGIN_VARIABLE = "MEIBODESK_LOGIN"  # names the PostgreSQL login to use in place of the one in the study's address
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "afp", "webdav", "davfs", "fuse.sshfs", "fuse.gvfs", "9p")


@dataclass(frozen=True)
class Marker:
    """The content of `study.json`, the file that makes a folder a study."""

    id: str
    database: str | None = None  # a PostgreSQL address, or None for the SQLite file in the folder
    format: int = MARKER_FORMAT
    release: str = __version__  # of the MeiboDesk that made the study or last migrated it

    def encode(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode()


class Study:
    """An open study. Get one from `open` or `open_or_create`, and close it or use it as a context manager.

    `folder` is its path as people know it. Reach the files within it from `root`, which also works if it lies deep.
    """

    def __init__(self, folder: Path, marker: Marker) -> None:
        self.folder = folder.absolute()
        self.root = with_room(self.folder)
        self.marker = marker
        self.engine = database.connect(self._database_location())

    def _database_location(self) -> Path | URL:
        if not self.marker.database:
            return self.root / LOCAL_DATABASE
        url = database.server_url(self.marker.database)
        return url.set(username=os.environ.get(LOGIN_VARIABLE) or url.username)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Opens a study, and migrates one from an older release. One from a newer release is refused, untouched."""
        study = cls(folder, read_marker(folder))
        if not study.marker.database and not (study.root / LOCAL_DATABASE).is_file():
            raise FileError(folder / LOCAL_DATABASE, "the study's database is missing")
        try:
            study._bring_up_to_date()
        except database.RefusedError as error:  # this login has no rights in the database
            study.close()
            raise database.LoginRefusedError(str(error)) from error
        except BaseException:
            study.close()
            raise
        return study

    @classmethod
    def open_or_create(cls, folder: Path) -> Self:
        if not is_study(folder):
            _create(folder)
        return cls.open(folder)

    def _bring_up_to_date(self) -> None:
        """Checks that the database is this study's own, and migrates it if an older release made it."""
        with self.reading() as db:
            version = database.schema_version(db)
            _refuse_newer(self.folder, version)
            if version is None or database.setting(db, ID_SETTING) != self.marker.id:
                raise FileError(self.folder, "the database is empty or belongs to another study")
        if version != SCHEMA_VERSION:
            with self.writing() as db:
                logins.require_owner(db, "open the study for the first time with this release")
                database.migrate(db)
                logins.grant_rights(db)
            write_whole(self.root / MARKER, replace(self.marker, release=__version__).encode())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    def reading(self) -> AbstractContextManager[Connection]:
        """Gives a transaction to read in. On SQLite, nobody can save until it ends, so keep it short."""
        return database.transaction(self.engine, str(self.folder), writes=False)

    @contextmanager
    def writing(self, patience_seconds: float = database.LOCK_TIMEOUT_SECONDS) -> Iterator[Connection]:
        """Gives a transaction to write in. Other writers wait until it ends, so keep it short."""
        with database.transaction(self.engine, str(self.folder), writes=True, patience_seconds=patience_seconds) as db:
            state = database.some_settings(db, ID_SETTING, MOVED_SETTING, ARRIVING_SETTING)
            if state.get(ID_SETTING) != self.marker.id:
                raise database.StorageError(f"{self.folder}: another study has taken this one's place")
            if state.get(MOVED_SETTING) or self._has_other_database():
                raise database.StorageError(f"{self.folder}: the study has moved to another database; open it again")
            if state.get(ARRIVING_SETTING):
                database.delete_setting(db, ARRIVING_SETTING)
            yield db

    def _has_other_database(self) -> bool:
        """Says whether the folder names another database than when it was opened, as after a move or a restore."""
        try:
            return read_marker(self.folder).database != self.marker.database
        except (FileError, OSError):
            return False  # a team can save while the shared drive is away

    def existing_folder(self) -> Path:
        """Returns `root`, to put files in. Raises if it has gone, as writing a file would make it again."""
        if not is_study(self.folder):
            raise FileError(self.folder, database.FOLDER_GONE)
        return self.root

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def runs_folder(self) -> Path:
        return self.root / RUNS_FOLDER

    def original_path(self, original: str) -> Path:
        """Returns the path of a stored original. Its first two characters name its folder, to keep folders small."""
        return self.root / ORIGINALS_FOLDER / original[:2] / original

    def read_original(self, original: str, name: str, read: Callable[[Path], Content]) -> Content:
        """Reads a stored original with `read`. A fault is reported with `name`, which the user knows the file by."""
        try:
            return read(self.original_path(original))
        except FileError as error:
            raise FileError(self.original_path(original), f"the stored copy of {name}: {error.cause}") from None

    def cache_path(self, kind: str, name: str) -> Path:
        """Returns the path of a file in the study's cache. Nothing there is anyone's work, and no backup has it."""
        return self.existing_folder() / CACHE_FOLDER / kind / name

    def keep_original(self, source: Path) -> str:
        """Copies a file into the study, and returns the copy's name, which is the hash of its content.

        Keeping a file again mends a copy that is missing or damaged.
        """
        self.existing_folder()
        content_hash = digest(source)
        original = content_hash + source.suffix.lower()
        target = self.original_path(original)
        if not target.exists() or digest(target) != content_hash:
            with replacing(target, within=self.root) as temporary:
                shutil.copyfile(source, temporary)
        return original

    def network_warning(self) -> str | None:
        """Returns a warning if the study keeps an SQLite database on a network drive, and otherwise None."""
        if self.marker.database or not on_network_drive(self.folder):
            return None
        return (
            "This study is on a network drive, where its SQLite database can be damaged if two computers "
            "use it at once. For a team, move it to PostgreSQL."
        )


def on_network_drive(folder: Path) -> bool:
    folder = folder.resolve()
    if folder.drive.startswith("\\\\"):  # a Windows path such as \\server\share
        return True
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    if not mounts:
        return False
    innermost = max(mounts, key=lambda mount: len(mount.mountpoint))
    return innermost.fstype.startswith(_NETWORK_FILE_SYSTEMS) or "remote" in innermost.opts.split(",")


def _create(folder: Path) -> None:
    """Makes a folder a study. The marker is written last, so a creation that was cut short is finished by the next."""
    if folder.is_file():
        raise FileError(folder, "a study is a folder, and this is a file")
    make_folder(folder)
    root = with_room(folder)
    if (root / RESTORE_MARK).exists():
        raise FileError(folder, "a restore into this folder was cut short; run it again")
    (root / LOCAL_DATABASE).touch()
    engine = database.connect(root / LOCAL_DATABASE)
    with database.transaction(engine, str(folder), writes=True) as db:
        _refuse_newer(folder, database.schema_version(db))
        database.migrate(db)
        study_id = database.setting(db, ID_SETTING) or uuid4().hex
        database.put_setting(db, ID_SETTING, study_id)
    write_whole(root / MARKER, Marker(study_id).encode())


def read_marker(folder: Path) -> Marker:
    """Reads a study's marker. Raises `FileError` if it is missing, damaged or from a newer release."""
    if not with_room(folder).exists():
        raise FileError(folder, "there is no such study")
    if not is_study(folder):
        raise FileError(folder, f"not a study: it has no {MARKER}")
    try:
        fields = json.loads((with_room(folder) / MARKER).read_bytes())
        if fields["format"] > MARKER_FORMAT:
            raise FileError(folder, f"the study is from MeiboDesk {fields['release']}, a newer release; please upgrade")
        return Marker(**fields)
    except (ValueError, KeyError, TypeError) as error:
        raise FileError(folder / MARKER, f"the file is damaged ({error})") from None


def _refuse_newer(folder: Path, version: str | None) -> None:
    if version is not None and version > SCHEMA_VERSION:  # versions have four digits, so they compare as text
        raise FileError(folder, f"the study is from a newer release of MeiboDesk (format {version}); please upgrade")
