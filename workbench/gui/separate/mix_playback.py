"""Playback in the Separate workspace: the mix, the input, or the selected components alone."""

from collections.abc import Hashable, Mapping

from workbench.audio.transport import PlaybackSource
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
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState


class MixPlayback(PlaybackController):
    """Follows the current run and its mixer."""

    def __init__(self, app: AppState) -> None:
        super().__init__(app.timeline, app.settings)
        self._app, self._recording = app, app.recording
        self.auditioning = self.hearing_input = False
        self.channels: frozenset[int] = frozenset()  # those that are played; empty means all
        self.lowered_db = 0  # of all playback, so that restored peaks do not clip again
        self.raise_db = 0.0  # of the auditioned components
        self._source: PlaybackSource | None = None
        self._made_from: tuple[object, Run | None, frozenset[int]] = (None, None, frozenset())
        app.chosen_changed.connect(self._load)
        app.loaded.connect(lambda: self.set_looping(False))

    @property
    def auditioned(self) -> frozenset[int]:
        return self._app.chosen if self.auditioning else frozenset()

    def peak_of(self, source_id: int) -> float | None:
        """The level for a source's meter, or None while playback is stopped."""
        run = self._app.run
        has_auditioned = run and any(run.owners[k] == source_id for k in self.auditioned)
        return (
            self._peaks.get(AUDITION if has_auditioned else source_id, 0) if self.playing else None
        )

    def audition(self, auditioning: bool) -> None:
        """Start playing the selected components alone, or go back to the mix."""
        self.auditioning, self.hearing_input = auditioning, False
        self._load()
        if self.auditioning:
            self.set_playing(True)

    def hear_input(self, hearing: bool) -> None:
        self.hearing_input = hearing
        self._load()

    def hear_channels(self, channels: frozenset[int]) -> None:
        self.channels, self._source = channels, None
        self._load()

    def _load(self) -> None:
        app, run, signal = self._app, self._app.run, self._app.input
        if app.recording is not self._recording:
            self._recording, self.channels = app.recording, frozenset()
            self.stop()
            self.seek(0)
        self.has_audio = app.is_ready
        self.auditioning = self.auditioning and bool(app.chosen)
        self.hearing_input = self.hearing_input and run is not None
        if signal and app.is_ready:
            auditioned = self.auditioned
            if not (self._source and self._is_source_current(run)):
                whole = run_programme(run, auditioned) if run else input_programme(signal)
                self._source = only_channels(whole, self.channels)
                self._made_from = signal, run, auditioned
                self.raise_db = audition_raise_db(run, auditioned) if run and auditioned else 0
            self.lowered_db = headroom_db(signal, run)
            level = 10 ** (-self.lowered_db / 20)
            gains = {track: level * gain for track, gain in self._gains(run).items()}
            self._transport.load(self._source, gains)
            self._player.wake()
        self.changed.emit()

    def _is_source_current(self, run: Run | None) -> bool:
        """Whether only gains have changed, so that the rendered audio can be kept."""
        signal, old, old_auditioned = self._made_from
        if signal is not self._app.input or self.auditioned != old_auditioned:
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
