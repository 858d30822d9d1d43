"""The dialog in which the lead goes through the differences between two versions, and takes a side for each."""

from functools import partial
from itertools import combinations
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QWidget

from meibodesk.differences import Difference, Side
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.desk import Desk, Editor
from meibodesk.gui.review.settling.lid_panes import LidPanes
from meibodesk.gui.review.settling.panes import Comparison, Panes
from meibodesk.gui.review.settling.scan_panes import ScanPanes
from meibodesk.gui.widgets.builders import (
    button,
    check_box,
    choice,
    choose,
    chosen,
    column,
    escape_ampersands,
    fill_table,
    form,
    label,
    panel,
    row,
    set_headings,
    show_text,
    table,
)
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.theme import current_theme
from meibodesk.layers import Layer
from meibodesk.lids.measuring.suggested_grade import GRADES
from meibodesk.study.heads import Head
from meibodesk.wording import count_of, some_of
from meibodesk.workflows.lids.editing import LidEditor
from meibodesk.workflows.review.settling import Settlement

SIDE_PANEL_WIDTH_PX = 380
SHARE_OF_WINDOW = 0.96
TAKEN_MARK = "✓ "
HINT = "Or click a gland or a tooth in one of the upper pictures. S and W step, and 0 shows the whole."


class SettleDialog(Dialog):
    """Once it is confirmed, `settlement` has the result, and `grade` any grade by eye that goes with it."""

    def __init__(self, parent: QWidget, desk: Desk, editor: Editor) -> None:
        self._editor = editor
        background = Background(desk)
        self.panes: Panes[Any] = LidPanes(editor) if isinstance(editor, LidEditor) else ScanPanes(editor, background)
        self.pair = choice(_pairs(editor.versions), self._start)
        self.summary = label(look="heading", wrap=True)
        self.differences = table()
        self.differences.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.differences.horizontalHeader().setStretchLastSection(False)
        self._take_buttons = [button("", partial(self._take_and_go_on, side)) for side in Side]
        self._glands_buttons = [button("", partial(self._take_layer, Layer.GLANDS, side)) for side in Side]
        self._whole_buttons = [button("", partial(self._take_layer, None, side)) for side in Side]
        self.grades = choice(_grade_options(editor))
        self.bare = check_box("Hide the drawings (Q)")
        self.bare.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        caution = label(look="warning")

        self._form = form(
            {
                "Compare": self.pair,
                "Take this from": row(*self._take_buttons),
                "All glands from": row(*self._glands_buttons),
                "Everything from": row(*self._whole_buttons),
                "Grade by eye": self.grades,
            }
        )
        hint = label(HINT, look="faint", wrap=True)
        side_panel = panel(column(caution, self.summary, self.differences, self._form, hint, self.bare))
        side_panel.setFixedWidth(SIDE_PANEL_WIDTH_PX)
        body = row(self.panes, side_panel, spacing=12, grow=self.panes)
        super().__init__(parent, f"Settle {editor.case.name}", body, confirm="Settle", grow=body)
        self.resize(parent.window().size() * SHARE_OF_WINDOW)
        show_text(caution, _caution(editor))
        self._form.setRowVisible(self.pair, self.pair.count() > 1)
        self._form.setRowVisible(2, isinstance(editor, LidEditor))
        self._form.setRowVisible(self.grades, self.grades.count() > 0)
        choose(self.grades, _agreed_grade(editor))

        self.differences.currentCellChanged.connect(self._look_at_current)
        self.panes.picked.connect(self._pick)
        self.bare.toggled.connect(self._show_panes)
        self.finished.connect(background.forget)
        self.check = self._check_decided
        self.panes.setFocus()
        self._bind_keys()
        self._start()

    @property
    def grade(self) -> int | None:
        grade: int | None = chosen(self.grades)
        return grade

    @property
    def _current(self) -> Difference | None:
        position = self.differences.currentRow()
        return self.settlement.differences[position] if position >= 0 else None

    def _bind_keys(self) -> None:
        handlers = {
            "1": partial(self._take_and_go_on, Side.FIRST),
            "2": partial(self._take_and_go_on, Side.SECOND),
            "S; Down": partial(self._step, 1),
            "W; Up": partial(self._step, -1),
            "0": partial(self.panes.look_at, None),
            "Q": self.bare.toggle,
        }
        for keys, handler in handlers.items():
            shortcut = QShortcut(self)
            shortcut.setAutoRepeat(False)
            shortcut.setKeys(QKeySequence.listFromString(keys))
            shortcut.activated.connect(handler)

    def _start(self) -> None:
        """Begins on the chosen pair of versions, at their first disagreement."""
        self.settlement: Settlement[Any] = Settlement(self._editor, chosen(self.pair))
        names = self.settlement.names
        self.differences.setRowCount(0)
        set_headings(self.differences, ["", *names])
        for side, name in zip(Side, names, strict=True):
            self._take_buttons[side].setText(escape_ampersands(f"{name} ({side + 1})"))
            self._glands_buttons[side].setText(escape_ampersands(name))
            self._whole_buttons[side].setText(escape_ampersands(name))
            self.differences.horizontalHeader().setSectionResizeMode(side + 1, QHeaderView.ResizeMode.Stretch)
        self._show_choices()
        self._go_to_undecided()

    def _show_choices(self) -> None:
        """Lists the differences, with a tick at each side that is taken."""
        settlement = self.settlement
        rows = []
        for difference in settlement.differences:
            taken = settlement.side_of(difference)
            cells = [
                TAKEN_MARK + text if side is taken else text
                for side, text in zip(Side, difference.accounts, strict=True)
            ]
            rows.append([difference.title, *cells])
        fill_table(self.differences, rows)
        for position, difference in enumerate(settlement.differences):
            if title := self.differences.item(position, 0):
                title.setForeground(QColor(self._colour_of(difference)))
        self.summary.setText(_summary(settlement))
        self._show_panes()

    def _colour_of(self, difference: Difference) -> str:
        theme = current_theme()
        if self.settlement.side_of(difference) is None:
            return theme.caution
        return theme.text if difference.usual is None else theme.faint

    def _show_panes(self) -> None:
        settlement = self.settlement
        comparison = Comparison(
            names=settlement.names,
            versions=settlement.versions,
            differences=settlement.differences,
            undecided=settlement.undecided,
            current=self._current,
            result=settlement.result,
            hides_drawings=self.bare.isChecked(),
        )
        self.panes.show_comparison(comparison)
        for take in self._take_buttons:
            take.setEnabled(self._current is not None)

    def _look_at_current(self) -> None:
        self._show_panes()
        self.panes.look_at(self._current)

    def _step(self, direction: int) -> None:
        if count := self.differences.rowCount():
            position = self.differences.currentRow()
            self.differences.setCurrentCell((position + direction) % count if position >= 0 else 0, 0)

    def _go_to_undecided(self) -> None:
        """Goes to the first disagreement that is left or, with none, shows the whole."""
        undecided = self.settlement.undecided
        self.differences.setCurrentCell(self.settlement.differences.index(undecided[0]) if undecided else -1, 0)
        self._look_at_current()

    def _take_and_go_on(self, side: Side) -> None:
        if current := self._current:
            was_undecided = current in self.settlement.undecided
            self.settlement.take(current, side)
            self._show_choices()
            if was_undecided:
                self._go_to_undecided()

    def _take_layer(self, layer: Layer | None, side: Side) -> None:
        self.settlement.take_layer(layer, side)
        self._show_choices()
        self._go_to_undecided()

    def _pick(self, difference: Difference, side: Side | None) -> None:
        """Makes a clicked difference the current one, where it is on screen, and takes the side that was clicked."""
        if side is not None:
            self.settlement.take(difference, side)
        self.differences.currentCellChanged.disconnect(self._look_at_current)
        self.differences.setCurrentCell(self.settlement.differences.index(difference), 0)
        self.differences.currentCellChanged.connect(self._look_at_current)
        self._show_choices()

    def _check_decided(self) -> None:
        if undecided := self.settlement.undecided:
            self._go_to_undecided()
            raise ValueError(f"Take a side first for {count_of(len(undecided), 'disagreement')}.")
        if self.grades.count() and self.grade is None:
            raise ValueError("The readers' grades by eye differ. Choose the one that stands.")


