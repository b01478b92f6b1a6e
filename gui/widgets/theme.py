"""Colours, type size and icons. Widgets take a style by their `role` property: see resources/style.qss."""

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from analysis import RESOURCES

ICONS = RESOURCES / "icons"
LARGE_TYPE = 1.4
# Any larger, and the last menus leave a screen of 1366 pixels in French.
LARGE_MENU_BAR = 1.2


@dataclass(frozen=True)
class Colours:
    dark: bool
    window: str
    # The ground of results, plots, lists and fields.
    paper: str
    ink: str
    muted: str
    border: str
    hover: str
    accent: str
    on_accent: str
    selection: str
    warning: str
    warning_ground: str
    problem: str
    problem_ground: str
    info_ground: str


LIGHT = Colours(
    dark=False,
    window="#f3f5f8",
    paper="#ffffff",
    ink="#1b2430",
    muted="#5d6878",
    border="#d5dae2",
    hover="#e8ecf2",
    accent="#0b6bb8",
    on_accent="#ffffff",
    selection="#d9eafa",
    warning="#935700",
    warning_ground="#fff6e3",
    problem="#b3261e",
    problem_ground="#fdeeec",
    info_ground="#edf5fc",
)
DARK = Colours(
    dark=True,
    window="#191c21",
    paper="#22262d",
    ink="#e4e8ee",
    muted="#9ca6b4",
    border="#3b424d",
    hover="#2f353e",
    accent="#6cb6f5",
    on_accent="#0d1b28",
    selection="#27445f",
    warning="#f0b955",
    warning_ground="#382f1d",
    problem="#f5928a",
    problem_ground="#402826",
    info_ground="#243241",
)


class _Theme(QObject):
    changed = Signal()
    colours = LIGHT


_theme = _Theme()
changed = _theme.changed


def colours() -> Colours:
    return _theme.colours


@cache
def icon(name: str) -> QIcon:
    """An icon of resources/icons. Each is drawn in mid-tones, which suit both themes."""
    drawing = QIcon(path := str(ICONS / f"{name}.svg"))
    # Otherwise Qt tints it in a selected row.
    drawing.addFile(path, mode=QIcon.Mode.Selected)
    return drawing


def apply(app: QApplication, scheme: str = "system", large_type: bool = False) -> None:
    """`scheme` is light, dark or system."""
    hints = app.styleHints()
    hints.setColorScheme(
        {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}.get(scheme, Qt.ColorScheme.Unknown)
    )
    dark = scheme == "dark" or (scheme == "system" and hints.colorScheme() == Qt.ColorScheme.Dark)
    _theme.colours = DARK if dark else LIGHT
    font = QFont(_platform_font())
    size = font.pointSizeF() * (LARGE_TYPE if large_type else 1)
    font.setPointSizeF(size)
    app.setFont(font)
    app.setPalette(_palette(colours()))
    sizes = {"body": size, "lead": size * 1.1, "heading": size * 1.2, "title": size * 1.4, "display": size * 2.6}
    sizes["menu_bar"] = size * (LARGE_MENU_BAR / LARGE_TYPE if large_type else 1)
    style = Template((RESOURCES / "style.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(
        style.substitute(
            asdict(colours()),
            icons=ICONS.as_posix(),
            icon_size=f"{22 if large_type else 16}px",
            **{name: f"{points:.1f}pt" for name, points in sizes.items()},
        )
    )
    changed.emit()


@cache
def _platform_font() -> QFont:
    font = QApplication.font()
    # Without a desktop theme, Qt on Linux falls back on a wide face at a small size.
    if font.family() == "Sans Serif" and (family := next(filter(QFontDatabase.hasFamily, ("Inter", "Noto Sans")), "")):
        return QFont(family, 10)
    return font


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.window), QColor(colours.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)
    for colour, roles in (
        (colours.ink, texts),
        (colours.paper, (role.Base, role.Button, role.ToolTipBase)),
        (colours.window, (role.AlternateBase,)),
        (colours.muted, (role.PlaceholderText,)),
        (colours.border, (role.Mid,)),
        (colours.selection, (role.Highlight,)),
        (colours.accent, (role.Link, role.LinkVisited, role.Accent)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    faded = QColor(colours.muted)
    faded.setAlphaF(0.65)
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    return palette
