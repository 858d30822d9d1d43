"""What both reports have: the heading with the clinic's name and logo, two columns of lids, and the footer.

Lengths are in millimetres, and sizes of text in points.
"""

from collections.abc import Sequence
from datetime import date

from meibodesk import __version__
from meibodesk.formats import figures
from meibodesk.formats.charts import Scene
from meibodesk.formats.documents import WIDTH, Document
from meibodesk.formats.figures import MUTED_COLOUR, TEXT_COLOUR
from meibodesk.formats.pictures.printed import png_pixels
from meibodesk.study.letterhead import Letterhead
from meibodesk.wording import RESEARCH_ONLY

# The right eye is in the left column, as one faces the patient.
COLUMN_WIDTH = 87
COLUMN_LEFTS = (0, WIDTH - COLUMN_WIDTH)
LOGO_HEIGHT = 13
MAX_LOGO_WIDTH = 36
GAP = 4
WHOSE_WIDTH = 58  # of the subject and the date, at the right of the heading
MAX_FOOTER_CODE_LENGTH = 24

APPROVED_COLOUR = "#00704f"
CAUTION_COLOUR = "#a34700"


def draw_heading(document: Document, letterhead: Letterhead, title: str, whose: str, lines: Sequence[str]) -> None:
    """Draws the logo, the title and the clinic at the left, and at the right `whose` visit it is above more lines."""
    top = document.y
    left = 0.0
    bottom = top
    if letterhead.logo:
        logo = png_pixels(letterhead.logo)
        width = min(MAX_LOGO_WIDTH, LOGO_HEIGHT * logo.shape[1] / logo.shape[0])
        axes = document.axes(0, top, width, LOGO_HEIGHT)
        axes.imshow(logo, interpolation="none")
        axes.axis("off")
        left = width + GAP
        bottom = top + LOGO_HEIGHT

    room = WIDTH - WHOSE_WIDTH - GAP - left
    y = top + document.block(left, top, room, title, size=16, weight="bold")
    y += document.block(left, y, room, letterhead.clinic, size=9, color=MUTED_COLOUR)
    right_y = top + 1 + document.block(WIDTH, top + 1, WHOSE_WIDTH, whose, size=10, weight="bold", ha="right")
    right_y += document.block(WIDTH, right_y, WHOSE_WIDTH, "\n".join(lines), size=8, ha="right", color=MUTED_COLOUR)
    document.y = max(bottom, y, right_y) + 1.5
    document.rule(document.y, TEXT_COLOUR)
    document.y += 3


def draw_picture(document: Document, scene: Scene, x: float, y: float, width: float, height: float) -> None:
    figures.draw_scene(document.axes(x, y, width, height), scene, width / height)


def draw_footers(document: Document, subject: str) -> None:
    """Ends every page with the notice on research use. Of several pages, each says whose it is."""
    for number in document.each_page():
        made = f"MeiboDesk {__version__}, {date.today()}"
        if len(document.pages) > 1:
            made = f"{subject[:MAX_FOOTER_CODE_LENGTH]} · {number}/{len(document.pages)} · {made}"
        document.rule(document.bottom + 2)
        document.text(0, document.bottom + 3.5, RESEARCH_ONLY, size=7, weight="bold")
        document.text(WIDTH, document.bottom + 3.5, made, size=7, ha="right", color=MUTED_COLOUR)
