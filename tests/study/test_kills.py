"""An editor that is killed at any moment loses no edit that it had finished."""

import subprocess
import sys

import pytest

KILLS = 30


@pytest.mark.skipif(sys.platform == "win32", reason="the editors are forked, which Windows cannot do")
def test_every_finished_edit_survives_a_kill(any_study, pytestconfig):
    command = [sys.executable, "-m", "tests.support.killed_editor", any_study.folder, str(KILLS), "0"]
    printed = subprocess.run(command, check=True, cwd=pytestconfig.rootpath, stdout=subprocess.PIPE).stdout
    assert int(printed) >= KILLS  # each editor finishes at least one edit
