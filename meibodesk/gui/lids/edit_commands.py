"""The edits that a key or a menu makes, to the selected shapes or to the whole lid."""

from collections.abc import Callable, Collection

from PySide6.QtWidgets import QComboBox, QWidget

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.lids.open_lid import NEEDS_EYELID, OpenLid
from meibodesk.gui.lids.type_dialog import GlandTypeDialog
from meibodesk.gui.widgets.builders import label
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.ticks import MixedTicks
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.edits import basic as edits
from meibodesk.lids.edits.gland_ends import complete_glands
from meibodesk.lids.edits.new_glands import separate_pieces
from meibodesk.lids.edits.strokes import join
from meibodesk.lids.framing import edited_in_box
from meibodesk.lids.measuring.measurements import measure
from meibodesk.lids.terms import GlandType
from meibodesk.study.gland_marks import gland_marks
from meibodesk.wording import count_of
from meibodesk.workflows.cases.editing import Edit

UNGRADABLE_REASONS = ["Out of focus", "Glare", "Lid not everted enough", "Lid cut off by the frame", "Not a lid"]
NEEDS_GLAND = "Point at a gland, or select some."
NO_MARKS = "The lab has no marks of its own yet. The lab lead defines them in the File menu."

# A function that changes the shapes with these ids.
ShapesEdit = Callable[[Annotation, Collection[str]], Annotation]


