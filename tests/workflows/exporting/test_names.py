"""Names that Linux allows, and that Windows or macOS would refuse or confuse. A study may be carried to either."""

import pytest

from meibodesk.files import safe_stem
from meibodesk.workflows.cohorts.records import snapshot_names
from meibodesk.workflows.exporting.requests import Export
from meibodesk.workflows.exporting.scan_folder import open_scan_folder
from tests.support.lab import add_case, finish, rows_of


@pytest.mark.parametrize("name", ["aux", "NUL.left", "con .1", "COM1", "lpt²", "CONOUT$"])
def test_a_devices_name_is_never_a_stem(name):
    assert safe_stem(name) == f"_{name}"


def test_a_name_that_only_begins_like_a_devices_is_kept():
    assert safe_stem("control 1") == "control 1"


def test_pictures_whose_names_differ_in_case_get_a_file_each(study, tmp_path):
    add_case(study, name="first/Lid.png")
    add_case(study, name="second/lid.png")
    finish(study, Export(tmp_path / "out"))
    assert [row["stem"] for row in rows_of(tmp_path / "out/images.csv")] == ["Lid", "lid-2"]
    assert {path.name for path in (tmp_path / "out/glands").iterdir()} == {"Lid.png", "lid-2.png"}


def test_a_scans_folder_of_teeth_ends_in_no_dot_or_space(tmp_path):
    with open_scan_folder(tmp_path) as folder:
        for stem in ("jaw", "jaw.", "jaw "):
            folder.write(stem, stem, {"teeth/{}/11.stl": stem.encode()})
    contents = {path.parent.name: path.read_bytes() for path in tmp_path.glob("teeth/*/11.stl")}
    assert contents == {"jaw": b"jaw", "jaw_": b"jaw.", "jaw_-2": b"jaw "}


def test_a_snapshot_may_have_a_devices_name_but_not_anothers_in_other_case(cli, study):
    add_case(study)
    assert cli("snapshot", study.folder, "Aux")[0] == 0
    assert cli("snapshot", study.folder, "aux")[0] == 1
    assert snapshot_names(study) == ["_Aux"]
