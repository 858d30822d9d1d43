"""Dropping files on the window, and the workers that import and draw them."""

import numpy as np
import psutil
import pytest

from meibodesk.formats.pictures.images import read_stored_pixels
from meibodesk.lids.geometry.raster import rasterise
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.progress import CaseChanged
from meibodesk.study.terms import Status
from tests.support.lab import LEAD, every_case, rows_of, save
from tests.support.synthetic_jaws import HEIGHT, made_jaw, save_scan


@pytest.fixture(params=["generated", pytest.param("real", marks=pytest.mark.data)])
def lid_file(request, tmp_path):
    if request.param == "real":
        return min((request.getfixturevalue("data") / "mgd1k" / "test" / "images").iterdir())
    return save(tmp_path / "lid.png", generate_lid(9001).pixels)


def test_an_image_is_drawn_corrected_reopened_and_exported(start, lid_file, tmp_path):
    user = start()
    user.drops(lid_file)
    user.waits()
    drawn = user.glands
    assert len(drawn) > 10
    user.presses("X")
    user.clicks(drawn[5].outline.representative_point().coords[0])
    corrected = user.desk.annotation
    folder = user.desk.study.folder
    assert drawn[5] not in corrected.glands
    assert user.window.close()

    user = start()
    user.window.studies.open_paths([folder])
    assert user.desk.annotation == corrected
    with user.answers("Export", lambda dialog: dialog.out.set_path(tmp_path / "out")):
        user.presses("Ctrl+E")
    user.waits()
    mask = read_stored_pixels(tmp_path / "out" / "glands" / f"{lid_file.stem}.png").values
    expected = rasterise([gland.outline for gland in corrected.glands], user.desk.editor.case.size)
    assert np.array_equal(mask > 0, expected)
    assert rows_of(tmp_path / "out" / "images.csv")[0]["glands_origin"] == "model+person"
    user.presses("Ctrl+Z")
    assert user.glands == drawn


def test_a_damaged_file_is_named_and_a_picture_of_nothing_gets_no_grade(start, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"not a picture")
    user = start()
    user.drops(tmp_path / "broken.jpg", save(tmp_path / "blank.png", np.full((300, 500), 90, np.uint8)))
    user.waits()
    assert ["broken.jpg" in message for message in user.window.banner.messages] == [True, False]
    assert user.desk.editor.case.status is Status.NO_EYELID
    assert user.reads("Meiboscore") == "–"


@pytest.mark.parametrize("spare_dies", [False, True])
def test_a_worker_that_started_early_draws_what_is_opened(start, tmp_path, spare_dies):
    user = start()
    user.drops(save(tmp_path / "lid.png", generate_lid(9001).pixels))
    jobs = user.window.jobs
    spare = jobs.workers.spare
    assert spare.waitForStarted()
    spare_pid = spare.processId()
    if spare_dies:
        spare.kill()
    pids_that_changed_cases = set()

    def note_worker(event):
        if isinstance(event, CaseChanged):
            pids_that_changed_cases.add(jobs.process.processId())

    jobs.event_received.connect(note_worker)
    user.waits()
    assert len(user.glands) > 10
    assert (spare_pid in pids_that_changed_cases) != spare_dies
    assert not psutil.pid_exists(spare_pid)
    assert not user.window.banner.messages


def test_no_worker_lingers_when_there_is_nothing_to_draw(start, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"not a picture")
    user = start()
    user.drops(tmp_path / "broken.jpg")
    assert user.window.jobs.workers.spare.waitForStarted()
    spare_pid = user.window.jobs.workers.spare.processId()
    user.waits()
    assert not psutil.pid_exists(spare_pid)


def test_the_demo_is_drawn_and_survives_stopping_and_a_killed_worker(start):
    def drawn():
        return sum(case.status is Status.PREDRAWN for case in every_case(user.desk.study))

    user = start()
    user.pushes("Try the demo")
    user.qtbot.waitUntil(lambda: drawn() > 0, timeout=120_000)
    user.pushes("Stop")
    user.waits()
    stopped_at = drawn()
    assert stopped_at < len(user.desk.cases)
    user.presses("Ctrl+R")
    user.qtbot.waitUntil(lambda: drawn() > stopped_at, timeout=120_000)
    user.window.jobs.process.kill()
    user.waits()
    assert "stopped unexpectedly" in user.window.banner.text.text()
    user.presses("Ctrl+R")
    user.waits()
    assert drawn() == len(user.desk.cases)


def test_a_scan_in_metres_is_asked_about(start, study, tmp_path):
    user = start().opens(study, LEAD)
    scan, labels = made_jaw()
    with user.answers("Import"):
        user.window.studies.open_paths([save_scan(tmp_path / "jaw.ply", scan.scaled(0.001), labels)])
        user.waits()
    assert every_case(study)[0].scan.mm_per_unit == 1000
    crown_height_mm = float(user.scans.teeth.table.item(0, 2).text())
    assert crown_height_mm == pytest.approx(HEIGHT, abs=0.6)
