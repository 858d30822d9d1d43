"""A visit's four lids as one sees them when facing the patient, or one of them enlarged."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QWidget

from meibodesk.gui.clinic.lid_tile import LidTile
from meibodesk.gui.widgets.builders import grid, label
from meibodesk.lids.terms import Eye
from meibodesk.workflows.clinic.visits import SITES, LidView, Site, Visit


class LidGrid(QWidget):
    """Has a tile for each of SITES. Keys act on the `focused` one, which is also the one that can be enlarged."""

    changed = Signal()  # another tile is focused, or it is enlarged or no longer so
    moved = Signal(object, object)  # a lid's case was dragged to this site

    def __init__(self) -> None:
        super().__init__()
        self.tiles = [LidTile() for _ in SITES]
        self.focused = self.tiles[0]
        self.is_enlarged = False
        self.eye_headings = {eye: label(look="subtitle", wrap=True) for eye in Eye}
        self._grid = grid(8, 6)
        self._grid.setContentsMargins(0, 0, 0, 0)
        for grid_column, heading in enumerate(self.eye_headings.values()):
            self._grid.addWidget(heading, 0, grid_column)
        for tile in self.tiles:
            self._grid.addWidget(tile, *self._cell_of(tile))
            tile.picture.carried.connect(self._mark_target)
            tile.picture.put_down.connect(partial(self._put_down, tile))
        self.setLayout(self._grid)
        self._arrange()

    @property
    def views(self) -> dict[Site, LidView]:
        return {tile.view.site: tile.view for tile in self.tiles if tile.view}

    @property
    def _photographed(self) -> list[LidTile]:
        return [tile for tile in self.tiles if tile.view]

    def _cell_of(self, tile: LidTile) -> tuple[int, int]:
        """Returns a tile's row and column. The first row has the eyes' headings."""
        lid_row, grid_column = divmod(self.tiles.index(tile), 2)
        return 1 + lid_row, grid_column

    def show_visit(self, visit: Visit, views: Mapping[Site, LidView], *, is_another: bool) -> None:
        """Fills the tiles. Another visit begins at its first ungraded lid. A visit's only lid is enlarged."""
        focused_id = self.focused.view.case.id if self.focused.view else None
        for tile, site in zip(self.tiles, visit.grid_sites, strict=True):
            tile.picture.message = visit.empty_cell_text if visit.takes else ""
            tile.show_lid(site, views.get(site), visit.takes.get(site, []))
        photographed = self._photographed
        same_lid = [tile for tile in photographed if tile.view and tile.view.case.id == focused_id]
        if same_lid and not is_another:
            self.focused = same_lid[0]
        elif is_another or self.focused not in photographed:
            ungraded = [tile for tile in photographed if tile.view and tile.view.case.details.clinician_grade is None]
            self.focused = (ungraded or photographed or self.tiles)[0]
        if is_another:
            self.is_enlarged = len(views) == 1
        self._arrange()

    def focus(self, tile: LidTile, *, enlarged: bool) -> None:
        if tile.view is None or (tile, enlarged) == (self.focused, self.is_enlarged):
            return
        self.focused = tile
        self.is_enlarged = enlarged
        self._arrange()
        for each in self.tiles:
            each.picture.fit_scene()
        self.changed.emit()

    def step(self, direction: int) -> None:
        """Focuses the next lid for a direction of 1, or the previous for -1, if there is one."""
        later = [tile for tile in self._photographed if direction * self._distance_to(tile) > 0]
        if later:
            self.focus(min(later, key=lambda tile: abs(self._distance_to(tile))), enlarged=self.is_enlarged)

    def _distance_to(self, tile: LidTile) -> int:
        return self.tiles.index(tile) - self.tiles.index(self.focused)

    def _arrange(self) -> None:
        """Shows all four tiles, or gives the whole grid to the enlarged one and its eye's heading."""
        visible_tiles = [self.focused] if self.is_enlarged else self.tiles
        used_rows = {self._cell_of(tile)[0] for tile in visible_tiles}
        used_columns = {self._cell_of(tile)[1] for tile in visible_tiles}
        for tile in self.tiles:
            tile.setVisible(tile in visible_tiles)
            tile.picture.can_be_carried = not self.is_enlarged
        for grid_column, heading in enumerate(self.eye_headings.values()):
            heading.setVisible(grid_column in used_columns)
            self._grid.setColumnStretch(grid_column, int(grid_column in used_columns))
        for grid_row in (1, 2):
            self._grid.setRowStretch(grid_row, int(grid_row in used_rows))
        self._mark_tiles(target=None)

    def _mark_tiles(self, target: LidTile | None) -> None:
        for tile in self.tiles:
            if tile is target:
                tile.set_mark("target")
            else:
                tile.set_mark("focused" if tile is self.focused and tile.view else "")

    def _tile_at(self, on_screen: QPoint) -> LidTile | None:
        return next((tile for tile in self.tiles if tile.rect().contains(tile.mapFromGlobal(on_screen))), None)

    def _mark_target(self, on_screen: QPoint) -> None:
        self.setCursor(Qt.CursorShape.ClosedHandCursor)
        self._mark_tiles(self._tile_at(on_screen))

    def _put_down(self, carried: LidTile, on_screen: QPoint) -> None:
        self.unsetCursor()
        self._mark_tiles(target=None)
        target = self._tile_at(on_screen)
        if carried.view and target and target is not carried:
            self.moved.emit(carried.view.case, SITES[self.tiles.index(target)])
