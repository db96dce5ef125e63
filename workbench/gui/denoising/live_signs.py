"""What tells of live mode outside its pictures: its notices, and its sign in the main window."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from workbench.gui.app.notices import Notices
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import button, row
from workbench.gui.widgets.keyboard import key_text


class LiveSign(QWidget):
    """For the main window, behind which the live window can lie with its microphone open."""

    def __init__(self, show: Callable[[], object], stop: Callable[[], object]) -> None:
        super().__init__()
        self.back = button("Live", f"Show the live window ({key_text('Ctrl+L')}).", show, "record")
        self.back.setIcon(theme.icon("record", "error"))
        self.stop = button("Stop", "Stop taking in sound.", stop)
        self.setLayout(row(self.back, self.stop, spacing=2))
        self.setStyleSheet("QToolButton { padding: 0 6px; }")  # to fit the status bar

    def show_state(self, words: str) -> None:
        """Without words it is hidden."""
        self.back.setText(words)
        self.setVisible(bool(words))


class NoticeTray(QWidget):
    """As tall as its notices, so that they hide nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(0)
        self.notices = Notices(self)
        self.notices.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kinds = QEvent.Type
        if event.type() in (kinds.Resize, kinds.ShowToParent, kinds.HideToParent):
            self.setFixedHeight(self.notices.height() + 2 if self.notices.texts else 0)
        return False
