"""The thread that makes the stage's pictures. The newest request replaces any older one."""

import threading
import time
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from workbench.core.arrays import Floats
from workbench.core.errors import failure_text
from workbench.document.darkroom import Darkroom, Photograph, Scene
from workbench.gui import warmup

_FILLING_SECONDS = 0.15  # between pictures while a long recording fills in
_OVERVIEW_COLUMNS = 2000


class Developer(QObject):
    developed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.photograph: Photograph | None = None
        self.backdrop: Photograph | None = None  # the whole, for where a pan outruns the picture
        self.peaks: Floats | None = None
        self._scene: Scene | None = None
        self._finished: Scene | None = None
        self._darkroom = Darkroom()
        self._woken, self._closed = threading.Event(), False
        self._thread = threading.Thread(target=self._work, name="developer", daemon=True)
        self._thread.start()

    @property
    def is_idle(self) -> bool:
        return self._scene is self._finished

    def request(self, scene: Scene) -> None:
        self._scene = scene
        self._woken.set()

    def forget(self) -> None:
        """Let go of the last session's audio, which would keep its room in the disk cache."""
        self._darkroom = Darkroom()
        self.photograph = self.backdrop = self.peaks = self._scene = None
        self._woken.set()

    def close(self) -> None:
        self._closed = True
        self._woken.set()
        self._thread.join()

    def _work(self) -> None:
        while self._woken.wait() and not self._closed:
            warmup.wait(for_fitting=False)
            self._woken.clear()
            self._develop_latest()

    def _develop_latest(self) -> None:
        scene = self._scene
        try:
            if scene:
                self._develop(self._darkroom, scene)
        except Exception as error:
            self.failed.emit(failure_text(error))
        self._finished = scene

    def _develop(self, darkroom: Darkroom, scene: Scene) -> None:
        # The first picture of a new view should not wait for a long recording to fill in.
        patience = _FILLING_SECONDS / 3
        while True:
            deadline = time.perf_counter() + patience
            while not darkroom.is_complete(scene) and time.perf_counter() < deadline:
                if not darkroom.advance(scene):
                    time.sleep(0.01)  # for the decoder
            complete, patience = darkroom.is_complete(scene), _FILLING_SECONDS
            self.peaks = darkroom.waveform(scene.signal).across(_OVERVIEW_COLUMNS)
            self.photograph = darkroom.develop(scene)
            self.developed.emit()
            if complete or self._woken.is_set():
                break
        if scene.view == scene.view.whole():
            self.backdrop = self.photograph
        elif complete and not self._woken.wait(0.2):
            self.backdrop = darkroom.develop(replace(scene, view=scene.view.whole()))
