"""Runs the live engine as the live window's controls say, and adds its takes to the session."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from workbench.audio.capture import LoopedFeed, Microphone
from workbench.core.errors import WorkbenchError, failure_text
from workbench.core.steps import Steps
from workbench.document.edits.steps import set_pending
from workbench.document.recording import Recording
from workbench.document.source import ROOT
from workbench.document.version import Version
from workbench.gui.app.context import WindowContext
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.notice_bar import NoticeTray
from workbench.gui.app.state import required
from workbench.gui.app.workspaces import Workspace
from workbench.gui.denoising.live_panel import FILE, LivePanel
from workbench.gui.denoising.live_stage import LiveStage
from workbench.gui.denoising.noise_hints import NoiseHints
from workbench.gui.denoising.noise_learner import NoiseLearner
from workbench.live.take import KEPT_SECONDS
from workbench.methods.denoising.denoise import DenoiseParameters
from workbench.methods.denoising.online_plca import OnlinePlcaParameters

if TYPE_CHECKING:
    from workbench.live.engine import LiveEngine

_FRAME_MS = 60


def _load_engine(settings: DenoiseParameters | OnlinePlcaParameters) -> Steps["type[LiveEngine]"]:
    from workbench.live.engine import (  # slow, so on the worker
        LiveEngine,
        warm_up,
    )

    yield from warm_up(settings)
    return LiveEngine


class LiveController(QObject):
    """No device is opened before Start, and nothing is played or stored unless the user asks."""

    changed = Signal()  # also once for each frame of the pictures

    def __init__(
        self,
        context: WindowContext,
        hints: NoiseHints,
        panel: LivePanel,
        stage: LiveStage,
        notices: NoticeTray,
    ) -> None:
        super().__init__(panel)
        self._context, self._app, self._hints = context, context.app, hints
        self._panel, self._stage, self._notices = panel, stage, notices
        self.engine: LiveEngine | None = None  # kept after a stop, for its take
        self.running = False
        self.starting = LatestTask(self._app.tasks)
        self.learner = NoiseLearner(self._app, panel, notices)
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._tick)
        self.starting.changed.connect(self.changed)
        self.learner.changed.connect(self.changed)
        panel.start.clicked.connect(self.toggle)
        panel.input.chosen.connect(self._choose_input)
        panel.output.chosen.connect(self._choose_output)
        panel.buffer.chosen.connect(self._apply_monitoring)
        panel.monitor.toggled.connect(self._apply_monitoring)
        numbers = panel.threshold.valueChanged, panel.alpha.valueChanged
        for signal in (*numbers, panel.freeze.toggled, stage.changed):
            signal.connect(self._apply)
        panel.reset.clicked.connect(lambda: required(self.engine).reset())
        panel.record.toggled.connect(self._set_recording)
        panel.keep.clicked.connect(self._keep)

    def toggle(self) -> None:
        (self.stop if self.running or self.starting.is_busy else self.start)()

    def start(self) -> None:
        self._notices.bar.clear()
        self.starting.start(_load_engine(self.learner.settings), self._begin, self._notices.report)

    def stop(self) -> None:
        self.starting.cancel()
        if self.engine and self.running:
            self.running = False
            self.learner.end()
            self._timer.stop()
            self.engine.close()
            for toggle in (self._panel.record, self._panel.monitor):
                toggle.setChecked(False)
        self.changed.emit()

    def list_devices(self) -> None:
        self._panel.list_devices(self._app.version.recording.name if self._app.version else None)

    def _begin(self, make_engine: "type[LiveEngine]") -> None:
        self.list_devices()
        chosen, signal = self._panel.input.value(), self._app.recording
        replayed = signal if chosen == FILE else None
        try:
            if replayed:
                self._context.playback.stop()
            feed = LoopedFeed(replayed, replayed.name) if replayed else Microphone(chosen or None)
            learner = self.learner
            # With an example, nothing is removed until PLCA has learned it.
            engine = make_engine(feed, learner.online_plca if learner.example else learner.settings)
            engine.start()
            self.engine, self.running = engine, True
            self._panel.freeze.setChecked(False)
            self._apply()
            self.learner.begin(engine, self._hints.samples() if replayed else ())
            self._timer.start()
        except WorkbenchError as error:
            offer = ("Play as if live", self._replay) if signal else None
            which = "the open recording" if signal else "a recording that you open"
            self._notices.notify(
                f"{error} You can play {which} as if live instead.", "error", offer
            )

    def _replay(self) -> None:
        self.list_devices()
        if self._app.is_ready:
            self._panel.input.set_value(FILE)
        self.stop()
        self.start()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except WorkbenchError as error:
            self._notices.report(error)

    def _choose_input(self, device: str | int) -> None:
        if isinstance(device, str):
            self._app.settings.input_device = device
        if self.running:
            self.stop()
            self.start()

    def _choose_output(self, device: str) -> None:
        self._app.settings.output_device = device
        self._apply_monitoring()

    def _apply_monitoring(self) -> None:
        if engine := self.engine:
            engine.mute()
            if self._panel.monitor.isChecked():
                with self._reporting():
                    engine.monitor(self._panel.output.value() or None, self._panel.buffer.value())

    def _apply(self) -> None:
        engine, panel, stage = self.engine, self._panel, self._stage
        if engine:
            engine.reduction, engine.listening = stage.reduction.slider.value(), stage.listening
            engine.frozen, engine.alpha = panel.freeze.isChecked(), panel.alpha.value()
            engine.threshold = panel.threshold.value()

    def _set_recording(self, on: bool) -> None:
        if self.engine and on:
            with self._reporting():
                self.engine.take.begin(self._context.live_takes.new_file)
        elif self.engine:
            with self._reporting():
                self.engine.take.write()
            take = self.engine.take.end()
            self._add_to_session(take)
            self._context.live_takes.finish(take)

    def _keep(self) -> None:
        if self.engine:
            with self._reporting():
                self._add_to_session(self.engine.take.keep())

    def _add_to_session(self, take: Recording | None) -> None:
        if take:
            version = set_pending(Version(take), ROOT, self.learner.storable())
            self._app.edit("Keep a live take", self._app.state.adding(version))
            where = ", under Separate" * (self._context.workspaces.current != Workspace.SEPARATE)
            text = f"“{take.name}” ({take.seconds:.0f} s) is now in the main window{where}."
            self._notices.notify(text, "done")

    def _tick(self) -> None:
        engine, notify = required(self.engine), self._notices.notify
        try:
            engine.take.write()
        except WorkbenchError:
            self._panel.record.setChecked(False)  # this reports why, and keeps what was written
        while engine.take.notices:
            notify(engine.take.notices.pop())
        while engine.notices:
            notify(engine.notices.popleft())
        if not engine.is_silent:
            self._notices.bar.remove(engine.silence_notice)
        if engine.failure:
            unkept = engine.take.seconds and not engine.take.recording  # `stop` keeps a recording
            self.stop()
            offer = (f"Keep last {KEPT_SECONDS} s", self._keep) if unkept else None
            notify(failure_text(engine.failure), "error", offer)
            return
        if engine.output and not engine.output.is_alive:
            notify("The output device has gone, so monitoring stopped. Choose another.")
            engine.mute()
        self.learner.tick()
        self.changed.emit()
