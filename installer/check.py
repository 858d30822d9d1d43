"""Uses an installed MeiboDesk as a lab would, outside the checkout and with no Python on the PATH.

Run it with that installation's own Python, on a display:

    MeiboDesk/meibodesk-python installer/check.py MeiboDesk/meibodesk --screenshot window.png
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtGui import QGuiApplication

import meibodesk
from meibodesk import manual
from meibodesk.formats.pictures.images import encode
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.study.cases import all_cases
from meibodesk.study.folder import Study
from meibodesk.study.terms import Status

ROOT = Path(__file__).resolve().parent.parent
LID_COUNT = 12  # enough subjects to train on and to judge by
FIRST_LID_SEED = 9200
STUDY_NAME = "étude 眼"
TIMEOUT_SECONDS = 600
SCREENSHOT_DELAY_SECONDS = 4  # for the window to show the lid that its worker has drawn

# These checks only have to tell a working model from a broken one.
MAX_GLAND_COUNT_ERROR_SHARE = 0.25
MIN_TOOTH_OR_GUM_ACCURACY = 0.75

# Environment variables that begin like this could lead to another Python, or to the settings of whoever runs this.
DROPPED_VARIABLES = ("PYTHON", "VIRTUAL_ENV", "CONDA", "XDG_")


def require(condition: object, fault: str) -> None:
    """Ends the checks with this message, unless the condition is true."""
    if not condition:
        sys.exit(f"FAILED: {fault}")


class Lab:
    """A folder with generated lids, and a user who has never run MeiboDesk.

    `program` is the installed `meibodesk` command. A picture of its window is saved at `screenshot`, if given.
    """

    def __init__(self, program: Path, folder: Path, screenshot: Path | None) -> None:
        self.program = program
        self.folder = folder
        self.screenshot = screenshot
        self._write_lids()
        self.environment = self._make_environment()

    def _write_lids(self) -> None:
        (self.folder / "lids").mkdir()
        for number in range(LID_COUNT):
            pixels = generate_lid(FIRST_LID_SEED + number).pixels
            (self.folder / "lids" / f"lid {number}.png").write_bytes(encode(pixels))

    def _make_environment(self) -> dict[str, str]:
        """Makes an empty home, and a PATH with only the programs that the launcher uses. Returns the variables."""
        home = self.folder / "home"
        home.mkdir()
        programs = self.folder / "bin"
        programs.mkdir()
        if sys.platform != "win32":
            for name in ("dirname", "readlink"):
                (programs / name).symlink_to(shutil.which(name))

        environment = {name: value for name, value in os.environ.items() if not name.startswith(DROPPED_VARIABLES)}
        environment["PATH"] = str(programs)
        environment["HOME"] = str(home)
        environment["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(home)  # where platformdirs keeps settings on Windows
        return environment

    def start(self, *arguments: str) -> psutil.Popen:
        """Starts `meibodesk` with these arguments, in the lab's folder."""
        command = [self.program, *arguments]
        return psutil.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, encoding="utf-8")

    def run(self, *arguments: str) -> str:
        """Runs `meibodesk` with these arguments, requires it to succeed, and returns what it printed."""
        process = self.start(*arguments)
        printed, _ = process.communicate(timeout=TIMEOUT_SECONDS)
        require(process.returncode == 0, f"meibodesk {' '.join(arguments)} ended with {process.returncode}")
        return printed

    def require_no_logged_error(self) -> None:
        for path in self.folder.glob("home/**/errors.log"):
            log = path.read_text("utf-8")
            require("Error" not in log and "error" not in log, log)


def check_files(_lab: Lab) -> None:
    """Checks that every module and resource of the checkout is installed."""
    installed = Path(meibodesk.__file__).resolve().parent
    require(installed != ROOT / "meibodesk", "this is the checkout's MeiboDesk, not an installed one")
    for source, destination in ((ROOT / "meibodesk", installed), (ROOT / "resources", installed / "resources")):
        for path in source.rglob("[!.]*.*"):  # every file that has a suffix and is not hidden
            name = path.relative_to(source)
            if path.suffix != ".pyc":
                require((destination / name).exists(), f"{source.name}/{name} is not installed")


def check_manual(_lab: Lab) -> None:
    """Checks that the manual has the README and every page of docs/, and the pages and pictures that they link to."""
    pages = manual.pages()
    require(len(pages) == 1 + len(list(ROOT.glob("docs/**/*.md"))), "pages of the manual are not installed")
    for page in pages:
        for link in page.links:
            target = page.target(link)
            if target and target.suffix in (".md", ".png"):
                require(target.exists(), f"{page.path.name} links to {target}")


def check_doctor(lab: Lab) -> None:
    """Checks that `doctor` succeeds, and shows what it says."""
    print(lab.run("doctor"))


