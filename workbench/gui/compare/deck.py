"""Playing one of several signals in place, and the controls for that."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from workbench.audio.transport import SwitchingTransport
from workbench.core.formatting import clock_text
from workbench.core.signal import Signal
from workbench.display.view import View
from workbench.gui.app.context import WindowContext
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import button, label, row
from workbench.listening.lineup import playback_source
from workbench.listening.padding import padded

DIGITS = "1234567890"
Keys = Mapping[str, Callable[[], object]]


def bind(page: QWidget, keys: Keys, repeat: bool = True) -> None:
    """Keys that work while the page is on show."""
    for key, handler in keys.items():
        QShortcut(QKeySequence(key), page, handler).setAutoRepeat(repeat)


class Timeline(AppState):
    """A studio without a document: only the view and the selection that time canvases follow."""

    signals: Sequence[Signal] = ()
    shortest_loop = 0.0  # in seconds

    @property
    def is_ready(self) -> bool:
        return bool(self.signals)

    def select(self, span: tuple[float, float] | None) -> None:
        """A loop that is too short grows from its first edge, where a drag began."""
        if span:
            whole, shortest = self.view.seconds, self.shortest_loop
            fixed, moved = (min(max(edge, 0), whole) for edge in span)
            if abs(moved - fixed) < shortest:
                start = min(max(fixed - shortest * (moved < fixed), 0), whole - shortest)
                span = start, start + shortest
        super().select(span)


class Deck(PlaybackController):
    def __init__(self, context: WindowContext) -> None:
        self.timeline, self._switch = Timeline(context.window), SwitchingTransport()
        super().__init__(self.timeline, self._switch)
        self.track = 0
        self._switch.looping = True
        self._main = context.playback
        self._main.changed.connect(self._follow_device)
        self.timeline.noticed.connect(context.app.noticed)
        context.workspaces.changed.connect(self.stop)
        context.closers.append(self.close)

    def load(self, signals: Sequence[Signal], track: int = 0) -> None:
        """The position, the loop and the zoom stay if the length does."""
        timeline = self.timeline
        signals = [padded(signal, timeline.shortest_loop) for signal in signals]
        if not signals:
            self.stop()
        elif list(signals) != list(timeline.signals):
            self._programme, first = playback_source(signals), signals[0]
            if (first.seconds, first.rate) != (timeline.view.seconds, timeline.view.rate):
                timeline.look_at(View(first.seconds, first.rate, True, 0, first.seconds))
                self.reset()
        elif track == self.track:
            return
        timeline.signals = signals
        self.choose(track)

    def choose(self, track: int) -> None:
        self.track = track
        if self._programme:
            self._switch.switch(self._programme, track)
            self._player.wake()
        self.changed.emit()

    def hear(self, track: int) -> None:
        self.choose(track)
        self.set_playing(True)

    def stop(self) -> None:
        self.set_playing(False)

    def reset(self) -> None:
        self.timeline.select(None)
        self.seek(0)

    def keys(self) -> Keys:
        timeline = self.timeline
        return {
            "Space": lambda: self.set_playing(not self.playing),
            "Home": self.rewind,
            "L": lambda: self.set_looping(not self.looping),
            "Ctrl+F": lambda: timeline.look_at(timeline.view.whole()),
            "Ctrl+E": self._zoom_to_selection,
            "Ctrl++": partial(self._zoom, 2),
            "Ctrl+=": partial(self._zoom, 2),
            "Ctrl+-": partial(self._zoom, 0.5),
        }

    def _zoom(self, factor: float) -> None:
        view = self.timeline.view
        self.timeline.look_at(view.zoomed(factor, min(max(view.across(self.seconds), 0), 1)))

    def _zoom_to_selection(self) -> None:
        if selection := self.timeline.selection:
            self.timeline.look_at(self.timeline.view.showing(*selection))

    def _follow_device(self) -> None:
        if self.device != self._main.device:
            self.set_device(self._main.device)


class DeckControls(QWidget):
    """Rewind, play, loop and the clock. No meter: it could give a condition away."""

    def __init__(self, deck: Deck) -> None:
        super().__init__()
        self._deck, keys = deck, deck.keys()
        self.play = button("", "Play or stop (Space)", keys["Space"], "play", "primary")
        self.play.setFixedWidth(48)
        self._loop = button("", "Loop the selection, or else the whole (L)", keys["L"], "repeat")
        self._loop.setCheckable(True)
        self._clock = label("", "clock")
        self._clock.ensurePolished()
        self._clock.setFixedWidth(self._clock.fontMetrics().horizontalAdvance("00:00.0"))
        rewind = button("", "Rewind (Home)", deck.rewind, "skip-previous")
        self.setLayout(row(row(rewind, self.play, self._loop, spacing=4), self._clock, spacing=12))
        deck.changed.connect(self._refresh)
        deck.moved.connect(self._show_time)
        self._refresh()

    def _show_time(self) -> None:
        self._clock.setText(clock_text(self._deck.seconds, 1))

    def _refresh(self) -> None:
        self.setEnabled(self._deck.timeline.is_ready)
        self.play.setIcon(theme.icon("stop" if self._deck.playing else "play", "on_accent"))
        self._loop.setChecked(self._deck.looping)
        self._show_time()
