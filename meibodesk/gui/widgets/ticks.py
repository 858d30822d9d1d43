"""Tick boxes for labels that several things may each have or lack."""

from collections.abc import Collection, Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem


class MixedTicks(QListWidget):
    """Lists `names`. One that only some of the `holders` have starts half ticked, and then changes none of them."""

    def __init__(self, names: Iterable[str], holders: Sequence[Collection[str]]) -> None:
        super().__init__()
        self.setWordWrap(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.items_by_name: dict[str, QListWidgetItem] = {}
        self._first_states = {name: _state_of(name, holders) for name in names}
        for name, state in self._first_states.items():
            self.items_by_name[name] = QListWidgetItem(name, self)
            self.items_by_name[name].setCheckState(state)

    @property
    def added(self) -> list[str]:
        return self._changed_to(Qt.CheckState.Checked)

    @property
    def taken_off(self) -> list[str]:
        return self._changed_to(Qt.CheckState.Unchecked)

    def _changed_to(self, state: Qt.CheckState) -> list[str]:
        in_state = [name for name, item in self.items_by_name.items() if item.checkState() is state]
        return [name for name in in_state if self._first_states[name] is not state]


def _state_of(name: str, holders: Sequence[Collection[str]]) -> Qt.CheckState:
    count = sum(name in holder for holder in holders)
    if count == 0:
        return Qt.CheckState.Unchecked
    return Qt.CheckState.Checked if count == len(holders) else Qt.CheckState.PartiallyChecked
