"""One lid at two visits, beside a chart of all visits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from meibodesk.formats.charts import Chart, Legend, Scene
from meibodesk.gui.clinic.change.matching_dialog import MatchingDialog
from meibodesk.gui.clinic.change.treatments_dialog import TreatmentsDialog
from meibodesk.gui.clinic.legend_view import LegendView
from meibodesk.gui.clinic.scene_view import SceneView
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import (
    STRETCH,
    button,
    choice,
    choose,
    chosen,
    column,
    fill_table,
    label,
    row,
    set_options,
    show_text,
    table,
)
from meibodesk.gui.widgets.figure_files import save_chart_as, save_scenes_as
from meibodesk.gui.widgets.plots import Plot
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.lids.marks import Mark
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.visit_measures import VisitMeasure
from meibodesk.workflows.clinic.follow_up import FATE_LEGEND, FollowUp, MeasureChange
from meibodesk.workflows.clinic.matching_points import store_points, stored_points
from meibodesk.workflows.clinic.trends import History, RetakeNoise
from meibodesk.workflows.clinic.visits import SITES, LidView, Visit
from meibodesk.workflows.lids.columns import LID_MEASURES, column_by_key, in_units

FLICKER_INTERVAL_MS = 700
DEFAULT_TREND_KEY = "atrophy_pct"


class Mode(Enum):
    """The ways in which the two visits' pictures can be shown."""

    SIDE_BY_SIDE = "Side by side"
    FLICKER = "Flicker"
    DIFFERENCE = "Difference"


@dataclass(frozen=True)
class _Comparison:
    """Two visits of one lid, compared, with their scenes and marks made in advance."""

    follow_up: FollowUp
    earlier: Scene
    later: Scene
    difference: Scene
    area_marks: list[Mark]


@dataclass(frozen=True)
class _Contents:
    """All that the tab shows. `comparison` is None where the lid has no other visit to be compared with."""

    history: History
    noise: RetakeNoise
    comparison: _Comparison | None


def _load_contents(
    study: Study, all_cases: list[Case], visits: Sequence[Visit], pair: tuple[Case, Case] | None
) -> _Contents:
    """Does the tab's slow work, in the background. `pair` is the earlier and the later take of the lid to compare."""
    history = History.of(study, visits)
    if pair is None:
        takes_at_last_visit = next(iter(visits[-1].takes.values()))
        noise = RetakeNoise.of(study, all_cases, takes_at_last_visit[0].details.device)
        return _Contents(history, noise, comparison=None)

    earlier, later = pair
    noise = RetakeNoise.of(study, all_cases, later.details.device)
    follow_up = FollowUp.of(
        LidView.of(study, earlier), LidView.of(study, later), noise, stored_points(study, earlier, later)
    )
    earlier_scene, later_scene = follow_up.scenes()
    comparison = _Comparison(
        follow_up, earlier_scene, later_scene, follow_up.difference_scene(), follow_up.area_marks()
    )
    return _Contents(history, noise, comparison)


