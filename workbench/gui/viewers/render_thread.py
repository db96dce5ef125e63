"""The thread that makes the stage's pictures. The newest request replaces any older one."""

import threading
import time
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from workbench.core.arrays import Floats
from workbench.core.errors import failure_text
from workbench.display.spectrogram import RenderRequest, SpectrogramImage, SpectrogramRenderer
from workbench.gui.app import warmup

_FILLING_SECONDS = 0.15  # between pictures while a long recording fills in
_OVERVIEW_COLUMNS = 2000


class RenderThread(QObject):
    developed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.photograph: SpectrogramImage | None = None
        self.backdrop: SpectrogramImage | None = (
            None  # the whole, for where a pan outruns the picture
        )
        self.peaks: Floats | None = None
        self._scene: RenderRequest | None = None
        self._finished: RenderRequest | None = None
        self._renderer = SpectrogramRenderer()
        self._woken, self._closed = threading.Event(), False
        self._thread = threading.Thread(target=self._work, name="developer", daemon=True)
        self._thread.start()

    @property
    def is_idle(self) -> bool:
        return self._scene is self._finished

    def request(self, scene: RenderRequest) -> None:
        self._scene = scene
        self._woken.set()

    def forget(self) -> None:
        """Let go of the last session's audio, which would keep its room in the disk cache."""
        self._renderer = SpectrogramRenderer()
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
                self._develop(self._renderer, scene)
        except Exception as error:
            self.failed.emit(failure_text(error))
        self._finished = scene

    def _develop(self, renderer: SpectrogramRenderer, scene: RenderRequest) -> None:
        # The first picture of a new view should not wait for a long recording to fill in.
        patience = _FILLING_SECONDS / 3
        while True:
            deadline = time.perf_counter() + patience
            while not renderer.is_complete(scene) and time.perf_counter() < deadline:
                if not renderer.advance(scene):
                    time.sleep(0.01)  # for the decoder
            complete, patience = renderer.is_complete(scene), _FILLING_SECONDS
            self.peaks = renderer.waveform(scene.signal).across(_OVERVIEW_COLUMNS)
            self.photograph = renderer.develop(scene)
            self.developed.emit()
            if complete or self._woken.is_set():
                break
        if scene.view == scene.view.whole():
            self.backdrop = self.photograph
        elif complete and not self._woken.wait(0.2):
            self.backdrop = renderer.develop(replace(scene, view=scene.view.whole()))
