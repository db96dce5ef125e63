"""The menu bar's actions, whose state is worked out from the program's rather than kept."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from workbench.gui.app.workspaces import SEPARATE, Workspaces
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import tip

_MENUS = (
    "&File",
    "&Edit",
    "&View",
    "&Play",
    "&Run",
    "&Sources",
    "&Guide",
    "&Compare",
    "&Lessons",
    "&Help",
)


class Commands:
    """Actions are found by their text, less any ellipsis: `commands["Open"]`."""

    def __init__(self, window: QMainWindow, workspaces: Workspaces) -> None:
        self._window, self._workspaces = window, workspaces
        self.menus = {name.lstrip("&"): window.menuBar().addMenu(name) for name in _MENUS}
        self.actions: dict[str, QAction] = {}
        self._refreshers: list[Callable[[], object]] = []
        self._locked = False

    def __getitem__(self, name: str) -> QAction:
        return self.actions[name]

    def add(
        self,
        menu: str | QMenu,
        text: str,
        handler: Callable[[], object],
        *,
        keys: str | Sequence[str] = (),
        icon: str = "",
        help: str = "",
        enabled: Callable[[], object] = lambda: True,
        checked: Callable[[], bool] | None = None,
        workspace: str | None = SEPARATE,
    ) -> QAction:
        """The action, and its keys, work only in its `workspace`. None is all of them."""
        name = text.rstrip("…")
        action = self.actions[name] = QAction(text, self._window)
        action.setIconText(name)
        action.setData(workspace)
        action.setShortcuts(
            [QKeySequence(key) for key in ([keys] if isinstance(keys, str) else keys)]
        )
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(tip((help or name) + (f" ({shortcut})" if shortcut else "")))
        if icon:
            action.setIcon(theme.icon(icon))
            action.setIconVisibleInMenu(not checked)
        self.on_refresh(lambda: action.setEnabled(self._is_in(workspace) and bool(enabled())))
        if checked:
            action.setCheckable(True)
            self.on_refresh(lambda: action.setChecked(checked()))
        action.triggered.connect(lambda: handler())
        action.triggered.connect(lambda: self.refresh())
        (self.menus[menu] if isinstance(menu, str) else menu).addAction(action)
        return action

    def _is_in(self, workspace: str | None) -> bool:
        return not self._locked and workspace in (None, self._workspaces.current)

    def set_locked(self, locked: bool) -> None:
        """Disable every action, as a blind test must."""
        self._locked = locked
        self.refresh()

    def separate(self, menu: str) -> None:
        self.menus[menu].addSeparator()

    def submenu(self, menu: str, text: str, fill: Callable[[QMenu], object]) -> QMenu:
        """A menu that `fill` writes anew each time it opens."""
        submenu = self.menus[menu].addMenu(text)

        def refill() -> None:
            submenu.clear()
            fill(submenu)

        submenu.aboutToShow.connect(refill)
        return submenu

    def on_refresh(self, refresher: Callable[[], object]) -> None:
        self._refreshers.append(refresher)

    def refresh(self) -> None:
        for refresher in self._refreshers:
            refresher()
