"""The status bar: the audio's format, what is under the pointer, background tasks, the device."""

from PySide6.QtWidgets import QProgressBar, QStatusBar

from workbench.core.formatting import frequency_text
from workbench.gui.app.state import AppState
from workbench.gui.app.tasks import Task
from workbench.gui.separate.fits import Fits
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.keyboard import key_text
from workbench.gui.widgets.layout import set_visible
from workbench.gui.widgets.painting import CENTRED
from workbench.gui.widgets.text import elided, label


class StatusBar(QStatusBar):
    def __init__(self, app: AppState, playback: MixPlayback, fits: Fits) -> None:
        super().__init__(sizeGripEnabled=False)
        self._app, self._playback, self._fits = app, playback, fits
        self._audio, self._job, self._device = (label("", "dim") for _ in range(3))
        self.readout = label("", "dim", clip=True)
        self.readout.setAlignment(CENTRED)
        self._progress = QProgressBar(maximum=1000, textVisible=False)
        self._progress.setFixedSize(120, 10)
        self._cancel = button("", f"Cancel ({key_text('Esc')})", self.cancel_job, "close", "flat")
        self.setContentsMargins(8, 0, 8, 0)
        self.addPermanentWidget(self._audio)
        self.addPermanentWidget(self.readout, 1)
        for widget in (self._job, self._progress, self._cancel, self._device):
            self.addPermanentWidget(widget)
        for signal in (app.timeline.selection_changed, app.tasks.polled, playback.changed):
            signal.connect(self._refresh)
        self._refresh()

    def job(self) -> Task | None:
        """The latest task with a title, except for the fit, which has its own progress bar."""
        titled = (task for task in reversed(self._app.tasks.running) if task.title)
        return next((t for t in titled if not t.cancelled and t is not self._fits.task), None)

    def cancel_job(self) -> None:
        if task := self.job():
            task.cancel()

    def _refresh(self) -> None:
        signal, task = self._app.recording, self.job()
        parts = []
        if signal:
            channels = {1: "mono", 2: "stereo"}.get(signal.channels, f"{signal.channels} channels")
            if played := ", ".join(str(index + 1) for index in sorted(self._playback.channels)):
                channels += f", hearing only ch. {played}"
            parts = [elided(self, signal.name, 200), frequency_text(signal.rate), channels]
        self._audio.setText("    ".join(parts))
        device = (
            "none" if self._playback.has_failed else self._app.settings.output_device or "default"
        )
        lowered = f" at −{self._playback.lowered_db} dB" if self._playback.lowered_db else ""
        self._device.setText(elided(self, f"Output: {device}", 200) + lowered)
        set_visible(task, self._job, self._progress, self._cancel)
        if task:
            self._job.setText(elided(self, task.status(), 280))
            self._progress.setValue(round(1000 * task.fraction))
