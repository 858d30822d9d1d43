"""The dialog in which outlines from another program are checked and corrected before they are imported."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QListWidget, QWidget

from meibodesk.errors import FileError
from meibodesk.formats.outlines.labels import OutlineRole, meaning_of, words_of
from meibodesk.formats.pictures.images import read_picture
from meibodesk.gui.core.background import Background, run_in_steps
from meibodesk.gui.importing.outline_preview import OutlinePreview
from meibodesk.gui.importing.picture_choice import PictureChoice
from meibodesk.gui.importing.roles import ROLE_STYLES, role_choice
from meibodesk.gui.widgets.builders import (
    STRETCH,
    choose,
    chosen,
    column,
    fill_table,
    fit_height_to_rows,
    label,
    row,
    table,
)
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.display import Display
from meibodesk.wording import count_of
from meibodesk.workflows.importing.outlines.matching import Target
from meibodesk.workflows.importing.outlines.placing import PlacedOutline
from meibodesk.workflows.importing.outlines.survey import Survey
from meibodesk.workflows.importing.request import Import

MAX_LISTED_LABELS = 200
MAX_LISTED_REMARKS = 5000
# The table of labels scrolls once it has more rows than this.
MAX_VISIBLE_LABELS = 7
MAX_LABEL_COLUMN_WIDTH = 160
MAX_OUTLINE_TITLE_LENGTH = 30
UNKNOWN_LABEL_COLOUR = "#d55e00"
HAS_WORK = "a case of this name has people's work. If these outlines differ, you are offered them as a new version."


@dataclass(frozen=True)
class _Remark:
    """Something that is doubtful or cannot be used, with the picture and the outline that it is about, if any."""

    text: str
    target: Target | None = None
    outline_id: str = ""


def _remarks_on(
    survey: Survey, label_roles: dict[str, OutlineRole], outline_roles: dict[str, OutlineRole], target: Target
) -> list[_Remark]:
    """Returns the remarks on one picture's outlines, given the roles that the user chose. It runs in the background."""
    try:
        placement = survey.placement(target, label_roles, outline_roles)
    except FileError as error:
        return [_Remark(f"{target.name}: {error.cause}", target)]
    remarks = []
    if survey.may_have_work(target):
        remarks.append(_Remark(f"{target.name}: {HAS_WORK}", target))
    for path, cause in placement.faults:
        remarks.append(_Remark(f"{path.name}: not imported, as {cause}", target))
    for placed in placement.placed:
        if placed.doubt:
            remarks.append(_Remark(f"{target.name}: {placed.doubt_in_words}", target, placed.id))
    for path, unused in placement.unused_by_file():
        remarks.append(_Remark(f"{path.name}: not used: {unused}", target))
    for path, cut in placement.holes_by_file():
        remarks.append(_Remark(f"{path.name}: {cut}", target))
    return remarks


def _is_unknown(label_key: str) -> bool:
    """Returns whether a label has words, and none that MeiboDesk knows the meaning of."""
    words = words_of(label_key)
    return bool(words) and not meaning_of(words)


