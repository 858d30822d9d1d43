"""The Linux launchers and menu entry, with a stand-in for Python. installer/check.py tries a real build."""

import configparser
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QProcess

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are the Linux scripts")


@pytest.fixture
def application(tmp_path, pytestconfig):
    """The unpacked application, in a folder with an awkward name. Its Python only prints its arguments."""
    root = pytestconfig.rootpath
    folder = tmp_path / "Mes programmes 眼"
    shutil.copytree(root / "installer" / "unix", folder)
    shutil.copy(root / "installer/linux/install.sh", folder)
    shutil.copy(root / "resources/icons/meibodesk.svg", folder)

    python = folder / "python" / "bin" / "python3"
    python.parent.mkdir(parents=True)
    python.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    python.chmod(0o755)
    return folder


def run_install_script(application, home, *options):
    environment = {"HOME": str(home), "PATH": os.defpath}
    subprocess.run([application / "install.sh", *options], env=environment, check=True)


def files_in(folder):
    return [path for path in folder.rglob("*") if not path.is_dir()]


def test_the_menu_entry_and_the_command_start_the_application_wherever_it_lies(application, tmp_path):
    home = tmp_path / "home"
    run_install_script(application, home)

    desktop_file = configparser.ConfigParser(interpolation=None)
    desktop_file.read(home / ".local/share/applications/meibodesk.desktop", "utf-8")
    entry = desktop_file["Desktop Entry"]
    menu_program, file_placeholder = QProcess.splitCommand(entry["Exec"])
    assert file_placeholder == "%F"
    assert list(home.glob(f".local/share/icons/*/*/apps/{entry['Icon']}.svg"))

    for program in (menu_program, home / ".local/bin/meibodesk"):
        python_arguments = subprocess.check_output([program, "a lid.png"], text=True).splitlines()
        assert python_arguments == ["-I", str(application / "launch.py"), "a lid.png"]


def test_removing_it_leaves_no_file_behind(application, tmp_path):
    home = tmp_path / "home"
    run_install_script(application, home)
    assert files_in(home)

    run_install_script(application, home, "--remove")
    assert not files_in(home)


def test_the_check_of_an_installation_needs_none_of_the_developers_libraries():
    probe = """
import sys
sys.modules.update(dict.fromkeys(["hypothesis", "pycocotools", "pypdfium2", "pytest", "pytestqt"]))
import installer.check, tests.support.synthetic_jaws
"""
    subprocess.run([sys.executable, "-c", probe], cwd=Path(__file__).parent.parent, check=True)