def check_analyze(lab: Lab) -> None:
    """Checks that the lid model finds about the right number of glands."""
    lab.run("analyze", "lids/lid 0.png", "--out", "one")
    count = gland_count_in(lab.folder / "one")
    true_count = len(generate_lid(FIRST_LID_SEED).annotation.glands)
    is_close = abs(count - true_count) <= MAX_GLAND_COUNT_ERROR_SHARE * true_count
    require(is_close, f"{count} glands were found of {true_count}")


def gland_count_in(results: Path) -> int:
    """Returns the number of glands of the one lid in a folder of results."""
    with (results / "images.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    return int(row["gland_count"])


def check_teeth(lab: Lab) -> None:
    """Checks that the teeth model tells tooth from gum on a made-up jaw."""
    sys.path.append(str(ROOT))  # last, so that only the tests' made-up jaw comes from the checkout
    from tests.support.synthetic_jaws import made_jaw, save_scan

    scan, true_labels = made_jaw()
    save_scan(lab.folder / "jaw.ply", scan)
    lab.run("teeth", "jaw.ply", "--out", "teeth")
    labels = np.array(json.loads((lab.folder / "teeth" / "jaw.json").read_text())["labels"])
    accuracy = np.mean((labels > 0) == (true_labels > 0))
    require(accuracy > MIN_TOOTH_OR_GUM_ACCURACY, f"only {accuracy:.0%} of the jaw is rightly taken for tooth or gum")


def check_window(lab: Lab) -> None:
    """Checks that the window has its workers import a lid and draw it, in a study whose name is not ASCII."""
    with Study.open_or_create(lab.folder / STUDY_NAME) as study:
        window = lab.start(study.folder.name, "lids/lid 1.png")
        try:
            wait_until_drawn(lab, study, window)
            if lab.screenshot:
                save_screenshot(lab.screenshot)
        finally:
            terminate_with_children(window)


def wait_until_drawn(lab: Lab, study: Study, window: psutil.Popen) -> None:
    """Waits until the study's one case is pre-drawn. Fails if the window ends, logs an error or takes too long."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    statuses: list[Status] = []
    while statuses != [Status.PREDRAWN]:
        require(window.poll() is None and time.monotonic() < deadline, "the window did not draw the lid")
        lab.require_no_logged_error()
        time.sleep(0.5)
        with study.reading() as db:
            statuses = [case.status for case in all_cases(db)]


def save_screenshot(path: Path) -> None:
    """Saves a picture of the whole screen."""
    time.sleep(SCREENSHOT_DELAY_SECONDS)
    application = QGuiApplication([])
    require(application.primaryScreen().grabWindow(0).save(str(path)), "the screenshot failed")


def terminate_with_children(process: psutil.Popen) -> None:
    if process.poll() is not None:
        return
    family = [*process.children(recursive=True), process]
    for member in family:
        with suppress(psutil.NoSuchProcess):  # one may end because another has
            member.terminate()
    process.communicate()


def check_export(lab: Lab) -> None:
    """Checks that the window exports the lid that `check_window` had it draw."""
    python = Path(sys.executable)
    if sys.platform == "win32":
        python = python.with_name("pythonw.exe")  # as the Start menu does
    command = [python, "-I", ROOT / "installer" / "export_from_window.py", STUDY_NAME]
    window = psutil.Popen(command, cwd=lab.folder, env=lab.environment)
    try:
        require(window.wait(TIMEOUT_SECONDS) == 0, "the window's export failed")
    except psutil.TimeoutExpired:
        require(False, "the window's export hangs")
    finally:
        terminate_with_children(window)

    out = lab.folder / f"{STUDY_NAME} export"
    require((out / "glands" / "lid 1.png").exists(), "the window exported no mask")
    require(gland_count_in(out) > 0, "the window's table has no glands")


def check_training(lab: Lab) -> None:
    """Checks that training runs and makes a model. It learns from the model's own outlines, so it shows no more."""
    lab.run("analyze", "lids", "--out", "masks")
    printed = lab.run("train", "study", "--masks", "masks", "--images", "lids", "--minutes", "0.1", "--json")
    result = json.loads(printed)
    weights = lab.folder / result["run"] / "weights.safetensors"
    require(result["candidate"] and weights.exists(), "no model was made")
    lab.run("check", "study")


QUICK_CHECKS = [check_files, check_manual, check_analyze, check_teeth, check_window, check_export]
ALL_CHECKS = [check_doctor, *QUICK_CHECKS, check_training]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="the installation's `meibodesk` command")
    parser.add_argument("--screenshot", type=Path, metavar="FILE.png")
    parser.add_argument("--quick", action="store_true", help="leave out `doctor` and the training")
    options = parser.parse_args()
    checks = QUICK_CHECKS if options.quick else ALL_CHECKS

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        lab = Lab(options.program.absolute(), Path(folder), options.screenshot)
        for check in checks:
            started = time.monotonic()
            check(lab)
            lab.require_no_logged_error()
            print(f"passed: {check.__name__.removeprefix('check_')} ({time.monotonic() - started:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
