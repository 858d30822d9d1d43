"""Folders that lie deep, names that Windows keeps for itself, and letters that its code pages lack."""

import errno
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

from installer import start
from meibodesk.errors import TOO_LONG
from meibodesk.paths import MAX_WINDOWS_FOLDER_PATH, MAX_WINDOWS_PATH, ROOM_FOR_OWN_NAMES, as_shown, with_room
from meibodesk.study.folder import Study
from meibodesk.study.upkeep.automatic_backups import automatic_backups
from meibodesk.workflows.exporting.requests import Export, ExportTables
from meibodesk.workflows.jobs.requests import BackUp, Check, Erase, Predraw
from tests.support.lab import add_case, every_case, finish, picture_of, rows_of, save

# For each of Python's audit events, how many of its first arguments are paths, and how long those may be.
PATHS_OF_EVENT = {
    "open": (1, MAX_WINDOWS_PATH),
    "os.mkdir": (1, MAX_WINDOWS_FOLDER_PATH),
    "os.remove": (1, MAX_WINDOWS_PATH),
    "os.rename": (2, MAX_WINDOWS_PATH),
    "os.scandir": (1, MAX_WINDOWS_PATH),
    "sqlite3.connect": (1, MAX_WINDOWS_PATH - len("-journal")),
}


@pytest.fixture(autouse=True, scope="module")
def limit_on_paths():
    """Refuses a long path as Windows does by default. Wine has no such limit, and an administrator can lift it."""
    is_on = True

    def refuse_long_paths(event, arguments):
        if not is_on or event not in PATHS_OF_EVENT:
            return
        count, limit = PATHS_OF_EVENT[event]
        for path in map(str, arguments[:count]):
            if len(path) > limit and not path.startswith("\\\\?\\"):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)

    sys.addaudithook(refuse_long_paths)
    yield
    is_on = False  # a hook cannot be removed


def of_length(parent, length, letter):
    return parent / (letter * (length - len(str(parent)) - 1))


@pytest.mark.parametrize("length", [MAX_WINDOWS_PATH - ROOM_FOR_OWN_NAMES, 240], ids=["just fits", "deep"])
def test_a_study_and_its_exports_work_in_a_deep_folder(cli, tmp_path_factory, length):
    parent = tmp_path_factory.mktemp("deep")
    folder, restored, masks, tables, shelf = (of_length(parent, length, letter) for letter in "abcde")
    with Study.open_or_create(folder) as study:
        add_case(study, subject="A", name="a picture with the long name that a device gives it.png")
        add_case(study, subject="B")
        finish(study, Predraw("cpu", redraw=True))
        assert cli("snapshot", folder, "as it was sent to the journal")[0] == 0
        for _ in range(2):
            finish(study, Export(masks, with_images=True))
        finish(study, ExportTables(tables, de_identify=True))
        finish(study, BackUp(shelf / "backup.zip"))
        finish(study, Erase("A"))
        (automatic,) = automatic_backups(study).values()

    assert len(rows_of(masks / "images.csv")) == 2
    assert len(rows_of(tables / "lids.csv")) == 2
    assert len(list(with_room(folder).glob("originals/*/*"))) == 1
    for archive, target, count in ((shelf / "backup.zip", restored, 2), (automatic, parent / "near", 1)):
        assert cli("restore", as_shown(archive), target)[0] == 0
        with Study.open(target) as study:
            assert len(every_case(study)) == count
            finish(study, Check())


def test_a_name_that_is_too_long_is_said_to_be(cli, study):
    add_case(study)
    archive = of_length(study.folder.parent, MAX_WINDOWS_PATH, "a").with_suffix(".zip")
    status, _, errors = cli("backup", study.folder, "--out", archive)
    assert (status, errors) == (1, [f"{archive}: {TOO_LONG}"])


def test_a_deep_folder_on_a_network_is_shown_as_it_was_given():
    folder = Path(r"\\server\share", "a" * 200)
    assert str(with_room(folder)).startswith(r"\\?\UNC\server\share")
    assert as_shown(with_room(folder)) == str(folder)


@pytest.mark.parametrize("name", ["aux", "Con.2026", "Smith et al.", "trial "])
def test_a_folder_that_windows_cannot_name_is_refused(cli, study, tmp_path, name):
    picture = save(tmp_path / "lid.png", picture_of())
    add_case(study)
    before = set(tmp_path.iterdir())
    for command in (("import", tmp_path / name, picture), ("export", study.folder, "--out", tmp_path / name)):
        status, _, errors = cli(*command)
        assert status == 1
        assert f"Windows cannot name a folder '{name}'" in errors[-1]
    assert set(tmp_path.iterdir()) == before


def test_a_command_prints_any_name_into_a_pipe(study, tmp_path):
    finish(study, BackUp(tmp_path / "backup.zip"))
    command = [sys.executable, "-m", "meibodesk", "restore", tmp_path / "backup.zip", tmp_path / "étude 眼"]
    printed = subprocess.check_output(command, stderr=subprocess.STDOUT, encoding="utf-8")
    assert "étude 眼" in printed


def test_the_room_that_the_set_up_keeps_is_enough_for_torch():
    longest = max(len(str(path)) for path in metadata.files("torch"))
    assert len("/Lib/site-packages/") + longest <= start.LONGEST_INSTALLED_PATH
