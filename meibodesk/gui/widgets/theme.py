"""The light and the dark theme, and icons in their colours."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from string import Template

from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from meibodesk.gui.widgets.icon_font import GlyphIcon


@dataclass(frozen=True)
class Theme:
    """The colours of a theme, as "#rrggbb". The style sheets in resources/styles name them as `$window` and so on."""

    window: str
    base: str  # The background of lists, tables, fields and charts.
    button: str
    hover: str
    selected: str
    line: str
    text: str
    faint: str  # Text that matters less.
    accent: str
    warning: str  # The background of a warning.
    good: str  # The background of good news.
    caution: str  # The text of a caution.
    approved: str  # Text that says that work is approved.
    link: str


THEMES = {
    "dark": Theme(
        window="#22252a",
        base="#1a1c20",
        button="#2f333a",
        hover="#3a3f47",
        selected="#24435e",
        line="#3a3f47",
        text="#e4e6ea",
        faint="#9aa1ac",
        accent="#2a7fc9",
        warning="#54431a",
        good="#1c4a3a",
        caution="#f0b35a",
        approved="#5fd0a5",
        link="#6cb4f0",
    ),
    "light": Theme(
        window="#f3f4f6",
        base="#ffffff",
        button="#ffffff",
        hover="#e3e6eb",
        selected="#cfe4f7",
        line="#d0d4db",
        text="#1c1f24",
        faint="#626a76",
        accent="#0f6cbd",
        warning="#fdeec2",
        good="#d2f0e2",
        caution="#a34700",
        approved="#00704f",
        link="#0f6cbd",
    ),
}


def current_theme() -> Theme:
    """Returns the theme that matches the application's palette."""
    is_dark = QApplication.palette().window().color().lightness() < 128
    return THEMES["dark" if is_dark else "light"]


def apply_theme(name: str) -> None:
    """Gives the whole application the palette and the style sheet of one of THEMES."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setPalette(_palette_of(name))
    application.setStyleSheet(style_sheet("window.qss", THEMES[name]))


def style_sheet(file_name: str, theme: Theme) -> str:
    """Returns a style sheet from resources/styles, with a theme's colours filled in."""
    template = (files("meibodesk.resources") / "styles" / file_name).read_text("utf-8")
    return Template(template).substitute(asdict(theme))


def _palette_of(name: str) -> QPalette:
    """Returns the palette of one of THEMES, which colours whatever the style sheet does not."""
    theme = THEMES[name]
    role = QPalette.ColorRole
    text_roles = [role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText]
    roles_by_colour = [
        (theme.window, [role.Window, role.AlternateBase, role.ToolTipBase]),
        (theme.base, [role.Base]),
        (theme.button, [role.Button]),
        (theme.text, text_roles),
        (theme.faint, [role.PlaceholderText]),
        (theme.line, [role.Mid, role.Dark, role.Light]),
        (theme.selected, [role.Highlight]),
        (theme.accent, [role.Accent]),
        (theme.link, [role.Link]),
    ]
    palette = QPalette()
    for colour, roles in roles_by_colour:
        for colour_role in roles:
            palette.setColor(colour_role, colour)

    # Disabled text fades towards the background. `darker` takes a percentage, and lightens for one under 100.
    disabled_text = QColor(theme.faint).darker(125 if name == "dark" else 70)
    for colour_role in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, colour_role, disabled_text)
    return palette


def icon(name: str, colour: str | None = None) -> QIcon:
    """Returns the Material Design icon of this name, in the colour of text unless another is given."""
    theme = current_theme()
    return QIcon(GlyphIcon(name, colour or theme.text, disabled_colour=theme.line))


def application_icon() -> QIcon:
    return QIcon(str(files("meibodesk.resources") / "icons" / "meibodesk.svg"))


def translucent(colour: str, alpha: int) -> QColor:
    """Returns a colour with an opacity, from 0 for clear to 255 for opaque."""
    result = QColor(colour)
    result.setAlpha(alpha)
    return result
