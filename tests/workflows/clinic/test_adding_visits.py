"""The `visit` command, and the watched folder."""

import os
from datetime import date, timedelta

import pytest

from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.study.folder import Study
from meibodesk.workflows.clinic.arriving.pictures import MAX_PICTURES, read_arrivals
from meibodesk.workflows.clinic.arriving.watching import MAX_GAP_SECONDS, PATIENCE_SECONDS, QUIET_SECONDS, FolderWatch
from meibodesk.workflows.jobs.requests import AddVisit
from tests.support.lab import add_case, every_case, finish, picture_of, save, save_patients_lids
from tests.support.pdf_text import text_of_pdf


def filed(study):
    all_details = [case.details for case in every_case(study)]
    return sorted((each.subject, each.visit_day, each.eye, each.lid) for each in all_details)


def test_one_command_makes_a_study_files_four_lids_and_writes_the_patients_report(cli, tmp_path):
    save_patients_lids(tmp_path / "export", "2025-03-25 {eye} {lid}.png")
    report = tmp_path / "report.pdf"
    for _ in range(2):  # a script that is run again adds nothing
        status, _, _ = cli("visit", tmp_path / "study", tmp_path / "export", "--subject", "P1", "--report", report)
        assert status == 0
    with Study.open(tmp_path / "study") as study:
        places = [("OD", "lower"), ("OD", "upper"), ("OS", "lower"), ("OS", "upper")]
        assert filed(study) == [("P1", date(2025, 3, 25), *place) for place in places]
    (page,) = text_of_pdf(report)
    assert "Your eyelid glands" in page


def test_an_eye_that_no_name_gives_stays_unknown_until_the_cameras_pattern_is_known(cli, study, tmp_path):
    first, second, third, _ = save_patients_lids(tmp_path, "x{eye}x{lid}.png")
    _, _, messages = cli("visit", study.folder, first, "--subject", "A", "--date", "5 Jan 2024")
    assert "which eye xODxupper shows" in messages[-1]
    cli("visit", study.folder, second, "--subject", "B", "--camera", "K5", "--pattern", "x{eye}x{lid}")
    cli("visit", study.folder, third, "--subject", "C", "--camera", "K5")
    today = date.today()
    expected = [("A", date(2024, 1, 5), None, "upper"), ("B", today, "OD", "lower"), ("C", today, "OS", "upper")]
    assert filed(study) == expected


def test_a_picture_of_another_subject_is_never_filed_again(cli, study, tmp_path):
    add_case(study, pixels=picture_of(), subject="A")
    status, _, messages = cli("visit", study.folder, save(tmp_path / "copy.bmp", picture_of()), "--subject", "B")
    assert status == 1
    assert "under the subject A" in messages[0]
    assert [case.details.subject for case in every_case(study)] == ["A"]


@pytest.mark.parametrize(
    ("names", "flags", "cause"),
    [
        (["2024-01-05.png", "2024-02-05.png"], [], "several days"),
        (["lid.png"], ["--date", str(date.today() + timedelta(2))], "in the future"),
        (["A_OD.png", "B_OS.png"], ["--pattern", "{subject}_{eye}"], "several subjects"),
        (["03-04-2025_R.png"], ["--pattern", "{date}_{eye}"], "Give the visit's date"),
        (["lid.png"], ["--date", "03/04/2024"], "03/04/2024"),
        ([f"{number}.png" for number in range(MAX_PICTURES + 1)], [], "one visit has at most"),
    ],
)
def test_what_cannot_be_one_visit_is_refused(cli, study, tmp_path, names, flags, cause):
    for name in names:
        save(tmp_path / "export" / name, picture_of())
    status, _, messages = cli("visit", study.folder, tmp_path / "export", "--subject", "A", *flags)
    assert status != 0
    assert cause in " ".join(messages)
    assert not every_case(study)


@pytest.fixture
def watch(tmp_path):
    """A watch on a folder that had one picture when it began."""
    folder = save(tmp_path / "device" / "old.png", picture_of()).parent
    watch = FolderWatch(folder, tmp_path / "ledger")
    assert watch.look(0) == []
    return watch


