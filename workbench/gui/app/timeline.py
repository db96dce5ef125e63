"""The visible part of the audio and the selected span, which viewers and playback share."""

from PySide6.QtCore import QObject, Signal

from workbench.display.view import View


class Timeline(QObject):
    view_changed = Signal()
    frequencies_changed = Signal()  # follows `view_changed` if the frequency axis has changed
    selection_changed = Signal()

    def __init__(self, parent: QObject, shortest_selection: float = 0) -> None:
        super().__init__(parent)
        self.view = View(1, 44100, True, 0, 1)
        self.selection: tuple[float, float] | None = None  # in seconds
        self.shortest_selection = shortest_selection

    @property
    def selected_frames(self) -> tuple[int, int] | None:
        if self.selection is None:
            return None
        return round(self.selection[0] * self.view.rate), round(self.selection[1] * self.view.rate)

    def look_at(self, view: View) -> None:
        if view != self.view:
            old, self.view = self.view, view
            self.view_changed.emit()
            if any(view.frequency_at(up) != old.frequency_at(up) for up in (0, 0.5, 1)):
                self.frequencies_changed.emit()

    def show_audio(self, seconds: float, rate: int) -> None:
        """Show the whole of audio with this length and rate."""
        self.look_at(View(seconds, rate, True, 0, seconds))

    def show_all(self) -> None:
        self.look_at(self.view.whole())

    def show_selection(self) -> None:
        if self.selection:
            self.look_at(self.view.showing(*self.selection))

    def select(self, span: tuple[float, float] | None) -> None:
        """The ends may come in either order. A span that is too short grows from the first one."""
        if span:
            whole, shortest = self.view.seconds, self.shortest_selection
            fixed, moved = (min(max(end, 0), whole) for end in span)
            start, stop = sorted((fixed, moved))
            if stop - start < shortest:
                start = min(max(fixed - shortest * (moved < fixed), 0), whole - shortest)
                stop = start + shortest
            span = (start, stop) if (stop - start) * self.view.rate >= 2 else None
        if span != self.selection:
            self.selection = span
            self.selection_changed.emit()
