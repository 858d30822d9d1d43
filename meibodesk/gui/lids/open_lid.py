"""The open lid with its selection, and the settings that the lid tools share."""

from dataclasses import dataclass, field, replace

import shapely
from PySide6.QtWidgets import QWidget

from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.pointing import ShapeSelection
from meibodesk.gui.lids.correcting.redrawer import Redrawer
from meibodesk.gui.widgets.painting import OutlineStyle
from meibodesk.gui.workspaces.open_case import OpenCase
from meibodesk.gui.workspaces.tool import Pointer
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Shape
from meibodesk.lids.atrophy.plate import Plate
from meibodesk.lids.edits.changes import describe_changes
from meibodesk.lids.edits.scraps import without_new_scraps
from meibodesk.lids.edits.strokes import Brush
from meibodesk.lids.terms import Lid
from meibodesk.workflows.cases.editing import Edit
from meibodesk.workflows.lids.editing import LidEditor

NEEDS_EYELID = "First draw the eyelid, and say under Details whether it is the upper or the lower."
TOO_SMALL = "That was too small to keep."


@dataclass
class LidToolSettings:
    """What the user has set in the tool bars. It carries over from one lid to the next."""

    layer: Layer = Layer.GLANDS  # the layer that the tools draw on
    brush: Brush = field(default_factory=Brush)
    visible_layers: frozenset[Layer] = frozenset(Layer)
    style: OutlineStyle = field(default_factory=OutlineStyle)
    shows_numbers: bool = False
    shows_left_out: bool = False  # the part of the eyelid that the rule for atrophy leaves out


class OpenLid(OpenCase[Annotation]):
    """The open lid, which of its shapes are selected or pointed at, and the tools' settings."""

    def __init__(self, desk: Desk, dialog_parent: QWidget) -> None:
        super().__init__(desk, dialog_parent)
        self.settings = LidToolSettings()
        self.pointing = ShapeSelection()
        self.redrawer = Redrawer(desk, dialog_parent)
        self._pointed_editor: LidEditor | None = None
        desk.case_opened.connect(self._forget_pointing)
        desk.edited.connect(self._drop_deleted_from_selection)

    @property
    def editor(self) -> LidEditor | None:
        return self.desk.lid

    @property
    def annotation(self) -> Annotation:
        """The lid's outlines. They are empty while no lid is open."""
        return self.desk.annotation

    @property
    def upper_or_lower(self) -> Lid | None:
        """Which lid this is. None if that is unknown or no eyelid is drawn, as its margin then cannot be found."""
        if self.editor and self.annotation.eyelid:
            return self.editor.case.details.lid
        return None

    @property
    def plate(self) -> Plate:
        """Where the study takes the tarsal plate to be."""
        return self.editor.plate if self.editor else Plate.ESTIMATED

    def selected_shapes(self) -> list[Shape]:
        """Returns the selected shapes, without those on hidden layers."""
        selected = self.annotation.find(self.pointing.selection)
        return [shape for layer, shape in selected if layer in self.settings.visible_layers]

    def shapes_on_layer(self) -> tuple[Shape, ...]:
        """Returns the shapes on the layer that the tools draw on, or none if it is hidden."""
        if self.settings.layer in self.settings.visible_layers:
            return self.annotation.shapes(self.settings.layer)
        return ()

    def shape_at(self, pointer: Pointer, layer: Layer) -> Shape | None:
        """Returns the layer's nearest shape within the pointer's reach, and of equally near ones the smallest.

        Nothing is picked on a hidden layer.
        """
        if layer not in self.settings.visible_layers:
            return None
        point = shapely.Point(pointer.at)
        near = [shape for shape in self.annotation.shapes(layer) if shape.outline.distance(point) <= pointer.reach]
        return min(near, key=lambda shape: (shape.outline.distance(point), shape.outline.area), default=None)

    def apply(self, edit: Edit[Annotation]) -> bool:
        """Makes an edit as one undo step, without any scraps that it leaves, and says what it did."""
        editor = self.editor
        if editor is None:
            return False
        before = editor.annotation
        result = without_new_scraps(before, edit.result, editor.gland_width)
        if result is before and edit.result is not before:
            self.tell(TOO_SMALL)
            return False
        changed = super().apply(replace(edit, result=result))
        if changed:
            self.tell(_account_of(edit, before, result))
        return changed

    def _forget_pointing(self) -> None:
        if self.editor is not self._pointed_editor:  # the desk may have refused to leave the case
            self._pointed_editor = self.editor
            self.pointing.select([])
            self.pointing.hover(None)

    def _drop_deleted_from_selection(self) -> None:
        remaining = self.annotation.find(self.pointing.selection)
        self.pointing.select(shape.id for _, shape in remaining)


def _account_of(edit: Edit[Annotation], before: Annotation, result: Annotation) -> str:
    """Returns what to tell the user of an edit that has been made. `result` is the edit's own, less any scraps."""
    changes = describe_changes(before, result)
    account = f"{edit.summary}: {changes}." if changes else f"{edit.summary}."
    if result is not edit.result:
        account += " Scraps were cleared away."
    return account
