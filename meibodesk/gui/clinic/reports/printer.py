"""Sending pictures of pages to a printer."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPageSize, QPainter
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QWidget

from meibodesk.arrays import Array
from meibodesk.errors import MeiboDeskError
from meibodesk.formats.charts import Paper
from meibodesk.gui.widgets.display import colour_image

PAGE_SIZES = {Paper.A4: QPageSize.PageSizeId.A4, Paper.LETTER: QPageSize.PageSizeId.Letter}


def ask_for_printer(parent: QWidget, paper: Paper) -> QPrinter | None:
    """Returns the printer that the user chooses, or None if they cancel."""
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setPageSize(QPageSize(PAGE_SIZES[paper]))
    printer.setFullPage(True)  # the pages have their own margins
    printer.setDocName("MeiboDesk report")
    dialog = QPrintDialog(printer, parent)
    dialog.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
    return printer if dialog.exec() else None


def print_pages(printer: QPrinter, pages: Sequence[Array]) -> None:
    """Prints RGB pictures, each as large as fits on a sheet."""
    painter = QPainter()
    if not painter.begin(printer):
        raise MeiboDeskError("The printer cannot be used. Save the report, and print that file.")
    sheet = printer.paperRect(QPrinter.Unit.DevicePixel)
    for number, page in enumerate(pages):
        if number:
            printer.newPage()
        image = colour_image(page)
        size = image.size().toSizeF().scaled(sheet.size(), Qt.AspectRatioMode.KeepAspectRatio)
        painter.drawImage(QRectF(0, 0, size.width(), size.height()), image)
    painter.end()
