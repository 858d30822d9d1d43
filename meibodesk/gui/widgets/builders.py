"""Short ways to build the widgets and layouts that every page uses.

Text that is given to these is shown as it is. It may be a user's, so it is never read as markup.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QAction, QStatusTipEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QCompleter,
    QFormLayout,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QTableView,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from meibodesk.wording import display_text

Box = TypeVar("Box", bound=QBoxLayout)


class Stretch:
    """Empty space in a row or a column. It takes the spare room, and so pushes its neighbours apart."""


STRETCH = Stretch()
Part = QWidget | QLayout | Stretch  # of a row or a column

# Labels with these looks are boxes that hold sentences, so they always wrap.
_BOXED_LOOKS = ("warning", "good", "note")


def label(text: str = "", look: str = "", wrap: bool = False) -> QLabel:
    """Returns a label. `look` names a style in resources/styles/window.qss, such as "heading" or "faint"."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap or look in _BOXED_LOOKS)
    widget.setProperty("look", look)
    return widget


def show_text(target: QLabel, text: str, look: str | None = None) -> None:
    """Sets a label's text, and its look if one is given. A label with no text is hidden, so that it takes no room."""
    target.setText(text)
    target.setVisible(bool(text))
    if look is not None and look != target.property("look"):
        target.setProperty("look", look)
        # Qt does not restyle a widget by itself when a property changes, and a label keeps its padding until told.
        target.style().unpolish(target)
        target.style().polish(target)
        QApplication.sendEvent(target, QEvent(QEvent.Type.StyleChange))


def tell(widget: QWidget, message: str) -> None:
    """Shows a message in the status line of the widget's window."""
    QApplication.sendEvent(widget, QStatusTipEvent(message))


def escape_ampersands(text: str) -> str:
    """Escapes the ampersands in text for a button or a menu, where Qt would take one to mark a shortcut key."""
    return text.replace("&", "&&")


def button(text: str, clicked: Callable[[], object], primary: bool = False) -> QPushButton:
    """Returns a button that a click does not give the focus to. A `primary` button has the accent colour."""
    widget = QPushButton(escape_ampersands(text))
    widget.setProperty("primary", primary)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: clicked())  # The lambda drops the argument that Qt passes.
    return widget


def action_button(action: QAction, text: str = "", primary: bool = False) -> QPushButton:
    """Returns a button that triggers an action, and is enabled whenever the action is."""
    widget = button(text or action.text(), action.trigger, primary=primary)
    widget.setToolTip(action.toolTip())
    widget.setEnabled(action.isEnabled())
    action.enabledChanged.connect(widget.setEnabled)
    return widget


def check_box(text: str, enabled: bool = True) -> QCheckBox:
    widget = QCheckBox(escape_ampersands(text))
    widget.setEnabled(enabled)
    return widget


@dataclass(eq=False)
class _OptionValue:
    """Wraps the value of a drop-down box's option. Unwrapped, an enumeration would come back from Qt as plain text."""

    value: Any


def choice(options: Mapping[str, Any] | Iterable[str], chosen: Callable[[], object] | None = None) -> QComboBox:
    """Returns a drop-down box of `options`, as `set_options` takes them.

    The callback `chosen` runs when the user picks an option, and not when the program does.
    """
    box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.setMinimumContentsLength(8)
    set_options(box, options)
    if chosen:
        box.activated.connect(lambda: chosen())
    return box


def set_options(box: QComboBox, options: Mapping[str, Any] | Iterable[str]) -> None:
    """Replaces the options of a drop-down box, and keeps the current choice if its text is still among them.

    A mapping gives the value of each text. Otherwise each text is its own value.
    """
    previous_text = box.currentText()
    box.clear()
    for text in options:
        value = options[text] if isinstance(options, Mapping) else text
        box.addItem(text, _OptionValue(value))
    box.setCurrentIndex(max(0, box.findText(previous_text)))


def chosen(box: QComboBox) -> Any:
    """Returns the value of a drop-down box's current option, or None if it has no options."""
    return box.currentData().value if box.count() else None


def choose(box: QComboBox, value: Any) -> None:
    """Selects the option that has this value, or else the first option."""
    for index in range(box.count()):
        if box.itemData(index).value == value:
            box.setCurrentIndex(index)
            return
    box.setCurrentIndex(0)


def row(*parts: Part, margin: int = 0, spacing: int = 6, grow: Part | None = None) -> QHBoxLayout:
    """Lays parts out from left to right. The part named as `grow` takes the spare width."""
    return _fill_box(QHBoxLayout(), parts, margin, spacing, grow)


