"""Opening a study: its schema, earlier and newer formats, where its folder lies, and checking it."""

import json
import shutil
from types import SimpleNamespace

import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.pictures.images import encode
from meibodesk.study import folder, schema
from meibodesk.study.folder import Study
from meibodesk.study.terms import MARKER, Status
from meibodesk.workflows.cases import thumbnails
from meibodesk.workflows.jobs.requests import Check
from tests.support.lab import LEAD, add_case, editor_of, every_case, failures


def test_the_migrations_make_the_schema(any_study):
    with any_study.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []


@pytest.mark.parametrize("version", ["0001", "0002", "0003", "0004"])
def test_a_study_of_an_earlier_format_opens_whole(tmp_path, monkeypatch, version):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(schema, "SCHEMA_VERSION", version)
        earlier_release.setattr(folder, "SCHEMA_VERSION", version)
        with Study.open_or_create(tmp_path) as old, old.writing() as db:
            names = dict.fromkeys(["name", "stem", "folded_stem", "original", "fingerprint"], "lid")
            db.execute(schema.cases.insert().values(kind="image", width=4, height=3, **names))
            db.execute(schema.progress.insert().values(case_id=1, status=Status.NEW, undrawn=True))

    with Study.open(tmp_path) as opened:
        (case,) = every_case(opened)
    assert case.name == "lid"
    assert case.size == (3, 4)
    assert case.scan is None
    assert (case.image, case.box, case.quarter_turns, case.doubt) == ("lid", None, 0, "")


def give_newer_marker(study):
    (study.folder / MARKER).write_text(json.dumps({"format": 99, "release": "9.0"}))


def give_newer_tables(study):
    with study.writing() as db:
        db.execute(sql.text("UPDATE alembic_version SET version_num = '9999'"))


def contents_of(study):
    return {path: path.read_bytes() for path in study.folder.iterdir()}


@pytest.mark.parametrize("make_newer", [give_newer_marker, give_newer_tables])
def test_a_study_from_a_newer_release_is_refused_untouched(study, make_newer):
    make_newer(study)
    before = contents_of(study)
    with pytest.raises(MeiboDeskError, match="newer release"):
        Study.open_or_create(study.folder)
    assert contents_of(study) == before


def test_a_study_opens_after_its_folder_has_moved(study, tmp_path):
    add_case(study)
    new_folder = shutil.move(study.folder, tmp_path / "étude #1 100%")
    with Study.open(new_folder) as moved:
        assert len(editor_of(moved, LEAD).annotation.glands) == 5


def test_sqlite_on_a_network_drive_gets_a_warning(study, monkeypatch):
    assert study.network_warning() is None
    share = SimpleNamespace(mountpoint=str(study.folder.resolve()), fstype="cifs", opts="rw")
    monkeypatch.setattr("psutil.disk_partitions", lambda all: [share])
    assert "network drive" in study.network_warning()


def test_check_finds_a_damaged_outline(any_study):
    add_case(any_study)
    with any_study.writing() as db:
        db.execute(schema.shapes.update().values(body="{}"))
    assert "outlines of lid1.png are missing or damaged" in failures(any_study, Check())[0]


def test_a_thumbnail_that_is_made_while_the_folder_is_renamed_does_not_bring_the_old_folder_back(study, monkeypatch):
    add_case(study)
    (case,) = every_case(study)

    def encode_while_renamed(pixels, suffix):
        study.folder.rename(study.folder.with_name("renamed"))
        return encode(pixels, suffix)

    monkeypatch.setattr(thumbnails, "encode", encode_while_renamed)
    assert thumbnails.thumbnail(study, case)
    assert not study.folder.exists()