class _WheelBlocker(QObject):
    """Passes a drop-down box's wheel events on to its table, so that scrolling the labels changes no label's role."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is not QEvent.Type.Wheel:
            return False
        event.ignore()
        return True


class OutlinesDialog(Dialog):
    """Shows what each label is taken to mean, a preview of each picture, and what is doubtful or cannot be used.

    The user can give another role to a label, which holds for all its outlines, or to one outline. `request` returns
    the import with those choices. `messages` are about the files that belong to no picture, or could not be read.
    """

    def __init__(self, parent: QWidget, survey: Survey, request: Import, messages: list[str]) -> None:
        self._survey = survey
        self._targets = survey.targets  # The pictures that have outlines.
        self._request = request
        self._messages = messages
        # The user's choices, by label and by outline id. They are replaced, never changed, as a thread reads them.
        self._label_roles = dict(request.labels)
        self._outline_roles = dict(request.roles)
        self._remarks: list[_Remark] = []
        self._shown_outlines: list[PlacedOutline] = []
        self._selected_id = ""

        self.labels = table(["Label", "Outlines", "Is"])
        self.label_role_boxes: dict[str, QComboBox] = {}
        self._list_labels()
        self._remarks_heading = label(look="heading")
        self.remarks = QListWidget()
        self.remarks.setWordWrap(True)
        self.remarks.setSpacing(2)
        self.remarks.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pictures = PictureChoice([target.name for target in self._targets])
        self.preview = OutlinePreview()
        self._role_counts = label(look="faint")
        self._selection_text = label()
        outline_roles = [role for role in ROLE_STYLES if role is not OutlineRole.GUESS]
        self.role = role_choice(outline_roles, self._change_outline_role)

        body = self._lay_out()
        title = f"Import outlines for {count_of(len(self._targets), 'image')}"
        super().__init__(parent, title, body, confirm="Import", grow=body)
        self.resize(1180, 660)
        self.checking = Background(self)

        self.finished.connect(self.checking.stop)
        self.remarks.currentRowChanged.connect(self._go_to_remark)
        self.remarks.clicked.connect(lambda index: self._go_to_remark(index.row()))  # also the current row
        self.pictures.box.currentIndexChanged.connect(self._show_picture)
        self.preview.outline_clicked.connect(self._select_outline)
        self._show_picture()
        self._check_all_pictures()

    def request(self) -> Import:
        return replace(self._request, labels=self._label_roles, roles=self._outline_roles)

    def _lay_out(self) -> QHBoxLayout:
        """Returns the dialog's body: the labels and the remarks on the left, and the preview on the right."""
        left = QWidget()
        left.setFixedWidth(410)
        labels_heading = label("Labels", look="heading")
        left.setLayout(column(labels_heading, self.labels, self._remarks_heading, self.remarks, grow=self.remarks))
        below_preview = row(self._selection_text, self.role, STRETCH, self._role_counts)
        right = column(self.pictures, self.preview, below_preview, grow=self.preview)
        return row(left, right, spacing=16, grow=right)

    def _list_labels(self) -> None:
        """Fills the table of labels, with the commonest first. Each row ends in a box with that label's role."""
        labels = self._survey.labels
        commonest = labels.counts.most_common(MAX_LISTED_LABELS)
        fill_table(self.labels, [(key or "(unnamed)", f"{count:,}") for key, count in commonest])
        self.labels.setColumnWidth(0, min(self.labels.columnWidth(0), MAX_LABEL_COLUMN_WIDTH))

        wheel_blocker = _WheelBlocker(self.labels)
        for index, (key, _) in enumerate(commonest):
            box = role_choice(list(ROLE_STYLES), partial(self._change_label_role, key))
            chosen_earlier = labels.with_choices(self._label_roles).choice(key)
            choose(box, chosen_earlier or labels.roles[key])
            box.installEventFilter(wheel_blocker)
            self.label_role_boxes[key] = box
            self.labels.setCellWidget(index, 2, box)
            self.labels.setRowHeight(index, box.sizeHint().height() + 2)
            label_cell = self.labels.item(index, 0)
            if label_cell and _is_unknown(key):
                label_cell.setForeground(QColor(UNKNOWN_LABEL_COLOUR))

        visible_rows = range(min(MAX_VISIBLE_LABELS, len(commonest)))
        fit_height_to_rows(self.labels, sum(self.labels.rowHeight(index) for index in visible_rows))

    def _change_label_role(self, key: str) -> None:
        self._label_roles = self._label_roles | {key: chosen(self.label_role_boxes[key])}
        self._show_outlines()
        self._check_all_pictures()

    def _change_outline_role(self) -> None:
        role = chosen(self.role)
        self._outline_roles = self._outline_roles | {self._selected_id: role}
        self._show_outlines()
        # A remark on this outline is ticked off, not removed, so that the user keeps their place in the list.
        settled = f"✓ {self.pictures.box.currentText()}: {self._selection_text.text()} {role}"
        for index, remark in enumerate(self._remarks[:MAX_LISTED_REMARKS]):
            if remark.outline_id == self._selected_id:
                self.remarks.item(index).setText(settled)

    def _check_all_pictures(self) -> None:
        """Starts the list of remarks afresh, and has the remarks on each picture found in the background."""
        self._remarks = []
        self.remarks.clear()
        self._add_remarks([[_Remark(message) for message in self._messages]])
        check_picture = partial(_remarks_on, self._survey, self._label_roles, self._outline_roles)
        run_in_steps(self.checking, map(check_picture, self._targets), each=self._add_remarks, end=self._count_remarks)

    def _add_remarks(self, remarks_by_picture: list[list[_Remark]]) -> None:
        for remarks in remarks_by_picture:
            room = max(0, MAX_LISTED_REMARKS - len(self._remarks))
            self.remarks.addItems([remark.text for remark in remarks[:room]])
            self._remarks += remarks
        self._remarks_heading.setText("Checking…")

    def _count_remarks(self) -> None:
        if self._remarks:
            self._remarks_heading.setText(f"Doubtful or not used: {len(self._remarks):,}")
        else:
            self._remarks_heading.setText("Nothing is doubtful or unused")

    def _go_to_remark(self, index: int) -> None:
        """Shows the picture that a remark is about, with its outline selected."""
        if index < 0:  # The list has been emptied.
            return
        remark = self._remarks[index]
        if remark.target:
            self.pictures.box.setCurrentIndex(self._targets.index(remark.target))
            self._select_outline(remark.outline_id)

    @property
    def _current_target(self) -> Target:
        return self._targets[self.pictures.box.currentIndex()]

    def _show_picture(self) -> None:
        """Shows the chosen picture with its outlines, or says why it cannot be read."""
        try:
            pixels = read_picture(self._current_target.path).pixels
        except FileError as error:
            self.preview.message = error.cause
            self.preview.set_image(None)
        else:
            self.preview.set_image(Display().image(pixels))
        self.preview.fit()
        self._show_outlines()

    def _show_outlines(self) -> None:
        """Gives the current picture's outlines their roles afresh, and shows them with a count of each role."""
        try:
            placement = self._survey.placement(self._current_target, self._label_roles, self._outline_roles)
            self._shown_outlines = placement.placed
        except FileError:  # The list of remarks says why.
            self._shown_outlines = []
        roles = [placed.role for placed in self._shown_outlines]
        counts = [f"{style.title}: {roles.count(role)}" for role, style in ROLE_STYLES.items() if role in roles]
        self._role_counts.setText("   ".join(counts))
        self._select_outline(self._selected_id)

    def _select_outline(self, outline_id: str) -> None:
        """Selects the outline with this id. If the current picture has no such outline, none is selected."""
        self._selected_id = outline_id
        selected = next((placed for placed in self._shown_outlines if placed.id == outline_id), None)
        if selected:
            self._selection_text.setText(f"{selected.title[:MAX_OUTLINE_TITLE_LENGTH]} is")
            choose(self.role, selected.role)
        else:
            self._selection_text.setText("Click an outline to change what it is.")
        self.role.setVisible(selected is not None)
        self.preview.show_outlines(self._shown_outlines, outline_id)