class ChangeView(QWidget):
    """Compares one lid at two visits, and charts one measurement of all four lids over all visits."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.background = Background(desk)
        self._visits: Sequence[Visit] = ()
        self._visit: Visit | None = None
        self._contents: _Contents | None = None
        self._flicker_shows_earlier = False

        self.site = choice([], self._list_other_visits)
        self.other_visit = choice([], self._load)
        self.mode = choice({mode.value: mode for mode in Mode}, self._show_pictures)
        self.measure = choice([], self._show_trend)
        for box in (self.site, self.other_visit, self.mode, self.measure):
            box.setMinimumContentsLength(15)
        self.verdict = label(look="good")
        self.cautions = label(look="caution", wrap=True)
        self.trend_notes = label(look="faint", wrap=True)
        self.left_picture = SceneView()
        self.right_picture = SceneView()
        self.legend = LegendView()
        self.trend = Plot()
        self.changes = table(["Whole lid", "Earlier", "Later", "Change", "Where both show", "That is"])
        self.changes.setToolTip("Noise is judged by the change within the part that both pictures show")
        self.match_button = button("Match points…", self._match_points)
        self._lay_out()

        self._flicker_timer = QTimer(self, interval=FLICKER_INTERVAL_MS)
        self._flicker_timer.timeout.connect(self._show_pictures)
        self.trend.picked.connect(lambda case_ids: desk.case_requested.emit(case_ids[0]))
        self.left_picture.view_changed.connect(partial(self._copy_view, self.left_picture, self.right_picture))
        self.right_picture.view_changed.connect(partial(self._copy_view, self.right_picture, self.left_picture))

    def _lay_out(self) -> None:
        """Puts the two pictures above, and the table of changes beside the chart below."""
        settings = row(self.site, label("compared with"), self.other_visit, STRETCH, self.match_button, self.mode)
        pictures = row(self.left_picture, self.right_picture)
        treatments_button = button("Treatments…", self._edit_treatments)
        save_button = button("Save chart…", self._save_trend)
        trend_settings = row(self.measure, STRETCH, treatments_button, save_button)
        changes_side = column(self.changes, self.cautions, STRETCH)
        trend_side = column(trend_settings, self.trend, self.trend_notes, grow=self.trend)
        below = row(changes_side, trend_side, spacing=14)
        below.setStretchFactor(changes_side, 6)
        below.setStretchFactor(trend_side, 5)
        layout = column(settings, self.verdict, pictures, self.legend, below, margin=10)
        layout.setStretchFactor(pictures, 5)
        layout.setStretchFactor(below, 4)
        self.setLayout(scrolling(layout))

    @property
    def _comparison(self) -> _Comparison | None:
        return self._contents.comparison if self._contents else None

    def show_visit(self, visits: Sequence[Visit], visit: Visit) -> None:
        """Turns to one of a subject's `visits`, which are in order of time. Nothing is loaded until the tab is seen."""
        self._visits = visits
        self._visit = visit
        set_options(self.site, {site.title: site for site in SITES if site in visit.takes})
        self._list_other_visits()

    def save_figure(self) -> None:
        """Asks for a file, and saves the pictures that are on show in it."""
        pictures = (self.left_picture, self.right_picture)
        scenes = [picture.scene for picture in pictures if picture.isVisible() and picture.scene]
        save_scenes_as(self, scenes, self.legend.legend)

    def showEvent(self, event: QShowEvent) -> None:
        self._load()

    def hideEvent(self, event: QHideEvent) -> None:
        self._flicker_timer.stop()

    def _list_other_visits(self) -> None:
        """Offers the other dated visits that have the chosen lid, and compares with the first of them.

        The earlier visits come first, from the nearest back, and then the later ones.
        """
        others = []
        if self._visit and self._visit.day:
            index = self._visits.index(self._visit)
            others = [*reversed(self._visits[:index]), *self._visits[index + 1 :]]
        site = chosen(self.site)
        set_options(self.other_visit, {visit.title: visit for visit in others if visit.day and site in visit.takes})
        self.other_visit.setCurrentIndex(0)
        self._load()

    def _load(self) -> None:
        """Empties the tab and starts loading the chosen lid and visits, if the tab is on show."""
        if not self.isVisible() or self._visit is None:
            return
        pair = None
        if other_visit := chosen(self.other_visit):
            earlier, later = sorted([other_visit, self._visit], key=self._visits.index)
            site = chosen(self.site)
            pair = (earlier.takes[site][0], later.takes[site][0])
        self._show_contents(None)
        work = partial(_load_contents, self.desk.study, self.desk.viewable_lids, self._visits, pair)
        self.background.run(work, self._show_contents)

    def _show_contents(self, contents: _Contents | None) -> None:
        """Shows what has been loaded. None empties the tab while it is loading."""
        self._contents = contents
        self.match_button.setEnabled(self._comparison is not None)
        if contents is None:
            self._show_no_follow_up("Comparing…")
        elif contents.comparison is None:
            self._show_no_follow_up("There is no other dated visit with a picture of this lid.")
        else:
            self._show_follow_up(contents.comparison.follow_up)
        if contents:
            self._list_measures(contents.history)
        self._show_pictures()
        self._show_trend()

    def _show_no_follow_up(self, reason: str) -> None:
        show_text(self.verdict, reason, look="note")
        show_text(self.cautions, "")
        self.legend.show_legend(Legend())
        fill_table(self.changes, [], fit_height=True)

    def _show_follow_up(self, follow_up: FollowUp) -> None:
        is_all_good = follow_up.is_good_news and not follow_up.note_on_atrophy
        verdict = f"{follow_up.verdict} {follow_up.note_on_atrophy}".strip()
        show_text(self.verdict, verdict, look="good" if is_all_good else "warning")
        show_text(self.cautions, " ".join(follow_up.cautions))
        self.legend.show_legend(FATE_LEGEND if follow_up.change else Legend())
        fill_table(self.changes, [_change_row(change) for change in follow_up.measures], fit_height=True, padding=0)

    def _list_measures(self, history: History) -> None:
        """Offers the measurements to chart, in millimetres if the scale of every visit is known."""
        is_first_time = self.measure.count() == 0
        scaled = all(case.details.mm_per_pixel for case in history.cases)
        measured = {column.heading: column for column in in_units(LID_MEASURES, scaled)}
        typed = {f"{measure.heading}, typed": measure for measure in history.measures}
        set_options(self.measure, {**measured, **typed})
        if is_first_time:
            choose(self.measure, column_by_key(LID_MEASURES, DEFAULT_TREND_KEY))

    def _show_pictures(self) -> None:
        """Shows the pictures in the chosen mode. In the flicker mode, each call turns to the other visit."""
        mode = chosen(self.mode)
        comparison = self._comparison
        self._flicker_shows_earlier = mode is Mode.FLICKER and not self._flicker_shows_earlier
        if mode is Mode.FLICKER and comparison:
            self._flicker_timer.start()
        else:
            self._flicker_timer.stop()
        self.right_picture.setVisible(mode is Mode.SIDE_BY_SIDE)

        if comparison is None:
            self._show_scenes(left=None, right=None)
        elif mode is Mode.SIDE_BY_SIDE:
            self._show_scenes(comparison.earlier, comparison.later)
        elif mode is Mode.DIFFERENCE:
            self._show_scenes(comparison.difference, right=None)
        else:
            # Both visits get the same marks and no glands, so that only the picture changes.
            scene = comparison.earlier if self._flicker_shows_earlier else comparison.later
            self._show_scenes(replace(scene, marks=comparison.area_marks), right=None)

    def _show_scenes(self, left: Scene | None, right: Scene | None) -> None:
        self.left_picture.show_scene(left, tag=left.caption if left else "")
        self.right_picture.show_scene(right, tag=right.caption if right else "")

    def _copy_view(self, source: SceneView, target: SceneView) -> None:
        """Makes one picture zoom and pan with the other, if the two are aligned."""
        if self._comparison and self._comparison.follow_up.change:
            target.set_view(source.view)

    def _show_trend(self) -> None:
        chart = Chart()
        contents = self._contents
        measure = chosen(self.measure)
        if contents and isinstance(measure, VisitMeasure):
            chart = contents.history.chart_of_own(measure)
        elif contents:
            notes = [contents.noise.sentence(measure), *contents.history.cautions]
            chart = replace(contents.history.chart(measure), findings=notes)
        self.trend.show_chart(chart)
        self.trend_notes.setText(" ".join(chart.findings))

    def _save_trend(self) -> None:
        save_chart_as(self, self.trend.chart)

    def _match_points(self) -> None:
        """Lets the user click matching places in the two pictures, and then compares them again."""
        if self._comparison is None:
            return
        earlier = self._comparison.follow_up.earlier
        later = self._comparison.follow_up.later
        dialog = MatchingDialog(self, earlier, later, stored_points(self.desk.study, earlier.case, later.case))
        if dialog.confirmed():
            store_points(self.desk.study, earlier.case, later.case, dialog.points())
            self._load()

    def _edit_treatments(self) -> None:
        if self._visit and self._visit.subject:
            TreatmentsDialog(self, self.desk.study, self._visit.subject).confirmed()
            self._load()


def _change_row(change: MeasureChange) -> list[object]:
    """Returns a measurement's row in the table of changes. A count is whole, and all else has one decimal or two."""
    decimals = 0
    if isinstance(change.later, float):
        decimals = 2 if change.column.unit == "mm" else 1
    values = [f"{value:.{decimals}f}" for value in (change.earlier, change.later)]
    difference = round(change.later, decimals) - round(change.earlier, decimals)  # so that the row adds up
    shared = None if change.in_shared_area is None else f"{change.in_shared_area:+z.{decimals}f}"
    return [change.column.heading, *values, f"{difference:+z.{decimals}f}", shared, change.judgement]
