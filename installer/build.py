"""Builds the self-contained application for this system, in build/installer. Needs Python 3.11 and micromamba.

The application is a Python that runs from any folder, with MeiboDesk's wheel installed in it. Unlike in a frozen
program, the worker, the migrations and pip then work as they do anywhere, so plugins and CUDA can be added later.
docs/installing.md says which steps have run on which system.
"""

import argparse
import platform
import plistlib
import runpy
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
VERSION = runpy.run_path(str(ROOT / "meibodesk" / "__init__.py"))["__version__"]
start = SimpleNamespace(**runpy.run_path(str(HERE / "start.py")))  # by path, as this file is run and imported

MICROMAMBA_OPTIONS = ["--yes", "--quiet", "--always-copy", "--override-channels", "--channel", "conda-forge"]
# Qt and Open3D need these, and many Linux desktops lack them.
BUNDLED_LINUX_LIBRARIES = [
    "xcb-util",
    "xcb-util-cursor",
    "xcb-util-image",
    "xcb-util-keysyms",
    "xcb-util-renderutil",
    "xcb-util-wm",
    "libusb",
]
# Python's own editor, tests and documents, and Windows' scripts, which name the build's folder.
UNUSED_IN_PYTHON = ["lib/python3.11/idlelib", "lib/python3.11/test", "lib/*.a", "share/doc", "share/man", "Scripts"]
XZ_PRESET = 3  # higher ones take far longer
# The Windows installer's folder takes 43 characters and the user's name, of 259. This leaves 49 for that name.
MAX_PATH_IN_WINDOWS_APPLICATION = 167


class System(NamedTuple):
    """What differs between the builds for the operating systems. Paths are relative to the bundled Python's folder."""

    name: str
    required_programs: list[str]
    python: str
    standard_library: str
    launchers: str  # a pattern for files in installer/
    # Takes the application's folder and the package's path without a suffix, and returns the package that it made.
    pack: Callable[[Path, Path], Path]


def this_system() -> System:
    return SYSTEMS[sys.platform]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def python_of(application: Path) -> Path:
    return application / "python" / this_system().python


