"""The one-page report of a visit.

Positions and lengths are in millimetres, from the top left corner of an A4 page. Font sizes are in points.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from textwrap import shorten, wrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from meibodesk import __version__
from meibodesk.errors import FileError
from meibodesk.formats import figures
from meibodesk.formats.figures import DIVIDER_COLOUR, MUTED_COLOUR, TEXT_COLOUR
from meibodesk.lids.measuring.extras import Extra
from meibodesk.lids.terms import Eye
from meibodesk.progress import Event, Produced, Progress
from meibodesk.study.cases import all_cases, cases_of_subject
from meibodesk.study.folder import Study
from meibodesk.study.terms import Kind
from meibodesk.wording import RESEARCH_ONLY, display_text
from meibodesk.workflows.clinic.overlays import DEFAULT_COLOURING, Colouring, lid_scene
from meibodesk.workflows.clinic.trends import History, RetakeNoise
from meibodesk.workflows.clinic.visits import (
    UNKNOWN_EYE,
    LidView,
    Site,
    Visit,
    left_out_sentence,
    summed_meiboscore,
    visits_of,
)
from meibodesk.workflows.jobs.requests import Report
from meibodesk.workflows.lids.columns import LID_COLUMNS, LID_MEASURES, column_by_key
from meibodesk.workflows.lids.results import GRADE_NAMES, Column, LidResult

MM_PER_INCH = 25.4
PAGE_WIDTH = 210
PAGE_HEIGHT = 297
LEFT_EDGE = 15
RIGHT_EDGE = 195

# Where each part of the page begins.
LIDS_TOP = 31
LEGEND_TOP = 154
TABLE_TOP = 162
TRENDS_TOP = 220
FOOTER_TOP = 284

# The page has two columns, each as wide as a lid's picture. The right eye is on the left, as one faces the patient.
LID_WIDTH = 87
LID_HEIGHT = 41.4
LID_ROW_PITCH = 62
COLUMN_LEFTS = (LEFT_EDGE, RIGHT_EDGE - LID_WIDTH)
LID_NOTE_LINE_PITCH = 2.7
TABLE_ROW_PITCH = 4.2
TABLE_COLUMN_PITCH = 30

# How many characters fit into each place for text.
MAX_SUBJECT_LENGTH = 48
MAX_DEVICES_LENGTH = 50
MAX_STEM_LENGTH = 13
MAX_PROVENANCE_LENGTH = 76
LID_NOTES_LINE_LENGTH = 80
DOUBT_LINE_LENGTH = 70
MAX_LID_NOTE_LINES = 4
TREND_NOTES_LINE_LENGTH = 150

APPROVED_COLOUR = "#00704f"
UNAPPROVED_COLOUR = "#a34700"
NO_PICTURE_COLOUR = "#f0f2f5"

# The lid columns that the table and the charts show, by key. In the table they follow the headline grade.
TABLE_KEYS = (
    "meiboscore",
    "pult_grade",
    "suggested_grade",
    "atrophy_pct",
    "gland_count",
    "gland_density_pct",
    "ghost_pct",
    "mean_length_*",
    "mean_width_*",
    "mean_tortuosity_pct",
    "mean_local_contrast",
)
ROW_HEADINGS = {
    "meiboscore": "Meiboscore, from atrophy (Arita)",
    "suggested_grade": "Grade that a model suggests (chance)",
}
TREND_KEYS = ("atrophy_pct", "gland_density_pct")


@dataclass(frozen=True)
class _Page:
    """Draws on a Matplotlib figure in millimetres from the top left. Matplotlib counts shares from the bottom left."""

    figure: Figure

    def text(self, x: float, y: float, text: str, size: float = 8, **style: Any) -> None:
        """Writes text with its top at `y`. `style` goes to Matplotlib, where `ha` is the horizontal alignment."""
        self.figure.text(x / PAGE_WIDTH, 1 - y / PAGE_HEIGHT, text, size=size, va="top", **style)

    def rule(self, y: float, colour: str = DIVIDER_COLOUR) -> None:
        """Draws a thin line across the page."""
        ends = [LEFT_EDGE / PAGE_WIDTH, RIGHT_EDGE / PAGE_WIDTH]
        level = 1 - y / PAGE_HEIGHT
        self.figure.add_artist(Line2D(ends, [level, level], color=colour, linewidth=0.5))

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        bottom = 1 - (y + height) / PAGE_HEIGHT
        return self.figure.add_axes((x / PAGE_WIDTH, bottom, width / PAGE_WIDTH, height / PAGE_HEIGHT))


def write_report(study: Study, request: Report) -> Iterator[Event]:
    """Writes the report of one visit of one subject. Its charts show that visit and the ones before it."""
    yield Progress("Writing the report")
    with study.reading() as db:
        subject_images = [case for case in cases_of_subject(db, request.subject) if case.kind is Kind.IMAGE]
        all_images = all_cases(db, Kind.IMAGE)
    visits = visits_of([case for case in subject_images if case.id not in request.hidden_ids])
    visit = _requested_visit(study, request, visits)
    if request.out.exists() and not request.overwrite and not _is_made_by_meibodesk(request.out):
        raise FileError(request.out, "the file exists and is not a report; choose another name")

    views = {site: LidView.of(study, visit.takes[site][0]) for site in visit.grid_sites if site in visit.takes}
    history = History.of(study, visits[: visits.index(visit) + 1])
    first_view = next(iter(views.values()))
    noise = RetakeNoise.of(study, all_images, first_view.case.details.device)

    inches = (PAGE_WIDTH / MM_PER_INCH, PAGE_HEIGHT / MM_PER_INCH)
    with figures.figure_file(request.out, inches, laid_out=False) as figure:
        page = _Page(figure)
        _draw_heading(page, visit, views)
        _draw_lids(page, visit.grid_sites, views)
        _draw_left_out(page, visit)
        _draw_table(page, visit.grid_sites, views)
        _draw_trends(page, history, noise)
        _draw_footer(page)
    yield Produced(f"Wrote the report to {request.out}.", request.out)


def _requested_visit(study: Study, request: Report, visits: Sequence[Visit]) -> Visit:
    """Returns the visit on the requested day, or the latest if no day is given. `date.min` asks for the undated one."""
    if not visits:
        raise FileError(study.folder, f"the study has no subject {request.subject} with a picture")
    if request.day is None:
        return visits[-1]
    for visit in reversed(visits):
        if (visit.day or date.min) == request.day:
            return visit
    days = ", ".join(str(visit.day or "undated") for visit in visits)
    raise FileError(study.folder, f"{request.subject} has no visit on {request.day}, only: {days}")


def _is_made_by_meibodesk(path: Path) -> bool:
    return figures.MAKER.encode() in path.read_bytes()


def _draw_heading(page: _Page, visit: Visit, views: Mapping[Site, LidView]) -> None:
    """Draws the title, the subject, the date and the devices, and then the heading of each eye's column."""
    devices = {view.case.details.device for view in views.values() if view.case.details.device}
    subtitle = visit.title
    if devices:
        subtitle += " · " + ", ".join(sorted(devices))[:MAX_DEVICES_LENGTH]
    subject = f"Subject {visit.subject}"[:MAX_SUBJECT_LENGTH]

    page.text(LEFT_EDGE, 12, "Meibography report", size=17, weight="bold")
    page.text(RIGHT_EDGE, 11.5, subject, size=10, weight="bold", ha="right")
    page.text(RIGHT_EDGE, 16.5, subtitle, ha="right", color=MUTED_COLOUR)
    page.rule(22, TEXT_COLOUR)
    for eye, left in zip(Eye, COLUMN_LEFTS, strict=True):
        title = visit.column_title(eye)
        page.text(left, 25, title, size=10, weight="bold")
        if title != UNKNOWN_EYE:
            page.text(left + LID_WIDTH, 25.8, summed_meiboscore(views, eye).capitalize(), size=7.5, ha="right")


