"""Times correcting, the contact sheet and approving in bulk, with a study of 3,000 real lids. It needs a display:

xvfb-run -s "-screen 0 1920x1080x24" python -m benchmarks.team
"""

import time
from pathlib import Path

import numpy as np
import shapely
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.common import DATA, report, run_command, scratch_folder
from benchmarks.large_studies import multiply_cases
from benchmarks.window import TOOL_PATHS, WAVY_PATH, drag_on_lid
from benchmarks.window_driver import open_window, pause, timed, use_own_settings, wait_until
from meibodesk.gui.cases.selection.dialogs import ConcernsDialog
from meibodesk.gui.shell.main_window import MainWindow
from meibodesk.study.folder import Study
from meibodesk.study.terms import Status

CASE_COUNT = 3000
APPROVED_COUNT = 500
PICTURES_PER_DEVICE = 50  # the cases repeat these, but each copy's tile is made by itself
FRAME_MS = 16
SCROLL_PX_PER_FRAME = 40  # over two screens a second
FRAME_COUNT = 600
CORRECTED_IDS = [*range(1, 100, 7), 102, 105]
DRAG_POINT_COUNT = 80


def real_study(folder: Path) -> Study:
    """Makes a study of submitted lids from three devices, as the shipped model draws them."""
    devices = (DATA / "mgd1k" / "train" / "images", DATA / "close-ups" / "train", DATA / "keratograph" / "images")
    pictures = [path for device in devices for path in sorted(device.iterdir())[:PICTURES_PER_DEVICE]]
    run_command("import", folder, *pictures)
    run_command("predraw", folder)
    study = Study.open(folder)
    multiply_cases(study, CASE_COUNT, Status.SUBMITTED)
    return study


def time_sheet(window: MainWindow) -> None:
    """Opens the sheet and scrolls it, all over tiles that have never been made."""
    cases = window.annotate.cases
    started = time.perf_counter()
    timed(window.commands["sheet"].trigger)
    wait_until(lambda: not cases.thumbnails.busy)
    report("Seconds until the sheet shows all its pictures", time.perf_counter() - started, at_most=1)

    scroll_bar = cases.view.verticalScrollBar()
    frames_ms = []
    for _ in range(FRAME_COUNT):
        frames_ms.append(timed(scroll_bar.setValue, scroll_bar.value() + SCROLL_PX_PER_FRAME))
        pause(max(1, round(FRAME_MS - frames_ms[-1])))
    report("Frame (ms), 95th percentile: scrolling the sheet", np.percentile(frames_ms, 95), at_most=FRAME_MS)
    started = time.perf_counter()
    wait_until(lambda: not cases.thumbnails.busy)
    report("Seconds after that until no picture is being made", time.perf_counter() - started)


def time_on_selection(window: MainWindow, action: str, title: str, at_most: float | None = None) -> None:
    """Times an action on the selection until the list shows its outcome. Any concerns are overruled at once."""
    selection = window.annotate.selection
    last_before = selection.last
    ticks = [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, ConcernsDialog):
            dialog.overrule.setChecked(True)
            dialog.accept()

    timer = QTimer(interval=1)
    timer.timeout.connect(tick)
    timer.start()
    window.commands[action].trigger()
    wait_until(lambda: selection.last is not last_before)
    window.repaint()
    tick()
    timer.stop()
    report(f"Seconds to {title}", ticks[-1] - ticks[0], at_most=at_most)
    report("The window's longest pause meanwhile (ms)", 1000 * np.diff(ticks).max())


def time_approval(window: MainWindow) -> None:
    cases = window.annotate.cases
    cases.select(cases.rows.ids[:APPROVED_COUNT])
    wait_until(lambda: not cases.thumbnails.busy)
    time_on_selection(window, "finish", f"check and approve {APPROVED_COUNT} lids", at_most=3)
    approved_count = sum(case.status is Status.APPROVED for case in window.desk.cases.values())
    report("Lids approved", approved_count, at_least=APPROVED_COUNT)
    time_on_selection(window, "undo", "undo that")


def time_corrections(window: MainWindow) -> None:
    """Uses each tool on the middle gland of lids from every device, and pans each lid."""
    lid = window.annotate.lids.lid
    releases_ms = []
    pans_ms = []
    for case_id in CORRECTED_IDS:
        window.desk.open_case(case_id)
        pause(500)
        for tool, offsets in TOOL_PATHS.items():
            window.commands[f"tool.{tool}"].trigger()
            gland = lid.annotation.glands[len(lid.annotation.glands) // 2]
            lid.pointing.select([gland.id] if tool == "select" else [])
            start = shapely.get_coordinates(gland.outline)[3]
            if tool == "knife":
                start = np.array([gland.outline.bounds[0] - 2, gland.outline.centroid.y])
            times = drag_on_lid(window, start + offsets[:DRAG_POINT_COUNT], makes_an_edit=True)
            releases_ms.append(times.release_ms)
            window.commands["undo"].trigger()
            pause(200)
        window.commands["pan"].setChecked(True)
        middle = shapely.get_coordinates(lid.annotation.eyelid.centroid)
        pans_ms += drag_on_lid(window, middle + WAVY_PATH / 2, makes_an_edit=False).frames_ms
        window.commands["pan"].setChecked(False)
    report("Frame (ms), 95th percentile: pan", np.percentile(pans_ms, 95), at_most=FRAME_MS)
    title = f"From release to new measurements (ms), 95th percentile of {len(releases_ms)}"
    report(title, np.percentile(releases_ms, 95), at_most=50)


def main() -> None:
    with scratch_folder() as scratch:
        use_own_settings(scratch)
        window = open_window(real_study(scratch / "study").folder)
        pause(2000)
        time_corrections(window)
        window.desk.open_case(1)
        time_sheet(window)
        time_approval(window)
        window.close()


if __name__ == "__main__":
    main()