def build_wheel(python: str | Path, folder: Path) -> Path:
    """Builds MeiboDesk's wheel in the folder, and returns its path.

    It builds from a copy of the files that git does not ignore, as setuptools would pack what an earlier build left.
    """
    source = folder / "source"
    list_files = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(list_files, cwd=ROOT, encoding="utf-8").split("\0"):
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    run(python, "-I", "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, source)
    return next(folder.glob("*.whl"))


def assemble(application: Path, torch_index: str | None) -> None:
    """Fills the application's folder with a Python, MeiboDesk and its libraries, and the launchers."""
    prefix = application / "python"
    python = python_of(application)
    run("micromamba", "create", "--prefix", prefix, *MICROMAMBA_OPTIONS, "python=3.11", "pip")
    install_meibodesk(python, torch_index)
    remove_unused_files(prefix)
    compile_modules(python, prefix)
    for path in (HERE / "launch.py", *HERE.glob(this_system().launchers)):
        shutil.copy(path, application)


def install_meibodesk(python: Path, torch_index: str | None) -> None:
    """Installs torch first, as it may come from an index of its own, and then MeiboDesk with the other libraries."""

    def pip_install(*arguments: str | Path) -> None:
        options = ["--no-compile", "--no-warn-script-location", "--constraint", str(HERE / "constraints.txt")]
        run(python, "-I", "-m", "pip", "install", *options, *arguments)

    if torch_index:
        pip_install("torch", "--index-url", torch_index)
    else:
        pip_install("torch")
    with tempfile.TemporaryDirectory() as scratch:
        pip_install(f"{build_wheel(python, Path(scratch))}[macos]")
    if sys.platform == "darwin":
        run(python, "-I", HERE / "relink_for_macos.py")


def remove_unused_files(prefix: Path) -> None:
    """Removes `UNUSED_IN_PYTHON`, what `unused_files.txt` names, and every program but Python itself."""
    lines = (HERE / "unused_files.txt").read_text("utf-8").splitlines()
    libraries = f"{this_system().standard_library}/site-packages"
    in_libraries = [f"{libraries}/{line}" for line in lines if line and not line.startswith("#")]
    for pattern in UNUSED_IN_PYTHON + in_libraries:
        for path in list(prefix.glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
    for program in prefix.glob("bin/*"):
        if not program.name.startswith("python"):
            program.unlink()


def compile_modules(python: Path, prefix: Path) -> None:
    """Compiles every module but the libraries' tests, so that the first start is quick."""
    options = ["-qq", "-f", "-j0", "-x", r"[/\\]tests[/\\]", "-s", str(prefix)]
    # Compiled files are not tied to their sources' times, as installers round the times of files.
    options += ["--invalidation-mode", "unchecked-hash"]
    library = prefix / this_system().standard_library
    # Some libraries hold files for newer Pythons, which fail to compile.
    subprocess.run([python, "-I", "-W", "ignore", "-m", "compileall", *options, library], check=False)


def pack_for_linux(application: Path, stem: Path) -> Path:
    """Adds the system libraries and the script that makes a menu entry, and packs a .tar.xz."""
    prefix = application / "python"
    # They come without what they depend on: the system's own libxcb must serve its graphics driver.
    run("micromamba", "install", "--prefix", prefix, *MICROMAMBA_OPTIONS, "--no-deps", *BUNDLED_LINUX_LIBRARIES)
    qt_libraries = prefix / "lib/python3.11/site-packages/PySide6/Qt/lib"  # the one place where Qt looks
    for library in prefix.glob("lib/libxcb-*.so.?"):
        shutil.copy(library, qt_libraries)
    shutil.copy(HERE / "linux" / "install.sh", application)
    shutil.copy(ROOT / "resources" / "icons" / "meibodesk.svg", application)

    package = Path(f"{stem}.tar.xz")
    with tarfile.open(package, "w:xz", preset=XZ_PRESET) as archive:
        archive.add(application, application.name)
    return package


def shorten_paths(application: Path) -> None:
    """Packs torch's licences, whose paths are too long for most users' folders, and checks that no other is."""
    for licences in application.glob("python/Lib/site-packages/torch-*.dist-info/licenses"):
        with zipfile.ZipFile(licences.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as packed:
            for path in licences.rglob("*"):
                packed.write(path, path.relative_to(licences))
        shutil.rmtree(licences)
    longest = max((str(path.relative_to(application)) for path in application.rglob("*")), key=len)
    if len(longest) > MAX_PATH_IN_WINDOWS_APPLICATION:
        sys.exit(f"This path would be too long once it is installed: {longest}")


def pack_for_windows(application: Path, stem: Path) -> Path:
    """Has Inno Setup make an installer."""
    shorten_paths(application)
    run(python_of(application), "-I", HERE / "draw_icons.py", application / "meibodesk.ico")
    definitions = [f"/DApplication={application}", f"/DVersion={VERSION}"]
    output = [f"/O{stem.parent}", f"/F{stem.name}"]
    run("iscc", "/Q", *definitions, *output, HERE / "windows" / "meibodesk.iss")
    return Path(f"{stem}.exe")


def pack_for_macos(application: Path, stem: Path) -> Path:
    """Moves the application into a bundle, signs that with no identity, and packs a disk image."""
    run(python_of(application), "-I", HERE / "draw_icons.py", application / "meibodesk.icns")
    disk = application.with_name("disk")
    bundle = disk / "MeiboDesk.app"
    contents = bundle / "Contents"
    (contents / "MacOS").mkdir(parents=True)
    application.rename(contents / "Resources")
    shutil.copy(HERE / "macos" / "MeiboDesk", contents / "MacOS")
    properties = {
        "CFBundleName": "MeiboDesk",
        "CFBundleExecutable": "MeiboDesk",
        "CFBundleIdentifier": "org.meibodesk.MeiboDesk",
        "CFBundleIconFile": "meibodesk.icns",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": VERSION,
        "LSArchitecturePriority": [platform.machine()],  # or macOS would start the script under Rosetta
        "LSMinimumSystemVersion": start.OLDEST_MACOS,
        "NSHighResolutionCapable": True,
    }
    (contents / "Info.plist").write_bytes(plistlib.dumps(properties))
    run("codesign", "--force", "--sign", "-", bundle)

    (disk / "Applications").symlink_to("/Applications")  # for the user to drag the bundle onto
    package = Path(f"{stem}.dmg")
    run("hdiutil", "create", "-ov", "-volname", "MeiboDesk", "-srcfolder", disk, "-format", "ULFO", package)
    return package


# By the value of `sys.platform`.
SYSTEMS = {
    "linux": System(
        name="linux",
        required_programs=["micromamba", "git"],
        python="bin/python3",
        standard_library="lib/python3.11",
        launchers="unix/*",
        pack=pack_for_linux,
    ),
    "win32": System(
        name="windows",
        required_programs=["micromamba", "git", "iscc"],
        python="python.exe",
        standard_library="Lib",
        launchers="windows/*.cmd",
        pack=pack_for_windows,
    ),
    "darwin": System(
        name="macos",
        required_programs=["micromamba", "git"],
        python="bin/python3",
        standard_library="lib/python3.11",
        launchers="unix/*",
        pack=pack_for_macos,
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--torch-index", metavar="URL", help="take torch from this index, such as one of PyTorch's own")
    options = parser.parse_args()

    system = this_system()
    missing = [program for program in system.required_programs if not shutil.which(program)]
    if missing:
        sys.exit(f"Install these first, and put them on the PATH: {', '.join(missing)}")

    out = ROOT / "build" / "installer"
    application = out / "MeiboDesk"
    if start.has_limit_on_paths() and not start.fits_windows(application / "python"):
        sys.exit("This folder's path is too long for Windows. Build in a short one, such as C:\\MeiboDesk.")
    shutil.rmtree(out, ignore_errors=True)
    application.mkdir(parents=True)
    try:
        assemble(application, options.torch_index)
        package = system.pack(application, out / f"MeiboDesk-{VERSION}-{system.name}-{platform.machine().lower()}")
    except subprocess.CalledProcessError as error:
        sys.exit(f"The build failed at: {' '.join(map(str, error.cmd))}")
    print(package)


if __name__ == "__main__":
    main()
