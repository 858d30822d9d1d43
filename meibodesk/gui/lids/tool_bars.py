"""The bars round a lid's canvas: the tools beside it, their settings above it and a hint below it."""

from dataclasses import replace

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSpinBox, QToolBar, QToolButton

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.lids.assistant import AssistantRunner
from meibodesk.gui.lids.canvas import LidCanvas
from meibodesk.gui.lids.correcting.gland_size import GlandSizeSlider
from meibodesk.gui.lids.display_button import DisplayButton
from meibodesk.gui.lids.open_lid import OpenLid
from meibodesk.gui.lids.plugin_choices import AssistantChoice, PreDrawerChoice
from meibodesk.gui.lids.tools.table import LID_TOOLS
from meibodesk.gui.widgets.builders import choice, choose, chosen, label, spacer
from meibodesk.gui.widgets.theme import icon
from meibodesk.layers import Layer
from meibodesk.lids.marks import LAYER_COLOURS

MAX_BRUSH_WIDTH_PX = 400
# Each press of [ or ] changes the brush's width by one part in this many, and by at least a pixel.
BRUSH_STEP_DIVISOR = 8
SIDE_ICON_SIZE = QSize(22, 22)
TOP_ICON_SIZE = QSize(20, 20)
LAYER_DOT_SIZE = QSize(11, 11)
# The actions that are turned on whenever a study is opened.
INITIALLY_ON = ("tool.select", "layer.glands", "keep_off", "keep_inside", "show.glands", "show.eyelid", "show.atrophy")
VIEW_ONLY_HINT = "View only. Click a gland to find its row."


