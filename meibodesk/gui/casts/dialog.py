"""From a photo or a sketch to a case: choose or draw the picture, mend it, look at the result, and keep it."""

import tempfile
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDoubleSpinBox, QFileDialog, QHBoxLayout, QLayout, QWidget

from meibodesk.arrays import Array
from meibodesk.errors import EXPECTED_ERRORS, describe
from meibodesk.files import write_whole
from meibodesk.formats.pictures.images import IMAGE_SUFFIXES, encode
from meibodesk.gui.casts.pad import Pad
from meibodesk.gui.casts.views import DraftViews
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.jobs import JobBar, Jobs
from meibodesk.gui.widgets.builders import (
    STRETCH,
    button,
    check_box,
    choice,
    chosen,
    column,
    form,
    label,
    row,
    show_text,
    single_shot_timer,
)
from meibodesk.gui.widgets.dialogs import Dialog, ask
from meibodesk.jaws.reconstruction.photos import HEIGHT, WIDTH
from meibodesk.progress import Failure, Produced
from meibodesk.study.cases import Case
from meibodesk.study.terms import Kind
from meibodesk.workflows.jobs.requests import Predraw, Reconstruct
from meibodesk.workflows.scans import reconstructions
from meibodesk.workflows.scans.reconstructions import (
    ASSUMED_TEETH,
    CAUTION,
    MAX_JAW_WIDTH_MM,
    MIN_JAW_WIDTH_MM,
    DraftJaw,
)

# The jaw is reconstructed once the user has drawn nothing for this long.
DRAWING_PAUSE_MS = 1200
PREFERRED_SIZE = QSize(1320, 680)
MAX_SHARE_OF_WINDOW = 0.96
# The widths of the dialog's left half, with the picture, and of its right half, with the result.
LEFT_STRETCH = 4
RIGHT_STRETCH = 6

EXPECTED_VIEW = "the upper cast from the front and a little above, with its teeth pointing up"
PHOTO_HINT = "Brush over what the yellow outline misses. The right button, or Alt, takes away."
SKETCH_HINT = "Draw the outline of the arch, then each tooth. The right button, or Alt, erases."


