"""The commands in the menu bar."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from workbench.gui.app.workspaces import Workspace, Workspaces
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import dynamic_menu
from workbench.gui.widgets.text import tooltip

_MENUS = {
    "file": "&File",
    "edit": "&Edit",
    "view": "&View",
    "play": "&Play",
    "steps": "S&teps",
    "sources": "&Sources",
    "guide": "&Guide",
    "compare": "&Compare",
    "lessons": "&Lessons",
    "repair": "Re&pair",
    "help": "&Help",
}
Condition = Callable[[], object]  # its result is tested for truth


class Commands:
    """Each command and submenu has an id of the form "menu.name", such as "file.open".

    Whether a command is enabled or checked is not stored. `refresh` computes it from the program's
    state.
    """

    def __init__(self, window: QMainWindow, workspaces: Workspaces) -> None:
        self._window, self._workspaces = window, workspaces
        self.menus = {id: window.menuBar().addMenu(title) for id, title in _MENUS.items()}
        self.actions: dict[str, QAction] = {}
        self.titles: dict[str, str] = {}  # as first given, since an action's text may change
        self._refreshers: list[Callable[[], object]] = []
        self._locked, self._holds = False, 0

    def __getitem__(self, id: str) -> QAction:
        return self.actions[id]

    def some(self, *ids: str) -> list[QAction]:
        """The actions of these commands and submenus, to put into another menu."""
        return [self.menus[id].menuAction() if id in self.menus else self[id] for id in ids]

    def add(
        self,
        id: str,
        text: str,
        handler: Callable[[], object],
        *,
        keys: str | Sequence[str] = (),
        icon: str = "",
        help: str = "",
        short: str = "",
        enabled: Condition = lambda: True,
        checked: Callable[[], bool] | None = None,
        workspace: Workspace | None = Workspace.SEPARATE,
    ) -> QAction:
        """Add a command to the menu that its id begins with.

        Buttons show `short` instead of `text`. The command works only in its `workspace`, or with
        None in all of them.
        """
        name = self.titles[id] = text.rstrip("…")
        action = self.actions[id] = QAction(text, self._window)
        action.setIconText(short or name)
        action.setData(workspace)
        action.setShortcuts(list(map(QKeySequence, [keys] if isinstance(keys, str) else keys)))
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(tooltip((help or name) + (f" ({shortcut})" if shortcut else "")))
        if icon:
            action.setIcon(theme.icon(icon))
            action.setIconVisibleInMenu(not checked)
        self.on_refresh(lambda: action.setEnabled(self._is_in(workspace) and bool(enabled())))
        if checked:
            action.setCheckable(True)
            self.on_refresh(lambda: action.setChecked(checked()))
        action.triggered.connect(lambda: handler())
        action.triggered.connect(lambda: self.refresh())
        self.menus[id.partition(".")[0]].addAction(action)
        return action

    def _is_in(self, workspace: Workspace | None) -> bool:
        return not self._locked and workspace in (None, self._workspaces.current)

    def set_locked(self, locked: bool) -> None:
        """Disable every command, as a blind test requires."""
        self._locked = locked
        self.refresh()

    def add_separator(self, menu: str) -> None:
        self.menus[menu].addSeparator()

    def submenu(
        self, id: str, text: str, fill: Callable[[QMenu], object], enabled: Condition = lambda: True
    ) -> QMenu:
        """Add a submenu whose items are added by `fill` each time it opens."""
        parent = self.menus[id.partition(".")[0]]
        submenu = self.menus[id] = dynamic_menu(parent, fill)
        submenu.setTitle(text)
        parent.addMenu(submenu)
        self.on_refresh(lambda: submenu.setEnabled(bool(enabled())))
        return submenu

    def on_refresh(self, refresher: Callable[[], object]) -> None:
        self._refreshers.append(refresher)

    def hold(self, held: bool) -> None:
        """While held, the many calls of `refresh` that one change causes wait for the release."""
        self._holds += 1 if held else -1
        self.refresh()

    def refresh(self) -> None:
        if not self._holds:
            for refresher in self._refreshers:
                refresher()
