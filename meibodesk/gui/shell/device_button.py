"""The button in the status line that shows which device the models run on, and offers the choice."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QToolButton

from meibodesk.device_reports import PROCESSOR
from meibodesk.gui.core import preferences
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.workers import Workers, device_news
from meibodesk.gui.widgets.builders import escape_ampersands
from meibodesk.progress import DeviceInUse


class DeviceButton(QToolButton):
    """The window never loads torch, so it learns of a graphics card only from the first worker that uses one."""

    warning = Signal(str)  # carries why the processor has taken over, the first time that it does so

    def __init__(self, actions: Actions, workers: Workers) -> None:
        super().__init__()
        self._actions = actions
        self._workers = workers
        self._given_warnings: set[str] = set()
        self.setObjectName("device")
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu = QMenu(self)
        menu.addActions(list(actions.family("device.").values()))
        self.setMenu(menu)

        actions[f"device.{preferences.device()}"].setChecked(True)
        actions.bind_family(self, "device.", self._choose)
        device_news().received.connect(self._show_news)
        self._show_choice()

    def _choose(self) -> None:
        preferences.remember("device", self._actions.checked_in_family("device."))
        self._workers.dismiss_spare()  # it was started with the earlier choice
        self._show_choice()

    def _show_choice(self) -> None:
        self._show_device(PROCESSOR if preferences.device() == "cpu" else "the fastest device")

    def _show_device(self, title: str, warning: str = "") -> None:
        self.setText(escape_ampersands(f"Models run on {title}"))
        self.setToolTip(warning)

    def _show_news(self, news: DeviceInUse) -> None:
        self._show_device(news.title, news.warning)
        if news.warning and news.warning not in self._given_warnings:
            self._given_warnings.add(news.warning)
            self.warning.emit(news.warning)
