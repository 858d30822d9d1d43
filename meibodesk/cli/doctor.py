"""`meibodesk doctor`: what this installation has, and what it lacks."""

import json
import os
import platform
import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module, metadata

import torch
from packaging.requirements import Requirement

from meibodesk import __version__
from meibodesk.error_log import log_path
from meibodesk.errors import EXPECTED_ERRORS, describe
from meibodesk.gui import has_display
from meibodesk.models.core.devices import available_devices, fault_of
from meibodesk.progress import Event, Failure
from meibodesk.wording import RESEARCH_ONLY
from meibodesk.workflows.installing import nvidia
from meibodesk.workflows.lids.drawing import Drawer
from meibodesk.workflows.plugins.report import plugin_report
from meibodesk.workflows.scans.labelling import load_teeth_model

MAX_ERROR_LENGTH = 300  # characters

# Qt aborts when it cannot start, so it is tried in a process of its own.
_QT_PROBE = """
import json
from PySide6.QtGui import QGuiApplication, QOpenGLContext
application = QGuiApplication([])
context = QOpenGLContext()
opengl = context.format().version() if context.create() else None
print(json.dumps({"platform": application.platformName(), "opengl": opengl}))
"""
# The packages that may load a library of the system's, and Homebrew's name for that library.
_HOMEBREW_FORMULA_BY_PACKAGE = {"open3d": "libusb", "xgboost": "libomp"}
_HOW_TO_INSTALL = "see Installing in the manual or, in a checkout, run `python3 installer/start.py`"


def examine() -> Iterator[Event]:
    """Prints a line for each thing that is present, and yields a failure for each that is missing or broken."""
    print(f"MeiboDesk {__version__}. {RESEARCH_ONLY}")
    _print_line("Python", f"{platform.python_version()} on {platform.platform()}")
    yield from _examine_libraries()
    yield from _examine_system_libraries()
    _examine_devices()
    yield from _examine_models()
    for line in plugin_report() or ["none"]:
        _print_line("Plugins", line)
    yield from _examine_display()
    _print_line("Error log", str(log_path()))


def _examine_libraries() -> Iterator[Failure]:
    for text in metadata.requires("meibodesk") or []:
        requirement = Requirement(text)
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue  # it is for another system, or optional
        try:
            _print_line(requirement.name, metadata.version(requirement.name))
        except metadata.PackageNotFoundError:
            yield Failure(f"{requirement.name} is missing: {_HOW_TO_INSTALL}")


def _examine_system_libraries() -> Iterator[Failure]:
    """Imports the packages that can be installed, and yet fail for want of a library of the system's."""
    for package, formula in _HOMEBREW_FORMULA_BY_PACKAGE.items():
        try:
            import_module(package)
        except (ImportError, OSError, ValueError) as error:  # XGBoost's own error is a ValueError
            advice = _HOW_TO_INSTALL
            if platform.system() == "Darwin":
                advice = f"run `brew install {formula}`, or {advice}"
            yield Failure(f"{package} cannot be loaded ({_shortened(str(error))}): {advice}")


def _shortened(error_text: str) -> str:
    return " ".join(error_text.split())[:MAX_ERROR_LENGTH]


def _examine_devices() -> None:
    faults = {name: fault_of(torch.device(name)) for name in available_devices()}
    working = [name for name, fault in faults.items() if not fault]
    _print_line("Devices", f"{', '.join(working)}, {os.cpu_count()} cores")
    for name in faults.keys() - working:
        _print_line(f"Not usable: {name}", faults[name])
    cuda_works = "cuda" in working
    if remark := nvidia.card_status(torch.version.cuda, cuda_works):
        _print_line("Graphics card", remark)


def _examine_models() -> Iterator[Failure]:
    """Loads the shipped models for lids and teeth, which checks their weights."""
    try:
        lid_model = Drawer.load("cpu", None).lids
        teeth_model = load_teeth_model("cpu", None)
    except EXPECTED_ERRORS as error:
        yield Failure(f"{describe(error)}; install MeiboDesk again")
    else:
        _print_line("Models", f"{lid_model.info.name}, {teeth_model.info.name}")


def _examine_display() -> Iterator[Failure]:
    """Says whether Qt can open a window here, and with which version of OpenGL."""
    if not has_display():
        _print_line("Display", "none, so OpenGL is unknown; the commands work, and the window needs a desktop")
        return

    probe = subprocess.run([sys.executable, "-P", "-c", _QT_PROBE], capture_output=True, text=True, errors="replace")
    if probe.returncode != 0:
        yield Failure(f"Qt cannot open a window ({_shortened(probe.stderr)}): {_HOW_TO_INSTALL}")
        return

    # A graphics driver may print lines of its own.
    answer = next(line for line in probe.stdout.splitlines() if line.startswith('{"platform"'))
    display = json.loads(answer)
    if display["opengl"] is None:
        opengl = "without OpenGL, which the view of scans needs: install the graphics driver, or Mesa"
    else:
        major, minor = display["opengl"]
        opengl = f"with OpenGL {major}.{minor}"
    _print_line("Display", f"{display['platform']} {opengl}")


def _print_line(name: str, value: str) -> None:
    print(f"{name:24}{value}")
