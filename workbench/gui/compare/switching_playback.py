"""Playback that switches between several signals at the same position, and its controls."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.audio.transport import PlaybackSource, SwitchingTransport
from workbench.core.formatting import clock_text
from workbench.core.signal import Signal
from workbench.gui.app.context import WindowContext
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.timeline import Timeline
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.keyboard import KeyHandlers
from workbench.gui.widgets.layout import row
from workbench.gui.widgets.text import label
from workbench.listening.lineup import playback_source
from workbench.listening.padding import padded


class SwitchingPlayback(PlaybackController):
    """Plays one of `signals`, the one with the index `track`. It has a timeline of its own."""

    def __init__(self, context: WindowContext, shortest_loop: float = 0) -> None:
        self._switch, timeline = SwitchingTransport(), Timeline(context.window, shortest_loop)
        super().__init__(timeline, context.app.settings, self._switch)
        self.signals: Sequence[Signal] = ()
        self.track = 0
        self._source: PlaybackSource | None = None
        self.set_looping(True)
        context.add_playback(self)

    def load(self, signals: Sequence[Signal], track: int = 0) -> None:
        """If the length stays the same, so do the position, the loop and the zoom."""
        view = self.timeline.view
        signals = [padded(signal, self.timeline.shortest_selection) for signal in signals]
        if not signals:
            self.stop()
        elif signals != self.signals:
            self._source, first = playback_source(signals), signals[0]
            if (first.seconds, first.rate) != (view.seconds, view.rate):
                self.timeline.show_audio(first.seconds, first.rate)
                self.reset()
        elif track == self.track:
            return
        self.signals, self.has_audio = signals, bool(signals)
        self.choose(track)

    def load_afresh(self, signals: Sequence[Signal]) -> None:
        """Stopped at the start, with nothing left of the loop or zoom before."""
        self.stop()
        self.load(signals)
        self.reset()
        self.timeline.show_all()

    def choose(self, track: int) -> None:
        self.track = track
        if self._source:
            self._switch.switch(self._source, track)
            self._player.wake()
        self.changed.emit()

    def hear(self, track: int) -> None:
        self.choose(track)
        self.set_playing(True)

    def reset(self) -> None:
        self.timeline.select(None)
        self.seek(0)

    def keys(self) -> KeyHandlers:
        """The same keys as in Separate, whose menu commands are disabled here."""
        return {
            "Space": self.toggle_playing,
            "Home": self.rewind,
            "L": self.toggle_looping,
            "Ctrl+F": self.timeline.show_all,
            "Ctrl+E": self.timeline.show_selection,
            "Ctrl++": partial(self.zoom, 2),
            "Ctrl+=": partial(self.zoom, 2),
            "Ctrl+-": partial(self.zoom, 0.5),
        }


class TransportControls(QWidget):
    """Rewind, play, loop and the clock. There is no meter, as it could reveal a condition."""

    def __init__(self, playback: PlaybackController) -> None:
        super().__init__()
        self._playback = playback
        self.play = button("", "Play or stop (Space)", playback.toggle_playing, "play", "primary")
        self.play.setFixedWidth(48)
        help = "Loop the selection, or else the whole (L)"
        self._loop = button("", help, playback.toggle_looping, "repeat", toggles=True)
        self._clock = label("", "clock")
        self._clock.ensurePolished()
        self._clock.setFixedWidth(self._clock.fontMetrics().horizontalAdvance("00:00.0"))
        rewind = button("", "Rewind (Home)", playback.rewind, "skip-previous")
        self.setLayout(row(row(rewind, self.play, self._loop, spacing=4), self._clock, spacing=12))
        playback.changed.connect(self._refresh)
        playback.moved.connect(self._show_time)
        self._refresh()

    def _show_time(self) -> None:
        self._clock.setText(clock_text(self._playback.seconds, 1))

    def _refresh(self) -> None:
        self.setEnabled(self._playback.has_audio)
        self.play.setIcon(theme.icon("stop" if self._playback.playing else "play", "on_accent"))
        self._loop.setChecked(self._playback.looping)
        self._show_time()
