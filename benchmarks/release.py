"""Times today's MeiboDesk beside release 0.1, by their commands: `python -m benchmarks.release [JOB...]`.

It needs git, and for `opening` a display. A JOB is a name in `JOBS`. Each version imports and pre-draws MGD-1K's test
lids in a study of its own, whose cases are then copied until there are thousands.
"""

import compileall
import io
import os
import shutil
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from statistics import median

from benchmarks.common import MGD1K, Cost, report, run_as_installed, run_python, scratch_folder
from benchmarks.large_studies import multiply_rows
from benchmarks.window import LAUNCH_SCRIPT

RELEASE_COMMIT = "07baa1c"
ROOT = Path(__file__).resolve().parent.parent
IMAGES = MGD1K / "test" / "images"
FOLDER_COPIES = 3  # of each test lid, so that a folder has about 400
LAUNCH_COUNT = 7

TABLES_SCRIPT = """
import sys, time
from meibodesk.api import open_study

with open_study(sys.argv[1]) as study:
    study.tables()
    started = time.perf_counter()
    study.tables()
    print(time.perf_counter() - started)
"""


class Version:
    """One version's code, in the folder `source`, and the files that it makes in `scratch`."""

    def __init__(self, source: Path, scratch: Path) -> None:
        self.source = source
        self.scratch = scratch
        scratch.mkdir()

    def run(self, *arguments: object) -> Cost:
        return run_python("-m", "meibodesk", *arguments, folder=self.source)

    def start_script(self, script: str, study: Path) -> subprocess.Popen[bytes]:
        settings = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(self.scratch))
        command = [sys.executable, "-c", script, str(study)]
        return subprocess.Popen(command, cwd=self.source, env=os.environ | settings, stdout=subprocess.PIPE)

    @cached_property
    def _drawn(self) -> Path:
        study = self.scratch / "drawn"
        self.run("import", study, IMAGES)
        self.run("predraw", study)
        return study

    def study_of(self, case_count: int) -> Path:
        study = self.scratch / f"{case_count} cases"
        if not study.exists():
            multiply_rows(shutil.copytree(self._drawn, study), case_count)
        return study

    def export(self, case_count: int, file_format: str) -> Cost:
        with scratch_folder() as out:
            return self.run("export", self.study_of(case_count), "--format", file_format, "--out", out)


def unpack_release(folder: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT, "meibodesk", "resources"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    (folder / "resources").rename(folder / "meibodesk" / "resources")  # as in its wheel
    compileall.compile_dir(folder, quiet=1)
    return folder


def report_both(name: str, release: float, today: float, times_faster: float) -> None:
    report(f"{name}: the release", release)
    report(f"{name}: today", today)
    report(f"{name}: times faster", release / today, at_least=times_faster)


def folder_of_lids(release: Version, today: Version) -> None:
    lids = today.scratch / "lids"
    for copy in range(FOLDER_COPIES):
        shutil.copytree(IMAGES, lids / str(copy))
    count = FOLDER_COPIES * len(list(IMAGES.iterdir()))
    seconds = [each.run("analyze", lids, "--out", each.scratch / "out").seconds / count for each in (release, today)]
    report_both(f"Seconds a lid in a folder of {count}, start-up included", *seconds, times_faster=1)


def exports(release: Version, today: Version) -> None:
    for file_format in ("tables", "coco"):
        seconds = [each.export(2000, file_format).seconds for each in (release, today)]
        report_both(f"Seconds to export {file_format} of 2,000 lids", *seconds, times_faster=5)


def tables(release: Version, today: Version) -> None:
    seconds = [
        float(each.start_script(TABLES_SCRIPT, each.study_of(500)).communicate()[0]) for each in (release, today)
    ]
    report_both("Seconds for tables() of 500 lids, called again", *seconds, times_faster=10)


def memory(release: Version, today: Version) -> None:
    report("MB for COCO of 2,000 lids: the release", release.export(2000, "coco").megabytes)
    report("MB for COCO of 2,000 lids: today", today.export(2000, "coco").megabytes)
    report("MB for COCO of 20,000 lids: today", today.export(20_000, "coco").megabytes, at_most=1000)


def opening(release: Version, today: Version) -> None:
    def launch(version: Version) -> float:
        study = version.study_of(10_000)
        started = time.perf_counter()
        with version.start_script(LAUNCH_SCRIPT, study) as window:
            float(window.stdout.readline())
            return time.perf_counter() - started

    by_turns = [(launch(release), launch(today)) for _ in range(LAUNCH_COUNT)]
    seconds = map(median, zip(*by_turns, strict=True))
    report_both("Seconds until 10,000 cases are open, start-up included", *seconds, times_faster=1.5)


JOBS: dict[str, Callable[[Version, Version], None]] = {
    job.__name__: job for job in (folder_of_lids, exports, tables, memory, opening)
}


def main(*names: str) -> None:
    run_as_installed()
    with scratch_folder() as scratch:
        release = Version(unpack_release(scratch / "source"), scratch / "release")
        today = Version(ROOT, scratch / "today")
        for name in names or JOBS:
            JOBS[name](release, today)


if __name__ == "__main__":
    main(*sys.argv[1:])
