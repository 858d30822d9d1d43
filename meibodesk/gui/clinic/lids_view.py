"""The "This visit" tab of the Visit page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import shapely
from PySide6.QtWidgets import QTabWidget, QWidget

from meibodesk.arrays import Array
from meibodesk.formats.charts import Legend, Scene
from meibodesk.gui.clinic.close_up import CloseUpSliders
from meibodesk.gui.clinic.legend_view import LegendView
from meibodesk.gui.clinic.lid_grid import LidGrid
from meibodesk.gui.clinic.lid_panel import LidPanel
from meibodesk.gui.clinic.lid_tile import LidTile
from meibodesk.gui.clinic.look_bar import LookBar
from meibodesk.gui.clinic.notes_panel import NotesPanel
from meibodesk.gui.core.actions import Actions, Handler
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.pointing import ShapeSelection
from meibodesk.gui.widgets.builders import column, label, row, show_text
from meibodesk.gui.widgets.figure_files import save_scenes_as
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.lids.marks import Mark
from meibodesk.lids.measuring.extras import Extra
from meibodesk.workflows.clinic.overlays import clean_scene, lid_scene
from meibodesk.workflows.clinic.visits import (
    UNKNOWN_EYE,
    LidView,
    Site,
    Visit,
    last_take_before,
    left_out_sentence,
    said_once,
    summed_meiboscore,
)

HIGHLIGHT_COLOUR = "#ffffff"
HIGHLIGHT_FILL = 0.35
ZOOM_STEP = 1.4
NOTES_WIDTH_PX = 280
FIGURES_WIDTH_PX = 470
NO_VISIT = Visit(None, None, {})
OUTLINES_HIDDEN = "The outlines are hidden. Keys 0 to 3 grade the lid in the blue frame."


class LidsView(QWidget):
    """Shows a visit's lids beside its notes and figures. While the outlines are hidden, so is all that they give."""

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self.visit = NO_VISIT
        self._visits: Sequence[Visit] = ()
        self._outlines_switch = actions["visit.outlines"]
        self._outlines_switch.setChecked(True)
        self.pointing = ShapeSelection()
        self.bar = LookBar(actions)
        self.grid = LidGrid()
        self.sliders = CloseUpSliders(desk)
        self.legend = LegendView()
        self.standing = label(wrap=True)  # It says whose outlines these are, and whether they are approved.
        self.left_out = label(look="caution", wrap=True)
        self.notes = NotesPanel(desk)
        self.panel = LidPanel(self.pointing)
        self._colouring = self.panel.colouring([])
        self.side = QTabWidget()
        self.side.addTab(self.notes, "Notes")
        self.side.addTab(self.panel, "Figures")
        below = (self.sliders, self.left_out, self.standing, self.legend)
        pictures = scrolling(column(self.bar, self.grid, *below, spacing=4, grow=self.grid))
        self.setLayout(row(pictures, self.side, margin=8, spacing=10, grow=pictures))

        for tile in self.grid.tiles:
            tile.picture.pointed.connect(partial(self._hover, tile))
            tile.picture.clicked.connect(partial(self._click, tile))
        self.grid.changed.connect(self._follow_focus)
        self.bar.display_changed.connect(self._show_pictures)
        self.sliders.changed.connect(self._show_pictures)
        self.panel.overlays_changed.connect(self._show_overlays)
        self.side.currentChanged.connect(self._fit_side)
        self.pointing.selection_changed.connect(self._highlight_glands)
        self.pointing.hovered_changed.connect(self._highlight_glands)
        self._bind(actions)
        self._fit_side()
        self.show_visit((), NO_VISIT, {})

    def _bind(self, actions: Actions) -> None:
        grid = self.grid
        handlers: dict[str, Handler] = {
            "visit.outlines": self._follow_switch,
            "visit.enlarge": lambda: grid.focus(grid.focused, enlarged=not grid.is_enlarged),
            "visit.all_four": lambda: grid.focus(grid.focused, enlarged=False),
            "visit.zoom_in": lambda: grid.focused.picture.zoom_by(ZOOM_STEP),
            "visit.zoom_out": lambda: grid.focused.picture.zoom_by(1 / ZOOM_STEP),
            "visit.next_lid": partial(grid.step, 1),
            "visit.previous_lid": partial(grid.step, -1),
        }
        for name, handler in handlers.items():
            actions.bind_one(self, name, handler)

    @property
    def shows_outlines(self) -> bool:
        return self._outlines_switch.isChecked()

    def show_visit(self, visits: Sequence[Visit], visit: Visit, views: Mapping[Site, LidView]) -> None:
        """Shows one of a subject's `visits`, given the view of the take that stands for each of its lids."""
        is_another = not visit.shares_a_case_with(self.visit)
        self._visits = visits
        self.visit = visit
        self.grid.show_visit(visit, views, is_another=is_another)
        self.notes.show_visit(visit)
        show_text(self.left_out, left_out_sentence(visit))
        self._follow_focus()

    def save_figure(self) -> None:
        """Asks for a file, and saves the lids that are on show in it."""
        scenes = [tile.picture.scene for tile in self.grid.tiles if tile.isVisible() and tile.picture.scene]
        save_scenes_as(self, scenes, self.legend.legend)

    def _fit_side(self) -> None:
        self.side.setFixedWidth(NOTES_WIDTH_PX if self.side.currentWidget() is self.notes else FIGURES_WIDTH_PX)

    def _follow_switch(self) -> None:
        self.sliders.show_outlines(self.shows_outlines)
        self._follow_focus()

    def _follow_focus(self) -> None:
        self.pointing.select([])
        view = self.grid.focused.view if self.grid.is_enlarged else None
        self.sliders.compare(last_take_before(self._visits, self.visit, view.site) if view else None, view)
        self.sliders.setVisible(view is not None)
        self.bar.all_four.setVisible(self.grid.is_enlarged)
        if view is None:
            self.sliders.show_outlines(self.shows_outlines)
        self._show_all()

    def _show_all(self) -> None:
        views = self.grid.views
        for eye, heading in self.grid.eye_headings.items():
            title = self.visit.column_title(eye)
            has_sum = self.shows_outlines and views and title != UNKNOWN_EYE
            heading.setText(f"{title}: {summed_meiboscore(views, eye)}" if has_sum else title)
        for tile in self.grid.tiles:
            tile.show_figures(is_shown=self.shows_outlines, in_full=self.grid.is_enlarged)
        self._show_standing(views)
        self._show_overlays()

    def _show_overlays(self) -> None:
        views = list(self.grid.views.values())
        self._colouring = self.panel.colouring(views)
        self.legend.show_legend(self._colouring.legend if self.shows_outlines and views else Legend())
        self.legend.setVisible(self.shows_outlines)
        self.panel.show_lid(self.grid.focused.view if self.shows_outlines else None, self._colouring)
        self._show_pictures()

    def _show_standing(self, views: Mapping[Site, LidView]) -> None:
        """Says whose outlines these are, and lists the warnings. Each sentence is there once."""
        if not self.shows_outlines:
            show_text(self.standing, OUTLINES_HIDDEN if views else "", look="faint")
            self.bar.show_warnings(said_once({site: view.faults for site, view in views.items()}))
            return
        standing = said_once({site: [view.result.approval_sentence] for site, view in views.items()})
        all_approved = all(view.result.fully_approved for view in views.values())
        show_text(self.standing, " ".join(standing), look="approved" if all_approved else "caution")
        warnings = {site: [*view.doubts, *view.faults, *view.result.cautions] for site, view in views.items()}
        self.bar.show_warnings(said_once(warnings))

    def _show_pictures(self) -> None:
        for tile in self.grid.tiles:
            scene = self._scene_of(tile.view) if tile.view else None
            tag = ""
            if scene and tile is self.grid.focused and not self.sliders.shows_this_visit:
                scene = self.sliders.faded(replace(scene, caption=self.visit.title))
                tag = scene.caption
            tile.picture.set_look(self.bar.display, self.sliders.opacity)
            tile.picture.show_scene(scene, tag)

    def _scene_of(self, view: LidView) -> Scene:
        clean = replace(clean_scene(view), caption=view.site.title)
        if not self.sliders.opacity:
            return clean
        extras = self.panel.chosen_extras
        if view.case.details.mm_per_pixel:  # a bar of pixels is there only when it is asked for
            extras.append(Extra.SCALE_BAR)
        colouring = self._colouring if self.panel.shows_glands else None
        return replace(lid_scene(view, colouring, extras), bounds=clean.bounds)

    @property
    def _can_point_at_glands(self) -> bool:
        return self.shows_outlines and self.sliders.shows_this_visit

    def _hover(self, tile: LidTile, point: Array | None) -> None:
        can_point = self._can_point_at_glands and tile is self.grid.focused
        self.pointing.hover(_gland_id_at(tile, point) if can_point else None)

    def _click(self, tile: LidTile, point: Array) -> None:
        """Enlarges the lid that was clicked. On the enlarged one, it selects the gland under the click."""
        if not self.grid.is_enlarged:
            self.grid.focus(tile, enlarged=True)
        elif self._can_point_at_glands:
            gland_id = _gland_id_at(tile, point)
            self.pointing.select([gland_id] if gland_id else [])

    def _highlight_glands(self) -> None:
        """Highlights the selected glands, and the one under the pointer, in the pictures."""
        gland_ids = set(self.pointing.selection)
        if self.pointing.hovered:
            gland_ids.add(self.pointing.hovered)
        for tile in self.grid.tiles:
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