def test_a_file_is_offered_once_it_is_whole_and_has_stopped_changing(watch, tmp_path):
    content = save(tmp_path / "whole.png", picture_of()).read_bytes()
    path = watch.folder / "new.png"
    path.write_bytes(content[: len(content) // 2])
    assert watch.look(1) == watch.look(1 + 2 * QUIET_SECONDS) == []
    path.write_bytes(content)
    assert watch.look(10) == []
    assert watch.look(10 + QUIET_SECONDS) == [path]


def test_a_file_that_never_becomes_readable_is_offered_in_the_end(watch):
    (watch.folder / "broken.png").write_bytes(b"no picture")
    assert watch.look(1) == []
    assert watch.look(1 + PATIENCE_SECONDS) == [watch.folder / "broken.png"]


def test_what_was_handled_stays_so_until_the_device_writes_over_it(watch, tmp_path):
    path = save(watch.folder / "Jane Doe.png", picture_of())
    watch.look(1)
    watch.mark_handled(watch.signatures_of(watch.look(10)).values())
    assert "Jane" not in (tmp_path / "ledger").read_text()
    later = FolderWatch(watch.folder, tmp_path / "ledger")
    assert later.look(20) == later.look(30) == []
    save(path, picture_of()[1:])
    later.look(40)
    assert later.look(50) == [path]


def test_a_picture_that_is_written_over_while_it_is_offered_is_offered_again(watch):
    path = save(watch.folder / "lid.png", picture_of())
    watch.look(1)
    offered = watch.look(10)
    signatures = watch.signatures_of(offered)
    save(path, picture_of()[1:])
    watch.look(20)
    watch.mark_handled(signatures.values())
    assert watch.look(30) == [path]


def test_pictures_that_were_taken_far_apart_are_offered_apart(watch):
    paths = [save(watch.folder / f"{number}.png", picture_of()) for number in range(3)]
    for path, seconds in zip(paths, (0, 30, 40 + MAX_GAP_SECONDS), strict=True):
        os.utime(path, (1e9 + seconds, 1e9 + seconds))
    watch.look(1)
    assert watch.first_batch(watch.look(10)) == paths[:2]


def test_pictures_that_replace_unfiled_ones_are_offered_apart_from_the_rest(watch):
    paths = [save(watch.folder / f"{number}.png", picture_of()) for number in range(4)]
    for seconds, path in enumerate(paths):
        os.utime(path, (1e9 + seconds, 1e9 + seconds))
    watch.look(1)
    watch.look(10)
    for seconds, path in enumerate(paths[:2], start=20):
        os.utime(path, (1e9 + seconds, 1e9 + seconds))
    watch.look(20)
    ready = watch.look(30)
    assert (watch.first_batch(ready), watch.first_batch(ready[2:])) == (paths[2:], paths[:2])
    assert watch.overwritten == paths[:2]


def test_a_given_date_lets_the_rest_of_a_name_with_an_ambiguous_one_be_read(cli, study, tmp_path):
    path = save_patients_lids(tmp_path, "03-04-2025x{eye}x{lid}.png")[0]
    cli("visit", study.folder, path, "--subject", "A", "--pattern", "{date}x{eye}x{lid}", "--date", "2025-04-03")
    assert filed(study) == [("A", date(2025, 4, 3), "OD", "upper")]


def test_a_folder_that_has_gone_is_named(watch):
    watch.folder.rename(watch.folder.with_name("moved"))
    with pytest.raises(FileError, match="cannot be reached"):
        watch.look(1)


def test_a_file_that_has_changed_since_it_was_shown_is_not_filed(study, tmp_path):
    path = save(tmp_path / "lid.png", picture_of())
    (shown,) = read_arrivals(study, [path])
    save(path, picture_of()[1:])
    with pytest.raises(MeiboDeskError, match="no picture to add"):
        finish(study, AddVisit([path], "A", seen=(shown.fingerprint,)))
    assert not every_case(study)
