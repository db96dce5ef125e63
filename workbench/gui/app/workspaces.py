"""The window's workspaces, and the tabs that switch between them."""

from collections.abc import Callable
from enum import StrEnum, auto
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QToolButton, QWidget

from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.layout import column, container, row


class Workspace(StrEnum):
    SEPARATE = auto()
    COMPARE = auto()
    LESSONS = auto()


Build = Callable[[], tuple[QWidget, QWidget]]  # makes a workspace's toolbar and its body


class Workspaces(QWidget):
    """Each workspace is built when it is first opened, so that it does not slow the launch."""

    changed = Signal()
    clicked = Signal()  # on something that does not take the focus itself, such as a button

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.current = Workspace.SEPARATE
        self.tabs: dict[Workspace, QToolButton] = {}
        self._builders: dict[Workspace, Build] = {}
        self._built: dict[Workspace, tuple[QWidget, QWidget]] = {}
        self._bars, self._bodies = QStackedWidget(), QStackedWidget()
        self._tab_row = row(spacing=2, margin=6)
        self.header = container(row(self._bars, self._tab_row, spacing=0), "toolbar")
        self.header.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.header.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._bars.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setLayout(column(self.header, self._bodies, spacing=0))

    @property
    def body(self) -> QWidget:
        return self._built[self.current][1]

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.clicked.emit()

    def add(self, name: Workspace, title: str, help: str, build: Build) -> None:
        self._builders[name] = build
        self.tabs[name] = button(title, help, partial(self.open, name), role="tab", toggles=True)
        self._tab_row.insertWidget(0 if name == Workspace.SEPARATE else -1, self.tabs[name])

    def open(self, name: Workspace) -> QWidget:
        """Switch to a workspace. Returns its body."""
        if name not in self._built:
            self._built[name] = self._builders[name]()
        for stack, widget in zip((self._bars, self._bodies), self._built[name], strict=True):
            if stack.indexOf(widget) < 0:  # adding it again would take the focus from it
                stack.addWidget(widget)
            stack.setCurrentWidget(widget)
        for each, tab in self.tabs.items():
            tab.setChecked(each == name)
        if name != self.current:
            self.current = name
            self.body.setFocus()
            self.changed.emit()
        return self.body
