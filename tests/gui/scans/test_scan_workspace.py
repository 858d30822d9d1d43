"""The workspace for scans, with OpenGL and without."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from meibodesk.study.terms import Status
from tests.support.lab import LEAD, add_case, every_case
from tests.support.synthetic_jaws import add_scan


def test_the_view_of_scans_under_xvfb():
    """Qt's offscreen platform has no OpenGL, so those tests get a display and a process of their own."""
    if sys.platform != "linux":
        pytest.skip("Xvfb is Linux's; elsewhere, run tests/opengl on the desktop by setting QT_QPA_PLATFORM")
    if not shutil.which("xvfb-run"):
        pytest.skip("Xvfb is not installed")
    command = ["xvfb-run", "-a", "-s", "-screen 0 1440x900x24", sys.executable, "-m", "pytest", "-q", "tests/opengl"]
    environment = os.environ | {"QT_QPA_PLATFORM": "xcb"}
    ran = subprocess.run(command, cwd=Path(__file__).parents[3], env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_without_opengl_the_view_says_why_and_the_rest_works(start, study, monkeypatch):
    monkeypatch.setattr("PySide6.QtGui.QOpenGLContext.create", lambda _: False)
    add_scan(study)
    add_case(study)
    user = start().opens(study, LEAD)
    user.waits()
    assert "this display offers no OpenGL" in user.scans.hint.text()
    assert user.scans.teeth.table.rowCount() == 14
    user.presses("Ctrl+2", "Ctrl+3", "Ctrl+4", "Ctrl+5", "Ctrl+1", "Return")
    assert every_case(study)[0].status is Status.APPROVED
    assert user.reads("Glands") == "5"
