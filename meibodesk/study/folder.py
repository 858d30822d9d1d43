"""A study's folder: opening it, creating it, and the files that it keeps."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self, TypeVar
from uuid import uuid4

import psutil
from sqlalchemy import Connection

from meibodesk import __version__
from meibodesk.errors import FileError
from meibodesk.files import digest, replacing, write_whole
from meibodesk.study import database
from meibodesk.study.schema import SCHEMA_VERSION
from meibodesk.study.terms import MARKER, is_study

T = TypeVar("T")
LOCAL_DATABASE = "study.sqlite"
FORMAT = 1
MOVED = "moved"
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "afp", "webdav", "davfs", "fuse.sshfs", "fuse.gvfs", "9p")


@dataclass(frozen=True)
class Marker:
    """`database` is a PostgreSQL address, or `None` for the SQLite file in the folder."""

    id: str
    database: str | None = None
    format: int = FORMAT
    release: str = __version__

    def text(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode()


class Study:
    def __init__(self, folder: Path, marker: Marker) -> None:
        self.folder = folder.absolute()
        self.marker = marker
        place = database.server_url(marker.database) if marker.database else self.folder / LOCAL_DATABASE
        self.engine = database.connect(place)

    @classmethod
    def open(cls, folder: Path) -> Self:
        study = cls(folder, _read_marker(folder))
        if not study.marker.database and not (folder / LOCAL_DATABASE).is_file():
            raise FileError(folder / LOCAL_DATABASE, "the study's database is missing")
        try:
            study._bring_up_to_date()
        except BaseException:
            study.close()
            raise
        return study

    @classmethod
    def open_or_create(cls, folder: Path) -> Self:
        if not is_study(folder):
            if folder.is_file():
                raise FileError(folder, "a study is a folder, and this is a file")
            folder.mkdir(parents=True, exist_ok=True)
            engine = database.connect(folder / LOCAL_DATABASE)
            with database.transaction(engine, str(folder), writes=True) as db:
                _refuse_newer(folder, database.schema_version(db))
                database.migrate(db)
                study_id = database.setting(db, "id") or uuid4().hex
                database.put_setting(db, "id", study_id)
            write_whole(folder / MARKER, Marker(study_id).text())
        return cls.open(folder)

    def _bring_up_to_date(self) -> None:
        with self.reading() as db:
            version = database.schema_version(db)
            _refuse_newer(self.folder, version)
            if version is None or database.setting(db, "id") != self.marker.id:
                raise FileError(self.folder, "the database is empty or belongs to another study")
        if version != SCHEMA_VERSION:
            with self.writing() as db:
                database.migrate(db)
            write_whole(self.folder / MARKER, replace(self.marker, release=__version__).text())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    def reading(self) -> AbstractContextManager[Connection]:
        return database.transaction(self.engine, str(self.folder), writes=False)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with database.transaction(self.engine, str(self.folder), writes=True) as db:
            if database.setting(db, MOVED):
                raise database.StorageError(f"{self.folder}: the study has moved to another database; open it again")
            yield db

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def runs_folder(self) -> Path:
        return self.folder / "runs"

    def original_path(self, original: str) -> Path:
        return self.folder / "originals" / original[:2] / original

    def read_original(self, original: str, name: str, read: Callable[[Path], T]) -> T:
        """A fault is reported under the name that the user knows the file by."""
        try:
            return read(self.original_path(original))
        except FileError as error:
            raise FileError(self.original_path(original), f"the stored copy of {name}: {error.cause}") from None

    def cache_path(self, kind: str, name: str) -> Path:
        """Nothing in the cache is anyone's work."""
        return self.folder / "cache" / kind / name

    def keep_original(self, source: Path) -> str:
        """Copies the file in, named by its content. This also mends a copy that is missing or damaged."""
        content = digest(source)
        original = content + source.suffix.lower()
        target = self.original_path(original)
        if not target.exists() or digest(target) != content:
            with replacing(target) as partial:
                shutil.copyfile(source, partial)
        return original

    def network_warning(self) -> str | None:
        if self.marker.database or not on_network_drive(self.folder):
            return None
        return (
            "This study is on a network drive, where its SQLite database can be damaged if two computers "
            "use it at once. For a team, move it to PostgreSQL."
        )


def on_network_drive(folder: Path) -> bool:
    folder = folder.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    mount = max(mounts, key=lambda mount: len(mount.mountpoint), default=None)
    remote = mount is not None and (mount.fstype.startswith(_NETWORK_FILE_SYSTEMS) or "remote" in mount.opts.split(","))
    return remote or folder.drive.startswith("\\\\")


def _read_marker(folder: Path) -> Marker:
    if not is_study(folder):
        raise FileError(folder, f"not a study: it has no {MARKER}" if folder.exists() else "there is no such study")
    try:
        fields = json.loads((folder / MARKER).read_bytes())
        if fields["format"] > FORMAT:
            raise FileError(folder, f"the study is from MeiboDesk {fields['release']}, a newer release; please upgrade")
        return Marker(**fields)
    except (ValueError, KeyError, TypeError) as error:
        raise FileError(folder / MARKER, f"the file is damaged ({error})") from None


def _refuse_newer(folder: Path, version: str | None) -> None:
    if version is not None and version > SCHEMA_VERSION:
        raise FileError(folder, f"the study is from a newer release of MeiboDesk (format {version}); please upgrade")