class ReconstructDialog(Dialog):
    """Reconstructs a jaw from the picture on its `pad` after every change, and adds the result to the study.

    `draft` is the result for the picture as it stands, or None while that is being made. The dialog has its own queue
    of `jobs`, so that it need not wait for the study's.
    """

    def __init__(self, parent: QWidget, desk: Desk) -> None:
        self._desk = desk
        self.draft: DraftJaw | None = None
        self._file: Path | None = None  # None for a sketch that was begun on an empty page
        self._is_turned = False
        self._scratch_folder = tempfile.TemporaryDirectory()

        self.pad = Pad()
        self.pad.message = f"Open or draw a picture of {EXPECTED_VIEW}."
        self.views = DraftViews()
        sources = self._source_buttons()
        body = _two_halves(self._picture_half(), self.views, spacing=10)
        self.verdict = label(wrap=True)
        caution = label(f"{ASSUMED_TEETH} {CAUTION}", look="note", wrap=True)
        foot = _two_halves(self._details_form(), column(self.verdict, caution, STRETCH), spacing=24)
        super().__init__(parent, "Reconstruct an upper jaw", sources, body, foot, confirm="Add to the study", grow=body)
        self.check = self._add_to_study
        show_text(self.verdict, "")
        self.resize(PREFERRED_SIZE.boundedTo(parent.window().size() * MAX_SHARE_OF_WINDOW))

        self.jobs = Jobs(self)
        sources.addWidget(JobBar(self.jobs))
        self.jobs.event_received.connect(self._show_failure)
        self._pause_timer = single_shot_timer(self, self._reconstruct)
        self.pad.stroked.connect(self._on_picture_changed)
        QShortcut(QKeySequence.StandardKey.Undo, self).activated.connect(self.pad.undo)

    def _source_buttons(self) -> QHBoxLayout:
        return row(
            button("Open a photo…", partial(self._choose_file, sketch=False)),
            button("Open a sketch…", partial(self._choose_file, sketch=True)),
            button("Draw a sketch", partial(self.open_picture, None, sketch=True)),
            STRETCH,
        )

    def _picture_half(self) -> QLayout:
        self.erase = check_box("Erase")
        self.erase.toggled.connect(self.pad.set_erasing)
        self._hint = label(look="faint", wrap=True)
        buttons = (button("Undo", self.pad.undo), button("Turn", self._turn))
        tools = row(label("Picture", look="faint"), STRETCH, self.erase, *buttons)
        return column(tools, self.pad, self._hint, grow=self.pad)

    def _details_form(self) -> QLayout:
        """Returns the fields for the cast's measured width, and for a true scan of the same jaw."""
        self.cast_width = QDoubleSpinBox(minimum=0, maximum=MAX_JAW_WIDTH_MM, decimals=1, suffix=" mm")
        self.cast_width.setSpecialValueText("Not measured: the scale is assumed")  # shown in place of 0
        options: dict[str, Case | None] = {"None": None}
        for case in self._desk.cases_of(Kind.SCAN):
            options[f"{case.stem} "] = case  # the space keeps a scan named "None" apart from the first option
        self.scan = choice(options)
        self.scan.setToolTip("The picture is then kept with that scan, and training learns from the pair.")
        return form({"Width, side to side, with the gum": self.cast_width, "Scan of the same jaw": self.scan})

    def open_picture(self, file: Path | None, sketch: bool) -> None:
        """Puts a photo or a sketch on the pad. With no file, it puts an empty page there."""
        if not self._may_discard_drawing():
            return
        try:
            tones = reconstructions.read_grey_levels(file) if file else np.ones((HEIGHT, WIDTH), np.float32)
        except EXPECTED_ERRORS as error:
            show_text(self.verdict, describe(error), "warning")
            return
        self._file = file
        self._is_turned = False
        self._start_with(tones, sketch)

    def _choose_file(self, sketch: bool) -> None:
        title = "Open a sketch" if sketch else "Open a photo"
        patterns = " ".join(f"*{suffix}" for suffix in sorted(IMAGE_SUFFIXES))
        name, _ = QFileDialog.getOpenFileName(self, title, "", f"Pictures ({patterns})")
        if name:
            self.open_picture(Path(name), sketch)

    def _turn(self) -> None:
        """Turns the picture by a quarter. A sketch keeps what was drawn on it, but a photo's outline is found anew."""
        if self.pad.tones is None:
            return
        if self.pad.is_sketch or self._may_discard_drawing():
            self._is_turned = True
            self._start_with(np.rot90(self.pad.tones).copy(), self.pad.is_sketch)

    def _start_with(self, tones: Array, sketch: bool) -> None:
        self.pad.start_with(tones, is_sketch=sketch)
        hint = SKETCH_HINT if sketch else PHOTO_HINT
        self._hint.setText(f"{hint} Show {EXPECTED_VIEW}.")
        self.views.show_reconstruction(None)
        self._on_picture_changed()

    def _on_picture_changed(self) -> None:
        """Drops the draft, and has a new one made unless the page is still empty."""
        self.draft = None
        self.jobs.cancel()
        show_text(self.verdict, "")
        if self.pad.is_edited:
            self._pause_timer.start(DRAWING_PAUSE_MS)
        elif self._file or self._is_turned:
            self._pause_timer.start(0)

    def _picture_file(self) -> Path:
        """Returns the file that was opened or, if its pixels have been changed, a temporary one with the pad's."""
        assert self.pad.tones is not None
        has_new_ink = self.pad.is_sketch and self.pad.is_edited
        if self._file and not self._is_turned and not has_new_ink:
            return self._file
        stem = self._file.stem if self._file else f"Sketch {datetime.now():%Y-%m-%d %H%M}"
        return self._write_temporary_png(self.pad.tones, stem)

    def _write_temporary_png(self, tones: Array, stem: str) -> Path:
        # Each has a folder of its own, as the file's name becomes the case's and so cannot be made unique.
        path = Path(tempfile.mkdtemp(dir=self._scratch_folder.name), f"{stem}.png")
        write_whole(path, encode((255 * tones).round().astype(np.uint8)))
        return path

    def _reconstruct(self) -> None:
        outline_file = None
        if self.pad.outline is not None:
            outline_file = self._write_temporary_png(self.pad.outline, "outline")
        request = Reconstruct(
            self._picture_file(), sketch=self.pad.is_sketch, outline=outline_file, in_colour=self._file
        )
        self.jobs.produce(self._desk.study.folder, request, self._show_draft)

    def _show_failure(self, event: object) -> None:
        if isinstance(event, Failure):
            show_text(self.verdict, event.message, "warning")

    def _show_draft(self, finished: Produced) -> None:
        """Shows the job's result and any doubt about it. A photo also gets the outline that the model found."""
        draft = DraftJaw.read(finished.path)
        finished.path.unlink()
        self.draft = draft
        if not draft.sketch and self.pad.outline is None:
            self.pad.show_outline(draft.outline)
        self.views.show_reconstruction(draft.reconstruction)
        warning = f"Do not trust the result, as {draft.warning}." if draft.warning else ""
        show_text(self.verdict, warning, "warning")

    def _add_to_study(self) -> None:
        """Makes the draft a case, opens it and has its teeth labelled. A ValueError keeps the dialog open."""
        desk = self._desk
        draft = self.draft
        if draft is None or not draft.reconstruction:
            is_on_its_way = self.jobs.busy or self._pause_timer.isActive()
            raise ValueError("Wait for the reconstruction." if is_on_its_way else "There is no reconstruction to add.")
        width_mm = self.cast_width.value() or None
        if width_mm and width_mm < MIN_JAW_WIDTH_MM:
            raise ValueError(f"A jaw is at least {MIN_JAW_WIDTH_MM} mm wide.")
        try:
            case_id = reconstructions.add_reconstruction(
                desk.study, self._picture_file(), draft, width=width_mm, person=desk.person, true_scan=chosen(self.scan)
            )
        except EXPECTED_ERRORS as error:
            raise ValueError(describe(error)) from None
        desk.reload_case()  # the picture may have been paired with the open scan
        desk.case_requested.emit(case_id)
        desk.jobs.start(desk.study.folder, Predraw(first=case_id))

    def _may_discard_drawing(self) -> bool:
        if not self.pad.is_edited:
            return True
        return bool(ask(self, "What you drew is not in the study.", "Discard it"))

    def reject(self) -> None:
        if self._may_discard_drawing():
            super().reject()

    def done(self, result: int) -> None:
        self._pause_timer.stop()
        self.jobs.stop_now()
        self._scratch_folder.cleanup()
        super().done(result)


def _two_halves(left: QLayout, right: QLayout | QWidget, spacing: int) -> QHBoxLayout:
    halves = row(left, right, spacing=spacing)
    halves.setStretch(0, LEFT_STRETCH)
    halves.setStretch(1, RIGHT_STRETCH)
    return halves
