"""Renders the stage's spectrogram and waveform in the background."""

import time
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from workbench.core.arrays import Floats
from workbench.core.steps import Steps
from workbench.display.spectrogram import RenderRequest, SpectrogramImage, SpectrogramRenderer
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.tasks import Failed, Tasks

_UPDATE_SECONDS = 0.15  # between images while a long recording is still being analysed
_OVERVIEW_COLUMNS = 2000


class RenderThread(QObject):
    """The worker replaces `image`, `backdrop` and `peaks` whole, so the window may read them."""

    rendered = Signal()

    def __init__(self, parent: QObject, report: Failed) -> None:
        super().__init__(parent)
        self.image: SpectrogramImage | None = None
        self.backdrop: SpectrogramImage | None = None  # of all the audio, to fill in during a pan
        self.peaks: Floats | None = None
        self._renderer = SpectrogramRenderer()
        # Apart from the program's tasks, whose every change makes the progress bars refresh.
        self._tasks = Tasks(self, report)
        self._task = LatestTask(self._tasks, interrupt=False, needs_kernels=False)

    @property
    def is_idle(self) -> bool:
        return not self._tasks.running

    def request(self, request: RenderRequest) -> None:
        self._task.start(self._render(self._renderer, request))

    def forget(self) -> None:
        """Drop all references to the last session's audio, which frees its disk cache."""
        self._task.cancel()
        self._renderer = SpectrogramRenderer()
        self.image = self.backdrop = self.peaks = None

    def close(self) -> None:
        self._tasks.shut_down()

    def _render(self, renderer: SpectrogramRenderer, request: RenderRequest) -> Steps[None]:
        patience = _UPDATE_SECONDS / 3  # the first image of a new view comes sooner
        while True:
            deadline = time.perf_counter() + patience
            while not renderer.is_complete(request) and time.perf_counter() < deadline:
                if not renderer.advance(request):
                    time.sleep(0.01)  # wait for the decoder
                yield 0
            complete, patience = renderer.is_complete(request), _UPDATE_SECONDS
            self.peaks = renderer.waveform(request.recording).across(_OVERVIEW_COLUMNS)
            self.image = renderer.render(request)
            self.rendered.emit()
            if complete or self._task.superseded.is_set():
                break
        if request.view == request.view.whole():
            self.backdrop = self.image
        elif complete and not self._task.superseded.wait(0.2):
            self.backdrop = renderer.render(replace(request, view=request.view.whole()))