class LidToolBars:
    """The widgets round the canvas, which the workspace lays out. They choose the tool and set `lid.settings`."""

    def __init__(self, lid: OpenLid, canvas: LidCanvas, assistant: AssistantRunner, actions: Actions) -> None:
        self._lid = lid
        self._canvas = canvas
        self._assistant_runner = assistant
        self._actions = actions
        self._user_set_brush_width = False
        self._own_layer: Layer | None = None  # of a tool that works on one layer, whichever is chosen

        self.hint = label(look="faint", wrap=True)
        # Room for two lines is kept, or the canvas would move whenever a tool with a longer hint is taken.
        self.hint.setMinimumHeight(2 * self.hint.fontMetrics().lineSpacing())
        self.assistant = AssistantChoice(assistant)
        self.gland_size = GlandSizeSlider(lid.redrawer)
        self.side = self._side_bar()

        self.top = QToolBar(iconSize=TOP_ICON_SIZE)
        self._add_tool_settings()
        self.top.addWidget(spacer())
        self._add_layer_switches()
        self.top.addSeparator()
        self.display = DisplayButton(canvas, lid.settings, actions)
        self.top.addWidget(self.display)
        self.top.addActions([actions["clahe"], actions["fit"], actions["turn_right"]])
        self.pre_drawer = PreDrawerChoice(lid.desk)
        self.top.addWidget(self.pre_drawer).setVisible(self.pre_drawer.offers_a_choice)

        self._connect()
        self._switch_tool()

    def resize_brush(self, direction: int) -> None:
        """Makes the brush a step wider for a direction of 1, or a step narrower for -1.

        With the tool that draws the lid again, it is the glands' size that changes.
        """
        if self._gland_size_item.isVisible():
            self.gland_size.step(direction)
            return
        self._keep_brush_width()
        width = self._brush_width.value()
        step = max(1, width // BRUSH_STEP_DIVISOR)
        self._brush_width.setValue(width + direction * step)

    def _side_bar(self) -> QToolBar:
        """Returns the bar of tools, which is hidden from someone who may not edit."""
        actions = self._actions
        bar = QToolBar(orientation=Qt.Orientation.Vertical, iconSize=SIDE_ICON_SIZE)
        # The tool for a traced region is reached from the Details tab and the menu.
        bar.addActions([actions[f"tool.{name}"] for name in LID_TOOLS if name != "extent"])
        bar.addSeparator()
        bar.addActions([actions["ghost"], actions["undo"], actions["redo"]])
        if not self._lid.desk.person.may_edit:
            bar.hide()
        return bar

    def _add_tool_settings(self) -> None:
        """Adds the choice of layer and the brush's settings, each of which shows only for the tools that use it."""
        layers = {name.capitalize(): Layer(name) for name in self._actions.family("layer.")}
        self._layer_box = choice(layers, self._trigger_chosen_layer)
        self._layer_box.setToolTip("The layer to draw on (1 to 4)")
        self._layer_box.setMinimumContentsLength(9)

        self._brush_width = QSpinBox(minimum=1, maximum=MAX_BRUSH_WIDTH_PX, suffix=" px")
        self._brush_width.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._brush_width.setToolTip("The brush's width, changed by [ and ]")

        # A widget in a tool bar is hidden by way of the action that adding it returns.
        self._layer_item = self.top.addWidget(self._layer_box)
        self._gland_size_item = self.top.addWidget(self.gland_size)
        self._brush_items = [
            self.top.addWidget(self._brush_width),
            self._add_button(self._actions["keep_off"], Qt.ToolButtonStyle.ToolButtonIconOnly, TOP_ICON_SIZE),
            self._add_button(self._actions["keep_inside"], Qt.ToolButtonStyle.ToolButtonIconOnly, TOP_ICON_SIZE),
        ]

    def _add_layer_switches(self) -> None:
        for name, action in self._actions.family("show.").items():
            action.setIconText(name.capitalize())
            action.setIcon(icon("circle", LAYER_COLOURS[Layer(name)]))
            self._add_button(action, Qt.ToolButtonStyle.ToolButtonTextBesideIcon, LAYER_DOT_SIZE)

    def _add_button(self, action: QAction, style: Qt.ToolButtonStyle, icon_size: QSize) -> QAction:
        """Adds a button to the top bar. Hiding the item that this returns leaves the action itself in its menu."""
        button = QToolButton(toolButtonStyle=style)
        button.setDefaultAction(action)
        button.setIconSize(icon_size)
        return self.top.addWidget(button)

    def _connect(self) -> None:
        """Resets the switches that an earlier study may have changed, and binds their handlers."""
        actions = self._actions
        for name in INITIALLY_ON:
            actions[name].setChecked(True)
        actions.bind_family(self._canvas, "tool.", self._switch_tool)
        actions.bind_family(self._canvas, "layer.", self._switch_layer)
        actions.bind_family(self._canvas, "show.", self._set_visible_layers)
        actions.bind(self._canvas, keep_off=self._set_brush, keep_inside=self._set_brush)
        actions.bind(self._canvas, left_out=self._set_visible_layers)
        self._brush_width.valueChanged.connect(self._set_brush)
        self._brush_width.editingFinished.connect(self._keep_brush_width)
        self._lid.pointing.selection_changed.connect(self._choose_layer_of_selection)
        self._lid.desk.case_opened.connect(self._match_brush_to_glands)

    def _switch_tool(self) -> None:
        """Gives the canvas the checked tool, and shows that tool's hint and settings."""
        name = self._actions.checked_in_family("tool.")
        if name is None:  # one tool has been turned off, and the next is not on yet
            return
        tool = LID_TOOLS[name](self._lid, self._assistant_runner)
        self._canvas.set_tool(tool)

        may_edit = self._lid.desk.person.may_edit
        is_view_only = name == "select" and not may_edit
        self.hint.setText(VIEW_ONLY_HINT if is_view_only else tool.hint)
        self._layer_item.setVisible(tool.layer is not None and may_edit)
        self._layer_box.setEnabled(tool.uses_layer)
        self._own_layer = tool.own_layer
        self._show_layer()
        for item in self._brush_items:
            item.setVisible(tool.has_width)
        self.assistant.setVisible(tool.uses_assistant and self.assistant.offers_a_choice)
        if tool.uses_assistant:
            self._assistant_runner.prepare()
        self._gland_size_item.setVisible(tool.uses_redrawer)
        if tool.uses_redrawer:
            self._lid.redrawer.prepare()
        self._match_brush_to_glands()

    def _trigger_chosen_layer(self) -> None:
        self._actions[f"layer.{chosen(self._layer_box)}"].trigger()

    def _switch_layer(self) -> None:
        """Has the tools draw on the checked layer, which is also made visible."""
        name = self._actions.checked_in_family("layer.")
        if name is None:
            return
        layer = Layer(name)
        self._lid.settings.layer = layer
        self._show_layer()
        pointing = self._lid.pointing
        pointing.select(shape.id for shape in self._lid.annotation.shapes(layer) if shape.id in pointing.selection)
        if layer is not Layer.UNREADABLE:  # which has no switch, and always shows
            self._actions[f"show.{name}"].setChecked(True)
        self._canvas.redraw()

    def _show_layer(self) -> None:
        """Shows which layer the tool in hand touches."""
        choose(self._layer_box, self._own_layer or self._lid.settings.layer)

    def _choose_layer_of_selection(self) -> None:
        """Keeps what is selected on the chosen layer, when a gland is selected by key or in the table."""
        for layer, _ in self._lid.annotation.find(self._lid.pointing.selection)[:1]:
            self._actions[f"layer.{layer}"].setChecked(True)

    def _set_visible_layers(self) -> None:
        switches = self._actions.family("show.")
        hidden = {Layer(name) for name, switch in switches.items() if not switch.isChecked()}
        self._lid.settings.visible_layers = frozenset(Layer) - hidden
        self._lid.settings.shows_left_out = self._actions["left_out"].isChecked()
        self._canvas.redraw()

    def _match_brush_to_glands(self) -> None:
        """Makes the brush as wide as the open lid's glands, unless the user has set a width."""
        editor = self._lid.editor
        if editor and not self._user_set_brush_width:
            self._brush_width.setValue(round(editor.gland_width))

    def _keep_brush_width(self) -> None:
        self._user_set_brush_width = True

    def _set_brush(self) -> None:
        settings = self._lid.settings
        settings.brush = replace(
            settings.brush,
            width=self._brush_width.value(),
            keep_off_neighbours=self._actions["keep_off"].isChecked(),
            keep_inside_eyelid=self._actions["keep_inside"].isChecked(),
        )
        self._canvas.update()
