"""The Linux launchers and menu entry, round a stand-in for Python. installer/check.py tries a real build."""

import configparser
import os
import shutil
import subprocess
import sys

import pytest
from PySide6.QtCore import QProcess

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are the Linux scripts")


def test_the_menu_entry_and_the_command_start_the_application_wherever_it_lies(tmp_path, pytestconfig):
    root, folder, home = pytestconfig.rootpath, tmp_path / "Mes programmes 眼", tmp_path / "home"
    shutil.copytree(root / "installer" / "unix", folder)
    for part in ("installer/linux/install.sh", "resources/icons/meibodesk.svg"):
        shutil.copy(root / part, folder)
    (python := folder / "python" / "bin" / "python3").parent.mkdir(parents=True)
    python.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    python.chmod(0o755)
    environment = {"HOME": str(home), "PATH": os.defpath}
    subprocess.run([folder / "install.sh"], env=environment, check=True)

    entry = configparser.ConfigParser(interpolation=None)
    entry.read(home / ".local/share/applications/meibodesk.desktop", "utf-8")
    from_menu, files = QProcess.splitCommand(entry["Desktop Entry"]["Exec"])
    assert files == "%F"
    assert list(home.glob(f".local/share/icons/*/*/apps/{entry['Desktop Entry']['Icon']}.svg"))
    for program in (from_menu, home / ".local/bin/meibodesk"):
        given = subprocess.check_output([program, "a lid.png"], text=True).splitlines()
        assert given == ["-I", str(folder / "launch.py"), "a lid.png"]

    subprocess.run([folder / "install.sh", "--remove"], env=environment, check=True)
    assert not [path for path in home.rglob("*") if not path.is_dir()]
