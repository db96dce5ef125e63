"""A name that can be edited in place."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QLineEdit

from workbench.gui.widgets.text import paint_if_too_long, tooltip

_INSET = 5  # pixels from the edge to the text, as the style sheet has it


class NameEdit(QLineEdit):
    """Looks like a label until it is double-clicked or F2 is pressed."""

    def __init__(self, renamed: Callable[[str], object]) -> None:
        super().__init__()
        self._renamed, self._before = renamed, ""
        self.setProperty("role", "name")
        self.setAcceptDrops(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.editingFinished.connect(self._finish)
        self._stop_editing()

    def show_name(self, name: str) -> None:
        if self.isReadOnly():
            self.setText(name)
            self.setCursorPosition(0)
            self.setToolTip(tooltip(f"{name}\nDouble-click or press F2 to rename."))

    def begin(self) -> None:
        self._before = self.text()
        self.setReadOnly(False)
        self.setFocus()
        self.selectAll()

    def _stop_editing(self) -> None:
        self.setReadOnly(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.deselect()
        self.clearFocus()

    def _finish(self) -> None:
        if not self.isReadOnly():
            self._stop_editing()
            self._renamed(self.text())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            if event.type() == QEvent.Type.KeyPress:
                self.setText(self._before)
                self._finish()
            event.accept()
            return True
        if event.type() == QEvent.Type.FocusOut:
            self._finish()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.rect().adjusted(_INSET, 0, -_INSET, 0)
        if not (self.isReadOnly() and paint_if_too_long(self, self.text(), room)):
            super().paintEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.isReadOnly():
            event.ignore()
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.begin()
