"""The selection's start and end, as times that can be typed."""

from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.core.formatting import clock_text, parse_clock
from workbench.gui.app.playback import PlaybackController
from workbench.gui.widgets.layout import row
from workbench.gui.widgets.text import label, tooltip


class TimeField(QLineEdit):
    """Enter keeps what was typed, and Esc drops it. Both then reach the window."""

    def __init__(self, name: str) -> None:
        super().__init__(placeholderText=name)
        self.setProperty("role", "readout")
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setAccessibleName(f"The selection's {name}")
        self.setToolTip(tooltip(f"The selection's {name}. Type a time, such as 1:02.5 or 62.5."))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            if event.key() == Qt.Key.Key_Space:
                return True  # the event is not accepted, so Space plays
            if event.key() == Qt.Key.Key_Escape:
                self.setModified(False)
                event.accept()
                return True
        return super().event(event)


class SelectionFields(QWidget):
    def __init__(self, playback: PlaybackController) -> None:
        super().__init__()
        self._playback, self._timeline = playback, playback.timeline
        self.fields = TimeField("start"), TimeField("end")
        for index, field in enumerate(self.fields):
            field.editingFinished.connect(partial(self._take, index))
        self.setLayout(row(self.fields[0], label("–", "dim"), self.fields[1], spacing=0))
        self._timeline.selection_changed.connect(self._refresh)

    def _take(self, index: int) -> None:
        """An end that passes the other sends that one to its end of the recording."""
        field, whole = self.fields[index], (0.0, self._timeline.view.seconds)
        if field.isModified() and not field.text().strip():
            self._timeline.select(None)
        elif field.isModified() and (seconds := parse_clock(field.text())) is not None:
            ends = list(self._timeline.selection or whole)
            ends[index] = seconds
            if ends[0] >= ends[1]:
                ends[1 - index] = whole[1 - index]
            self._timeline.select((ends[0], ends[1]))
            self._playback.enter_selection()
        self._refresh()

    def _refresh(self) -> None:
        selection, widest = self._timeline.selection, clock_text(self._timeline.view.seconds)
        for index, field in enumerate(self.fields):
            field.setText(clock_text(selection[index]) if selection else "")
            field.setFixedWidth(self.fontMetrics().horizontalAdvance(widest) + 16)
