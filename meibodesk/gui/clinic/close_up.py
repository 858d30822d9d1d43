"""The two sliders under an enlarged lid."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from meibodesk.formats.charts import Scene
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import label, panel, row
from meibodesk.study.cases import Case
from meibodesk.workflows.clinic.fading import Fade
from meibodesk.workflows.clinic.visits import LidView

STEPS = 100


class CloseUpSliders(QWidget):
    """One slider goes from the picture to its outlines, and the other from the last visit to this one."""

    changed = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._background = Background(desk)
        self._fade: Fade | None = None
        self._compared: tuple[Case | None, LidView | None] = (None, None)
        self.outlines = self._slider()
        self.time = self._slider()
        self._earlier_day = label()
        self._time_part = panel(row(self._earlier_day, self.time, label("This visit"), grow=self.time))
        outlines_part = panel(row(label("Picture"), self.outlines, label("Outlines"), grow=self.outlines))
        self.setLayout(row(outlines_part, self._time_part, spacing=30))

    def _slider(self) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setMaximum(STEPS)
        slider.setPageStep(STEPS // 4)
        slider.setValue(STEPS)
        slider.valueChanged.connect(self.changed)
        return slider

    @property
    def opacity(self) -> float:
        return self.outlines.value() / STEPS

    @property
    def shows_this_visit(self) -> bool:
        return self.time.value() == STEPS

    def go_to_this_visit(self) -> None:
        self.time.setValue(STEPS)

    def show_outlines(self, is_shown: bool) -> None:
        self.outlines.setValue(STEPS if is_shown else 0)

    def compare(self, earlier: Case | None, view: LidView | None) -> None:
        """Prepares the fade from a lid to its `earlier` take. Without one, that slider is hidden."""
        if earlier == self._compared[0] and view is self._compared[1]:
            return
        self._compared = (earlier, view)
        self._background.forget()
        self._show_fade(None)
        self.go_to_this_visit()
        self._time_part.setVisible(earlier is not None)
        if earlier and view:
            self._earlier_day.setText(str(earlier.details.visit_day))
            self._background.run(partial(Fade.of, self._desk.study, earlier, view), self._show_fade)

    def _show_fade(self, fade: Fade | None) -> None:
        self._fade = fade
        self.time.setEnabled(fade is not None)

    def faded(self, scene: Scene) -> Scene:
        """Returns this visit's scene, faded as far toward the last visit as the slider says."""
        return self._fade.scene_at(1 - self.time.value() / STEPS, scene) if self._fade else scene
