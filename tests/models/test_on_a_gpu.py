"""Drawing and training keep a GPU's rules. The pretend device changes torch for good, so it has its own process."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("part", ["rules", "drawing", "training"])
def test_on_the_pretend_device(pytestconfig, part):
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", f"tests/pretend_gpu/test_{part}.py"]
    ran = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, errors="replace")
    assert ran.returncode == 0, ran.stdout + ran.stderr