def column(*parts: Part, margin: int = 0, spacing: int = 6, grow: Part | None = None) -> QVBoxLayout:
    """Lays parts out from top to bottom. The part named as `grow` takes the spare height."""
    return _fill_box(QVBoxLayout(), parts, margin, spacing, grow)


def _fill_box(box: Box, parts: Iterable[Part], margin: int, spacing: int, grow: Part | None) -> Box:
    """Adds the parts of a row or a column to its layout, and returns that layout."""
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(spacing)
    for part in parts:
        stretch_factor = 1 if part is grow else 0
        if isinstance(part, Stretch):
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part, stretch_factor)
        else:
            box.addWidget(part, stretch_factor)
    return box


def grid(across: int, down: int) -> QGridLayout:
    """Returns an empty grid with these gaps, in pixels, between its columns and between its rows."""
    layout = QGridLayout()
    layout.setHorizontalSpacing(across)
    layout.setVerticalSpacing(down)
    return layout


def form(fields: Mapping[str, QWidget | QLayout]) -> QFormLayout:
    """Lays fields out beside their titles."""
    layout = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field in fields.items():
        layout.addRow(label(title), field)
    return layout


def panel(layout: QLayout, name: str = "") -> QFrame:
    """Wraps a layout in a widget. `name` is the object name by which the style sheet finds it."""
    frame = QFrame()
    frame.setObjectName(name)
    frame.setLayout(layout)
    return frame


def make_native(widget: QWidget) -> None:
    """Gives a widget a native window of its own, and leaves its parents and its siblings without one."""
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings)
    widget.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
    widget.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)


def editable_choice(options: Sequence[str], placeholder: str = "") -> QComboBox:
    """Returns an empty drop-down box, in which anything can be typed."""
    box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
    box.addItems(list(options))
    if completer := box.completer():  # otherwise it would finish a new name as an old one
        completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
    box.setCurrentText("")
    if field := box.lineEdit():
        field.setPlaceholderText(placeholder)
    return box


def spacer() -> QWidget:
    """Returns an empty widget that takes the spare width of a toolbar."""
    widget = QWidget()
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    return widget


def table(headings: Sequence[str] = ()) -> QTableWidget:
    """Returns an empty, read-only table, whose rows are set with `fill_table`."""
    widget = QTableWidget(0, len(headings))
    widget.setHorizontalHeaderLabels(list(headings))
    style_as_list(widget)
    return widget


def set_headings(target: QTableWidget, headings: Sequence[str]) -> None:
    """Gives a table one column for each heading."""
    target.setColumnCount(len(headings))
    target.setHorizontalHeaderLabels(list(headings))


def style_as_list(view: QTableView) -> None:
    """Makes a table behave as a list: it is read-only, has no grid, and has one whole row selected at a time."""
    view.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    view.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
    view.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
    view.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.verticalHeader().hide()
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 8)
    header = view.horizontalHeader()
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    header.setHighlightSections(False)
    header.setStretchLastSection(True)
    header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
    header.setMinimumSectionSize(20)


def fill_table(
    target: QTableWidget, rows: Sequence[Sequence[object]], fit_height: bool = False, padding: int = 14
) -> None:
    """Replaces a table's rows, and makes each column `padding` pixels wider than its text.

    With `fit_height`, the table becomes just tall enough to show all its rows.
    """
    target.setRowCount(len(rows))
    for row_index, values in enumerate(rows):
        for column_index, value in enumerate(values):
            target.setItem(row_index, column_index, QTableWidgetItem(display_text(value)))
    target.resizeColumnsToContents()
    for column_index in range(target.columnCount() - 1):  # The last column stretches by itself.
        target.setColumnWidth(column_index, target.columnWidth(column_index) + padding)
    if fit_height:
        fit_height_to_rows(target, target.verticalHeader().length())


def fit_height_to_rows(target: QTableView, rows_height: int) -> None:
    """Fixes a table's height at that of its header, its frame, and `rows_height` pixels of rows."""
    frame_height = 4
    target.setFixedHeight(target.horizontalHeader().sizeHint().height() + rows_height + frame_height)


def single_shot_timer(parent: QObject, on_timeout: Callable[[], object], interval_ms: int = 0) -> QTimer:
    """Returns a stopped timer that fires once after each start. Starting it while it runs postpones it."""
    timer = QTimer(parent, singleShot=True, interval=interval_ms)
    timer.timeout.connect(on_timeout)
    return timer
