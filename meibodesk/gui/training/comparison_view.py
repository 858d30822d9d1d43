"""The Comparison tab: the verdict on two models, their figures, and the cases that changed most."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QLayout, QScrollArea, QWidget

from meibodesk.formats.charts import Chart, Series
from meibodesk.gui.training.pictures import show_picture
from meibodesk.gui.widgets.builders import STRETCH, column, fill_table, grid, label, panel, row, table
from meibodesk.gui.widgets.plots import Plot
from meibodesk.wording import count_of
from meibodesk.workflows.training.comparison import ALL_CASES, CaseChange, Change, Comparison
from meibodesk.workflows.training.description import ConfusionCounts, RocChart, RocPoints
from meibodesk.workflows.training.run_folder import CasePicture, Run
from meibodesk.workflows.training.tasks import description_of

MODEL_TITLES = ("Current", "New")  # in the order of a comparison's tables and curves
PICTURE_WIDTH = 262  # three fit side by side in a window 1,280 wide
MAX_PICTURE_HEIGHT = 300
ROC_CHART_SIZE = (440, 300)


class ComparisonView(QScrollArea):
    """Shows a comparison, or a message in its place. `verdict` is the label at the top."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.verdict = label()

    def show_message(self, message: str) -> None:
        self.verdict = label(message, look="faint", wrap=True)
        self.setWidget(panel(column(self.verdict, STRETCH, margin=12)))

    def show_result(self, run: Run, result: Comparison) -> None:
        """Shows a comparison, with the pictures in the run's folder."""
        description = description_of(result.task)
        self.verdict = label(result.verdict, look="good" if result.better else "warning")
        scored = f"{count_of(result.cases, 'case')} of {count_of(result.subjects, 'subject')}"
        scope = f"Current at the time: {result.current}.  New: {result.candidate}.  Scored on {scored}."
        parts: list[QWidget | QLayout] = [self.verdict, label(scope, look="faint", wrap=True)]

        for warning in result.warnings:
            parts.append(label(f"⚠ {warning}", wrap=True))
        for subset, changes in result.figures.items():
            if subset != ALL_CASES and changes == result.figures[ALL_CASES]:
                continue  # every case is of this side
            parts.append(_table_of_figures(f"{subset.capitalize()} {description.cases_noun}", changes))
        if description.confusion and result.confusion:
            parts.append(label(description.confusion.title, look="heading"))
            parts.append(row(*map(_confusion_table, MODEL_TITLES, result.confusion)))
        if description.roc and result.roc:
            parts.append(_roc_plot(description.roc, result.roc))
        for heading, cases in (("Most improved", result.improved), ("Most worsened", result.worsened)):
            if cases:
                parts.append(label(f"{heading}: {description.ranked_by_title}", look="heading"))
                parts.append(_pictures_side_by_side(run, cases) if description.draws else _table_of_cases(cases))

        self.setWidget(panel(column(*parts, STRETCH, margin=12, spacing=9)))


def _table_of_figures(title: str, changes: list[Change]) -> QWidget:
    widget = table([title, *MODEL_TITLES, "95% interval of the change", ""])
    rows = [
        (change.title, f"{change.current:.3f}", f"{change.candidate:.3f}", change.interval_text, _trend(change))
        for change in changes
    ]
    fill_table(widget, rows, fit_height=True)
    return widget


def _trend(change: Change) -> str:
    if change.gain:
        return "▲ better"
    if change.loss:
        return "▼ worse"
    return ""


def _confusion_table(title: str, counts: ConfusionCounts) -> QWidget:
    widget = table([title, *(str(given_class) for given_class in range(len(counts)))])
    fill_table(widget, [(true_class, *cells) for true_class, cells in enumerate(counts)], fit_height=True)
    return widget


def _roc_plot(chart: RocChart, curves: list[RocPoints]) -> QWidget:
    lines = [Series("line", x, y, name=MODEL_TITLES[index], colour=index) for index, (x, y) in enumerate(curves)]
    plot = Plot()
    plot.setFixedSize(*ROC_CHART_SIZE)
    plot.show_chart(Chart(chart.x_title, chart.y_title, lines))
    return plot


def _table_of_cases(cases: list[CaseChange]) -> QWidget:
    widget = table(["Case", *MODEL_TITLES])
    fill_table(widget, [(case.name, f"{case.current:.2f}", f"{case.candidate:.2f}") for case in cases], fit_height=True)
    return widget


def _pictures_side_by_side(run: Run, cases: list[CaseChange]) -> QGridLayout:
    """Returns a grid with two rows for each case: its three captions, and its three pictures."""
    cells = grid(4, 4)
    cells.setColumnStretch(len(CasePicture), 1)  # an empty last column takes the spare width
    metrics = QLabel().fontMetrics()
    for index, case in enumerate(cases):
        name = metrics.elidedText(f"Approved: {case.name}", Qt.TextElideMode.ElideMiddle, PICTURE_WIDTH)
        captions = {
            CasePicture.APPROVED: name,
            CasePicture.CURRENT: f"Current: {case.current:.2f}",
            CasePicture.NEW: f"New: {case.candidate:.2f}",
        }
        for grid_column, (picture, caption) in enumerate(captions.items()):
            holder = QLabel()
            show_picture(holder, run.picture_path(case.case_id, picture), QSize(PICTURE_WIDTH, MAX_PICTURE_HEIGHT))
            cells.addWidget(label(caption, look="faint"), 2 * index, grid_column)
            cells.addWidget(holder, 2 * index + 1, grid_column)
    return cells
