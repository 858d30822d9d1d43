"""The page for the record: a visit's overlays, measurements and trends.

Lengths are in millimetres, and sizes of text in points.
"""

from collections.abc import Mapping
from dataclasses import replace

from meibodesk.formats import figures
from meibodesk.formats.documents import WIDTH, Document, height_of
from meibodesk.formats.figures import DIVIDER_COLOUR, MUTED_COLOUR, TEXT_COLOUR
from meibodesk.lids.measuring.extras import Extra
from meibodesk.lids.terms import Eye
from meibodesk.wording import display_text
from meibodesk.workflows.clinic.editing import facts_of
from meibodesk.workflows.clinic.overlays import DEFAULT_COLOURING, Colouring, lid_scene
from meibodesk.workflows.clinic.reports.contents import Contents
from meibodesk.workflows.clinic.reports.frame import (
    APPROVED_COLOUR,
    CAUTION_COLOUR,
    COLUMN_LEFTS,
    COLUMN_WIDTH,
    draw_footers,
    draw_heading,
    draw_picture,
)
from meibodesk.workflows.clinic.visits import (
    UNKNOWN_EYE,
    LidView,
    Site,
    left_out_sentence,
    said_once,
    summed_meiboscore,
)
from meibodesk.workflows.jobs.requests import Printing
from meibodesk.workflows.lids.columns import LID_COLUMNS, LID_MEASURES, column_by_key
from meibodesk.workflows.lids.results import GRADE_NAMES, Column, LidResult

# The lids' pictures take the room that the rest leaves on the page, within these heights.
MIN_LID_HEIGHT = 22
MAX_LID_HEIGHT = 44
EYE_HEADING_HEIGHT = 5.5
CAPTION_HEIGHT = 5.5
LEGEND_HEIGHT = 5
ROW_PITCH = 4
COLUMN_PITCH = 30
SPACE = 2.5  # between two parts of the page
TRENDS_HEIGHT = 42
NOTE_SIZE = 6.8
TEXT_SIZE = 7.5
NO_PICTURE_COLOUR = "#f0f2f5"

# The lid columns that the table and the charts show, by key. In the table they follow the grade by eye.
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
    "suggested_grade": "Grade that a model suggests",
}
TREND_KEYS = ("atrophy_pct", "gland_density_pct")
NO_SCALE = "No scale is known, so lengths are left out."
NO_TREND = "There is no earlier dated visit to compare with."

_Row = tuple[str, Mapping[Site, str]]  # a row's heading, and its cells by lid
_Note = tuple[str, str]  # a text, and its colour


def record_page(contents: Contents, printing: Printing) -> Document:
    """Lays the record out. It takes a further page only for a long note."""
    visit = contents.visit
    devices = sorted({view.case.details.device for view in contents.views.values() if view.case.details.device})
    document = Document(printing.paper)
    lines = [*filter(None, [printing.name]), visit.title, *devices]
    draw_heading(document, contents.letterhead, "Meibography report", f"Subject {visit.subject}", lines)

    rows = _table_rows(contents.views, printing.pixel_sizes)
    notes = _notes(contents, printing.pixel_sizes)
    entered = _entered_text(contents)
    trend_notes = _trend_notes(contents)
    below_lids = LEGEND_HEIGHT + (len(rows) + 1) * ROW_PITCH + 4 * SPACE + height_of(entered, WIDTH, TEXT_SIZE)
    below_lids += sum(height_of(text, WIDTH, NOTE_SIZE) for text in [trend_notes, *(text for text, _ in notes)])
    if trend_notes != NO_TREND:
        below_lids += TRENDS_HEIGHT
    room = document.bottom - document.y - below_lids - EYE_HEADING_HEIGHT - 2 * CAPTION_HEIGHT - 1

    _draw_lids(document, contents, min(max(room / 2, MIN_LID_HEIGHT), MAX_LID_HEIGHT), printing.pixel_sizes)
    for text, colour in notes:
        document.paragraph(text, NOTE_SIZE, color=colour)
    document.y += SPACE
    _draw_table(document, contents.visit.grid_sites, rows)
    document.paragraph(entered, TEXT_SIZE, space_after=SPACE)
    if trend_notes != NO_TREND:
        _draw_trends(document, contents)
    document.paragraph(trend_notes, NOTE_SIZE, color=MUTED_COLOUR)
    draw_footers(document, visit.subject or "")
    return document


def _draw_lids(document: Document, contents: Contents, height: float, pixel_sizes: bool) -> None:
    """Draws each eye's heading, the two-by-two grid of lids, and its legend."""
    views = contents.views
    for eye, left in zip(Eye, COLUMN_LEFTS, strict=True):
        title = contents.visit.column_title(eye)
        document.text(left, document.y, title, size=10, weight="bold")
        if title != UNKNOWN_EYE:
            summed = summed_meiboscore(views, eye).capitalize()
            document.text(left + COLUMN_WIDTH, document.y + 0.8, summed, size=TEXT_SIZE, ha="right")
    document.y += EYE_HEADING_HEIGHT

    colouring = Colouring.of(DEFAULT_COLOURING, list(views.values()))
    for cell, site in enumerate(contents.visit.grid_sites):
        row, column = divmod(cell, 2)
        left = COLUMN_LEFTS[column]
        top = document.y + row * (height + CAPTION_HEIGHT)
        document.text(left, top + height + 1, site.short_title, size=8, weight="bold")
        if view := views.get(site):
            extras = [Extra.SCALE_BAR] if pixel_sizes or view.case.details.mm_per_pixel else []
            draw_picture(document, lid_scene(view, colouring, extras), left, top, COLUMN_WIDTH, height)
            if view.result.doubt:
                style = {"color": CAUTION_COLOUR, "weight": "bold", "ha": "right"}
                document.text(left + COLUMN_WIDTH, top + height + 1, "Doubted", size=8, **style)
        else:
            axes = document.axes(left, top, COLUMN_WIDTH, height)
            axes.set(xticks=[], yticks=[], facecolor=NO_PICTURE_COLOUR)
            axes.spines[:].set_visible(False)
            axes.text(0.5, 0.5, contents.visit.empty_cell_text, ha="center", va="center", color=MUTED_COLOUR)
    document.y += 2 * (height + CAPTION_HEIGHT)
    figures.draw_legend(document.axes(0, document.y - 1, WIDTH, LEGEND_HEIGHT), colouring.legend)
    document.y += LEGEND_HEIGHT


