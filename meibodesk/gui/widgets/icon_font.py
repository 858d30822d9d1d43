"""Icons from the Material Design font that QtAwesome ships.

QtAwesome itself is not imported: with its eleven other fonts, that takes a tenth of the window's start.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap

FILE_PREFIX = "materialdesignicons6-webfont"
GLYPH_SHARE = 0.875  # of an icon's height


class _IconFont(NamedTuple):
    """The font's family, and each icon's code point in hexadecimal digits, by its name."""

    family: str
    code_points: dict[str, str]


@cache
def _icon_font() -> _IconFont:
    package = find_spec("qtawesome")
    assert package is not None and package.origin is not None
    folder = Path(package.origin).parent / "fonts"
    font_id = QFontDatabase.addApplicationFontFromData(next(folder.glob(f"{FILE_PREFIX}-*.ttf")).read_bytes())
    code_points = json.loads(next(folder.glob(f"{FILE_PREFIX}-charmap-*.json")).read_bytes())
    return _IconFont(QFontDatabase.applicationFontFamilies(font_id)[0], code_points)


class GlyphIcon(QIconEngine):
    """Draws the icon of a name at whatever size is asked for."""

    def __init__(self, name: str, colour: str, disabled_colour: str) -> None:
        super().__init__()
        self._name = name
        self._colour = colour
        self._disabled_colour = disabled_colour
        self._glyph = chr(int(_icon_font().code_points[name], 16))

    def clone(self) -> "GlyphIcon":
        return GlyphIcon(self._name, self._colour, self._disabled_colour)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, _state: QIcon.State) -> None:
        font = QFont(_icon_font().family)
        font.setPixelSize(max(1, round(GLYPH_SHARE * rect.height())))
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        painter.save()
        painter.setFont(font)
        painter.setPen(QColor(self._disabled_colour if mode is QIcon.Mode.Disabled else self._colour))
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, self._glyph)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap
