"""Sets MeiboDesk up in `.venv`, if need be, and starts it. Needs only Python 3.11 to 3.14.

python3 installer/start.py [ARGUMENTS FOR meibodesk]
python3 installer/start.py --test [ARGUMENTS FOR pytest]
"""

from __future__ import annotations  # so that an old Python gets as far as being told so

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS = ROOT / "installer" / "constraints.txt"

# What the pinned packages have wheels for. Qt sets the oldest macOS.
PYTHON_VERSIONS = ["3.11", "3.12", "3.13", "3.14"]
OLDEST_MACOS = "14.4"

MAX_WINDOWS_PATH = 259
LONGEST_INSTALLED_PATH = 186  # what a licence of torch's adds to the path of the environment

# What Qt, OpenGL, torch and Open3D load, and a bare Debian lacks.
DEBIAN_PACKAGES = """
    fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0
    libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0
    libgl1-mesa-dri libglx-mesa0 libgomp1 libusb-1.0-0
"""
DEBIAN_TEST_PACKAGES = ["xvfb", "xauth"]  # a display for the tests of the 3D view
MAX_TEST_PROCESSES = 4  # each loads torch and Qt, and needs 1 to 2 GB


def require_supported_system() -> None:
    """Ends with a plain message where pip would fail with a long one."""
    version = ".".join(platform.python_version_tuple()[:2])
    if version not in PYTHON_VERSIONS:
        sys.exit(f"MeiboDesk needs Python {PYTHON_VERSIONS[0]} to {PYTHON_VERSIONS[-1]}, and this is {version}.")
    if sys.platform == "darwin":
        is_too_old = version_numbers(platform.mac_ver()[0]) < version_numbers(OLDEST_MACOS)
        if is_too_old or platform.machine() != "arm64":
            sys.exit(f"MeiboDesk needs macOS {OLDEST_MACOS} or newer, and a Python for Apple silicon.")


def version_numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def has_limit_on_paths() -> bool:
    """Says whether this is a Windows on which no administrator has allowed long paths."""
    if sys.platform != "win32":
        return False
    import winreg

    try:
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem") as key:
            is_lifted, _ = winreg.QueryValueEx(key, "LongPathsEnabled")
    except OSError:
        return True
    return not is_lifted


def fits_windows(environment: Path) -> bool:
    """Says whether every package can be installed in this folder, within Windows' limit on paths."""
    return len(str(environment)) + LONGEST_INSTALLED_PATH <= MAX_WINDOWS_PATH


def environment_folder(checkout: Path, home: Path, paths_are_limited: bool) -> Path:
    """Returns where the packages go: `.venv` or, if their paths would be too long there, a folder in the home."""
    checkout_id = hashlib.sha256(os.fsencode(checkout)).hexdigest()[:8]
    for folder in (checkout / ".venv", home / ".meibodesk" / checkout_id):
        if not paths_are_limited or fits_windows(folder):
            return folder
    sys.exit("This folder's path is too long for Windows. Move it to a short one, such as C:\\MeiboDesk.")


def python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def installed_debian_packages() -> set[str]:
    """Returns the names of the installed packages, and the other names that those provide."""
    query = ["dpkg-query", "--show", "--showformat", "${db:Status-Status} ${Package} ${Provides}\n"]
    names = set()
    for line in subprocess.check_output(query, text=True).splitlines():
        status, *words = line.replace(",", " ").split()
        if status == "installed":
            names.update(words)
    return names


def install_debian_packages(testing: bool) -> None:
    """Installs the missing system libraries or, without root's rights, prints the line that does."""
    if not shutil.which("dpkg-query"):
        return
    wanted = DEBIAN_PACKAGES.split()
    if testing:
        wanted += DEBIAN_TEST_PACKAGES
    if sys.executable.startswith("/usr/bin/"):  # Debian's own Python comes without `venv`
        wanted.append(f"python3.{sys.version_info.minor}-venv")

    installed = installed_debian_packages()
    missing = [package for package in wanted if package not in installed]
    if not missing:
        return
    if os.geteuid() != 0:
        sys.exit(f"Install these first, then run this again:\n  sudo apt-get install {' '.join(missing)}")
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    subprocess.run(["apt-get", "install", "-yqq", "--no-install-recommends", *missing], check=True)


def pip_install(python: Path, *arguments: str) -> None:
    subprocess.run([python, "-m", "pip", "install", "--quiet", "-c", CONSTRAINTS, *arguments], check=True, cwd=ROOT)


def install_python_packages(environment: Path, testing: bool) -> None:
    """Makes the environment, unless its stamp shows that it was made from today's lists of dependencies."""
    dependencies = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()
    digest = hashlib.sha256(dependencies).hexdigest()
    stamp = environment / ("installed-for-tests" if testing else "installed")
    if stamp.exists() and stamp.read_text() == digest:
        return

    print(f"Installing MeiboDesk's packages in {environment}. This takes a few minutes, once.", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    python = python_in(environment)
    pip_install(python, "torch")
    pip_install(python, "--editable", ".[macos,dev]" if testing else ".[macos]")
    if sys.platform == "darwin":
        subprocess.run([python, ROOT / "installer" / "relink_for_macos.py"], check=True)
    if os.name == "nt":
        # pip's own torch for Windows uses no graphics card. If this fails, it says so, and the processor does the work.
        subprocess.run([python, "-m", "meibodesk", "install-cuda"])
    subprocess.run([python, "-m", "compileall", "-q", ROOT / "meibodesk"], check=True)
    stamp.write_text(digest)


def run_tests(python: Path, arguments: list[str]) -> int:
    """Runs pytest in a process for each core. Among the arguments, `-n 0` runs it in one."""
    in_parallel = ["-n", "logical", "--maxprocesses", str(MAX_TEST_PROCESSES), "--dist", "worksteal"]
    # With several threads each, the processes would spin against one another.
    variables = os.environ | {"OMP_NUM_THREADS": "1"}
    return subprocess.call([python, "-m", "pytest", *in_parallel, *arguments], cwd=ROOT, env=variables)


def main(arguments: list[str]) -> int:
    require_supported_system()
    environment = environment_folder(ROOT, Path.home(), has_limit_on_paths())
    testing = arguments[:1] == ["--test"]
    try:
        install_debian_packages(testing)
        install_python_packages(environment, testing)
    except subprocess.CalledProcessError as error:
        sys.exit(f"Set-up failed at: {' '.join(map(str, error.cmd))}")
    if testing:
        return run_tests(python_in(environment), arguments[1:])
    return subprocess.call([python_in(environment), "-m", "meibodesk", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
