"""Relinks a folder of packages for macOS, and checks that they then load no library from outside it but the system's.

    python3 installer/check_macos_libraries.py FOLDER

It only reads their headers, so it runs on any system.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from macholib.MachO import MachO
from relink_for_macos import relink

SYSTEM_FOLDERS = ("/usr/lib/", "/System/")
# Parts that need other software, and that MeiboDesk never loads.
UNUSED = re.compile(r"PySide6/Qt/qml/|PySide6/Qt/plugins/(?!platforms/)|open3d/open3d_\w+_ops")


def missing_libraries(binary: Path, packages: Path, own_names: set[str]) -> Iterator[str]:
    """Yields the libraries that a file loads, and that are neither the system's nor in its own package.

    `own_names` are the names of that package's files. The search along `@rpath` is taken to reach all of those.
    """
    for header in MachO(str(binary), allow_unknown_load_commands=True).headers:
        for _, _, library in header.walkRelocatables():
            if library.startswith("@loader_path/"):
                is_there = (binary.parent / library.removeprefix("@loader_path/")).is_file()
            elif library.startswith("@rpath/"):
                is_there = Path(library).name in own_names
            else:
                is_there = library.startswith(SYSTEM_FOLDERS)
            if not is_there:
                yield f"{binary.relative_to(packages)} loads {library}"


def main(packages: Path) -> None:
    relink(packages)
    faults = set()
    for package in packages.glob("*/"):
        paths = list(package.rglob("*"))
        own_names = {path.name for path in paths}
        if package.name == "PySide6":  # it comes as two packages
            own_names.update(path.name for path in packages.glob("shiboken6/*"))
        for path in paths:
            if path.suffix in (".so", ".dylib") and not UNUSED.search(path.as_posix()):
                faults.update(missing_libraries(path, packages, own_names))
    if faults:
        sys.exit("\n".join(["FAILED: these libraries would be missing on macOS", *sorted(faults)]))
    print("passed: the wheels for macOS need no other library than the system's")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
