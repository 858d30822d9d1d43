"""Sets MeiboDesk up in `.venv`, if need be, and starts it. Needs only Python 3.11 or newer.

python3 installer/start.py [ARGUMENTS FOR meibodesk]
python3 installer/start.py --test [ARGUMENTS FOR pytest]
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = ROOT / "installer" / "constraints.txt"
DEBIAN_PACKAGES = """
    fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0
    libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0
    libgl1-mesa-dri libglx-mesa0 libgomp1 libusb-1.0-0
"""


def install_debian_packages(testing: bool) -> None:
    if not shutil.which("dpkg-query"):
        return
    listing = subprocess.check_output(["dpkg-query", "-Wf", "${db:Status-Status} ${Package} ${Provides}\n"], text=True)
    present = {
        word.strip(",") for line in listing.splitlines() if line.startswith("installed") for word in line.split()
    }
    wanted = DEBIAN_PACKAGES.split() + ["xvfb", "xauth"] * testing
    if sys.executable.startswith("/usr/bin/"):
        wanted.append(f"python3.{sys.version_info.minor}-venv")
    if missing := [package for package in wanted if package not in present]:
        if os.geteuid():
            sys.exit(f"Install these first, then run this again:\n  sudo apt-get install {' '.join(missing)}")
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-yqq", "--no-install-recommends", *missing], check=True)


def install_python_packages(testing: bool) -> None:
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()).hexdigest()
    stamp = ENVIRONMENT / ("installed-for-tests" if testing else "installed")
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing MeiboDesk's packages. This takes a few minutes, once.", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    for packages in (["torch"], ["--editable", ".[dev]" if testing else "."]):
        subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "-c", CONSTRAINTS, *packages], check=True, cwd=ROOT)
    if os.name == "nt":
        # pip's own torch for Windows uses no graphics card. If this fails, it says so, and the processor does the work.
        subprocess.run([PYTHON, "-m", "meibodesk", "install-cuda"])
    subprocess.run([PYTHON, "-m", "compileall", "-q", ROOT / "meibodesk"], check=True)
    stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("MeiboDesk needs Python 3.11 or newer.")
    testing = arguments[:1] == ["--test"]
    try:
        install_debian_packages(testing)
        install_python_packages(testing)
    except subprocess.CalledProcessError as error:
        sys.exit(f"Set-up failed at: {' '.join(map(str, error.cmd))}")
    if testing:
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([PYTHON, "-m", "meibodesk", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
