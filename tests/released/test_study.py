"""A study that a release wrote opens whole, on SQLite and on PostgreSQL. So do its backup and its waiting edits."""

import hashlib
import json
import re
import shutil
from dataclasses import replace
from datetime import date

import pytest

from meibodesk.api import open_study
from meibodesk.lids.pages import Box
from meibodesk.study import people, subjects
from meibodesk.study.folder import Study
from meibodesk.workflows.cases.outbox import Outbox
from meibodesk.workflows.lids.cutting import cut_page
from tests.released.comparing import differences, differences_in_files, read_mask
from tests.released.observing import seen_in, undo_and_redo_all
from tests.support.lab import CLINICIAN, FIRST, LEAD, SECOND, editor_of, every_case
from tests.support.pages import DOUBT, doubt
from tests.support.synthetic_jaws import scan_editor

ANNOTATOR = replace(FIRST, name="annotator")
PEOPLE = {person.name: person for person in (ANNOTATOR, CLINICIAN, FIRST, LEAD, SECOND)}
EDITED, BLIND_FROM_EMPTY, UNTOUCHED = 1, 3, 6
SCANS = WIDE_JAW, NARROW_JAW, RECONSTRUCTION = 7, 8, 9
# The fourth lid has two blind readings that nobody has settled. The release called its pre-drawing "submitted".
CORRECTED_STATUS = "/3/status is 'in progress', and was 'submitted'"
# The release gave reconstructed teeth a certainty, though they may not be there at all.
FIRST_RECONSTRUCTED_TOOTH_ROW = 28


@pytest.fixture
def opened(any_old_study):
    with Study.open(any_old_study) as study:
        yield study


def is_corrected(difference):
    """Says whether an export differs from the release's where that one was wrong."""
    if dropped := re.match(r"/teeth.csv/(\d+)/certainty is ''", difference):
        return int(dropped[1]) >= FIRST_RECONSTRUCTED_TOOTH_ROW
    return difference.endswith(CORRECTED_STATUS)


def editor(study, person, case_id):
    return (scan_editor if case_id in SCANS else editor_of)(study, person, case_id)


def stored_files(study):
    """Returns the content of each file that is someone's work, apart from the database."""
    paths = [path for part in ("originals", "runs", "snapshots", "keys") for path in (study / part).rglob("[!.]*")]
    return {path.relative_to(study): path.read_bytes() for path in paths if path.is_file()}


def test_each_person_finds_the_same_work_history_comments_and_approvals(release, opened):
    released = release.result("editors.json")
    today = {
        case_id: {name: seen_in(editor(opened, PEOPLE[name], int(case_id))) for name in by_person}
        for case_id, by_person in released.items()
    }
    # The release told blind readers the status that came of the other's work, and showed their comments to everyone.
    blind_case = released[str(BLIND_FROM_EMPTY)]
    blind_case["first"]["status"] = "submitted"
    blind_case["annotator"]["comments"] = []
    blind_case["clinician"]["comments"] = []
    assert list(differences(released, today)) == []


def test_a_blind_reader_is_still_shown_nothing_of_the_other_or_of_the_model(opened):
    seen = seen_in(editor(opened, SECOND, BLIND_FROM_EMPTY))
    assert {revision["author"] for revision in seen["history"]} == {SECOND.name}
    assert [comment["author"] for comment in seen["comments"]] == [SECOND.name]
    assert seen["predrawing"] is None
    versions = seen_in(editor(opened, LEAD, BLIND_FROM_EMPTY))["versions"]
    assert [author for author, _ in versions] == [FIRST.name, SECOND.name]


def test_undo_and_redo_go_on_where_they_were_left(release, opened):
    today = {
        "lid": undo_and_redo_all(editor(opened, ANNOTATOR, EDITED)),
        "scan": undo_and_redo_all(editor(opened, LEAD, RECONSTRUCTION)),
    }
    assert list(differences(release.result("undo.json"), today)) == []


def test_people_assignments_treatments_and_pictures_of_jaws_are_kept(opened):
    with opened.reading() as db:
        assert people.everyone(db) == list(PEOPLE.values())
        (treatment,) = subjects.treatments_of(db, "S01")
    assert (treatment.day, treatment.name) == (date(2024, 6, 1), "Warm compresses")
    assert editor(opened, LEAD, EDITED).case.assignees == (ANNOTATOR.name,)
    (paired,) = editor(opened, LEAD, WIDE_JAW).pictures
    source = editor(opened, LEAD, RECONSTRUCTION).source
    assert paired.name == source.name == "photo.png"
    assert 0 < paired.outline.mean() == source.outline.mean() < 1
    assert 0 < source.inferred.mean() < 1


def test_new_work_is_added_beside_the_old(release, opened, run):
    """On PostgreSQL, the counters that number new rows must have come through too."""
    run("import", opened.folder, release.inputs / "lid.png", "--pattern", "{subject}")
    before = editor(opened, LEAD, EDITED)
    before.apply("Mark ungradable", replace(before.annotation, ungradable="glare"))
    before.comment("A new comment.", None)
    before.approve()
    after = seen_in(editor(opened, LEAD, EDITED))
    released = release.result("editors.json")[str(EDITED)][LEAD.name]
    assert after["work"]["ungradable"] == "glare"
    assert list(differences(released["history"], after["history"][1:])) == []
    assert list(differences(released["comments"], after["comments"][:-1])) == []
    run("check", opened.folder)


