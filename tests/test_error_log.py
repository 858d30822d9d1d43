"""The log of unexpected errors. Faults that carry a patient's data are planted in real processes."""

import json
import os
import subprocess
import sys

import pytest

from meibodesk import error_log
from meibodesk.study.folder import Study

PATIENT = "Zq_Müller_1957"
# A sitecustomize module that makes checking a study fail, with the patient's name in every place that can hold text.
PLANTED = f"""
import logging, os, sys, warnings
from meibodesk.study.upkeep import check

def fail(*_):
    comment = "{PATIENT} has rosacea"
    print(comment, file=sys.stderr if "worker" in sys.orig_argv[-2] else open(os.devnull, "w"))
    logging.getLogger("library").warning(f"cannot read {{comment}}")
    try:
        try:
            open("/nowhere/{PATIENT}.png")
        except OSError as error:
            error.add_note(comment)
            raise ExceptionGroup(comment, [KeyError("{PATIENT}"), SyntaxError(comment, (comment, 1, 1, comment))])
    except Exception as group:
        logging.getLogger("library").exception("in %s", comment)
        if "CRASH" in os.environ:
            os.abort()
        raise LookupError(comment) from group

check.check_study = fail
"""
# A script that runs the window, provokes the fault in five places one after another, and prints each dialog's details.
AT_THE_WINDOW = """
import json, sys, threading
from PySide6.QtCore import QThreadPool, QTimer
from PySide6.QtWidgets import QApplication
from meibodesk.cli.main import main
from meibodesk.gui.core.background import Background
from meibodesk.gui.shell.main_window import MainWindow
from sitecustomize import fail

def in_slot(): fail()
def in_thread(): fail()
def in_pool(): fail()
def in_background(): fail()

def provoke(window):
    yield QTimer.singleShot(0, in_slot)
    yield threading.Thread(target=in_thread, name=sys.argv[1]).start()
    yield QThreadPool.globalInstance().start(in_pool)
    yield Background(window).run(in_background, print)
    yield window.commands["check"].trigger()

def look():
    global steps
    (window,) = (widget for widget in QApplication.topLevelWidgets() if isinstance(widget, MainWindow))
    if window.error_dialog.isVisible():
        print(json.dumps(window.error_dialog.details.text()))
        window.error_dialog.reject()
        if next(steps, "done") == "done":
            return window.close()
    elif window.desk and not steps:
        steps = provoke(window)
        next(steps)
    QTimer.singleShot(20, look)

def run_and_look(*_):
    QTimer.singleShot(0, look)
    return run()

steps = None
run = QApplication.exec
QApplication.exec = run_and_look
main()
"""
# A script whose window fails as it is made. It prints whether a dialog then names the log.
FAILED_START = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from meibodesk.cli.main import main
from meibodesk.gui.shell import main_window
from sitecustomize import fail

def look():
    dialog = QApplication.activeModalWidget() or QApplication.topLevelWidgets()[0]
    print(dialog.isVisible() and dialog.details.text().endswith("errors.log"))
    dialog.reject()

def failing_window(_workers):
    QTimer.singleShot(0, look)
    fail()

main_window.MainWindow = failing_window
main()
"""

LOG = "MeiboDesk/Logs/errors.log" if sys.platform == "win32" else "MeiboDesk/log/errors.log"
redirected = pytest.mark.skipif(sys.platform == "darwin", reason="the log is not redirected for macOS")


@pytest.fixture
def faulty(tmp_path):
    """Gives a function that runs Python with the fault planted, on a study that bears the patient's name.

    That function checks that the log holds nothing of the patient, and returns the ended process and the log.
    """
    (tmp_path / "sitecustomize.py").write_text(PLANTED, "utf-8")
    Study.open_or_create(tmp_path / PATIENT).close()

    def run(*arguments, **variables):
        names = ("PYTHONPATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
        places = dict.fromkeys(names, str(tmp_path))
        command = [sys.executable, *arguments, tmp_path / PATIENT]
        ran = subprocess.run(
            command, env=os.environ | places | variables, capture_output=True, encoding="utf-8", timeout=120
        )
        (log,) = (path.read_text("utf-8") for path in (tmp_path / LOG).parent.iterdir())
        assert not [word for word in ("Zq_", "_1957", "rosacea", "nowhere") if word in log]
        return ran, log

    return run


@redirected
def test_a_command_says_one_line_and_logs_where_but_not_whom(faulty, tmp_path):
    ran, log = faulty("-m", "meibodesk", "check")
    (line,) = ran.stderr.splitlines()
    assert ran.returncode == 1
    assert line.startswith("Something went wrong")
    assert line.endswith(str(tmp_path / LOG))
    assert all(kind in log for kind in ("LookupError", "KeyError", "SyntaxError", "FileNotFoundError", "Warning from"))
    assert "meibodesk.workflows.jobs.dispatch, line" in log


@redirected
def test_a_crash_below_python_is_logged_too(faulty):
    ran, log = faulty("-m", "meibodesk", "check", CRASH="1")
    assert ran.returncode not in (0, 1)
    assert "Aborted" in log
    assert "in run_job" in log


@redirected
def test_the_window_shows_a_dialog_for_a_fault_in_a_slot_a_thread_or_the_worker(faulty):
    ran, log = faulty("-c", AT_THE_WINDOW)
    details = list(map(json.loads, ran.stdout.splitlines()))
    assert ran.returncode == 0
    assert len(details) == 5
    assert all(line.endswith("errors.log") for line in details)
    assert all(f"in {place}\n" in log for place in ("in_slot", "in_thread", "in_pool", "in_background", "run_job"))


@redirected
def test_a_window_that_cannot_start_says_so_in_a_dialog(faulty):
    ran, log = faulty("-c", FAILED_START)
    assert (ran.returncode, ran.stdout) == (1, "True\n")
    assert "in make_window" in log


def test_the_log_keeps_its_newest_part():
    error_log.record(KeyError())
    error_log.log_path().write_bytes(b"old\n" * error_log.MAX_LOG_BYTES + b"recent")
    error_log.record(ModuleNotFoundError(name="open3d"))
    log = error_log.log_path().read_text()
    assert len(log) < error_log.MAX_LOG_BYTES
    assert "recent" in log
    assert log.endswith("ModuleNotFoundError of open3d\n")


def test_a_log_that_cannot_be_written_is_no_second_error(own_home):
    (own_home / "log").write_text("in the way")
    assert "could not be written" in error_log.record(KeyError()).message
