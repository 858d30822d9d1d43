"""The tracing guide: the lab's own topics, and the basics."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QTabWidget

from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.help.basic_guide import basic_guide
from meibodesk.gui.help.lab_guide import LabGuide
from meibodesk.gui.widgets.builders import panel
from meibodesk.gui.widgets.dialogs import Dialog

SIZE = QSize(1100, 620)


class GuideDialog(Dialog):
    """Opens at the lab's own guide, if it has written one."""

    def __init__(self, window: StudyWindow) -> None:
        self.tabs = QTabWidget()
        self.tabs.addTab(panel(basic_guide(window.commands)), "The basics")
        self.own = LabGuide(window.desk) if window.desk else None
        if self.own:
            self.tabs.addTab(self.own, "This lab's guide")
            if self.own.topics:
                self.tabs.setCurrentWidget(self.own)
        super().__init__(window, "Tracing guide", self.tabs, confirm=None, grow=self.tabs)
        self.resize(SIZE)
