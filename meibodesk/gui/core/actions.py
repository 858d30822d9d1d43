"""The table of actions turned into Qt's actions and menus, with the user's own shortcuts."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QMetaObject, QObject, QPoint, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from meibodesk.gui.core import preferences
from meibodesk.gui.core.action_table import CASE_KINDS, ENTRIES, MENUS, ON_ANNOTATE_PAGE, Needs
from meibodesk.gui.widgets.theme import icon

Handler = Callable[[], object]


class Actions:
    """Every action of a window, by name. Creating this fills the window's menu bar."""

    def __init__(self, window: QMainWindow) -> None:
        self._actions: dict[str, QAction] = {}
        self._connections: list[tuple[QWidget, QMetaObject.Connection]] = []
        self._create_actions(window)
        self._create_menus(window)
        self.refresh_icons()

    def _create_actions(self, window: QMainWindow) -> None:
        """Makes an action for each entry of the table."""
        groups: dict[str, QActionGroup] = {}
        for name, entry in ENTRIES.items():
            action = QAction(entry.title, window)
            action.setCheckable(entry.is_checkable)
            action.setAutoRepeat(entry.repeats and not entry.is_checkable)
            if entry.group:
                if entry.group not in groups:
                    groups[entry.group] = QActionGroup(window)
                groups[entry.group].addAction(action)
            self._actions[name] = action
            self._load_shortcuts(name)

    def _create_menus(self, window: QMainWindow) -> None:
        for title, sections in MENUS.items():
            menu = window.menuBar().addMenu("V&isit" if title == "Visit" else f"&{title}")  # View has Alt+V
            for section in sections:
                menu.addSeparator()
                menu.addActions([self[entry.name] for entry in section])

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def family(self, prefix: str) -> dict[str, QAction]:
        """Returns the actions whose names begin with a prefix such as "tool.", by the rest of their names."""
        return {name.removeprefix(prefix): self[name] for name in ENTRIES if name.startswith(prefix)}

    def checked_in_family(self, prefix: str) -> str | None:
        """Returns the rest of the name of the checked action with this prefix, or None if none is checked."""
        return next((name for name, action in self.family(prefix).items() if action.isChecked()), None)

    def bind(self, owner: QWidget, **handlers: Handler) -> None:
        """Connects handlers to the actions of the same names, until the page that holds `owner` is unbound.

        The handler of a checkable action is called both when it is turned on and when it is turned off.
        """
        for name, handler in handlers.items():
            self.bind_one(owner, name, handler)

    def bind_one(self, owner: QWidget, name: str, handler: Handler) -> None:
        """Binds a handler to an action whose name cannot be written as a keyword."""
        action = self[name]
        signal = action.toggled if action.isCheckable() else action.triggered
        connection = signal.connect(lambda _checked=False: handler())
        self._connections.append((owner, connection))

    def bind_family(self, owner: QWidget, prefix: str, handler: Handler) -> None:
        """Binds one handler to every action with this prefix."""
        for name in self.family(prefix):
            self.bind_one(owner, prefix + name, handler)

    def unbind(self, page: QWidget) -> None:
        """Disconnects the handlers that a page, or any widget on it, has bound."""
        for owner, connection in list(self._connections):
            if owner is page or page.isAncestorOf(owner):
                QObject.disconnect(connection)
                self._connections.remove((owner, connection))

    def enable_for(self, needs_met: Needs) -> None:
        """Enables the actions whose needs are met, and hides those that are for the other kind of case."""
        for name, entry in ENTRIES.items():
            kind_needed = entry.needs & CASE_KINDS
            self[name].setVisible(kind_needed in needs_met)
            self[name].setEnabled(entry.needs in needs_met)

    def pop_up(self, owner: QWidget, sections: Iterable[Iterable[str]], place: QPoint) -> None:
        """Opens a right-click menu at a place on the screen, with those of the named actions that can be used now."""
        menu = QMenu(owner)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for section in sections:
            menu.addSeparator()
            menu.addActions([self[name] for name in section if self[name].isEnabled()])
        menu.popup(place)

    def refresh_icons(self) -> None:
        """Draws the icons in the colours of the current theme."""
        for name, entry in ENTRIES.items():
            if entry.icon:
                self[name].setIcon(icon(entry.icon))

    def release_held(self, key: int | None = None) -> None:
        """Turns off the held action that has this key. With no key, it turns off every held action."""
        for name, entry in ENTRIES.items():
            if entry.held and (key is None or self._has_key(name, key)):
                self[name].setChecked(False)

    def _has_key(self, name: str, key: int) -> bool:
        # Qt's stubs do not know that a key sequence can be indexed.
        return any(shortcut[0].key() == key for shortcut in self[name].shortcuts())  # type: ignore[index]

    def shortcut_text(self, name: str) -> str:
        """Returns an action's first shortcut as this system writes it, or "" if it has none."""
        return self[name].shortcut().toString(QKeySequence.SequenceFormat.NativeText)

    def change_keys(self, name: str, keys: QKeySequence) -> str | None:
        """Makes `keys` an action's only shortcut, and returns the titles of any actions that lose it."""
        previous_owners = [other for other in _could_clash_with(name) if keys in self[other].shortcuts()]
        for owner in previous_owners:
            remaining = [shortcut for shortcut in self[owner].shortcuts() if shortcut != keys]
            self._store_shortcuts(owner, remaining)
        self._store_shortcuts(name, [] if keys.isEmpty() else [keys])
        return "; ".join(ENTRIES[owner].title for owner in previous_owners) or None

    def reset_keys(self) -> None:
        """Gives every action its default shortcuts."""
        preferences.remember("keys", None)
        for name in ENTRIES:
            self._load_shortcuts(name)

    def _store_shortcuts(self, name: str, shortcuts: list[QKeySequence]) -> None:
        preferences.remember(f"keys/{name}", QKeySequence.listToString(shortcuts))
        self._load_shortcuts(name)

    def _load_shortcuts(self, name: str) -> None:
        """Gives an action the user's shortcuts or else its defaults, and names the first in its tooltip."""
        entry = ENTRIES[name]
        shortcuts = QKeySequence.listFromString(preferences.recall(f"keys/{name}", entry.keys))
        self[name].setShortcuts([shortcut for shortcut in shortcuts if not shortcut.isEmpty()])
        tooltip = entry.title.rstrip("…")
        if keys := self.shortcut_text(name):
            tooltip += f" ({keys})"
        self[name].setToolTip(tooltip)


def _could_clash_with(name: str) -> list[str]:
    """Returns the other actions that can be used along with this one, and so must not share its keys."""
    others = []
    for other_name, other in ENTRIES.items():
        needs_of_both = other.needs | ENTRIES[name].needs
        for_different_kinds = CASE_KINDS in needs_of_both
        for_different_pages = Needs.VISIT in needs_of_both and bool(needs_of_both & ON_ANNOTATE_PAGE)
        if other_name != name and not for_different_kinds and not for_different_pages:
            others.append(other_name)
    return others
