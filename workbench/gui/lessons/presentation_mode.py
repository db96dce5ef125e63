"""Presentation mode: full screen, with large type and the light theme."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from workbench.gui.app.context import WindowContext
from workbench.gui.widgets import theme
from workbench.gui.widgets.layout import set_visible


class PresentationMode:
    def __init__(self, context: WindowContext, body: QWidget, hidden: Sequence[QWidget]) -> None:
        self._window, self._notices, self._body = context.window, context.notices, body
        self._hidden = [context.workspaces.header, context.status, *hidden]
        self._before: tuple[Qt.WindowState, bool] | None = None

    @property
    def is_on(self) -> bool:
        return self._before is not None

    def switch(self, on: bool) -> None:
        window = self._window
        if on == self.is_on:
            return
        set_visible(not on, *self._hidden)
        self._notices.stand_at_top(on)
        # The menu bar is shrunk rather than hidden, which would disable its shortcuts.
        window.menuBar().setMaximumHeight(0 if on else window.maximumHeight())
        self._body.setProperty("presenting", on)
        if self._before:
            (state, was_dark), self._before = self._before, None
            theme.apply("dark" if was_dark else "light")
            window.setWindowState(state)
        else:
            self._before = window.windowState(), theme.is_dark()
            self._notices.clear()
            theme.apply("light")
            window.showFullScreen()
