"""Shows in the main window's status bar that the microphone is open."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.keyboard import key_text
from workbench.gui.widgets.layout import row


class LiveIndicator(QWidget):
    """The live window may be hidden behind the main one, so this leads back to it, or stops it."""

    def __init__(self, show: Callable[[], object], stop: Callable[[], object]) -> None:
        super().__init__()
        self.back = button("Live", f"Show the live window ({key_text('Ctrl+L')}).", show, "record")
        self.back.setIcon(theme.icon("record", "error"))
        self.stop = button("Stop", "Stop taking in sound.", stop)
        self.setLayout(row(self.back, self.stop, spacing=2))
        self.setStyleSheet("QToolButton { padding: 0 6px; }")  # to fit the status bar

    def show_state(self, words: str) -> None:
        """An empty text hides it."""
        self.back.setText(words)
        self.setVisible(bool(words))
