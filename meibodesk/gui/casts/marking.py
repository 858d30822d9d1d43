"""The marks that a person puts on a picture of a jaw, or corrects there."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QMenu, QWidget

from meibodesk.arrays import Array
from meibodesk.gui.widgets.builders import button, label, row
from meibodesk.jaws.fitting import mark_edits
from meibodesk.jaws.fitting.marks import HIDDEN, Mark, ToothMarks
from meibodesk.jaws.fitting.result import Presence, Reconstruction, Tooth
from meibodesk.jaws.numbering import Jaw, name_of
from meibodesk.jaws.reconstruction.depth_views import numbers_of
from meibodesk.wording import count_of


@dataclass(frozen=True)
class _State:
    """What the person has said of each tooth, and the teeth that they have yet to be asked for."""

    corrections: ToothMarks = field(default_factory=dict)
    to_place: tuple[int, ...] = ()


class Marking(QWidget):
    """Keeps a person's marks. While teeth are being placed, it shows as a bar that asks for them one by one."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.jaw = Jaw.UPPER
        self._found: dict[int, Mark] = {}  # by the networks
        self._state = _State()
        self._undo_states: list[_State] = []
        self._is_dragging = False
        self.prompt = label(wrap=True)
        absent = button("It is absent", partial(self._answer, None))
        hidden = button("It does not show", partial(self._answer, HIDDEN))
        self.setLayout(row(self.prompt, absent, hidden, grow=self.prompt))
        self.hide()

    @property
    def marks(self) -> ToothMarks:
        return {**self._found, **self._state.corrections}

    @property
    def is_edited(self) -> bool:
        return bool(self._state.corrections)

    @property
    def is_placing(self) -> bool:
        return bool(self._state.to_place)

    def teeth_to_show(self, result: Reconstruction | None) -> list[Tooth]:
        """Returns the marks, with the result's other teeth where they would be. While placing, those are in the way."""
        of_result = {tooth.number: tooth for tooth in result.teeth} if result and not self.is_placing else {}
        placed = {
            number: Tooth(number, Presence.MARKED, np.array(mark))
            for number, mark in self.marks.items()
            if isinstance(mark, tuple)
        }
        return list((of_result | placed).values())

    def clear(self) -> None:
        self._found = {}
        self._start_from(_State())

    def begin_with(self, found: Reconstruction | None, jaw: Jaw) -> None:
        """Goes on from the teeth that the networks have `found`. With none, it asks for each tooth in turn."""
        had_found = bool(self._found)
        state = self._state
        self._found = {}
        for tooth in found.teeth if found else []:
            if tooth.finding is Presence.ABSENT:
                self._found[tooth.number] = None
            elif tooth.finding is Presence.SEEN and tooth.mark is not None:
                self._found[tooth.number] = _position(tooth.mark)
        waiting = mark_edits.on_jaw(dict.fromkeys(state.to_place), jaw)
        corrections = mark_edits.on_jaw(state.corrections, jaw)
        if jaw is not self.jaw and not had_found:  # these were asked for by the patient's own left and right
            waiting = mark_edits.with_sides_swapped(waiting)
            corrections = mark_edits.with_sides_swapped(corrections)
        to_place = tuple(waiting)
        if self._found:
            to_place = ()
        elif had_found or not corrections:
            to_place = tuple(number for number in numbers_of(jaw)[1:].tolist() if number not in corrections)
        self.jaw = jaw
        self._start_from(_State(corrections, to_place))

    def swap_sides(self) -> None:
        to_place = tuple(mark_edits.with_sides_swapped(dict.fromkeys(self._state.to_place)))
        self._found = dict(mark_edits.with_sides_swapped(self._found))
        self._start_from(_State(mark_edits.with_sides_swapped(self._state.corrections), to_place))

    def place(self, position: Array) -> None:
        """Puts the tooth that is being asked for there, if one is."""
        if self.is_placing:
            self._answer(_position(position))

    def drag(self, number: int, position: Array) -> None:
        if self._is_dragging:  # a whole drag is one step to undo
            self._state = self._undo_states.pop()
        self._is_dragging = True
        self._correct({number: _position(position)})

    def drop(self) -> None:
        self._is_dragging = False

    def undo(self) -> None:
        if self._undo_states and not self._is_dragging:
            self._state = self._undo_states.pop()
            self._announce()

    def show_menu(self, tooth: Tooth, place: QPoint) -> None:
        menu = self.menu_for(tooth)
        menu.exec(place)
        menu.deleteLater()

    def menu_for(self, tooth: Tooth) -> QMenu:
        assert tooth.mark is not None
        menu = QMenu(self)
        is_marked = tooth.finding in (Presence.SEEN, Presence.MARKED)
        if not is_marked:
            menu.addAction(f"{tooth.number} is there", partial(self._correct, {tooth.number: _position(tooth.mark)}))
        if tooth.finding is not Presence.ABSENT:
            menu.addAction(f"{tooth.number} is absent", partial(self._correct, {tooth.number: None}))
        if is_marked:
            numbers = menu.addMenu("Renumber as, pushing others along")
            for number in numbers_of(self.jaw)[1:].tolist():
                title = self._title_of_renumbering(tooth.number, number)
                action = numbers.addAction(title, partial(self._renumber, tooth.number, number))
                action.setEnabled(number != tooth.number)
        return menu

    def _title_of_renumbering(self, old: int, new: int) -> str:
        """Names the new number, and says if it would push marks off the end of the arch."""
        dropped = _count_placed(self.marks) - _count_placed(mark_edits.renumbered(self.marks, old, new))
        warning = f" (drops {count_of(dropped, 'mark')})" if dropped else ""
        return f"{new}, {name_of(new)}{warning}"

    def _renumber(self, old: int, new: int) -> None:
        before = self.marks
        after = mark_edits.renumbered(before, old, new)
        self._correct({number: at for number, at in after.items() if number not in before or before[number] != at})

    def _answer(self, mark: Mark) -> None:
        self._correct({self._state.to_place[0]: mark})

    def _correct(self, changes: ToothMarks) -> None:
        to_place = tuple(number for number in self._state.to_place if number not in changes)
        self._go_to(_State({**self._state.corrections, **changes}, to_place))

    def _go_to(self, state: _State) -> None:
        self._undo_states.append(self._state)
        self._state = state
        self._announce()

    def _start_from(self, state: _State) -> None:
        self._undo_states = []
        self._is_dragging = False
        self._state = state
        self._announce()

    def _announce(self) -> None:
        self.setVisible(self.is_placing)
        if self.is_placing:
            number = self._state.to_place[0]
            self.prompt.setText(f"Click the middle of {number}, the {name_of(number)}.")
        self.changed.emit()


def _count_placed(marks: ToothMarks) -> int:
    return sum(isinstance(mark, tuple) for mark in marks.values())


def _position(point: Array) -> tuple[float, float]:
    return float(point[0]), float(point[1])
