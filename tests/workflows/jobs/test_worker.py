"""The worker processes as the window starts them: on pipes, with an input that stays open."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from meibodesk.progress import Failure, Finished
from meibodesk.workflows.exporting.requests import Export
from meibodesk.workflows.jobs.messages import from_line, to_line
from tests.support.lab import add_case, rows_of

HANG_SECONDS = 120
# On Windows the application runs in pythonw.exe, which treats the standard streams differently.
PYTHON = Path(sys.executable).with_name("pythonw.exe") if sys.platform == "win32" else sys.executable

# It acts like a plugin that runs another program, which reads and prints.
NOISY_CHILD = """
import subprocess, sys
from meibodesk.workflows.jobs.messages import reserve_input, reserve_output
messages = reserve_input()
output = reserve_output()
subprocess.run([sys.executable, "-c", "import sys; print('noise', sys.stdin.read())"], check=True)
output.write(messages.read())
"""
# Python has no standard error when it is started without one, as the window is from Windows' Start menu.
WITHOUT_STANDARD_ERROR = """
import sys
from meibodesk.workflows.jobs.resident import main
sys.stderr = None
main(sys.argv[1], "clicks", "nobody")
"""


@contextmanager
def started(*arguments):
    """Gives a Python process, which is killed if it hangs."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([PYTHON, *arguments], **pipes) as process:
        rescue = threading.Timer(HANG_SECONDS, process.kill)
        rescue.start()
        try:
            yield process
        finally:
            rescue.cancel()


def events_of_job(study, request, *, cancel):
    with started("-m", "meibodesk.workflows.jobs.worker") as worker:
        worker.stdin.write(json.dumps([str(study.folder), None]).encode() + b"\n" + to_line(request))
        worker.stdin.flush()
        if cancel:
            worker.stdin.close()
        events = [from_line(line) for line in worker.stdout]
        assert worker.wait() == 0
    return events


@pytest.fixture
def three_lids(study):
    for _ in range(3):
        add_case(study)
    return study


def test_a_job_that_loads_scipy_midway_runs_to_its_end(three_lids, tmp_path):
    events = events_of_job(three_lids, Export(tmp_path / "étude 眼"), cancel=False)
    assert type(events[-1]) is Finished
    assert len(rows_of(tmp_path / "étude 眼" / "images.csv")) == 3


def test_the_end_of_the_input_cancels_a_job(three_lids, tmp_path):
    events = events_of_job(three_lids, Export(tmp_path / "out"), cancel=True)
    assert events
    assert not any(isinstance(event, Finished | Failure) for event in events)


def test_a_child_process_can_neither_take_a_message_nor_print_among_them():
    with started("-c", NOISY_CHILD) as process:
        printed, _ = process.communicate(b"a message\n")
    assert printed == b"a message\n"


def test_a_resident_worker_answers_without_a_standard_error(study):
    with started("-c", WITHOUT_STANDARD_ERROR, study.folder) as process:
        printed, _ = process.communicate()
    assert "nobody" in from_line(printed).message
