"""The foot of the window: the audio's format, the readout, background jobs and the device."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from workbench.core.formatting import clock_text, frequency_text
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.app.tasks import Task
from workbench.gui.separate.fits import Fits
from workbench.gui.widgets.controls import button, label
from workbench.gui.widgets.keyboard import key_text


class StatusBar(QStatusBar):
    def __init__(self, app: AppState, playback: PlaybackController, fits: Fits) -> None:
        super().__init__(sizeGripEnabled=False)
        self._app, self._playback, self._fits = app, playback, fits
        self._audio, self.readout, self._job, self._device = (label("", "dim") for _ in range(4))
        self.readout.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._progress = QProgressBar(maximum=1000, textVisible=False)
        self._progress.setFixedSize(120, 10)
        self._cancel = button("", f"Cancel ({key_text('Esc')})", self.cancel_job, "close", "flat")
        self.setContentsMargins(8, 0, 8, 0)
        self.addPermanentWidget(self._audio)
        self.addPermanentWidget(self.readout, 1)
        for widget in (self._job, self._progress, self._cancel, self._device):
            self.addPermanentWidget(widget)
        for signal in (app.selection_changed, app.tasks.polled, playback.changed):
            signal.connect(self._refresh)
        self._refresh()

    def job(self) -> Task | None:
        """The latest job with a title, other than the fit, which has its own bar."""
        tasks = reversed(self._app.tasks.running)
        return next(
            (t for t in tasks if t.title and not t.cancelled and t is not self._fits.task), None
        )

    def cancel_job(self) -> None:
        if task := self.job():
            task.cancel()

    def _short(self, text: str, width: int) -> str:
        return self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, width)

    def _refresh(self) -> None:
        signal, selection, task = self._app.input, self._app.selection, self.job()
        parts = []
        if signal:
            channels = {1: "mono", 2: "stereo"}.get(signal.channels, f"{signal.channels} channels")
            if heard := ", ".join(str(index + 1) for index in sorted(self._playback.channels)):
                channels += f", hearing only ch. {heard}"
            parts = [self._short(signal.name, 200), frequency_text(signal.rate), channels]
        if selection:
            parts.append("selected " + " – ".join(clock_text(end) for end in selection))
        self._audio.setText("    ".join(parts))
        device = "none" if self._playback.failed else self._playback.device or "default"
        lowered = f" at −{self._playback.lowered_db} dB" if self._playback.lowered_db else ""
        self._device.setText(self._short(f"Output: {device}", 200) + lowered)
        for widget in (self._job, self._progress, self._cancel):
            widget.setVisible(task is not None)
        if task:
            self._job.setText(self._short(task.status(), 280))
            self._progress.setValue(round(1000 * task.fraction))
