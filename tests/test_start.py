"""What installer/start.py decides before it installs anything, and what `doctor` says when a library is missing."""

import platform
import sys
from pathlib import Path

import pytest

from installer import start

HOME = Path("C:/Users/ann")
DEEP = HOME / "OneDrive - University of Somewhere/Documents/Dry eye clinic/Software/meibodesk"


def test_the_packages_go_beside_the_code_where_they_fit():
    assert start.environment_folder(HOME / "code", HOME, paths_are_limited=True) == HOME / "code/.venv"
    assert start.environment_folder(DEEP, HOME, paths_are_limited=False) == DEEP / ".venv"


def test_each_deep_checkout_gets_its_packages_in_a_short_folder_of_its_own():
    first, second = (start.environment_folder(DEEP / name, HOME, paths_are_limited=True) for name in "ab")
    assert first != second
    assert first.parent == second.parent == HOME / ".meibodesk"


def test_with_no_short_folder_the_user_is_told_what_to_do():
    with pytest.raises(SystemExit, match="Move it to a short one"):
        start.environment_folder(DEEP, DEEP.parent, paths_are_limited=True)


@pytest.mark.parametrize("minor", ["10", "15"])
def test_a_python_without_wheels_is_refused(monkeypatch, minor):
    monkeypatch.setattr(platform, "python_version_tuple", lambda: ("3", minor, "0"))
    with pytest.raises(SystemExit, match=f"this is 3.{minor}"):
        start.require_supported_system()


@pytest.mark.parametrize(("version", "processor"), [("14.3.1", "arm64"), ("15.0", "x86_64")])
def test_a_mac_without_wheels_is_refused(monkeypatch, version, processor):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(platform, "mac_ver", lambda: (version, (), processor))
    monkeypatch.setattr(platform, "machine", lambda: processor)
    with pytest.raises(SystemExit, match="needs macOS"):
        start.require_supported_system()


def test_doctor_names_the_library_that_a_mac_lacks(cli, monkeypatch, tmp_path):
    (tmp_path / "xgboost.py").write_text("raise ValueError('Library not loaded: @rpath/libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "xgboost", raising=False)
    monkeypatch.setattr("meibodesk.cli.doctor.platform.system", lambda: "Darwin")
    status, _, errors = cli("doctor")
    assert status == 1
    assert any("xgboost cannot be loaded" in line and "brew install libomp" in line for line in errors)
