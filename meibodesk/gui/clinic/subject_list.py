"""A list of subjects with a search field."""

from collections.abc import Iterable

from PySide6.QtCore import QSortFilterProxyModel, QStringListModel, Qt
from PySide6.QtWidgets import QLineEdit, QListView


class SubjectList(QListView):
    """Lists the names that have the text of `search` in them. The owner lays that field out."""

    def __init__(self, placeholder: str) -> None:
        super().__init__(uniformItemSizes=True)
        self._names = QStringListModel(self)
        self._matching = QSortFilterProxyModel(self, filterCaseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
        self._matching.setSourceModel(self._names)
        self.search = QLineEdit(placeholderText=placeholder, clearButtonEnabled=True)
        self.setObjectName("subjects")
        self.setModel(self._matching)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.search.textEdited.connect(self._matching.setFilterFixedString)

    @property
    def current_name(self) -> str:
        return self.currentIndex().data() or ""

    def set_names(self, names: Iterable[str]) -> None:
        listed = list(names)
        if listed != self._names.stringList():
            self._names.setStringList(listed)

    def clear_search(self) -> None:
        self.search.clear()
        self._matching.setFilterFixedString("")

    def go_to(self, name: str) -> None:
        """Makes a name the current one, if it is listed."""
        names = self._names.stringList()
        if name in names:
            self.setCurrentIndex(self._matching.mapFromSource(self._names.index(names.index(name))))
        else:
            self.selectionModel().clear()
