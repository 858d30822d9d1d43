"""Drawing scenes and charts on paper, as PDF, PNG or SVG.

Importing this module imports matplotlib, which is slow. Sizes of text and widths of lines are in points.
"""

import math
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import shapely
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from shapely.plotting import patch_from_polygon

from meibodesk.arrays import Array
from meibodesk.errors import FileError
from meibodesk.files import replacing
from meibodesk.formats.charts import Chart, Legend, ReferenceLine, Scene, Series
from meibodesk.formats.pictures.images import as_8_bit
from meibodesk.lids.exposure import well_exposed
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.geometry.scaling import Crop
from meibodesk.lids.marks import Mark

# The program that a file's metadata names as its maker.
MAKER = "MeiboDesk"

# The colours of text, of secondary text and axes, and of dividing lines.
TEXT_COLOUR = "#1c1f24"
MUTED_COLOUR = "#5b6470"
DIVIDER_COLOUR = "#c9ced6"

DOTS_PER_INCH = 220
CHART_INCHES = (6.5, 4.4)
# Findings and captions are wrapped to this many characters across the whole figure.
FINDING_LINE_LENGTH = 120
CAPTION_LINE_LENGTH = 130

SCENES_PER_ROW = 2
SCENES_WIDTH_INCHES = 7.5
# The height of a scene that takes the whole width. Its share of the figure's height is in proportion to the next two.
SCENE_HEIGHT_INCHES = 4.4
SCENE_HEIGHT_RATIO = 9
LEGEND_HEIGHT_RATIO = 0.6
LEGEND_HEIGHT_INCHES = 0.6
# A scene shows this much more than its bounds.
SCENE_MARGIN_FACTOR = 1.04

# A chart that starts at 0 is made this much higher than its data need.
HEADROOM_FACTOR = 1.2

