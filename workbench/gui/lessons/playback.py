"""Playback of a lesson's sounds. Switching between them keeps the position, for comparing."""

from workbench.audio.transport import PlaybackSource
from workbench.core.arrays import Floats
from workbench.core.signal import ArraySignal
from workbench.display.figures import AudioClip
from workbench.gui.app.context import WindowContext
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.timeline import Timeline


class LessonPlayback(PlaybackController):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(Timeline(context.window), context.app.settings)
        self._loaded: AudioClip | None = None
        self.set_looping(True)
        context.add_playback(self)

    @property
    def sound(self) -> AudioClip | None:
        """The sound that is playing."""
        return self._loaded if self.playing else None

    def toggle(self, sound: AudioClip) -> None:
        if self.sound and self.sound.name == sound.name:
            self.stop()
        else:
            self.play(sound)

    def play(self, sound: AudioClip) -> None:
        def render(start: int, stop: int) -> Floats:  # the samples are made on first use
            return ArraySignal(sound.samples, sound.rate).read(start, stop)[None]

        earlier, self._loaded, self.has_audio = self.sound, sound, True
        self.timeline.show_audio(sound.frames / sound.rate, sound.rate)
        self._transport.load(PlaybackSource(sound.rate, sound.frames, (0,), render), {0: 1.0})
        if not (earlier and earlier.frames == sound.frames):
            self.seek(0)
        self._player.wake()
        self.set_playing(True)
        self.changed.emit()
