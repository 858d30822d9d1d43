"""The manual, in a window that can stay open beside the work."""

from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, QUrl
from PySide6.QtGui import QColor, QDesktopServices, QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QLineEdit, QListWidget, QTextBrowser, QTextEdit, QWidget

from meibodesk.gui.widgets.builders import button, column, label, panel, row, show_text
from meibodesk.gui.widgets.theme import current_theme, style_sheet
from meibodesk.manual import front_page, pages, read_page, searchable

MAX_PICTURE_WIDTH = 680
MAX_SHARE_OF_SCREEN = 0.92  # leaves room for the title bar
NO_ROW = -1  # This is Qt's current row of a list in which none is current.


class PageView(QTextBrowser):
    """Shows one page of the manual. It does not follow links by itself."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        # The page that is on show or loading. Qt's own `source()` names the previous page until loading ends.
        self.page = read_page(front_page())
        self.setMinimumWidth(MAX_PICTURE_WIDTH + 70)
        self.document().setDocumentMargin(20)
        self.apply_theme()

    def apply_theme(self) -> None:
        self.document().setDefaultStyleSheet(style_sheet("manual.css", current_theme()))
        self.reload()

    def open(self, path: Path, anchor: str = "") -> None:
        """Shows a Markdown file: from its top, or from the heading that has this anchor."""
        address = QUrl.fromLocalFile(path)
        if anchor:
            address.setFragment(anchor)
        self.setSource(address, QTextDocument.ResourceType.HtmlResource)

    def resolve(self, link: QUrl | str) -> QUrl:
        """Returns the full address of a link on the current page."""
        return QUrl.fromLocalFile(self.page.path).resolved(link)

    def loadResource(self, kind: int, name: QUrl | str) -> str | QImage:
        """Gives Qt a picture, or the HTML of a page, when it asks for one."""
        file_name = self.resolve(name).toLocalFile()
        if kind == QTextDocument.ResourceType.ImageResource.value:
            return self._load_picture(file_name)
        self.page = read_page(Path(file_name))
        return self.page.html

    def _load_picture(self, file_name: str) -> QImage:
        """Reads a picture, and shrinks a wide one smoothly. Qt's own scaling would make its text unreadable."""
        picture = QImage(file_name)
        if picture.width() > MAX_PICTURE_WIDTH:
            pixel_ratio = self.devicePixelRatioF()
            width = round(MAX_PICTURE_WIDTH * pixel_ratio)
            picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            picture.setDevicePixelRatio(pixel_ratio)
        return picture

    def highlight(self, text: str) -> list[QTextCursor]:
        """Highlights every occurrence of some text, and nothing else. Returns a cursor that selects each."""
        matches = self._find_all(text)
        selections = []
        for match in matches:
            selection = QTextEdit.ExtraSelection()
            selection.cursor = match
            selection.format.setBackground(QColor(current_theme().warning))
            selections.append(selection)
        self.setExtraSelections(selections)
        return matches

    def _find_all(self, text: str) -> list[QTextCursor]:
        if not text:
            return []
        matches = []
        match = self.document().find(text)
        while not match.isNull():
            matches.append(match)
            match = self.document().find(text, match)
        return matches


class ManualWindow(QWidget):
    """Shows a page of the manual beside a list of all its pages, which a search narrows."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("MeiboDesk manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._pages = pages()

        self.view = PageView()
        self.contents = QListWidget()
        self.contents.setWordWrap(True)
        self.contents.setObjectName("subjects")  # It shares the style of the Visit page's list.
        self.contents.addItems([page.title for page in self._pages])
        self.note = label(look="note")
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        back_button = button("‹ Back", self.view.backward)
        side = panel(column(row(back_button, self.search), self.contents))
        side.setFixedWidth(260)
        self.setLayout(row(side, column(self.note, self.view), margin=10, spacing=10))
        self.resize(QSize(1080, 780).boundedTo(self.screen().availableSize() * MAX_SHARE_OF_SCREEN))

        self.view.backwardAvailable.connect(back_button.setEnabled)
        self.view.anchorClicked.connect(self._follow_link)
        self.view.sourceChanged.connect(self._catch_up_with_page)
        self.contents.currentRowChanged.connect(self._open_listed_page)
        self.search.textChanged.connect(self._search_pages)
        self.search.returnPressed.connect(self._go_to_next_match)
        self.view.open(self._pages[0].path)
        self.search.setFocus()

    @property
    def _query(self) -> str:
        return searchable(self.search.text())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.PaletteChange and self.isVisible():
            self.view.apply_theme()

    def _open_listed_page(self, index: int) -> None:
        if index != NO_ROW and self._pages[index].path != self.view.page.path:
            self.view.open(self._pages[index].path)
            self._go_to_next_match()

    def _catch_up_with_page(self) -> None:
        """Selects a newly opened page in the list, if it is listed, and highlights the search's text in it."""
        index_by_path = {page.path: index for index, page in enumerate(self._pages)}
        self.contents.setCurrentRow(index_by_path.get(self.view.page.path, NO_ROW))
        self.view.highlight(self._query)
        self.note.hide()

    def _follow_link(self, link: QUrl) -> None:
        """Opens a link: in this window if it is to a page, and in the browser if it is to the web."""
        address = self.view.resolve(link)
        if not address.isLocalFile():
            QDesktopServices.openUrl(address)
            return
        target = Path(address.toLocalFile())
        page_path = target if target.suffix == ".md" else target / "README.md"  # A folder's page is its README.
        if page_path.exists():
            self.view.open(page_path, address.fragment())
        else:
            show_text(self.note, f"{target.name} is in MeiboDesk's source code, not in the manual.")

    def _search_pages(self) -> None:
        """Lists only the pages that have the search's text, and shows its first match."""
        matching = [index for index, page in enumerate(self._pages) if self._query in page.search_text]
        for index in range(len(self._pages)):
            self.contents.setRowHidden(index, index not in matching)
        if matching and self.contents.currentRow() not in matching:
            self.contents.setCurrentRow(matching[0])
        if self._query:
            self.view.moveCursor(QTextCursor.MoveOperation.Start)
        self._go_to_next_match()
        show_text(self.note, "" if matching else f"No page has “{self.search.text()}”.")

    def _go_to_next_match(self) -> None:
        """Selects the next match on this page and scrolls to it. After the last match comes the first."""
        matches = self.view.highlight(self._query)
        if not matches:
            return
        position = self.view.textCursor().position()
        further_on = [match for match in matches if match.position() > position]
        self.view.setTextCursor(further_on[0] if further_on else matches[0])
        # The match goes a quarter of the way down, as what follows it matters more than what comes before.
        scroll_bar = self.view.verticalScrollBar()
        scroll_bar.setValue(scroll_bar.value() + self.view.cursorRect().top() - self.view.height() // 4)
