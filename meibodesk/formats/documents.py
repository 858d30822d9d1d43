"""Pages that are filled from the top down, for printing. Make and save one within `figures.styled`.

Lengths are in millimetres, and x is from the left margin. Sizes of text are in points.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from meibodesk.arrays import Array
from meibodesk.formats.charts import Paper
from meibodesk.formats.figures import DIVIDER_COLOUR

MM_PER_INCH = 25.4
MM_PER_POINT = MM_PER_INCH / 72
WIDTH = 180  # between the margins, on either paper
TOP_MARGIN = 12
# Nothing but the footer is in this strip at the bottom of a page.
FOOTER_HEIGHT = 15
LINE_SPACING = 1.3
# From the top of a line of text to its baseline, as a share of its size.
ASCENT = 0.85


class Document:
    """A growing list of `pages`. `y` is how far down the current one is filled."""

    def __init__(self, paper: Paper) -> None:
        self._width, self._height = paper.size_mm
        self.pages: list[Figure] = []
        self.y = 0.0
        self._characters: set[str] = set()
        self._start_page()

    @property
    def bottom(self) -> float:
        """Where the footer begins."""
        return self._height - FOOTER_HEIGHT

    def _start_page(self) -> None:
        self.page = Figure((self._width / MM_PER_INCH, self._height / MM_PER_INCH))
        self.pages.append(self.page)
        self.y = TOP_MARGIN

    def make_room(self, height: float) -> None:
        """Goes on to a new page, unless so much more fits on this one."""
        if self.y + height > self.bottom:
            self._start_page()

    def each_page(self) -> Iterator[int]:
        """Makes each page the current one in turn, and yields its number."""
        for number, page in enumerate(self.pages, start=1):
            self.page = page
            yield number

    def _shares(self, x: float, y: float) -> tuple[float, float]:
        """Returns a place as Matplotlib wants it: in shares of the page, from the bottom left."""
        return (x + (self._width - WIDTH) / 2) / self._width, 1 - y / self._height

    def text(self, x: float, y: float, text: str, size: float, **style: Any) -> None:
        """Writes one line with its top at `y`. `style` goes to Matplotlib, where `ha` is the horizontal alignment."""
        self._characters.update(text)
        self.page.text(*self._shares(x, y + ASCENT * size * MM_PER_POINT), text, size=size, va="baseline", **style)

    def block(self, x: float, y: float, width: float, text: str, size: float, **style: Any) -> float:
        """Writes text in lines of this width, and returns its height."""
        lines = wrapped(text, width, size, style.get("weight", "normal"))
        for number, line in enumerate(lines):
            self.text(x, y + number * line_height(size), line, size, **style)
        return len(lines) * line_height(size)

    def paragraph(self, text: str, size: float, space_after: float = 0, **style: Any) -> None:
        """Writes text across the page at `y`, going on to further pages as need be."""
        for line in wrapped(text, WIDTH, size, style.get("weight", "normal")):
            self.make_room(line_height(size))
            self.text(0, self.y, line, size, **style)
            self.y += line_height(size)
        self.y += space_after

    def rule(self, y: float, colour: str = DIVIDER_COLOUR) -> None:
        """Draws a thin line across the page."""
        (left, level), (right, _) = self._shares(0, y), self._shares(WIDTH, y)
        self.page.add_artist(Line2D([left, right], [level, level], color=colour, linewidth=0.5))

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        return self.page.add_axes((*self._shares(x, y + height), width / self._width, height / self._height))

    def unprintable_characters(self) -> list[str]:
        """Returns those of the text's characters that none of the fonts has, and which come out as boxes."""
        paths = [findfont(FontProperties(family=[name])) for name in matplotlib.rcParams["font.family"]]
        fonts = [get_font(path) for path in paths]
        printed = [character for character in self._characters if character.isprintable()]
        return sorted(each for each in printed if not any(font.get_char_index(ord(each)) for font in fonts))

    def pictures(self, dots_per_inch: float) -> list[Array]:
        """Returns each page as RGB pixels."""
        pictures = []
        for page in self.pages:
            page.set_dpi(dots_per_inch)
            canvas = FigureCanvasAgg(page)
            canvas.draw()  # type: ignore[no-untyped-call]
            pictures.append(np.array(canvas.buffer_rgba())[..., :3])  # type: ignore[no-untyped-call]
        return pictures


def line_height(size: float) -> float:
    return LINE_SPACING * size * MM_PER_POINT


def height_of(text: str, width: float, size: float, weight: str = "normal") -> float:
    return len(wrapped(text, width, size, weight)) * line_height(size)


def wrapped(text: str, width: float, size: float, weight: str = "normal") -> list[str]:
    """Breaks text into lines of a width: between words or, in a longer word or a script with none, anywhere."""
    space = _width_of("n n", size, weight) - _width_of("nn", size, weight)
    lines = []
    for paragraph in text.splitlines():
        line = ""
        used = 0.0
        for word in paragraph.split():
            pieces = [word] if _width_of(word, size, weight) <= width else list(word)
            for position, piece in enumerate(pieces):
                separator = " " if line and position == 0 else ""
                needed = _width_of(piece, size, weight) + space * len(separator)
                if line and used + needed > width:
                    lines.append(line)
                    line = piece
                    used = _width_of(piece, size, weight)
                else:
                    line += separator + piece
                    used += needed
        lines.append(line)
    return lines


@lru_cache(maxsize=4096)
def _width_of(text: str, size: float, weight: str) -> float:
    font = FontProperties(size=size, weight=weight)
    width, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return float(width * MM_PER_POINT)
