"""The dialog that shows how some masks would be read, and lets one click change that."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QButtonGroup, QCheckBox, QGridLayout, QRadioButton, QWidget

from meibodesk.errors import FileError
from meibodesk.formats.masks.levels import Levels
from meibodesk.formats.masks.readings import MASK_ROLES, OTHER, MaskValue, Reading
from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.formats.pictures.images import read_picture
from meibodesk.gui.importing.mask_preview import MaskPreview
from meibodesk.gui.importing.picture_choice import PictureChoice
from meibodesk.gui.importing.roles import ROLE_STYLES, swatch
from meibodesk.gui.widgets.builders import STRETCH, button, column, grid, label, row
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.display import Display
from meibodesk.wording import count_of
from meibodesk.workflows.importing.masks.questions import MaskQuestion, MaskQuestions
from meibodesk.workflows.importing.request import MaskFrame

VALUE_TITLES = {"0": "Black (0)", "255": "White (255)", "transparent": "Transparent", OTHER: "All other values"}


class MaskDialog(Dialog):
    """Asks one of an import's questions about masks. `choice` is the answer, for all the masks of that question."""

    def __init__(self, parent: QWidget, questions: MaskQuestions, question: MaskQuestion) -> None:
        self._questions = questions
        self._question = question
        self._levels: Levels | None = None  # of the mask that is shown, unless it cannot be read
        self.choice = question.guess

        self.pictures = PictureChoice([picture.target.name for picture in question.pictures])
        self.preview = MaskPreview()
        self.role_buttons: dict[MaskValue, QRadioButton] = {}
        swap_button = button("Swap", self._swap_roles)
        self.turn = QCheckBox("Turn the mask as its image is turned")
        self.turn.setChecked(self.choice.frame is MaskFrame.STORED)

        heading = label(_heading_of(question), look="heading")
        reason = label(f"Check that the colours fit the image. About this mask: {question.reason}.", wrap=True)
        roles = row(self._lay_out_roles(), swap_button, STRETCH, spacing=24)
        body = column(heading, reason, self.pictures, self.preview, roles, self.turn, spacing=8, grow=self.preview)
        is_last = question is questions.found[-1]
        super().__init__(parent, "What the masks mark", body, confirm="Import" if is_last else "Next", grow=body)
        self.resize(860, 680)
        swap_button.setVisible(len(self.choice.values) == 2)
        self.pictures.setVisible(len(question.pictures) > 1)
        self.turn.setVisible(self.choice.frame is not None)

        self.pictures.box.currentIndexChanged.connect(self._show_picture)
        self.turn.toggled.connect(self._change_frame)
        self._show_picture()

    def _lay_out_roles(self) -> QGridLayout:
        """Returns a row for each of the mask's values, with a button for each role."""
        layout = grid(across=18, down=8)
        for line, (value, _) in enumerate(self.choice.values):
            layout.addWidget(label(_title_of(value)), line, 0)
            group = QButtonGroup(layout)
            for place, (word, role) in enumerate(MASK_ROLES.items(), 1):
                role_button = QRadioButton(word.capitalize())
                if role is not OutlineRole.SKIP:
                    role_button.setIcon(swatch(ROLE_STYLES[role].colour))
                role_button.clicked.connect(partial(self._change_role, MaskValue(value, role)))
                group.addButton(role_button)
                layout.addWidget(role_button, line, place)
                self.role_buttons[MaskValue(value, role)] = role_button
        return layout

    def _change_role(self, changed: MaskValue) -> None:
        values = (changed if old.value == changed.value else old for old in self.choice.values)
        self.choice = replace(self.choice, values=tuple(values))
        self._show_reading()

    def _swap_roles(self) -> None:
        first, second = self.choice.values
        swapped = (first._replace(role=second.role), second._replace(role=first.role))
        self.choice = replace(self.choice, values=swapped)
        self._show_reading()

    def _change_frame(self, is_turned: bool) -> None:
        self.choice = replace(self.choice, frame=MaskFrame.STORED if is_turned else MaskFrame.UPRIGHT)
        self._show_picture()

    def _show_picture(self) -> None:
        """Shows the chosen picture with its mask, or says why either cannot be read."""
        picture = self._question.pictures[self.pictures.box.currentIndex()]
        try:
            self._levels = self._questions.levels_on(picture, self.choice)
            self.preview.set_image(Display().image(read_picture(picture.target.path).pixels))
        except FileError as error:
            self._levels = None
            self.preview.message = str(error)
            self.preview.set_image(None)
        self.preview.fit()
        self._show_reading()

    def _show_reading(self) -> None:
        for value in self.choice.values:
            self.role_buttons[value].setChecked(True)
        if self._levels:
            self.preview.show_mask(self._levels, Reading(self.choice.values))


def _heading_of(question: MaskQuestion) -> str:
    path = question.pictures[0].mask.path
    heading = f"{path.parent.name}/{path.name}"
    if len(question.pictures) > 1:
        heading += f" and {count_of(len(question.pictures) - 1, 'more mask')} like it"
    return heading


def _title_of(value: str) -> str:
    if value in VALUE_TITLES:
        return VALUE_TITLES[value]
    return f"Colour {value}" if value.startswith("#") else f"Value {value}"
