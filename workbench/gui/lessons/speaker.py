"""Playing a lesson's sounds. Going from one to another keeps the place, so they can be compared."""

from PySide6.QtCore import QObject, QTimer, Signal

from workbench.audio.player import Player
from workbench.audio.transport import PlaybackSource
from workbench.core.arrays import Floats
from workbench.core.signal import ArraySignal
from workbench.gui.app.playback import PlaybackController
from workbench.lessons.figures import Sound


class Speaker(QObject):
    changed = Signal()
    moved = Signal(str, float)  # the sound's name, which is empty in silence, and the seconds
    failed = Signal(str)

    def __init__(self, playback: PlaybackController) -> None:
        super().__init__(playback)
        self._playback, self._player = playback, Player()
        self._player.transport.looping = True
        self.sound: Sound | None = None
        self._timer = QTimer(self, interval=33)
        self._timer.timeout.connect(self._tick)

    def toggle(self, sound: Sound) -> None:
        self.play(None if self.sound and self.sound.name == sound.name else sound)

    def play(self, sound: Sound | None) -> None:
        transport, earlier, self.sound = self._player.transport, self.sound, sound
        if sound:

            def render(start: int, stop: int) -> Floats:
                return ArraySignal(sound.samples, sound.rate).read(start, stop)[None]

            transport.load(PlaybackSource(sound.rate, sound.frames, (0,), render), {0: 1.0})
            if not (earlier and earlier.frames == sound.frames):
                transport.seek(0)
            self._player.device = self._playback.device
            self._timer.start()
        else:
            self._timer.stop()
            self.moved.emit("", 0)
        transport.playing = sound is not None
        self._player.wake()
        self.changed.emit()

    def close(self) -> None:
        self._timer.stop()
        self._player.close()

    def _tick(self) -> None:
        frame, _ = self._player.now_playing()
        if failure := self._player.failure:
            self._player.failure = None
            self.play(None)
            self.failed.emit(failure)
        elif self.sound and frame is not None:
            self.moved.emit(self.sound.name, frame / self.sound.rate)