_STYLE_LOCK = threading.RLock()  # matplotlib's settings are the whole process's
_MAKER_KEY_BY_SUFFIX = {".pdf": "Creator", ".svg": "Creator", ".png": "Software"}
# These have the scripts that matplotlib's own font lacks.
_FALLBACK_FONTS = ("Noto Sans CJK SC", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS", "WenQuanYi Zen Hei")
# In matplotlib's notation, "o" draws dots and "-" joins them.
_PLOT_FORMAT_BY_KIND = {"line": "-", "dots": "o", "joined dots": "o-"}


@contextmanager
def figure_file(path: Path, inches: tuple[float, float]) -> Iterator[Figure]:
    """Gives an empty figure of this width and height to draw on, and then saves it. Matplotlib lays its axes out."""
    with styled():
        figure = Figure(inches, layout="constrained")
        yield figure
        save_figures(path, [figure])


@contextmanager
def styled() -> Iterator[None]:
    """Gives the style of every figure to those that are drawn and saved in the block. One thread has it at a time."""
    with _STYLE_LOCK, matplotlib.rc_context(_style()), warnings.catch_warnings(action="ignore", category=UserWarning):
        yield


def save_figures(path: Path, pages: Sequence[Figure]) -> None:
    """Saves figures in the format that the path's suffix names. Only a PDF can have several."""
    suffix = path.suffix.lower()
    if suffix not in _MAKER_KEY_BY_SUFFIX:
        raise FileError(path, "the file's name must end in .pdf, .png or .svg")
    if suffix != ".pdf" and len(pages) > 1:
        raise FileError(path, f"this takes {len(pages)} pages, so the file's name must end in .pdf")
    metadata = {_MAKER_KEY_BY_SUFFIX[suffix]: MAKER}
    with replacing(path) as partial:
        if suffix == ".pdf":
            with PdfPages(partial, metadata=metadata) as pdf:
                for page in pages:
                    pdf.savefig(page, dpi=DOTS_PER_INCH)
        else:
            pages[0].savefig(partial, dpi=DOTS_PER_INCH, metadata=metadata)


def _style() -> dict[Any, object]:
    """Returns matplotlib's settings for every figure."""
    installed_fonts = font_manager.get_font_names()
    fallback_fonts = [name for name in _FALLBACK_FONTS if name in installed_fonts]
    return {
        "text.parse_math": False,  # A user's text between two dollar signs must not be read as markup.
        "font.family": ["DejaVu Sans", *fallback_fonts],
        "font.size": 8,
        # With these two, text stays text that can be searched and edited.
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "text.color": TEXT_COLOUR,
        "axes.edgecolor": MUTED_COLOUR,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
    }


def save_chart(path: Path, chart: Chart) -> None:
    """Saves a chart, with its findings and its first table below it."""
    rows = chart.tables[0].sentences if chart.tables else []
    findings = "\n".join(textwrap.fill(finding, FINDING_LINE_LENGTH) for finding in [*chart.findings, *rows])
    with figure_file(path, CHART_INCHES) as figure:
        draw_chart(figure.subplots(), chart)
        figure.supxlabel(findings, size=7, x=0.01, ha="left")


def save_scenes(path: Path, scenes: Sequence[Scene], legend: Legend) -> None:
    """Saves one or more scenes in a grid, each under its caption, with one legend at the bottom."""
    columns = min(SCENES_PER_ROW, len(scenes))
    rows = math.ceil(len(scenes) / columns)
    height_inches = SCENE_HEIGHT_INCHES * rows / columns + LEGEND_HEIGHT_INCHES
    height_ratios = [SCENE_HEIGHT_RATIO / columns] * rows + [LEGEND_HEIGHT_RATIO]
    with figure_file(path, (SCENES_WIDTH_INCHES, height_inches)) as figure:
        grid = figure.add_gridspec(rows + 1, columns, height_ratios=height_ratios)
        for index, scene in enumerate(scenes):
            row, column = divmod(index, columns)
            axes = figure.add_subplot(grid[row, column])
            draw_scene(axes, scene)
            axes.set_title(textwrap.fill(scene.caption, CAPTION_LINE_LENGTH // columns), loc="left", size=7)
        draw_legend(figure.add_subplot(grid[-1, :]), legend)


def save_picture(path: Path, rgb: Array, caption: str, legend: Legend) -> None:
    """Saves a colour picture under its caption, with a legend at the bottom."""
    picture_inches = SCENES_WIDTH_INCHES * rgb.shape[0] / rgb.shape[1]
    with figure_file(path, (SCENES_WIDTH_INCHES, picture_inches + 2 * LEGEND_HEIGHT_INCHES)) as figure:
        axes, legend_axes = figure.subplots(2, height_ratios=[picture_inches, LEGEND_HEIGHT_INCHES])
        axes.imshow(rgb)
        axes.axis("off")
        axes.set_title(textwrap.fill(caption, CAPTION_LINE_LENGTH), loc="left", size=7)
        draw_legend(legend_axes, legend)


def draw_scene(axes: Axes, scene: Scene, aspect: float = 2.1) -> None:
    """Draws a scene in a frame that is `aspect` times as wide as it is high.

    Only the part of the picture that is within the frame goes into the file, at no more than `DOTS_PER_INCH`.
    """
    left, top, right, bottom = scene.bounds
    centre = np.array([left + right, top + bottom]) / 2
    half_width = max(right - left, (bottom - top) * aspect) * SCENE_MARGIN_FACTOR / 2
    half_size = half_width * np.array([1, 1 / aspect])
    top_left = centre - half_size
    bottom_right = centre + half_size

    dots_across = axes.bbox.width / axes.figure.dpi * DOTS_PER_INCH
    scale = min(1, dots_across / (2 * half_width))
    crop = Crop.around(np.concatenate([top_left, bottom_right]), Size(*scene.pixels.shape), scale)
    extent = (crop.left, crop.right, crop.bottom, crop.top)
    greys = crop.view(as_8_bit(well_exposed(scene.pixels)))
    axes.imshow(greys, "gray", vmin=0, vmax=255, extent=extent, interpolation="none")

    for mark in scene.marks:
        if not mark.geometry.is_empty:
            _draw_mark(axes, mark)
    if scene.scale_bar:
        length, label = scene.scale_bar
        _draw_scale_bar(axes, length, label, bottom_right, margin=0.06 * half_width)

    # The limits of y are reversed, as it runs down the picture.
    axes.set(xlim=(top_left[0], bottom_right[0]), ylim=(bottom_right[1], top_left[1]))
    axes.set(xticks=[], yticks=[], facecolor="black")
    axes.spines[:].set_visible(False)


def _draw_mark(axes: Axes, mark: Mark) -> None:
    """Draws a line, or an area with its fill and its border."""
    line_width = 0.9 if mark.bold else 0.5
    if not mark.edged:
        line_width = 0.0
    if isinstance(mark.geometry, shapely.LineString):
        x, y = mark.geometry.xy
        axes.plot(x, y, color=mark.colour, linewidth=line_width, linestyle="--" if mark.dashed else "-")
        return
    # matplotlib leaves a hole unfilled only if it runs the other way round from the outer edge.
    patch: PathPatch = patch_from_polygon(shapely.orient_polygons(mark.geometry), linewidth=line_width)
    patch.set(facecolor=to_rgba(mark.colour, mark.fill), edgecolor=mark.colour)
    patch.set_linestyle("--" if mark.dashed and mark.edged else "-")
    axes.add_artist(patch)


def _draw_scale_bar(axes: Axes, length: float, label: str, corner: Array, margin: float) -> None:
    """Draws a labelled bar, `margin` in from the frame's bottom right `corner`. All are in the picture's pixels."""
    right, y = corner - margin
    axes.plot([right - length, right], [y, y], color="white", linewidth=2, solid_capstyle="butt")
    backing = {"facecolor": "black", "alpha": 0.6, "pad": 1.5, "linewidth": 0}
    axes.text(right - length / 2, y - margin / 2, label, color="white", ha="center", va="bottom", size=6, bbox=backing)


def draw_legend(axes: Axes, legend: Legend, size: float = 7) -> None:
    """Draws a legend by itself, in the middle of the axes."""
    axes.axis("off")
    if legend.graded:
        _draw_colour_scale(axes, legend)
    else:
        swatches = [Patch(color=colour, label=name) for colour, name in legend.entries]
        axes.legend(handles=swatches, ncols=max(1, len(swatches)), loc="center", fontsize=size, handlelength=1)


def _draw_colour_scale(axes: Axes, legend: Legend) -> None:
    """Draws a bar that blends through the legend's colours, with their names below it and the title at its left."""
    colours = [colour for colour, _ in legend.entries]
    names = [name for _, name in legend.entries]
    bar = axes.inset_axes((0.35, 0.5, 0.3, 0.4))
    ramp = [np.arange(100)]
    bar.imshow(ramp, LinearSegmentedColormap.from_list("", colours), aspect="auto", extent=(0, 1, 0, 1))
    bar.set_xticks(np.linspace(0, 1, len(names)), names)
    bar.set_yticks([0.5], [legend.title])
    bar.tick_params(length=0, labelsize=7)


def draw_chart(axes: Axes, chart: Chart) -> None:
    """Draws a chart without its findings. If any series has a name, a legend goes above it."""
    for series in chart.series:
        _draw_series(axes, series)
    for rule in chart.rules:
        _draw_rule(axes, rule)
    if chart.x_tick_labels:
        axes.set_xticks(list(chart.x_tick_labels), list(chart.x_tick_labels.values()))
    if chart.from_zero:
        _, top = axes.get_ylim()
        axes.set_ylim(0, HEADROOM_FACTOR * top)
    axes.set(xlabel=chart.x_title, ylabel=chart.y_title)
    if any(series.name for series in chart.series):
        axes.legend(fontsize=6.5, ncols=4, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0, columnspacing=1)


def _draw_series(axes: Axes, series: Series) -> None:
    """Draws a series as bars, as dots with error bars, or as dots and lines."""
    label = series.name or None
    if series.kind == "bars":
        axes.bar(series.x, series.y, series.width, color=series.colour_code, label=label)
    elif series.kind == "spans":
        # matplotlib wants a row of the distances down to the low ends, and a row of those up to the high ends.
        distances = np.abs(np.array(series.spans).T - series.y)
        axes.errorbar(series.x, series.y, distances, fmt="o", color=TEXT_COLOUR, capsize=4, markersize=4)
    else:
        axes.plot(
            series.x,
            series.y,
            _PLOT_FORMAT_BY_KIND[series.kind],
            color=series.colour_code,
            label=label,
            markersize=3.5,
            markeredgewidth=0,
            linewidth=1.2,
            alpha=0.6 if series.kind == "dots" else 1,
            clip_on=False,
        )


def _draw_rule(axes: Axes, rule: ReferenceLine) -> None:
    """Draws a reference line, with its text at the top or at the right end."""
    # In each of the two transforms, 1 is the far side of the axes along the line, whatever the data's range.
    if rule.upright:
        axes.axvline(rule.at, color=MUTED_COLOUR, linewidth=0.7, linestyle="--")
        axes.text(
            rule.at, 1, f" {rule.text}", transform=axes.get_xaxis_transform(), va="top", size=6, color=MUTED_COLOUR
        )
    else:
        axes.axhline(rule.at, color=MUTED_COLOUR, linewidth=0.7, linestyle="--")
        axes.text(1, rule.at, rule.text, transform=axes.get_yaxis_transform(), ha="right", va="bottom", size=6)
