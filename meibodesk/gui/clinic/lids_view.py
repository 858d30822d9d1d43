"""The "This visit" tab of the Visit page."""

from collections.abc import Mapping
from functools import partial

import shapely
from PySide6.QtWidgets import QCheckBox, QWidget

from meibodesk.arrays import Array
from meibodesk.gui.clinic.legend_view import LegendView
from meibodesk.gui.clinic.lid_panel import LidPanel
from meibodesk.gui.clinic.lid_tile import LidTile
from meibodesk.gui.core.pointing import ShapeSelection
from meibodesk.gui.widgets.builders import STRETCH, choice, choose, chosen, column, grid, label, row, show_text
from meibodesk.gui.widgets.figure_files import save_scenes_as
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.lids.marks import Mark
from meibodesk.lids.measuring.extras import Extra
from meibodesk.lids.terms import Eye
from meibodesk.workflows.clinic.overlays import COLOURINGS, DEFAULT_COLOURING, Colouring, lid_scene
from meibodesk.workflows.clinic.visits import (
    SITES,
    UNKNOWN_EYE,
    LidView,
    Site,
    Visit,
    left_out_sentence,
    summed_meiboscore,
)
from meibodesk.workflows.lids.columns import GLAND_MEASURES, column_by_key

HIGHLIGHT_COLOUR = "#ffffff"
HIGHLIGHT_FILL = 0.35

EXTRAS_IN_A_ROW = 3


