"""What the Annotate page needs from the workspace of any kind of case."""

from abc import abstractmethod

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from meibodesk.concerns import Concern
from meibodesk.gui.core.action_table import Needs
from meibodesk.gui.workspaces.open_case import HeldKeys, NamedVersion


class Workspace(QWidget):
    """The canvas and tool bars for one kind of case. Its `panel` goes in a tab beside it, under `panel_title`.

    A workspace binds the actions of its own kind. The page binds those that all kinds share, and calls these methods.
    """

    needs_changed = Signal()  # `needs_met` may have changed
    panel: QWidget
    panel_title: str

    @property
    @abstractmethod
    def needs_met(self) -> Needs:
        """The needs of actions that this workspace meets: its kind of case, and a selection if it has one."""

    @abstractmethod
    def cancel_gesture(self) -> bool:
        """Abandons the gesture that is under way, and returns whether there was one."""

    @abstractmethod
    def finish_gesture(self) -> bool:
        """Completes a gesture of several clicks. Returns whether any gesture was under way, even a drag."""

    def clear_selection(self) -> None:
        """Selects nothing, in a workspace that has a selection."""

    @abstractmethod
    def point_at(self, concern: Concern) -> None:
        """Shows the place of something that looks wrong, if it has one."""

    @abstractmethod
    def zoom_by(self, factor: float) -> None: ...

    @abstractmethod
    def fit(self) -> None:
        """Zooms so that the lid or the scan fills the canvas."""

    @abstractmethod
    def resize_brush(self, direction: int) -> None:
        """Makes the brush a step wider for a direction of 1, or a step narrower for -1."""

    @abstractmethod
    def hold(self, held: HeldKeys) -> None:
        """Enters or leaves the modes that last while a key is held."""

    @abstractmethod
    def compare_with(self, version: NamedVersion | None) -> None:
        """Shows where the open case differs from another version of it. None stops comparing."""
