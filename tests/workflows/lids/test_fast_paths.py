"""What makes analysing quick: running the networks ahead on a second thread, and importing no database."""

import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import torch

from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.workflows.jobs.requests import Predraw
from meibodesk.workflows.lids.prefetch import WORKERS, prefetch
from tests.support.lab import add_case, every_case, finish, save
from tests.support.sample_plugins import BOXES, installing

install = pytest.fixture(installing)


@pytest.fixture
def set_threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def test_prefetching_changes_no_file_and_no_message(cli, tmp_path, set_threads):
    folder = tmp_path / "in"
    folder.mkdir()
    for seed in range(4):
        save(folder / f"{2 * seed}.png", generate_lid(seed).pixels)
    (folder / "3.png").write_bytes(b"damaged")
    save(folder / "5.png", np.zeros((200, 300), np.uint8))

    def analyse_with(threads):
        set_threads(threads)
        out = tmp_path / str(threads)
        status, _, errors = cli("analyze", folder, "--out", out)
        assert status == 1
        messages = [line for line in errors if ".png" in line]
        files = {path.relative_to(out): path.read_bytes() for path in out.rglob("*.*")}
        assert messages
        assert files
        return messages, files

    assert analyse_with(threads=1) == analyse_with(threads=2)


def test_a_cancelled_job_has_begun_few_lids_and_finished_no_more(set_threads):
    begun = []
    finished = []

    def begin(item):
        begun.append(item)
        return lambda: finished.append(item)

    set_threads(2)
    outcomes = prefetch(begin, range(100), torch.device("cpu"))
    for _ in range(3):
        finish_next = next(outcomes)
        finish_next()
    outcomes.close()
    assert finished == [0, 1, 2]
    assert len(begun) <= 3 + WORKERS + 1
    assert torch.get_num_threads() == 2


def test_a_plugin_draws_only_on_the_thread_that_loaded_it(install, study, set_threads):
    # The plugin fails when a condition holds, and here that becomes: it is called on another thread.
    usual_condition = "pixels[0, 0] == 13"
    assert usual_condition in BOXES
    install("boxes", BOXES.replace(usual_condition, f"__import__('threading').get_ident() != {threading.get_ident()}"))
    for _ in range(4):
        add_case(study)
    set_threads(2)
    finish(study, Predraw(model=Path("boxes")))
    assert [case.undrawn for case in every_case(study)] == [False] * 4


def test_analysing_without_a_study_never_imports_the_database(tmp_path):
    picture = save(tmp_path / "lid.png", generate_lid(0).pixels)
    command = [sys.executable, "-X", "importtime", "-m", "meibodesk", "analyze", picture, "--out", tmp_path / "out"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "meibodesk.workflows.lids.analysing" in imported
    assert "sqlalchemy" not in imported
