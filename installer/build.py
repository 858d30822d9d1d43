"""Builds the self-contained application for this system, in build/installer. Needs Python 3.11 and micromamba.

The application is a Python that runs from any folder, with MeiboDesk's wheel installed in it. Unlike in a frozen
program, the worker, the migrations and pip then work as they do anywhere, so plugins and CUDA can be added later.
The steps for Windows and macOS are untested.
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
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
VERSION = runpy.run_path(str(ROOT / "meibodesk" / "__init__.py"))["__version__"]
CONDA_FORGE = ["--yes", "--quiet", "--always-copy", "--override-channels", "--channel", "conda-forge"]
# Qt and Open3D need these, and many Linux desktops lack them.
SMALL_LIBRARIES = "xcb-util xcb-util-cursor xcb-util-image xcb-util-keysyms xcb-util-renderutil xcb-util-wm libusb"


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def python_of(application: Path) -> Path:
    return application / "python" / ("python.exe" if sys.platform == "win32" else "bin/python3")


def build_wheel(python: str | Path, folder: Path) -> Path:
    """From a copy of the files that git knows, as setuptools would pack what an earlier build left behind."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, encoding="utf-8").split("\0"):
        if (ROOT / name).is_file():
            (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / "source" / name)
    run(python, "-I", "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, folder / "source")
    return next(folder.glob("*.whl"))


def assemble(application: Path, torch_index: str | None) -> None:
    prefix, python = application / "python", python_of(application)
    run("micromamba", "create", "--prefix", prefix, *CONDA_FORGE, "python=3.11", "pip")
    install = [python, "-I", "-m", "pip", "install", "--no-compile", "--no-warn-script-location"]
    install += ["--constraint", HERE / "constraints.txt"]
    run(*install, "torch", *(["--index-url", torch_index] if torch_index else []))
    with tempfile.TemporaryDirectory() as scratch:
        run(*install, build_wheel(python, Path(scratch)))
    # Of no use to the application: headers, torch's own tests, and scripts that name the folder of the build.
    for pattern in ("**/site-packages/torch/include", "**/site-packages/torch/test", "Scripts"):
        for folder in list(prefix.glob(pattern)):
            shutil.rmtree(folder, ignore_errors=True)
    for program in prefix.glob("bin/*"):
        if not program.name.startswith("python"):
            program.unlink()
    # By hash, as installers round the times of files. Some libraries hold files for newer Pythons, which fail.
    compile_all = ["-m", "compileall", "-qq", "-f", "-j0", "--invalidation-mode", "unchecked-hash"]
    library = prefix / ("Lib" if sys.platform == "win32" else "lib/python3.11")
    subprocess.run([python, "-I", "-W", "ignore", *compile_all, "-x", r"[/\\]tests[/\\]", "-s", prefix, library])
    launchers = HERE.glob("windows/*.cmd" if sys.platform == "win32" else "unix/*")
    for path in (HERE / "launch.py", *launchers):
        shutil.copy(path, application)


def pack_for_linux(application: Path, stem: Path) -> Path:
    prefix = application / "python"
    # Without what they depend on: the system's own libxcb must serve its graphics driver.
    run("micromamba", "install", "--prefix", prefix, *CONDA_FORGE, "--no-deps", *SMALL_LIBRARIES.split())
    for library in prefix.glob("lib/libxcb-*.so.?"):
        shutil.copy(library, prefix / "lib/python3.11/site-packages/PySide6/Qt/lib")  # the one place where Qt looks
    for path in (HERE / "linux" / "install.sh", ROOT / "resources" / "icons" / "meibodesk.svg"):
        shutil.copy(path, application)
    with tarfile.open(archive := Path(f"{stem}.tar.gz"), "w:gz", compresslevel=1) as packed:
        packed.add(application, application.name)
    return archive


def pack_for_windows(application: Path, stem: Path) -> Path:
    run(python_of(application), "-I", HERE / "draw_icons.py", application / "meibodesk.ico")
    settings = [f"/DApplication={application}", f"/DVersion={VERSION}", f"/O{stem.parent}", f"/F{stem.name}"]
    run("iscc", "/Q", *settings, HERE / "windows" / "meibodesk.iss")
    return Path(f"{stem}.exe")


def pack_for_macos(application: Path, stem: Path) -> Path:
    run(python_of(application), "-I", HERE / "draw_icons.py", application / "meibodesk.icns")
    disk = application.with_name("disk")
    contents = disk / "MeiboDesk.app" / "Contents"
    (contents / "MacOS").mkdir(parents=True)
    application.rename(contents / "Resources")
    shutil.copy(HERE / "macos" / "MeiboDesk", contents / "MacOS")
    about = {
        "CFBundleName": "MeiboDesk",
        "CFBundleExecutable": "MeiboDesk",
        "CFBundleIdentifier": "org.meibodesk.MeiboDesk",
        "CFBundleIconFile": "meibodesk.icns",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": VERSION,
        "LSArchitecturePriority": [platform.machine()],  # or macOS would start the script under Rosetta
        "LSMinimumSystemVersion": "14.0",
        "NSHighResolutionCapable": True,
    }
    (contents / "Info.plist").write_bytes(plistlib.dumps(about))
    (disk / "Applications").symlink_to("/Applications")
    run("codesign", "--force", "--sign", "-", contents.parent)
    run("hdiutil", "create", "-ov", "-volname", "MeiboDesk", "-srcfolder", disk, "-format", "ULFO", f"{stem}.dmg")
    return Path(f"{stem}.dmg")


SYSTEMS = {
    "linux": ("linux", pack_for_linux, ["micromamba", "git"]),
    "win32": ("windows", pack_for_windows, ["micromamba", "git", "iscc"]),
    "darwin": ("macos", pack_for_macos, ["micromamba", "git"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--torch-index", metavar="URL", help="take torch from this index, such as one of PyTorch's own")
    torch_index = parser.parse_args().torch_index
    system, pack, programs = SYSTEMS[sys.platform]
    if missing := [program for program in programs if not shutil.which(program)]:
        sys.exit(f"Install these first, and put them on the PATH: {', '.join(missing)}")
    out = ROOT / "build" / "installer"
    shutil.rmtree(out, ignore_errors=True)
    (application := out / "MeiboDesk").mkdir(parents=True)
    try:
        assemble(application, torch_index)
        print(pack(application, out / f"MeiboDesk-{VERSION}-{system}-{platform.machine().lower()}"))
    except subprocess.CalledProcessError as error:
        sys.exit(f"The build failed at: {' '.join(map(str, error.cmd))}")


if __name__ == "__main__":
    main()