def _draw_lids(page: _Page, sites: Sequence[Site], views: Mapping[Site, LidView]) -> None:
    """Draws the two-by-two grid of lids, and its legend."""
    colouring = Colouring.of(DEFAULT_COLOURING, list(views.values()))
    for cell, site in enumerate(sites):
        row, column = divmod(cell, 2)
        left = COLUMN_LEFTS[column]
        top = LIDS_TOP + LID_ROW_PITCH * row
        caption_top = top + LID_HEIGHT + 1.2
        axes = page.axes(left, top, LID_WIDTH, LID_HEIGHT)
        page.text(left, caption_top, site.title[:MAX_SUBJECT_LENGTH], weight="bold")
        if site in views:
            figures.draw_scene(axes, lid_scene(views[site], colouring, [Extra.SCALE_BAR]), LID_WIDTH / LID_HEIGHT)
            _draw_lid_notes(page, left, caption_top, views[site])
        else:
            axes.set(xticks=[], yticks=[], facecolor=NO_PICTURE_COLOUR)
            axes.spines[:].set_visible(False)
            page.text(
                left + LID_WIDTH / 2, top + LID_HEIGHT / 2 - 1, "Not photographed", ha="center", color=MUTED_COLOUR
            )
    figures.draw_legend(page.axes(LEFT_EDGE, LEGEND_TOP, RIGHT_EDGE - LEFT_EDGE, 5), colouring.legend)


