"""Frees the installed Open3D and XGBoost from Homebrew. start.py and build.py run it, with the Python that has them.

Their wheels for macOS each load a library from Homebrew's folder. This points them at copies that other wheels bring.
"""

import os
import subprocess
import sysconfig
from pathlib import Path

from macholib.MachO import MachO

# For the files that match a pattern: the name of a library that they load, and where its copy is in site-packages.
REPLACEMENTS = {
    "open3d/libOpen3D*.dylib": ("libusb-1.0.0.dylib", "libusb_package/libusb-1.0.dylib"),
    # It must be torch's own, as two copies of OpenMP can crash a process.
    "xgboost/lib/libxgboost.dylib": ("libomp.dylib", "torch/lib/libomp.dylib"),
}


def relink(packages: Path) -> list[Path]:
    """Makes the `REPLACEMENTS` in a folder of packages. Returns the files, which then need a new signature."""
    binaries = []
    for pattern, (library_name, copy) in REPLACEMENTS.items():
        for binary in packages.glob(pattern):
            _point_at(binary, library_name, packages / copy)
            binaries.append(binary)
    return binaries


def _point_at(binary: Path, library_name: str, copy: Path) -> None:
    new_path = f"@loader_path/{os.path.relpath(copy, binary.parent)}"
    content = MachO(str(binary), allow_unknown_load_commands=True)
    content.rewriteLoadCommands(lambda path: new_path if Path(path).name == library_name else None)
    for header in content.headers:
        if header.total_size + header.sizediff > header.low_offset:
            raise ValueError(f"{binary} has no room in its header for {new_path}")
    with binary.open("rb+") as file:
        content.write(file)


def main() -> None:
    for binary in relink(Path(sysconfig.get_path("platlib"))):
        # Apple silicon runs no code that differs from its signature. macOS has this program without Xcode.
        subprocess.run(["/usr/bin/codesign", "--force", "--sign", "-", binary], check=True)


if __name__ == "__main__":
    main()
