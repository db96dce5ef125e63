"""Listening: keeps the player on whatever the studio shows."""

from collections.abc import Hashable, Mapping

from PySide6.QtCore import QObject, QTimer, Signal

from workbench.audio.player import Player
from workbench.audio.transport import PlaybackSource, Transport
from workbench.document.playback import (
    AUDITION,
    INPUT,
    audition_raise_db,
    headroom_db,
    input_programme,
    only_channels,
    run_programme,
)
from workbench.document.run import Run
from workbench.gui.app.state import AppState

_FRAME_MS = 25
_SHORTEST_PAGE = 0.1  # seconds; a closer view is for looking at samples, and stays put


class PlaybackController(QObject):
    changed = Signal()  # playing, looping, the device, or what is being heard
    moved = Signal()  # the playhead and the meters

    def __init__(self, app: AppState, transport: Transport | None = None) -> None:
        super().__init__(app)
        self._app = app
        self._player = Player(transport)
        self._player.device = app.settings.text("output device") or None
        self._transport = self._player.transport
        self.playing = self.auditioning = self.hearing_input = False
        self.failed = False  # the last time that it tried to play
        self.seconds = self._heard = 0.0
        self.channels: frozenset[int] = frozenset()  # those that are heard; none means all
        self.lowered_db = 0  # everything, to make room for restored peaks
        self.raise_db = 0.0  # of the components being auditioned
        self.peaks: Mapping[Hashable, float] = {}
        self._recording = app.recording
        self._programme: PlaybackSource | None = None
        self._programmed: tuple[object, Run | None, frozenset[int]] = (None, None, frozenset())
        self._quiet_ticks = 0
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._tick)
        app.chosen_changed.connect(self._load)  # which follows every change of the work
        app.loaded.connect(lambda: self.set_looping(False))
        app.selection_changed.connect(self._follow_selection)

    @property
    def looping(self) -> bool:
        return self._transport.looping

    @property
    def device(self) -> str | None:
        return self._player.device

    def set_playing(self, playing: bool) -> None:
        if playing == self.playing or (playing and not self._app.is_ready):
            return
        self.playing, self.peaks, self._quiet_ticks = playing, {}, 0
        if playing:
            self.failed = False
            self.seek(self.seconds if self.seconds < self._app.view.seconds - 0.01 else 0)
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

    def set_device(self, name: str | None) -> None:
        self._player.device = name
        self._app.settings.set_text("output device", name or "")
        self._player.wake()
        self.changed.emit()

    def seek(self, seconds: float) -> None:
        view = self._app.view
        self.seconds = min(max(seconds, 0), view.seconds)
        self._transport.seek(round(self.seconds * view.rate))
        self._player.wake()
        self.moved.emit()

    def enter_selection(self) -> None:
        """Go to its start, unless it is playing already. The playhead lags, so it cannot tell."""
        selection, place = (
            self._app.selection,
            self._transport.next_position / self._app.view.rate,
        )
        if selection and not (self.playing and selection[0] < place < selection[1]):
            self.seek(selection[0])

    def rewind(self) -> None:
        """To the selection's start, and from there to the very start."""
        start = self._app.selection[0] if self._app.selection else 0
        self.go_to(start if self.seconds > start else 0)

    def wind_on(self) -> None:
        """To the selection's end, and from there to the very end."""
        end = self._app.view.seconds
        stop = self._app.selection[1] if self._app.selection else end
        self.go_to(stop if self.seconds < stop else end)

    def go_to(self, seconds: float) -> None:
        """Seek, and keep the playhead in view."""
        self.seek(seconds)
        view = self._app.view
        if not view.start <= self.seconds <= view.stop:
            self._turn_page()

    def audition(self, auditioning: bool) -> None:
        """Hear the chosen components alone. It starts playback."""
        self.auditioning, self.hearing_input = auditioning, False
        self._load()
        if self.auditioning:
            self.set_playing(True)

    def hear_input(self, hearing: bool) -> None:
        self.hearing_input = hearing
        self._load()

    def hear_channels(self, channels: frozenset[int]) -> None:
        self.channels, self._programme = channels, None
        self._load()

    def close(self) -> None:
        self._timer.stop()
        self._player.close()

    def _load(self) -> None:
        app, run, signal = self._app, self._app.run, self._app.input
        if app.recording is not self._recording:
            self._recording, self.channels = app.recording, frozenset()
            self.set_playing(False)
            self.seek(0)
        self.auditioning = self.auditioning and bool(app.chosen)
        self.hearing_input = self.hearing_input and run is not None
        if signal and app.is_ready:
            auditioned = app.chosen if self.auditioning else frozenset()
            if not (self._programme and self._still_fits(run, auditioned)):
                whole = run_programme(run, auditioned) if run else input_programme(signal)
                self._programme = only_channels(whole, self.channels)
                self._programmed = signal, run, auditioned
                self.raise_db = audition_raise_db(run, auditioned) if run and auditioned else 0
            self.lowered_db = headroom_db(signal, run)
            level = 10 ** (-self.lowered_db / 20)
            gains = {track: level * gain for track, gain in self._gains(run).items()}
            self._transport.load(self._programme, gains)
            self._player.wake()
        self.changed.emit()

    def _still_fits(self, run: Run | None, auditioned: frozenset[int]) -> bool:
        """Whether what is rendered will do, so that a fader acts without rendering anew."""
        signal, old, old_auditioned = self._programmed
        if signal is not self._app.input or auditioned != old_auditioned:
            return False
        if run is None or old is None:
            return run is old
        same_tracks = [t.id for t in run.tracks] == [t.id for t in old.tracks]
        return same_tracks and run.result is old.result and run.shaping == old.shaping

    def _gains(self, run: Run | None) -> Mapping[Hashable, float]:
        if run is None or self.hearing_input:
            return {INPUT: 1.0}
        if self.auditioning:
            return {AUDITION: 10 ** (self.raise_db / 20)}
        return dict(run.gains().items())

    def _follow_selection(self) -> None:
        self._transport.span = self._app.selected_frames
        self._player.wake()

    def _tick(self) -> None:
        app, (frame, self.peaks) = self._app, self._player.now_playing()
        view = app.view
        if self.auditioning and app.run:  # the meters show it where it belongs
            self.peaks = {app.run.owners[k]: self.peaks.get(AUDITION, 0) for k in app.chosen}
        if frame is not None:
            # What is heard lags a seek, and must not drag the view back to where it was.
            was_visible = all(
                view.start <= each <= view.stop for each in (self.seconds, self._heard)
            )
            self.seconds = self._heard = frame / view.rate
            follows = was_visible and view.stop - view.start >= _SHORTEST_PAGE
            if follows and not view.start <= self.seconds <= view.stop:
                self._turn_page()
        if self._player.failure:
            app.notify(self._player.failure, "warning")
            self._player.failure, self.failed = None, True
            self.set_playing(False)
        elif not self._transport.playing and frame is None:
            # The end was reached; wait until what the device still holds has been heard.
            self._quiet_ticks += 1
            if self._quiet_ticks * _FRAME_MS > 150:
                self.set_playing(False)
                self.seconds = self._transport.position / view.rate
        self.moved.emit()

    def _turn_page(self) -> None:
        view = self._app.view
        self._app.look_at(view.showing(self.seconds, self.seconds + view.stop - view.start))