def _pairs(versions: list[Head]) -> dict[str, tuple[Head, Head]]:
    """Returns every two of the versions, by a title. One person may have several, so each is numbered."""
    return {
        f"{first + 1}. {versions[first].author} and {second + 1}. {versions[second].author}": (
            versions[first],
            versions[second],
        )
        for first, second in combinations(range(len(versions)), 2)
    }


def _readers_grades(editor: Editor) -> dict[str, int]:
    authors = {head.author for head in editor.versions}
    return {name: grade for name, grade in editor.view.grades.items() if name in authors}


def _grade_options(editor: Editor) -> dict[str, int | None]:
    """Returns the grades with the names of those who gave each. There are none to choose if no reader graded."""
    given = _readers_grades(editor)
    if not given:
        return {}
    options: dict[str, int | None] = {"Choose…": None}
    for grade in GRADES:
        names = [name for name in given if given[name] == grade]
        if grade == editor.case.details.clinician_grade:
            names.append("the case now")
        options[f"{grade} ({some_of(names)})" if names else str(grade)] = grade
    return options


def _agreed_grade(editor: Editor) -> int | None:
    """Returns the grade that the readers and the case all have, if they do."""
    grades = {*_readers_grades(editor).values(), editor.case.details.clinician_grade} - {None}
    return grades.pop() if len(grades) == 1 else None


def _caution(editor: Editor) -> str:
    sentences = []
    if waited_for := editor.view.unsubmitted_readers:
        sentences.append(f"Not submitted yet by {some_of(waited_for)}. Settling ends the blind reading.")
    if len(editor.versions) > 2:
        sentences.append(f"Settling between two sets the rest of the {len(editor.versions)} versions aside.")
    return " ".join(sentences)


def _summary(settlement: Settlement[Any]) -> str:
    if not settlement.differences:
        return "The two versions are the same."
    slight_count = sum(difference.usual is not None for difference in settlement.differences)
    disagreements = count_of(len(settlement.differences) - slight_count, "disagreement")
    summary = f"{disagreements}, {len(settlement.undecided)} still to decide."
    return f"{summary} {count_of(slight_count, 'slight difference')} in grey." if slight_count else summary