class LidsView(QWidget):
    """Shows a visit's four lids in a grid, under the overlay that the clinician chooses.

    One of the tiles is `focused`. The side panel shows its measurements, and it is the one that can be enlarged.
    """

    def __init__(self) -> None:
        super().__init__()
        self.pointing = ShapeSelection()
        self.tiles = [LidTile() for _ in SITES]
        self.focused = self.tiles[0]
        self.panel = LidPanel(self.pointing)
        self.legend = LegendView()
        colour_options: dict[str, str | None] = {column_by_key(GLAND_MEASURES, key).title: key for key in COLOURINGS}
        colour_options["No glands"] = None
        self.colour_by = choice(colour_options, self._show_overlays)
        choose(self.colour_by, DEFAULT_COLOURING)
        self.extras = {extra: QCheckBox(extra) for extra in Extra}
        self.extras[Extra.SCALE_BAR].setChecked(True)
        self.eye_headings = {eye: label(look="subtitle", wrap=True) for eye in Eye}
        self.left_out = label(look="caution", wrap=True)
        self.left_out.hide()
        self._grid = grid(8, 8)
        self._lay_out()
        self._arrange_tiles(enlarged=False)

        for tile in self.tiles:
            tile.picture.pointed.connect(partial(self._hover, tile))
            tile.picture.clicked.connect(partial(self._select, tile))
            tile.picture.double_clicked.connect(self._toggle_enlarged)
        for check_box in self.extras.values():
            check_box.toggled.connect(self._show_overlays)
        self.pointing.selection_changed.connect(self._highlight_glands)
        self.pointing.hovered_changed.connect(self._highlight_glands)

    def _lay_out(self) -> None:
        """Lays the widgets out. The grid has a column for each eye, with its heading in the first row."""
        for grid_column, heading in enumerate(self.eye_headings.values()):
            self._grid.addWidget(heading, 0, grid_column)
        for tile in self.tiles:
            self._grid.addWidget(tile, *self._cell_of(tile))
        extras = grid(10, 2)
        for position, check_box in enumerate(self.extras.values()):
            extras.addWidget(check_box, *divmod(position, EXTRAS_IN_A_ROW))
        settings = row(label("Colour by"), self.colour_by, extras, STRETCH, spacing=8)
        footer = row(self.legend, label("Double-click a lid to enlarge it", look="faint"), grow=self.legend)
        pictures = scrolling(column(settings, self._grid, self.left_out, footer, grow=self._grid))
        self.panel.setFixedWidth(440)
        self.setLayout(row(pictures, self.panel, margin=10, spacing=12, grow=pictures))

    def _cell_of(self, tile: LidTile) -> tuple[int, int]:
        """Returns a tile's row and column in the grid."""
        lid_row, grid_column = divmod(self.tiles.index(tile), 2)
        return 1 + lid_row, grid_column

    def show_visit(self, visit: Visit, views: Mapping[Site, LidView]) -> None:
        """Shows a visit, given the view of the take that stands for each of its lids. A single lid is enlarged."""
        for eye, heading in self.eye_headings.items():
            title = visit.column_title(eye)
            heading.setText(title if title == UNKNOWN_EYE else f"{title}: {summed_meiboscore(views, eye)}")
        for tile, site in zip(self.tiles, visit.grid_sites, strict=True):
            tile.show_lid(site, views.get(site), visit.takes.get(site, []))
        show_text(self.left_out, left_out_sentence(visit))
        photographed = [tile for tile in self.tiles if tile.view]
        if photographed and self.focused not in photographed:
            self._focus(photographed[0])
        else:
            self._focus(self.focused)
        self._arrange_tiles(enlarged=len(views) == 1)
        self._show_overlays()

    def save_figure(self) -> None:
        """Asks for a file, and saves the lids that are on show in it."""
        scenes = [tile.picture.scene for tile in self.tiles if tile.isVisible() and tile.picture.scene]
        save_scenes_as(self, scenes, self.legend.legend)

    def _colouring(self) -> Colouring:
        """Returns the chosen colouring. Under "No glands" it is the default, for the legend and the histogram."""
        views = [tile.view for tile in self.tiles if tile.view]
        return Colouring.of(chosen(self.colour_by) or DEFAULT_COLOURING, views)

    def _show_overlays(self) -> None:
        colouring = self._colouring()
        gland_colouring = colouring if chosen(self.colour_by) else None
        extras = [extra for extra, check_box in self.extras.items() if check_box.isChecked()]
        for tile in self.tiles:
            scene = lid_scene(tile.view, gland_colouring, extras) if tile.view else None
            tile.picture.show_scene(scene)
        self.legend.show_legend(colouring.legend)
        self.panel.show_lid(self.focused.view, colouring)

    def _focus(self, focused: LidTile) -> None:
        self.pointing.select([])
        self.focused = focused
        for tile in self.tiles:
            tile.set_focused(tile is focused)
        self.panel.show_lid(focused.view, self._colouring())

    def _toggle_enlarged(self) -> None:
        is_enlarged = any(tile.isHidden() for tile in self.tiles)
        self._arrange_tiles(enlarged=not is_enlarged)

    def _arrange_tiles(self, enlarged: bool) -> None:
        """Shows all four tiles or, if `enlarged`, gives the whole grid to the focused tile and its eye's heading."""
        visible_tiles = [self.focused] if enlarged else self.tiles
        used_rows = {self._cell_of(tile)[0] for tile in visible_tiles}
        used_columns = {self._cell_of(tile)[1] for tile in visible_tiles}
        for tile in self.tiles:
            tile.setVisible(tile in visible_tiles)
        for grid_column, heading in enumerate(self.eye_headings.values()):
            heading.setVisible(grid_column in used_columns)
            self._grid.setColumnStretch(grid_column, 1 if grid_column in used_columns else 0)
        for grid_row in (1, 2):
            self._grid.setRowStretch(grid_row, 1 if grid_row in used_rows else 0)

    def _hover(self, tile: LidTile, point: Array | None) -> None:
        """Follows the pointer. Pointing at a gland of another lid moves the focus there, unless glands are selected."""
        gland_id = _gland_id_at(tile, point)
        if gland_id and tile is not self.focused and not self.pointing.selection:
            self._focus(tile)
        self.pointing.hover(gland_id if tile is self.focused else None)

    def _select(self, tile: LidTile, point: Array) -> None:
        """Focuses the lid that was clicked, and selects the gland under the click, if there is one."""
        if tile.view:
            self._focus(tile)
            gland_id = _gland_id_at(tile, point)
            self.pointing.select([gland_id] if gland_id else [])

    def _highlight_glands(self) -> None:
        """Highlights the selected glands, and the one under the pointer, in the pictures."""
        gland_ids = set(self.pointing.selection)
        if self.pointing.hovered:
            gland_ids.add(self.pointing.hovered)
        for tile in self.tiles:
            found = tile.view.result.annotation.find(gland_ids) if tile.view else []
            tile.picture.highlights = [
                Mark(gland.outline, HIGHLIGHT_COLOUR, HIGHLIGHT_FILL, bold=True) for _, gland in found
            ]
            tile.picture.update()


def _gland_id_at(tile: LidTile, point: Array | None) -> str | None:
    if tile.view is None or point is None:
        return None
    for gland in tile.view.result.annotation.glands:
        if shapely.contains_xy(gland.outline, *point):
            return gland.id
    return None