class EditCommands:
    """The handlers of the Edit menu's actions for lids."""

    def __init__(self, owner: QWidget, lid: OpenLid, actions: Actions) -> None:
        self._owner = owner
        self._lid = lid
        actions.bind(
            owner,
            select_all=lambda: lid.pointing.select(self._all_gland_ids()),
            delete=lambda: self._edit_selection("Delete", edits.delete_shapes),
            join=lambda: self._edit_selection("Join", join),
            smooth=lambda: self._edit_selection("Smooth", edits.smooth_shapes),
            simplify=lambda: self._edit_selection("Simplify", edits.simplify_shapes),
            ghost=self._toggle_ghosts,
            gland_type=self._ask_for_types,
            mark_gland=self._ask_for_marks,
            complete=self._complete_glands,
            derive_atrophy=self._derive_atrophy,
            separate=self._separate_glands,
            renumber_glands=self._renumber_glands,
            confirm_none=self._confirm_layer_is_empty,
            ungradable=self._ask_why_ungradable,
        )

    def _all_gland_ids(self) -> list[str]:
        return [gland.id for gland in self._lid.annotation.glands]

    def _edit_selection(self, summary: str, change: ShapesEdit) -> None:
        ids = [shape.id for shape in self._lid.selected_shapes()]
        self._lid.apply(Edit(summary, change(self._lid.annotation, ids)))

    def _pointed_gland_ids(self) -> list[str]:
        """Returns the id of the gland under the pointer. If that is selected or there is none, the selected ones'."""
        pointing = self._lid.pointing
        pointed: Collection[str | None] = pointing.selection
        if pointing.hovered in self._all_gland_ids() and pointing.hovered not in pointing.selection:
            pointed = [pointing.hovered]
        return [gland_id for gland_id in self._all_gland_ids() if gland_id in pointed]

    def _toggle_ghosts(self) -> None:
        ids = self._pointed_gland_ids()
        toggled = edits.toggle_ghosts(self._lid.annotation, ids)
        summary = "Mark a ghost" if any(gland.ghost for _, gland in toggled.find(ids)) else "Mark as normal"
        self._lid.apply(Edit(summary, toggled, if_unchanged=NEEDS_GLAND))

    def _ask_for_types(self) -> None:
        """Lets the user overrule the types of the glands pointed at. The dialog starts from those that they share."""
        ids = self._pointed_gland_ids()
        editor = self._lid.editor
        if editor is None or not ids:
            self._lid.tell(NEEDS_GLAND)
            return
        glands = [gland for gland in measure(editor.annotation, editor.pixels).glands if gland.shape.id in ids]
        shared = frozenset(
            each for each in GlandType if glands and all(each in (gland.types or ()) for gland in glands)
        )
        dialog = GlandTypeDialog(self._owner, f"Type of {count_of(len(ids), 'gland')}", shared)
        if dialog.confirmed():
            self._lid.apply(Edit("Set the gland's type", edits.give_types(self._lid.annotation, ids, dialog.types())))

    def _ask_for_marks(self) -> None:
        """Lets the user give the lab's own marks to the glands pointed at, or take them off."""
        ids = self._pointed_gland_ids()
        held = [gland.marks for _, gland in self._lid.annotation.find(ids)]
        with self._lid.desk.study.reading() as db:
            meanings = dict(gland_marks(db))
        names = list(dict.fromkeys([*meanings, *sorted(frozenset[str]().union(*held))]))
        if not ids or not names:
            self._lid.tell(NEEDS_GLAND if names else NO_MARKS)
            return
        ticks = MixedTicks(names, held)
        for name, meaning in meanings.items():
            ticks.items_by_name[name].setText(f"{name}: {meaning}" if meaning else name)
        if Dialog(self._owner, f"Marks of {count_of(len(ids), 'gland')}", ticks, confirm="Save").confirmed():
            marked = edits.mark_glands(self._lid.annotation, ids, ticks.added, ticks.taken_off)
            self._lid.apply(Edit("Mark the gland", marked))

    def _complete_glands(self) -> None:
        """Extends the selected glands to the lid's margin, or all of them if none is selected."""
        upper_or_lower = self._lid.upper_or_lower
        if upper_or_lower is None:
            self._lid.tell(NEEDS_EYELID)
            return
        ids = self._lid.pointing.selection or self._all_gland_ids()
        completed = complete_glands(self._lid.annotation, ids, upper_or_lower)
        self._lid.apply(Edit("Complete glands", completed, if_unchanged="Nothing changed."))

    def _derive_atrophy(self) -> None:
        upper_or_lower = self._lid.upper_or_lower
        if upper_or_lower is None:
            self._lid.tell(NEEDS_EYELID)
            return
        derived = derive_atrophy(self._lid.annotation, upper_or_lower, self._lid.plate)
        self._lid.apply(Edit("Derive atrophy", derived, if_unchanged="Nothing changed."))

    def _separate_glands(self) -> None:
        if editor := self._lid.editor:
            separated = edited_in_box(editor.annotation, editor.case.framing.box, separate_pieces)
            self._lid.apply(Edit("Separate the glands", separated, if_unchanged="These glands are separate already."))

    def _renumber_glands(self) -> None:
        renumbered = edits.renumber_glands(self._lid.annotation)
        self._lid.apply(Edit("Renumber the glands", renumbered, if_unchanged="They are in order already."))

    def _confirm_layer_is_empty(self) -> None:
        layer = self._lid.settings.layer
        if layer is not Layer.UNREADABLE:
            self._lid.apply(Edit(f"No {layer}", edits.confirm_none(self._lid.annotation, layer)))

    def _ask_why_ungradable(self) -> None:
        """Marks the image ungradable for the reason that the user gives. An empty reason makes it gradable again."""
        question = "Why can this image not be graded?"
        suggestions = UNGRADABLE_REASONS
        if current_reason := self._lid.annotation.ungradable:
            question += "\nLeave the reason empty if it can."
            suggestions = [current_reason, "", *UNGRADABLE_REASONS]
        answer = QComboBox(editable=True)
        answer.addItems(suggestions)
        if Dialog(self._owner, "Ungradable", label(question), answer).confirmed():
            reason = answer.currentText().strip()
            summary = "Mark ungradable" if reason else "Mark gradable"
            self._lid.apply(Edit(summary, edits.set_ungradable(self._lid.annotation, reason)))
