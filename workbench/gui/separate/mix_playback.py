"""Playback in the Separate workspace: the mix, or something that it is being compared with."""

from collections.abc import Hashable, Mapping
from enum import Enum, auto

from workbench.audio.transport import PlaybackSource
from workbench.document.edits.steps import change_step
from workbench.document.playback import (
    AUDITION,
    RECORDING,
    audition_raise_db,
    headroom_db,
    only_channels,
    sounds_alike,
    version_playback,
)
from workbench.document.stem import Audio
from workbench.document.version import Version
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState, required


class PlaybackMode(Enum):
    MIX = auto()
    ORIGINAL = auto()  # the untouched recording
    FLIPPED = auto()  # the mix with the selected step bypassed or, if it is, with it
    UNTIL = auto()  # the mix right after the selected step
    COMPONENTS = auto()  # the selected ones alone


class MixPlayback(PlaybackController):
    """Follows the version on show and its mixer. Nothing that it plays needs a fit."""

    def __init__(self, app: AppState) -> None:
        super().__init__(app.timeline, app.settings)
        self._app, self._recording = app, app.recording
        self.hearing = PlaybackMode.MIX
        self.version: Version | None = None  # as it is heard
        self.channels: tuple[int, ...] = ()  # those that are played; none means all
        self.lowered_db = 0  # of all playback, so that restored peaks do not clip again
        self.raise_db = 0.0  # of the auditioned components
        self._source: PlaybackSource | None = None
        self._auditioned: Audio | None = None
        app.chosen_changed.connect(self._load)
        app.loaded.connect(lambda: self.set_looping(False))

    @property
    def auditioning(self) -> bool:
        return self.hearing is PlaybackMode.COMPONENTS

    @property
    def auditioned(self) -> frozenset[int]:
        return self._app.chosen if self.auditioning else frozenset()

    def peak_of(self, source_id: int) -> float | None:
        """The level for a source's meter, or None while playback is stopped."""
        has_auditioned = any(self._app.source_of(k).id == source_id for k in self.auditioned)
        track = AUDITION if has_auditioned else source_id
        return self._peaks.get(track, 0) if self.playing else None

    def hear(self, hearing: PlaybackMode) -> None:
        """Auditioning components also starts playback."""
        self.hearing = hearing
        self._load()
        if self.auditioning:
            self.set_playing(True)

    def toggle_hearing(self, hearing: PlaybackMode) -> None:
        self.hear(PlaybackMode.MIX if self.hearing is hearing else hearing)

    def audition(self, auditioning: bool) -> None:
        self.hear(PlaybackMode.COMPONENTS if auditioning else PlaybackMode.MIX)

    def can_hear(self, hearing: PlaybackMode) -> bool:
        app = self._app
        if hearing is PlaybackMode.COMPONENTS:
            return bool(app.chosen)
        if hearing in (PlaybackMode.FLIPPED, PlaybackMode.UNTIL):
            return app.step is not None
        return hearing is PlaybackMode.MIX or app.is_ready

    def hear_channels(self, channels: tuple[int, ...]) -> None:
        self.channels, self._source = channels, None
        self._load()

    def _load(self) -> None:
        app, old = self._app, self.version
        if app.recording is not self._recording:
            self._recording, self.channels, self._source = app.recording, (), None
            self.hearing = PlaybackMode.MIX
            self.stop()
            self.seek(0)
        self.has_audio = app.is_ready
        if not self.can_hear(self.hearing):
            self.hearing = PlaybackMode.MIX
        version = self.version = self._heard_version()
        if version:
            auditioned, self.raise_db = None, 0
            if self.auditioning and (step := required(app.fitted)):
                auditioned = version.flow.audio_of(step.id, app.chosen)
                self.raise_db = audition_raise_db(required(step.result), app.chosen)
            # If only faders have moved, the audio that was rendered ahead can be kept.
            is_same = old and sounds_alike(version, old) and auditioned is self._auditioned
            if not (self._source and is_same):
                self._source = only_channels(version_playback(version, auditioned), self.channels)
                self._auditioned = auditioned
            # The same level on both sides of a flip.
            self.lowered_db = max(headroom_db(version), headroom_db(required(app.version)))
            level = 10 ** (-self.lowered_db / 20)
            gains = {track: level * gain for track, gain in self._gains(version).items()}
            self._transport.load(self._source, gains)
            self._player.wake()
        self.changed.emit()

    def _heard_version(self) -> Version | None:
        version, step = self._app.version, self._app.step
        if version and step and self.hearing is PlaybackMode.FLIPPED:
            return change_step(version, step.id, bypassed=not step.bypassed)
        if version and step and self.hearing is PlaybackMode.UNTIL:
            return version.until(step.id)
        return version

    def _gains(self, version: Version) -> Mapping[Hashable, float]:
        if self.hearing is PlaybackMode.ORIGINAL:
            return {RECORDING: 1.0}
        if self.auditioning:
            return {AUDITION: 10 ** (self.raise_db / 20)}
        return dict(version.gains().items())
