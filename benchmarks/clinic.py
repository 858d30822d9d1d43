"""Measures the clinician's pages: `python -m benchmarks.clinic [speed|grades...]`, on a display.

`speed` times a report and the switching of overlays, on a real subject. `grades` finds what predicts MGD-1K's grades.
"""

import sys
from datetime import date

import numpy as np

from benchmarks.common import MGD1K, graded_lids, labelled, report, run_command, scratch_study
from benchmarks.window_driver import open_window, pause, timed, use_own_settings
from meibodesk.formats.json_files import read_json
from meibodesk.gui.clinic.visit_page import VisitPage
from meibodesk.study.folder import Study
from meibodesk.workflows.clinic.overlays import COLOURINGS
from meibodesk.workflows.cohorts.findings import Findings
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Predraw, Rank
from meibodesk.workflows.lids.drawing import Drawer
from tests.support.lab import LEAD, add_case, finish

SUBJECT_WITH_FOUR_LIDS = "1112"  # of MGD-1K's validation split
VISIT_YEARS = (2023, 2024, 2025)
REPORT_RUNS = 5


def add_visits(study: Study) -> None:
    """Adds the subject S, who has the same four real lids at each visit."""
    drawer = Drawer.load("cpu", chosen=None)
    for row in graded_lids("val"):
        if row["subject"] != SUBJECT_WITH_FOUR_LIDS:
            continue
        pixels, _ = labelled("val", row["image"])
        for year in VISIT_YEARS:
            annotation = drawer.draw(pixels).annotation
            add_case(study, annotation, pixels, subject="S", eye=row["eye"], lid=row["lid"], visit_day=date(year, 1, 1))


def time_report(study: Study) -> None:
    command = ("report", study.folder, "--subject", "S", "--out", study.folder / "r.pdf")
    seconds = [run_command(*command).seconds for _ in range(REPORT_RUNS)]
    report("Seconds for a report, start-up included", np.median(seconds), at_most=3)


def time_overlays(study: Study) -> None:
    """Times each colouring of the Visit page's lids, and each extra overlay as it is switched on and off."""
    window = open_window(study.folder)
    window.commands["page.visit"].trigger()
    pause(8000)  # until the page has made the models ready
    page = window.pages["visit"]
    assert isinstance(page, VisitPage)
    lids = page.lids.panel

    milliseconds = []
    for title in COLOURINGS:
        lids.colour_by.setCurrentText(title)
        milliseconds.append(timed(lids.colour_by.activated.emit, 0))
    for check_box in lids.extras.values():
        milliseconds.append(timed(check_box.toggle))
        milliseconds.append(timed(check_box.toggle))
    report("Overlay switch on four lids (ms), median", np.median(milliseconds))
    report("Overlay switch on four lids (ms), slowest", max(milliseconds), at_most=50)
    window.close()


def speed(study: Study) -> None:
    add_visits(study)
    time_report(study)
    time_overlays(study)


def grades(study: Study) -> None:
    """Ranks the predictors of the clinician's grade, from the model's outlines of lids that it did not learn from."""
    for split in ("val", "test"):
        finish(study, Import([MGD1K / split / "images"], LEAD, table=MGD1K / split / "grades.csv"))
    finish(study, Predraw())
    findings = read_json(finish(study, Rank("clinician_grade")).path, Findings)

    print(findings.verdict)
    for note in findings.notes:
        print(note)
    for row in findings.tables[-1].texts:
        print(" | ".join(row))


TRIALS = {"speed": speed, "grades": grades}


def main(*names: str) -> None:
    for name in names or TRIALS:
        with scratch_study() as study:
            use_own_settings(study.folder.parent)
            TRIALS[name](study)


if __name__ == "__main__":
    main(*sys.argv[1:])
