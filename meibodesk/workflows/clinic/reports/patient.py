"""The patient's report: their own lids, the scale of grades, before and now, and the clinician's note.

Lengths are in millimetres, and sizes of text in points.
"""

from collections.abc import Mapping, Sequence

from meibodesk.formats.documents import WIDTH, Document, height_of
from meibodesk.formats.figures import MUTED_COLOUR
from meibodesk.lids.measuring.suggested_grade import GRADES
from meibodesk.workflows.clinic.reports import findings
from meibodesk.workflows.clinic.reports.contents import Contents
from meibodesk.workflows.clinic.reports.findings import Finding
from meibodesk.workflows.clinic.reports.frame import (
    COLUMN_LEFTS,
    COLUMN_WIDTH,
    draw_footers,
    draw_heading,
    draw_picture,
)
from meibodesk.workflows.clinic.reports.scale import example_scene
from meibodesk.workflows.clinic.reports.sentences import Words
from meibodesk.workflows.clinic.visits import Site
from meibodesk.workflows.jobs.requests import Printing

TEXT_SIZE = 9.5
FINDING_SIZE = 9
SMALL_SIZE = 8
HEADING_SIZE = 12
SPACE = 3  # between two parts of the page
PICTURE_GAP = 1
# Today's pictures take the room that the rest leaves on the first page, within these limits.
MIN_PICTURE_HEIGHT = 21
MAX_HEIGHT_PER_WIDTH = 0.5
LONE_LID_WIDTH = 140
CHANGE_PICTURE_HEIGHT = 38
LEGEND_HEIGHT = 8
SWATCH_WIDTH = 5
EXAMPLE_GAP = 4
EXAMPLE_WIDTH = (WIDTH - 3 * EXAMPLE_GAP) / len(GRADES)
EXAMPLE_HEIGHT = 19
OWN_GRADE_COLOUR = "#0f6cbd"

_Line = Sequence[Finding]  # the findings in the two columns


def patient_report(contents: Contents, printing: Printing) -> Document:
    """Lays the report out. A first visit takes one page, unless its note is long."""
    words = Words(contents.letterhead.sentences)
    visit = contents.visit
    document = Document(printing.paper)
    subject = visit.subject or ""
    draw_heading(document, contents.letterhead, words("title"), printing.name or subject, [words.date(visit.day)])
    today = {site: findings.finding_today(view, words) for site, view in contents.views.items()}
    has_colours = any(finding.second for finding in today.values())
    introduction = f"{words('introduction')} {words('colours')}" if has_colours else words("introduction")
    document.paragraph(introduction, TEXT_SIZE, space_after=SPACE)

    lines = _in_lines(visit.grid_sites, today, words, if_missing="no picture")
    closing = " ".join(
        filter(None, [findings.approval_sentence(contents.views.values(), words), words("no diagnosis")])
    )
    note = contents.record.note
    rest = LEGEND_HEIGHT + _scale_height(words, today) + height_of(closing, WIDTH, SMALL_SIZE) + 2 * SPACE
    if note and not contents.follow_ups:
        rest += _heading_height(words("note")) + height_of(note, WIDTH, TEXT_SIZE) + SPACE
    room = document.bottom - document.y - rest - sum(_height_without_pictures(line) for line in lines)
    width = _column_width(lines)
    picture_height = min(max(room / (2 * len(lines)), MIN_PICTURE_HEIGHT), width * MAX_HEIGHT_PER_WIDTH)

    for line in lines:
        _draw_line(document, line, width, picture_height)
    if has_colours:
        _draw_legend(document, words)
    _draw_scale(document, contents, words, today)
    document.paragraph(closing, SMALL_SIZE, space_after=SPACE, color=MUTED_COLOUR)
    if contents.follow_ups:
        _draw_change(document, contents, words)
    if note:
        _draw_section_heading(document, words("note"), keep_with=height_of("A line", WIDTH, TEXT_SIZE))
        document.paragraph(note, TEXT_SIZE)
    draw_footers(document, subject)
    return document


def _in_lines(
    grid_sites: Sequence[Site], by_site: Mapping[Site, Finding], words: Words, *, if_missing: str
) -> list[_Line]:
    """Returns the upper and the lower lids as two lines, each in its eye's column. One or two lids share a line.

    Beside three lids, the fourth's place has the sentence whose key is `if_missing`.
    """
    if len(by_site) <= len(COLUMN_LEFTS):
        by_column = [*grid_sites[0::2], *grid_sites[1::2]]
        return [[by_site[site] for site in by_column if site in by_site]]
    cells = [by_site.get(site) or findings.finding_without_picture(site, if_missing, words) for site in grid_sites]
    return [cells[:2], cells[2:]]


def _column_width(lines: Sequence[_Line]) -> float:
    return LONE_LID_WIDTH if len(lines[0]) == 1 else COLUMN_WIDTH


def _title_height(line: _Line) -> float:
    return max(height_of(finding.title, COLUMN_WIDTH, TEXT_SIZE, "bold") for finding in line) + 0.5


def _height_without_pictures(line: _Line) -> float:
    text_height = max(height_of(finding.text, COLUMN_WIDTH, FINDING_SIZE) for finding in line)
    return _title_height(line) + 2 * PICTURE_GAP + text_height + SPACE


