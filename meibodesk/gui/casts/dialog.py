"""From photos or sketches to a case: choose or draw the pictures, mark the teeth, look at the result, and keep it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, QSize
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QLayout, QRadioButton, QWidget

from meibodesk.errors import EXPECTED_ERRORS, describe
from meibodesk.formats.pictures.images import IMAGE_SUFFIXES
from meibodesk.gui.casts.details import JawDetails
from meibodesk.gui.casts.marking import Marking
from meibodesk.gui.casts.picture_tabs import MAX_PICTURES, OpenPicture, PictureTabs
from meibodesk.gui.casts.views import DraftViews
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.jobs import JobBar, Jobs
from meibodesk.gui.widgets.builders import (
    STRETCH,
    button,
    check_box,
    choose,
    chosen,
    column,
    label,
    row,
    show_text,
    single_shot_timer,
)
from meibodesk.gui.widgets.dialogs import Dialog, ask
from meibodesk.gui.widgets.picture_view import PictureView
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.progress import Failure, Produced
from meibodesk.study.terms import Kind
from meibodesk.workflows.jobs.requests import Reconstruct
from meibodesk.workflows.scans.drafts import DraftJaw
from meibodesk.workflows.scans.reconstructions import CAUTION, add_reconstruction

# The jaw is reconstructed once the user has drawn nothing for this long.
DRAWING_PAUSE_MS = 1200
PREFERRED_SIZE = QSize(1320, 800)
MAX_SHARE_OF_WINDOW = 0.96

WELCOME = "Open a front view of a jaw, an occlusal view, or both."
MARKS_HINT = "Drag a mark to the middle of its tooth. Right-click one to renumber it, or to say that it is absent."
PHOTO_HINT = "Brush over what the yellow outline misses. The right button takes away."
SKETCH_HINT = "Draw the whole jaw, then each tooth: from the front with the teeth up, or from above with the front up."


class ReconstructDialog(Dialog):
    """Reconstructs a jaw from its pictures and marks after every change, and adds the result to the study.

    `draft` is the result as things stand, or None while the pictures are being read. The dialog has its own queue of
    `jobs`, so that it need not wait for the study's.
    """

    def __init__(self, parent: QWidget, desk: Desk) -> None:
        self._desk = desk
        self.draft: DraftJaw | None = None
        self._unmarked: DraftJaw | None = None  # as the worker made it
        self._marks_on = 0
        self._is_marked_from_front = False

        self.tabs = PictureTabs()
        self.marking = Marking()
        self.details = JawDetails(desk.cases_of(Kind.SCAN))
        self.views = DraftViews()
        self.verdict = label(look="warning")
        self.remarks = label(CAUTION, look="note")
        sources = self._source_buttons()
        # What is said of the result stands under it, so that the picture does not move between two clicks.
        body = row(self._picture_half(), column(self.views, self.verdict, self.remarks, grow=self.views), spacing=16)
        body.setStretch(0, 1)
        body.setStretch(1, 1)
        super().__init__(parent, "Reconstruct a jaw", sources, body, confirm="Add to the study", grow=body)
        self.check = self._add_to_study
        self.resize(PREFERRED_SIZE.boundedTo(parent.window().size() * MAX_SHARE_OF_WINDOW))

        self.jobs = Jobs(self)
        sources.addWidget(JobBar(self.jobs))
        self.jobs.event_received.connect(self._show_failure)
        self._pause_timer = single_shot_timer(self, self._read_pictures)
        # A drag moves a mark more often than a jaw can be made, so the jaw follows once the events are dealt with.
        self._follow_timer = single_shot_timer(self, self._follow_marks, 0)
        self.marking.changed.connect(self._on_marks_changed)
        self.tabs.currentChanged.connect(self._show_tools)
        self.details.jaw_chosen.connect(self._on_details_changed)
        self.details.width_changed.connect(self._follow_timer.start)
        self.details.mirror.clicked.connect(self._on_mirror_clicked)
        QShortcut(QKeySequence.StandardKey.Undo, self).activated.connect(self._undo)
        self._on_pictures_changed()

    def _source_buttons(self) -> QHBoxLayout:
        self._add_view = button("Add the other view…", self._choose_other_view)
        self._remove_view = button("Remove this view", self._close_picture)
        return row(
            button("Open photos…", partial(self._choose_files, sketch=False)),
            button("Open sketches…", partial(self._choose_files, sketch=True)),
            button("Draw a sketch", partial(self.open_pictures, [None], sketch=True)),
            self._add_view,
            self._remove_view,
            STRETCH,
        )

    def _picture_half(self) -> QLayout:
        self._welcome = PictureView()
        self._welcome.message = WELCOME
        self.on_marks = QRadioButton("Marks")
        self.on_marks.setChecked(True)
        self.on_strokes = QRadioButton("Outline")
        self.on_marks.toggled.connect(self._show_tools)
        self.erase = check_box("Erase")
        self.erase.toggled.connect(self._show_tools)
        self._hint = label(look="faint", wrap=True)
        buttons = (button("Undo", self._undo), button("Turn", self._turn))
        tools = row(self.on_marks, self.on_strokes, self.erase, STRETCH, *buttons, spacing=10)
        pictures = column(self._welcome, self.tabs)
        return column(tools, pictures, self.marking, self._hint, self.details, grow=pictures)

    def open_pictures(self, files: Sequence[Path | None], sketch: bool) -> None:
        """Begins anew with photos or sketches. For None, it begins with an empty page."""
        pictures = self._read_files(files, sketch) if self._may_discard_work() else []
        if not pictures:
            return
        while self.tabs.pictures:
            self.tabs.remove(0)
        self.details.width_mm.setValue(0)
        self.details.mirror.setChecked(False)
        choose(self.details.jaw, None)
        choose(self.details.scan, None)
        self.on_strokes.setText("Pen" if sketch else "Outline")
        (self.on_marks if files[0] else self.on_strokes).setChecked(True)
        self._add_pictures(pictures)

    def add_other_view(self, file: Path) -> None:
        pictures = self._read_files([file], self.tabs.pictures[0].is_sketch) if self._may_discard_marks() else []
        if pictures:
            self._add_pictures(pictures)

    def _read_files(self, files: Sequence[Path | None], sketch: bool) -> list[OpenPicture]:
        """Returns a pad for each file or, after saying why, none at all."""
        if len(files) > MAX_PICTURES:
            show_text(self.verdict, "Choose one picture or two: a front view and an occlusal view.")
            return []
        try:
            return [OpenPicture(file, sketch) for file in files]
        except EXPECTED_ERRORS as error:
            show_text(self.verdict, describe(error))
            return []

    def _add_pictures(self, pictures: Sequence[OpenPicture]) -> None:
        for picture in pictures:
            picture.stroked.connect(partial(self._on_pictures_changed, DRAWING_PAUSE_MS))
            picture.mark_dragged.connect(self.marking.drag)
            picture.mark_dropped.connect(self.marking.drop)
            picture.clicked.connect(self.marking.place)
            picture.menu_wanted.connect(partial(self._show_menu, picture))
            self.tabs.add(picture)
        self._begin_anew()

    def _choose_files(self, sketch: bool) -> None:
        title = "Open one sketch or two" if sketch else "Open one photo or two"
        names, _ = QFileDialog.getOpenFileNames(self, title, "", _picture_filter())
        if names:
            self.open_pictures([Path(name) for name in names], sketch)

    def _choose_other_view(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Open the other view", "", _picture_filter())
        if name:
            self.add_other_view(Path(name))

    def _close_picture(self) -> None:
        if self._may_discard_work():
            self.tabs.remove(self.tabs.currentIndex())
            self._begin_anew()

    def _turn(self) -> None:
        picture = self.tabs.current
        if picture and (self._may_discard_marks() if picture.is_sketch else self._may_discard_work()):
            picture.turn()
            self._begin_anew()

    def _undo(self) -> None:
        if self.on_marks.isChecked():
            self.marking.undo()
        elif self.tabs.current:
            self.tabs.current.undo()

    def _show_menu(self, picture: OpenPicture, number: int, place: QPoint) -> None:
        self.marking.show_menu(next(tooth for tooth in picture.teeth if tooth.number == number), place)

    def _show_tools(self) -> None:
        """Makes the pads, the switches and the hint suit the pictures and the chosen tool."""
        current = self.tabs.current
        self._welcome.setVisible(current is None)
        self.tabs.setVisible(current is not None)
        self._add_view.setVisible(len(self.tabs.pictures) == 1 and not self.tabs.pictures[0].is_blank)
        self._remove_view.setVisible(len(self.tabs.pictures) == MAX_PICTURES)
        self.erase.setEnabled(self.on_strokes.isChecked())
        for picture in self.tabs.pictures:
            picture.set_marking(self.on_marks.isChecked())
            picture.set_erasing(self.erase.isChecked())

        hint = ""
        if current and self.on_strokes.isChecked():
            hint = SKETCH_HINT if current.is_sketch else PHOTO_HINT
        elif current and current.teeth:
            hint = MARKS_HINT
        elif self._unmarked and self._unmarked.marks_on != self.tabs.currentIndex():
            hint = "The marks are on the other picture."
        self._hint.setText(hint)

    def _begin_anew(self) -> None:
        self._unmarked = None
        self.marking.clear()
        self.views.show_reconstruction(None)
        self._on_pictures_changed()

    def _on_pictures_changed(self, pause_ms: int = 0) -> None:
        """Drops the draft, and has a new one made unless a page is still empty."""
        self.draft = None
        self._unmarked = None
        self.jobs.cancel()
        self._pause_timer.stop()
        show_text(self.verdict, "")
        self.remarks.setText(CAUTION)
        self._show_tools()
        if self.tabs.pictures and not any(picture.is_blank for picture in self.tabs.pictures):
            self._pause_timer.start(pause_ms)

    def _on_mirror_clicked(self) -> None:
        if not self._is_marked_from_front:  # only an occlusal photo is taken in a mirror
            self.marking.swap_sides()
        self._on_details_changed()

    def _on_details_changed(self) -> None:
        """Has the pictures read again, unless the networks have no say."""
        if self._unmarked and self._unmarked.templates and not self._unmarked.fit and not self._unmarked.reconstruction:
            self._begin_marking(self._unmarked)
        else:
            self._on_pictures_changed()

    def _read_pictures(self) -> None:
        is_sketch = self.tabs.pictures[0].is_sketch
        jaw = chosen(self.details.jaw)
        in_mirror = self.details.mirror.isChecked()
        marks_on = self._marks_on if self.marking.is_edited else None
        request = Reconstruct(self.tabs.as_files(), is_sketch, jaw=jaw, in_mirror=in_mirror, marks_on=marks_on)
        self.jobs.produce(self._desk.study.folder, request, self._take_draft)

    def _show_failure(self, event: object) -> None:
        if isinstance(event, Failure):
            show_text(self.verdict, event.message)

    def _take_draft(self, finished: Produced) -> None:
        draft = DraftJaw.read(finished.path)
        finished.path.unlink()
        self._unmarked = draft
        self._marks_on = draft.marks_on
        marked = draft.pictures[draft.marks_on]
        self._is_marked_from_front = marked.aspect is Aspect.FRONT and not marked.fault
        self.tabs.show_draft(draft)
        if self.on_marks.isChecked():
            self.tabs.setCurrentIndex(draft.marks_on)
        self.details.suggest_span(draft.default_span(is_marked=True))
        self._begin_marking(draft)

    def _begin_marking(self, draft: DraftJaw) -> None:
        """Shows the marks that the networks found or, for a picture that they cannot read, asks for them."""
        if draft.templates is None:
            self._follow_marks()
        elif draft.fit:
            self.marking.begin_with(draft.reconstruction if draft.fit.camera else None, draft.fit.template.jaw)
        else:
            guessed = draft.reconstruction.jaw if draft.reconstruction else None
            jaw = chosen(self.details.jaw) or guessed or Jaw.UPPER
            if draft.pictures[draft.marks_on].is_of_mouth:  # no model will tell
                choose(self.details.jaw, jaw)
            self.marking.begin_with(None, jaw)

    def _on_marks_changed(self) -> None:
        self._show_marks()
        self._follow_timer.start()

    def _show_marks(self) -> None:
        marks_on = self._unmarked.marks_on if self._unmarked else None
        result = self.draft.reconstruction if self.draft else None
        for index, picture in enumerate(self.tabs.pictures):
            picture.show_marks(self.marking.teeth_to_show(result) if index == marks_on else [])
        self._show_tools()

    def _follow_marks(self) -> None:
        """Makes the draft that goes with the marks, and shows it with any doubt."""
        self._follow_timer.stop()
        draft = self._unmarked
        if draft is None:
            return
        if self.marking.is_edited:
            try:
                draft = draft.with_marks(self.marking.marks, self.marking.jaw, self.details.measured_width())
            except EXPECTED_ERRORS as error:
                self.draft = None
                show_text(self.verdict, describe(error))
                return
        self.draft = draft
        if draft.is_from_marks_alone and not self.marking.is_placing:  # the first few marks cannot tell a mirror
            self.details.mirror.setChecked(draft.is_mirrored)
            choose(self.details.jaw, self.marking.jaw)
        self._show_marks()
        self.views.show_reconstruction(draft.reconstruction)
        show_text(self.verdict, self._verdict_on(draft))
        jaw = draft.reconstruction.jaw if draft.reconstruction else None
        self.remarks.setText(" ".join([*([f"The {jaw} jaw."] if jaw else []), *draft.remarks, CAUTION]))

    def _verdict_on(self, draft: DraftJaw) -> str:
        if not draft.warning:
            return ""
        advice = " Choose the jaw, and mark its teeth." if self.marking.is_placing else ""
        if draft.reconstruction:
            return f"Do not trust the result, as {draft.warning}.{advice}"
        return f"{draft.warning[0].upper()}{draft.warning[1:]}.{advice}"

    def _add_to_study(self) -> None:
        """Makes the draft a case, and opens it. A ValueError keeps the dialog open."""
        desk = self._desk
        width = self.details.measured_width()
        self._follow_marks()
        draft = self.draft
        if draft is None or not draft.reconstruction:
            is_on_its_way = self.jobs.busy or self._pause_timer.isActive()
            raise ValueError("Wait for the reconstruction." if is_on_its_way else "There is no reconstruction to add.")
        if self.marking.is_placing and draft.is_marked:
            self.require_second_press("You have not been through every tooth, and those in plain view count as absent.")
        paths = [picture.path for picture in self.tabs.as_files()]
        try:
            case_id = add_reconstruction(desk.study, paths, draft, width, desk.person, chosen(self.details.scan))
        except EXPECTED_ERRORS as error:
            raise ValueError(describe(error)) from None
        desk.reload_case()  # the pictures may have been paired with the open scan
        desk.case_requested.emit(case_id)

    def _may_discard_marks(self) -> bool:
        return not self.marking.is_edited or bool(ask(self, "Your marks are not in the study.", "Discard them"))

    def _may_discard_work(self) -> bool:
        if not any(picture.is_edited for picture in self.tabs.pictures):
            return self._may_discard_marks()
        return bool(ask(self, "What you drew is not in the study.", "Discard it"))

    def reject(self) -> None:
        if self._may_discard_work():
            super().reject()

    def done(self, result: int) -> None:
        self._pause_timer.stop()
        self._follow_timer.stop()
        self.jobs.stop_now()
        self.tabs.discard_files()
        super().done(result)


def _picture_filter() -> str:
    patterns = " ".join(f"*{suffix}" for suffix in sorted(IMAGE_SUFFIXES))
    return f"Pictures ({patterns})"
