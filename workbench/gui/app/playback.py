"""Playback along a timeline: play, stop, seek, loop and the playhead."""

from collections.abc import Hashable, Mapping

from PySide6.QtCore import QObject, QTimer, Signal

from workbench.audio import devices
from workbench.audio.player import Player
from workbench.audio.transport import Transport
from workbench.core.errors import WorkbenchError
from workbench.gui.app.settings import UserSettings
from workbench.gui.app.timeline import Timeline

_FRAME_MS = 25
_SHORTEST_PAGE = 0.1  # seconds; a view that is zoomed in further does not follow playback


def device_names(direction: devices.Direction) -> list[str]:
    """The sound devices, or none if they cannot be listed. Opening one then reports why."""
    try:
        return devices.device_names(direction)
    except WorkbenchError:
        return []


class PlaybackController(QObject):
    """Plays whatever a subclass has loaded into its transport. Each workspace has its own."""

    changed = Signal()  # playing, looping, the device, or what is being played
    moved = Signal()  # the playhead and the meters
    failed = Signal(str)

    def __init__(
        self, timeline: Timeline, settings: UserSettings, transport: Transport | None = None
    ) -> None:
        super().__init__(timeline)
        self.timeline, self._settings = timeline, settings
        self._player = Player(transport)
        self._transport = self._player.transport
        self.has_audio = self.playing = False
        self.has_failed = False  # the last time that it tried to play
        self.seconds = 0.0  # the playhead
        self._played_seconds = 0.0  # what the device played last, which lags behind a seek
        self._peaks: Mapping[Hashable, float] = {}  # of each track
        self._quiet_ticks = 0
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._tick)
        timeline.selection_changed.connect(self._follow_selection)
        settings.changed.connect(self._follow_device)
        self._follow_device()

    @property
    def looping(self) -> bool:
        return self._transport.looping

    def toggle_playing(self) -> None:
        self.set_playing(not self.playing)

    def stop(self) -> None:
        self.set_playing(False)

    def set_playing(self, playing: bool) -> None:
        if playing == self.playing or (playing and not self.has_audio):
            return
        self.playing, self._peaks, self._quiet_ticks = playing, {}, 0
        if playing:
            self.has_failed = False
            self.seek(self.seconds if self.seconds < self.timeline.view.seconds - 0.01 else 0)
            self._timer.start()
        else:
            self._timer.stop()
        self._transport.playing = playing
        self._player.wake()
        self.moved.emit()
        self.changed.emit()

    def set_looping(self, looping: bool) -> None:
        self._transport.looping = looping
        self._player.wake()
        self.changed.emit()

    def toggle_looping(self) -> None:
        self.set_looping(not self.looping)

    def seek(self, seconds: float) -> None:
        view = self.timeline.view
        self.seconds = min(max(seconds, 0), view.seconds)
        self._transport.seek(round(self.seconds * view.rate))
        self._player.wake()
        self.moved.emit()

    def enter_selection(self) -> None:
        """Go to the selection's start, unless playback is inside the selection already."""
        selection = self.timeline.selection
        seconds = self._transport.next_position / self.timeline.view.rate  # the playhead lags
        if selection and not (self.playing and selection[0] < seconds < selection[1]):
            self.seek(selection[0])

    def rewind(self) -> None:
        """Go to the selection's start, or from there to the start of the audio."""
        start = self.timeline.selection[0] if self.timeline.selection else 0
        self.go_to(start if self.seconds > start else 0)

    def go_to_end(self) -> None:
        """Go to the selection's end, or from there to the end of the audio."""
        end = self.timeline.view.seconds
        stop = self.timeline.selection[1] if self.timeline.selection else end
        self.go_to(stop if self.seconds < stop else end)

    def go_to(self, seconds: float) -> None:
        """Seek, and keep the playhead in view."""
        self.seek(seconds)
        view = self.timeline.view
        if not view.start <= self.seconds <= view.stop:
            self._turn_page()

    def zoom(self, factor: float) -> None:
        """Zoom around the playhead or, if that is out of view, around the middle."""
        view = self.timeline.view
        across = view.across(self.seconds)
        self.timeline.look_at(view.zoomed(factor, across if 0 <= across <= 1 else 0.5))

    def close(self) -> None:
        self._timer.stop()
        self._player.close()

    def _follow_device(self) -> None:
        if (device := self._settings.output_device or None) != self._player.device:
            self._player.device = device
            self._player.wake()
            self.changed.emit()

    def _follow_selection(self) -> None:
        self._transport.span = self.timeline.selected_frames
        self._player.wake()

    def _tick(self) -> None:
        view, (frame, self._peaks) = self.timeline.view, self._player.now_playing()
        if frame is not None:
            # Just after a seek the device still plays the old place, which must not turn the page
            # back.
            ends = self.seconds, self._played_seconds
            was_visible = all(view.start <= each <= view.stop for each in ends)
            self.seconds = self._played_seconds = frame / view.rate
            follows = was_visible and view.stop - view.start >= _SHORTEST_PAGE
            if follows and not view.start <= self.seconds <= view.stop:
                self._turn_page()
        if self._player.failure:
            self.failed.emit(self._player.failure)
            self._player.failure, self.has_failed = None, True
            self.set_playing(False)
        elif not self._transport.playing and frame is None:
            # The end was reached; wait until what the device still holds has been heard.
            self._quiet_ticks += 1
            if self._quiet_ticks * _FRAME_MS > 150:
                self.set_playing(False)
                self.seconds = self._transport.position / view.rate
        self.moved.emit()

    def _turn_page(self) -> None:
        view = self.timeline.view
        self.timeline.look_at(view.showing(self.seconds, self.seconds + view.stop - view.start))