def _draw_line(document: Document, line: _Line, width: float, picture_height: float) -> None:
    """Draws findings side by side: each one's title, its two pictures one above the other, and its sentences."""
    lone_height = min(2 * picture_height, width * MAX_HEIGHT_PER_WIDTH)  # of a picture with no second one under it
    has_pairs = any(finding.second for finding in line)
    height = _height_without_pictures(line) + (2 * picture_height if has_pairs else lone_height)
    document.make_room(height - SPACE)
    top = document.y + _title_height(line)
    for finding, left in zip(line, COLUMN_LEFTS, strict=False):
        document.block(left, document.y, width, finding.title, TEXT_SIZE, weight="bold")
        y = top
        for scene in filter(None, [finding.first, finding.second]):
            own_height = picture_height if finding.second else lone_height
            draw_picture(document, scene, left, y, width, own_height)
            if scene.caption:
                backing = {"facecolor": "black", "alpha": 0.65, "pad": 2, "linewidth": 0}
                document.text(left + 2, y + 2, scene.caption, SMALL_SIZE, color="white", bbox=backing)
            y += own_height + PICTURE_GAP
        document.block(left, y, width, finding.text, FINDING_SIZE)
    document.y += height


def _draw_legend(document: Document, words: Words) -> None:
    entries = {findings.GLAND_COLOUR: words("glands"), findings.LOSS_COLOUR: words("loss")}
    width = COLUMN_WIDTH - SWATCH_WIDTH
    height = max(height_of(text, width, TEXT_SIZE) for text in entries.values())
    document.make_room(height)
    for (colour, text), left in zip(entries.items(), COLUMN_LEFTS, strict=True):
        document.text(left, document.y, "■", TEXT_SIZE, color=colour)
        document.block(left + SWATCH_WIDTH, document.y, width, text, TEXT_SIZE)
    document.y += height + SPACE


def _heading_height(text: str) -> float:
    return height_of(text, WIDTH, HEADING_SIZE, "bold")


def _draw_section_heading(document: Document, text: str, keep_with: float) -> None:
    """Writes a heading, on a new page unless `keep_with` more fits under it."""
    document.make_room(_heading_height(text) + keep_with)
    document.paragraph(text, HEADING_SIZE, weight="bold")


def _texts_under_example(words: Words, today: Mapping[Site, Finding], grade: int) -> tuple[str, str, str]:
    """Returns a grade's title, its meaning, and the patient's lids that have it."""
    own_lids = [f"▲ {finding.title}" for finding in today.values() if grade in finding.grades]
    return words("grade", grade=grade), words(f"grade {grade}"), "\n".join(own_lids)


def _scale_height(words: Words, today: Mapping[Site, Finding]) -> float:
    texts = ["\n".join(_texts_under_example(words, today, grade)) for grade in GRADES]
    under = max(height_of(text, EXAMPLE_WIDTH, SMALL_SIZE) for text in texts)
    above = _heading_height(words("scale")) + height_of(words("examples"), WIDTH, SMALL_SIZE)
    return above + EXAMPLE_HEIGHT + 2 * PICTURE_GAP + under


def _draw_scale(document: Document, contents: Contents, words: Words, today: Mapping[Site, Finding]) -> None:
    """Draws an example of each grade, with the patient's own lids named under theirs."""
    document.make_room(_scale_height(words, today))
    bottom = document.y + _scale_height(words, today)
    document.paragraph(words("scale"), HEADING_SIZE, weight="bold")
    document.paragraph(words("examples"), SMALL_SIZE, space_after=PICTURE_GAP, color=MUTED_COLOUR)
    for grade in GRADES:
        left = grade * (EXAMPLE_WIDTH + EXAMPLE_GAP)
        scene = example_scene(contents.letterhead, grade)
        draw_picture(document, scene, left, document.y, EXAMPLE_WIDTH, EXAMPLE_HEIGHT)
        title, meaning, own_lids = _texts_under_example(words, today, grade)
        y = document.y + EXAMPLE_HEIGHT + PICTURE_GAP
        y += document.block(left, y, EXAMPLE_WIDTH, title, SMALL_SIZE, weight="bold")
        y += document.block(left, y, EXAMPLE_WIDTH, meaning, SMALL_SIZE)
        document.block(left, y, EXAMPLE_WIDTH, own_lids, SMALL_SIZE, color=OWN_GRADE_COLOUR)
    document.y = bottom + SPACE


def _draw_change(document: Document, contents: Contents, words: Words) -> None:
    changes = {site: findings.finding_of_change(follow_up, words) for site, follow_up in contents.follow_ups.items()}
    lines = _in_lines(contents.visit.grid_sites, changes, words, if_missing="no pair")
    introduction = words("change introduction")
    first_line_height = _height_without_pictures(lines[0]) + 2 * CHANGE_PICTURE_HEIGHT
    _draw_section_heading(document, words("change"), first_line_height + height_of(introduction, WIDTH, TEXT_SIZE))
    document.paragraph(introduction, TEXT_SIZE, space_after=SPACE)
    for line in lines:
        _draw_line(document, line, COLUMN_WIDTH, CHANGE_PICTURE_HEIGHT)