def test_its_pictures_are_whole_and_upright_and_can_be_cut_turned_and_doubted(opened, run):
    before = every_case(opened)
    assert {(case.box, case.quarter_turns, case.doubt) for case in before} == {(None, 0, "")}
    height, width = before[UNTOUCHED - 1].size
    doubt(opened, EDITED)
    editor(opened, LEAD, EDITED).turn(1)
    halves = [Box(0, 0, width // 2, height), Box(width // 2, 0, width, height)]
    cut_page(opened, UNTOUCHED, halves, LEAD)

    after = every_case(opened)
    assert (after[EDITED - 1].doubt, after[EDITED - 1].quarter_turns) == (DOUBT, 1)
    assert [after[UNTOUCHED - 1].box, after[-1].box] == halves
    assert len(after) == len(before) + 1
    run("check", opened.folder)


@pytest.mark.parametrize("export", ["masks", "imagej", "labelme", "coco", "scans", "tables", "snapshot"])
def test_an_export_holds_what_the_releases_did(release, any_old_study, run, tmp_path, export):
    run("export", any_old_study, "--out", tmp_path / "out", *release.result("exports.json")[export])
    found = differences_in_files(release.results / "exports" / export, tmp_path / "out")
    assert [difference for difference in found if not is_corrected(difference)] == []


def test_the_api_reads_a_lid_as_the_release_exported_it(release, any_old_study):
    stem = "S01_2025-03-17_OD_upper"
    with open_study(any_old_study) as study:
        lid = study.lid(stem)
    assert (lid.masks["glands"] == read_mask(release.results / f"exports/masks/glands/{stem}.png")).all()


def test_the_same_models_are_current(release, any_old_study, run):
    def stars(lines):
        """A line is a star or a space, a run's name, and after two spaces a verdict that may be worded anew."""
        return {line[2:].split("  ")[0]: line[0] for line in lines}

    today = run("model", "list", any_old_study).splitlines()
    assert list(differences(stars(release.result("runs.json")), stars(today))) == []


def test_a_subject_stays_in_its_split(any_old_study, cli, tmp_path):
    table = tmp_path / "splits.csv"
    table.write_text("subject,split\nS20,train\n")
    status, _, messages = cli("import", any_old_study, "--table", table)
    assert status == 1
    assert "already in the test split" in messages[0]


def test_waiting_edits_arrive(release, opened, own_home):
    # The release named the folder of a study's waiting edits in this way, so they are found only there.
    study_id = json.loads((opened.folder / "study.json").read_text())["id"]
    name = hashlib.sha256(ascii((study_id, str(opened.folder.resolve()))).encode()).hexdigest()[:16]
    waiting = shutil.copytree(release.frozen / "waiting", own_home / "data" / "outbox" / name)
    Outbox(opened).retry()
    today = {"lid": seen_in(editor(opened, ANNOTATOR, EDITED)), "scan": seen_in(editor(opened, ANNOTATOR, NARROW_JAW))}
    assert list(differences(release.result("waiting.json"), today)) == []
    assert list(waiting.iterdir()) == []


def assert_is_the_released_study(folder, release):
    assert stored_files(folder) == stored_files(release.frozen / "study")
    with Study.open(folder) as study:
        for case_id, by_person in release.result("editors.json").items():
            assert list(differences(by_person[LEAD.name], seen_in(editor(study, LEAD, int(case_id))))) == []


def test_the_releases_backup_is_restored_whole(release, run, tmp_path):
    run("restore", release.frozen / "backup.zip", tmp_path / "restored")
    run("check", tmp_path / "restored")
    assert_is_the_released_study(tmp_path / "restored", release)


def test_a_backup_made_today_is_restored_whole_and_replaces_nothing(release, any_old_study, cli, run, tmp_path):
    backup = tmp_path / "backup.zip"
    run("backup", any_old_study, "--out", backup)
    run("restore", backup, tmp_path / "restored")
    assert_is_the_released_study(tmp_path / "restored", release)
    assert cli("backup", any_old_study, "--out", backup)[0] == 1
    assert cli("restore", backup, any_old_study)[0] == 1


def test_the_study_moves_to_a_server_and_back(release, old_study, server, run):
    address = server.new_database()
    run("move", old_study, "--to", address)
    assert json.loads((old_study / "study.json").read_text())["database"] == address
    run("move", old_study, "--to", "local")
    assert json.loads((old_study / "study.json").read_text())["database"] is None
    assert_is_the_released_study(old_study, release)


def test_the_comparison_passes_additions_and_finds_changes():
    released = {"rows": [{"area": 1.0, "lid": "upper"}]}
    assert list(differences(released, {"rows": [{"area": 1.00001, "lid": "upper", "new": 1}], "more": 2})) == []
    assert list(differences(released, {"rows": [{"area": 1.001}, {}]})) == [
        "/rows has 2 items, and had 1",
        "/rows/0/area is 1.001, and was 1.0",
        "/rows/0/lid is missing",
    ]