def _notes(contents: Contents, pixel_sizes: bool) -> list[_Note]:
    """Returns whose outlines these are and each warning, once for all the lids that it is true of."""
    views = contents.views
    all_approved = all(view.result.fully_approved for view in views.values())
    standing = said_once({site: [view.result.provenance] for site, view in views.items()})
    doubts = said_once({site: view.doubts for site, view in views.items()})
    cautions = said_once({site: [*view.faults, *view.result.cautions] for site, view in views.items()})
    if not pixel_sizes and not any(view.case.details.mm_per_pixel for view in views.values()):
        cautions.append(NO_SCALE)
    return [
        *((text, APPROVED_COLOUR if all_approved else CAUTION_COLOUR) for text in standing),
        *((text, CAUTION_COLOUR) for text in [*doubts, left_out_sentence(contents.visit)]),
        *((text, MUTED_COLOUR) for text in cautions),
    ]


def _table_rows(views: Mapping[Site, LidView], pixel_sizes: bool) -> list[_Row]:
    """Returns the table's rows. Lengths are in millimetres where a scale is known, or else in pixels if wanted."""
    has_scale = [bool(view.case.details.mm_per_pixel) for view in views.values()]
    in_pixels = pixel_sizes and not all(has_scale)
    by_eye = {site: display_text(view.case.details.clinician_grade) for site, view in views.items()}
    rows: list[_Row] = [("Grade by eye (0 to 3)", by_eye)]
    for key in TABLE_KEYS:
        measure = column_by_key(LID_COLUMNS, key, scaled=not in_pixels)
        if measure.unit != "mm" or any(has_scale):
            cells = {site: _cell_text(measure, view.result) for site, view in views.items()}
            rows.append((ROW_HEADINGS.get(key, measure.heading), cells))
    return rows


def _cell_text(measure: Column[LidResult], result: LidResult) -> str:
    if measure.name in GRADE_NAMES and result.withholds_grade:
        return "doubted"
    if measure.name == "suggested_grade" and result.suggestion:
        return result.suggestion.text
    return measure.text(result)


def _draw_table(document: Document, sites: list[Site], rows: list[_Row]) -> None:
    """Draws a row for each measure, and a column for each lid."""
    right_upper, left_upper, right_lower, left_lower = sites
    in_order = (right_upper, right_lower, left_upper, left_lower)
    right_ends = {site: WIDTH - (len(in_order) - place) * COLUMN_PITCH for place, site in enumerate(in_order, start=1)}
    document.make_room((len(rows) + 1) * ROW_PITCH)
    for site, x in right_ends.items():
        document.text(x, document.y, site.short_title, size=8, weight="bold", ha="right")
    for number, (heading, cells) in enumerate(rows):
        document.y += ROW_PITCH
        weight = "bold" if number == 0 else "normal"
        document.rule(document.y - 0.7, TEXT_COLOUR if number == 0 else DIVIDER_COLOUR)
        document.text(0, document.y, heading, size=TEXT_SIZE, weight=weight)
        for site, x in right_ends.items():
            document.text(x, document.y, cells.get(site, display_text(None)), TEXT_SIZE, ha="right", weight=weight)
    document.y += ROW_PITCH + SPACE


def _entered_text(contents: Contents) -> str:
    """Returns the values of the lab's own measures on one line, and the clinician's note under them."""
    facts = facts_of(contents.visit, contents.record)
    phrases = []
    for measure in contents.measures:
        values = [f"{eye or ''} {facts[name]}".strip() for eye, name in measure.columns.items() if facts.get(name)]
        if values:
            phrases.append(f"{measure.heading}: {', '.join(values)}.")
    note = f"Note: {contents.record.note}" if contents.record.note else ""
    return "\n".join(filter(None, [" ".join(phrases), note]))


def _trend_notes(contents: Contents) -> str:
    """Returns what else may explain a change, or that there is no change to show."""
    if len(contents.history.days) < 2:
        return NO_TREND
    notes = [contents.noise.sentence(column_by_key(LID_MEASURES, key)) for key in TREND_KEYS]
    return " ".join([*notes, "Each point is the whole lid as it was everted that day.", *contents.history.cautions])


def _draw_trends(document: Document, contents: Contents) -> None:
    """Draws a chart over time for each of TREND_KEYS. The first has the legend for both."""
    document.make_room(TRENDS_HEIGHT)
    for key, left in zip(TREND_KEYS, COLUMN_LEFTS, strict=True):
        chart = contents.history.chart(column_by_key(LID_MEASURES, key))
        if left:
            chart = replace(chart, series=[replace(series, name="") for series in chart.series])
        axes = document.axes(left + 10, document.y + 5, width=COLUMN_WIDTH - 16, height=TRENDS_HEIGHT - 11)
        figures.draw_chart(axes, chart)
        axes.tick_params(labelsize=6.5)
    document.y += TRENDS_HEIGHT
