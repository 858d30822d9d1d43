"""How the roles that an imported outline can have are named, coloured and offered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QComboBox

from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.gui.widgets.builders import choice
from meibodesk.layers import Layer
from meibodesk.lids.marks import GHOST_COLOUR, LAYER_COLOURS


@dataclass(frozen=True)
class RoleStyle:
    """A role's title, and the look of its outlines in the preview. A `hollow` outline has a bold edge and no fill."""

    title: str
    colour: str
    hollow: bool = False
    dashed: bool = False


ROLE_STYLES = {
    OutlineRole.GLAND: RoleStyle("Gland", LAYER_COLOURS[Layer.GLANDS]),
    OutlineRole.GHOST: RoleStyle("Ghost gland", GHOST_COLOUR, dashed=True),
    OutlineRole.EYELID: RoleStyle("Eyelid", LAYER_COLOURS[Layer.EYELID], hollow=True),
    OutlineRole.ATROPHY: RoleStyle("Atrophy", LAYER_COLOURS[Layer.ATROPHY]),
    OutlineRole.UNREADABLE: RoleStyle("Unreadable area", LAYER_COLOURS[Layer.UNREADABLE]),
    OutlineRole.TRACED: RoleStyle("Traced region", "#00b37e", hollow=True),
    OutlineRole.HOLE: RoleStyle("Hole", "#ffffff", hollow=True, dashed=True),
    OutlineRole.SKIP: RoleStyle("Leave out", "#777777", hollow=True, dashed=True),
    # Only a label has this role. Each of its outlines is then given one of the others.
    OutlineRole.GUESS: RoleStyle("Guess by shape", "transparent"),
}


def role_choice(roles: Sequence[OutlineRole], changed: Callable[[], object]) -> QComboBox:
    """Returns a drop-down box of roles, each with a swatch of its colour in the preview."""
    box = choice({ROLE_STYLES[role].title: role for role in roles}, changed)
    box.setMinimumContentsLength(14)
    for index, role in enumerate(roles):
        box.setItemIcon(index, swatch(ROLE_STYLES[role].colour))
    return box


def swatch(colour: str) -> QIcon:
    square = QPixmap(10, 10)
    square.fill(QColor(colour))
    return QIcon(square)