def _draw_lid_notes(page: _Page, left: float, caption_top: float, view: LidView) -> None:
    """Writes under a lid's title whose outlines these are, and what is doubtful about them."""
    colour = APPROVED_COLOUR if view.result.fully_approved else UNAPPROVED_COLOUR
    provenance = shorten(view.result.provenance, MAX_PROVENANCE_LENGTH, placeholder="…")
    page.text(left, caption_top + 3.8, provenance, size=6.3, color=colour)
    top = caption_top + 6.8
    doubt_lines = []
    if view.result.doubt:
        doubt = f"Doubted. {view.result.doubt}"
        doubt_lines = wrap(doubt, DOUBT_LINE_LENGTH, max_lines=MAX_LID_NOTE_LINES - 1, placeholder="…")
        page.text(left, top, "\n".join(doubt_lines), size=5.8, color=UNAPPROVED_COLOUR, weight="bold", linespacing=1.3)
        top += LID_NOTE_LINE_PITCH * len(doubt_lines)
    notes = " ".join(view.faults + view.result.cautions)
    lines = wrap(notes, LID_NOTES_LINE_LENGTH, max_lines=MAX_LID_NOTE_LINES - len(doubt_lines), placeholder="…")
    page.text(left, top, "\n".join(lines), size=5.8, color=MUTED_COLOUR, linespacing=1.3)


def _draw_left_out(page: _Page, visit: Visit) -> None:
    if visit.left_out:
        note = shorten(left_out_sentence(visit), TREND_NOTES_LINE_LENGTH, placeholder="…")
        page.text(LEFT_EDGE, FOOTER_TOP - 3.5, note, size=6.3, color=UNAPPROVED_COLOUR)


def _draw_table(page: _Page, sites: Sequence[Site], views: Mapping[Site, LidView]) -> None:
    """Draws the table of measurements, which has a row for each measure and a column for each lid."""
    right_upper, left_upper, right_lower, left_lower = sites
    right_ends = {
        right_upper: RIGHT_EDGE - 3 * TABLE_COLUMN_PITCH,
        right_lower: RIGHT_EDGE - 2 * TABLE_COLUMN_PITCH,
        left_upper: RIGHT_EDGE - TABLE_COLUMN_PITCH,
        left_lower: RIGHT_EDGE,
    }
    for site, x in right_ends.items():
        page.text(x, TABLE_TOP, _column_heading(site), weight="bold", ha="right")

    scaled = all(view.case.details.mm_per_pixel for view in views.values())
    rows = [("Grade (0 to 3)", {site: view.result.headline_text for site, view in views.items()})]
    for key in TABLE_KEYS:
        measure = column_by_key(LID_COLUMNS, key, scaled=scaled)
        cells = {site: _cell_text(measure, view.result) for site, view in views.items()}
        rows.append((ROW_HEADINGS.get(key, measure.heading), cells))

    for row, (heading, cells) in enumerate(rows):
        y = TABLE_TOP + 5 + TABLE_ROW_PITCH * row
        weight = "bold" if row == 0 else "normal"
        page.rule(y - 1, TEXT_COLOUR if row == 0 else DIVIDER_COLOUR)
        page.text(LEFT_EDGE, y, heading, size=7.5, weight=weight)
        for site, x in right_ends.items():
            page.text(x, y, cells.get(site, display_text(None)), size=7.5, ha="right", weight=weight)


def _cell_text(measure: Column[LidResult], result: LidResult) -> str:
    if measure.name in GRADE_NAMES and result.withholds_grade:
        return "doubted"
    if measure.name == "suggested_grade" and result.suggestion:
        return result.suggestion.text
    return display_text(measure.value(result))


def _column_heading(site: Site) -> str:
    """Names a lid in the table. The lids of a page that have no place yet differ by the end of their stems."""
    if len(site.stem) > MAX_STEM_LENGTH:
        return f"…{site.stem[1 - MAX_STEM_LENGTH :]}"
    return site.stem or f"{site.eye or '?'} {site.lid or '?'}"


def _draw_trends(page: _Page, history: History, noise: RetakeNoise) -> None:
    """Draws a chart over time for each of TREND_KEYS, with notes on what else may explain a change."""
    page.text(LEFT_EDGE, TRENDS_TOP, "Over time", size=10, weight="bold")
    if len(history.days) < 2:
        page.text(LEFT_EDGE, TRENDS_TOP + 6, "There is no earlier dated visit to compare with.", color=MUTED_COLOUR)
        return

    notes = []
    for key, left in zip(TREND_KEYS, COLUMN_LEFTS, strict=True):
        measure = column_by_key(LID_MEASURES, key)
        axes = page.axes(left + 10, TRENDS_TOP + 11, width=LID_WIDTH - 14, height=34)
        figures.draw_chart(axes, history.chart(measure))
        axes.tick_params(labelsize=6.5)
        notes.append(noise.sentence(measure))
    notes.append("Each point is the whole lid as it was everted that day.")
    notes += history.cautions
    lines = wrap(" ".join(notes), TREND_NOTES_LINE_LENGTH)
    page.text(LEFT_EDGE, TRENDS_TOP + 53, "\n".join(lines), size=6.3, color=MUTED_COLOUR, linespacing=1.3)


def _draw_footer(page: _Page) -> None:
    made = f"Made on {date.today()} with MeiboDesk {__version__}"
    page.rule(FOOTER_TOP)
    page.text(LEFT_EDGE, FOOTER_TOP + 1.5, RESEARCH_ONLY, size=7, weight="bold")
    page.text(RIGHT_EDGE, FOOTER_TOP + 1.5, made, size=7, ha="right", color=MUTED_COLOUR)
