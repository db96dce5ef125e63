"""Live mode: noise removed from a microphone as it comes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.audio.capture import LoopedFeed, Microphone
from workbench.core.errors import WorkbenchError, failure_text
from workbench.core.steps import Steps
from workbench.document.recording import Recording
from workbench.document.source import PALETTE
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import Level, Notice, Offer
from workbench.gui.app.tasks import Task
from workbench.gui.app.workspaces import SEPARATE
from workbench.gui.denoising.atoms_view import AtomsView
from workbench.gui.denoising.controls import Listen, Reduction
from workbench.gui.denoising.live_panel import FILE, NETWORK, LivePanel
from workbench.gui.denoising.live_signs import LiveSign, NoticeTray
from workbench.gui.denoising.live_teacher import Teacher
from workbench.gui.denoising.live_views import LiveGauge, Spectrograms
from workbench.gui.denoising.noise_hints import NoiseHints
from workbench.gui.widgets.controls import column, holding, label, row, tip
from workbench.gui.widgets.keyboard import EnterPresses
from workbench.live.take import KEPT_SECONDS
from workbench.methods.denoising.denoise import DenoiseParameters
from workbench.methods.denoising.family import NOISE, TARGET
from workbench.methods.denoising.online_plca import OnlinePlcaParameters

if TYPE_CHECKING:
    from workbench.live.engine import LiveEngine

_FRAME_MS = 60
_PREFERRED_SIZE = QSize(1400, 820)
_COLOURS = PALETTE[TARGET], PALETTE[NOISE]
_NETWORK_AT_WORK = (
    "A neural network, trained beforehand, keeps the speech. To watch a dictionary learn, choose "
    "Online PLCA."
)


def _ready(settings: DenoiseParameters | OnlinePlcaParameters) -> Steps["type[LiveEngine]"]:
    from workbench.live.engine import LiveEngine, warm_up

    yield from warm_up(settings)
    return LiveEngine


class LiveWindow(QWidget):
    """It opens no device until Start, plays nothing until Monitor, and keeps nothing unasked."""

    def __init__(self, context: WindowContext, hints: NoiseHints) -> None:
        super().__init__(context.window, Qt.WindowType.Window)
        self.setWindowTitle("Live noise removal")
        EnterPresses(self)
        self._context, self._app, self._hints = context, context.app, hints
        self.live: LiveEngine | None = (
            None  # it outlasts a stop, so that its take can still be kept
        )
        self.running = False
        self._listening = "target"
        self._starting: Task | None = None

        self.panel = LivePanel(self._app.settings)
        self.listen, self.reduction = Listen(self._listen_to), Reduction(lambda _: self._apply())
        self.reduction.setMaximumWidth(300)
        self.atoms, self.gauge = AtomsView(), LiveGauge(_COLOURS[TARGET])
        self.spectrograms = Spectrograms(_COLOURS)
        self.status = label("", "dim")
        self.status.setToolTip(tip("The delay is worked out from what the devices report."))
        stage = column(row(label("Listen to", "dim"), self.listen, None, self.reduction), margin=10)
        self.advice = label("", wrap=True)  # in place of the atoms, which the network does not show
        stage.addWidget(self.advice)
        for widget, stretch in ((self.atoms, 5), (self.gauge, 0), (self.spectrograms, 3)):
            stage.addWidget(widget, stretch)
        stage.addLayout(row(None, self.status))
        layout = row(holding(row(self.panel, margin=10), "panel"), spacing=0)
        tray = NoticeTray()
        layout.addWidget(holding(column(stage, tray, spacing=0), "stage"), 1)
        self.setLayout(layout)
        self.notices, self.sign = tray.notices, LiveSign(self.bring_up, self.stop)
        context.status.addPermanentWidget(self.sign)
        self.sign.hide()
        self._teacher = Teacher(self._app, self.panel, self.notices)
        self.resize((self.screen().availableSize() * 0.92).boundedTo(_PREFERRED_SIZE))
        self.move(self.screen().availableGeometry().center() - self.rect().center())
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._connect()
        self._listen_to("target")

    def _connect(self) -> None:
        panel = self.panel
        self._timer.timeout.connect(self._tick)
        panel.start.clicked.connect(self.toggle)
        panel.input.chosen.connect(self._choose_input)
        panel.output.chosen.connect(self._choose_output)
        panel.buffer.chosen.connect(lambda _: self._set_monitoring(panel.monitor.isChecked()))
        self._teacher.changed.connect(self._refresh)
        panel.threshold.valueChanged.connect(self._apply)
        panel.alpha.valueChanged.connect(self._apply)
        panel.freeze.toggled.connect(self._apply)
        panel.reset.clicked.connect(lambda: self.live.reset() if self.live else None)
        panel.monitor.toggled.connect(self._set_monitoring)
        panel.record.toggled.connect(self._set_recording)
        panel.keep.clicked.connect(self._keep)
        self.gauge.moved.connect(panel.threshold.setValue)
        self.spectrograms.chosen.connect(self._listen_to)
        QShortcut(QKeySequence("Space"), self, self.toggle)
        QShortcut(QKeySequence("B"), self, self._bypass)
        self.addAction(self._context.commands["Large type"])
        self._context.window.installEventFilter(self)

    def bring_up(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def showEvent(self, event: QShowEvent) -> None:
        if not (event.spontaneous() or self.running):
            form = self._context.method_panel.form.parameters()
            if isinstance(form, DenoiseParameters | OnlinePlcaParameters):
                self._teacher.adopt(form)
                self.reduction.show_value(form.reduction)
            self._teacher.show_model()
            self.panel.alpha.setValue(self._teacher.online_plca.alpha)
            self.panel.threshold.setValue(self._teacher.online_plca.threshold)
            self._list_devices()
            self._refresh()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.stop()
        self.live = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A recording under way joins the work before the main window asks whether to save it."""
        if event.type() == QEvent.Type.Close:
            self.panel.record.setChecked(False)
        return False

    def toggle(self) -> None:
        (self.stop if self.running or self._is_starting() else self.start)()

    def start(self) -> None:
        self.notices.clear()
        steps = _ready(self._teacher.settings)
        self._starting = self._app.tasks.start(
            "", steps, self._begin, ended=self._refresh, failed=self._complain
        )
        self._refresh()

    def _begin(self, make: "type[LiveEngine]") -> None:
        self._list_devices()
        chosen, signal = self.panel.input.value(), self._app.input
        replayed = signal if chosen == FILE else None
        try:
            if replayed:
                self._context.playback.set_playing(False)
            feed = LoopedFeed(replayed, replayed.name) if replayed else Microphone(chosen or None)
            live = make(feed, self._teacher.settings)
            live.start()
            self.live, self.running = live, True
            self.panel.freeze.setChecked(False)
            self._apply()
            self._teacher.begin(live, self._hints.samples() if replayed else ())
            self._timer.start()
        except WorkbenchError as error:
            offer = ("Play as if live", self._replay) if signal else None
            which = "the open recording" if signal else "a recording that you open"
            self._say(f"{error} You can play {which} as if live instead.", "error", offer)
        self._refresh()

    def _replay(self) -> None:
        self._list_devices()
        if self._app.input and self._app.is_ready:
            self.panel.input.set_value(FILE)
        self.stop()
        self.start()

    def stop(self) -> None:
        if self._starting:
            self._starting.cancel()
        if self.live and self.running:
            self.running = False
            self._teacher.end()
            self._timer.stop()
            self.live.close()
            for toggle in (self.panel.record, self.panel.monitor):
                toggle.setChecked(False)
        self._refresh()

    def _say(self, text: str, level: Level = "warning", offer: Offer | None = None) -> None:
        self.notices.add(Notice(text, level, offer))

    def _complain(self, error: BaseException) -> None:
        self._say(failure_text(error), "error")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except WorkbenchError as error:
            self._complain(error)

    def _list_devices(self) -> None:
        signal, recording, name = self._app.input, self._app.recording, None
        if signal and recording and self._app.is_ready:
            name = recording.name if signal is recording else f"{recording.name} ({signal.name})"
        self.panel.list_devices(name)

    def _choose_input(self, device: str | int) -> None:
        if isinstance(device, str):
            self._app.settings.set_text("input device", device)
        if self.running:
            self.stop()
            self.start()

    def _choose_output(self, device: str) -> None:
        self._context.playback.set_device(device or None)
        self._set_monitoring(self.panel.monitor.isChecked())

    def _set_monitoring(self, on: bool) -> None:
        if self.live:
            self.live.mute()
            if on:
                with self._reporting():
                    self.live.monitor(self.panel.output.value() or None, self.panel.buffer.value())

    def _listen_to(self, choice: str) -> None:
        self._listening = choice
        self.listen.show_choice(choice)
        self._apply()

    def _bypass(self) -> None:
        self._listen_to("target" if self._listening == "input" else "input")

    def _apply(self) -> None:
        if live := self.live:
            live.reduction, live.listening = self.reduction.slider.value(), self._listening
            live.frozen, live.alpha = self.panel.freeze.isChecked(), self.panel.alpha.value()
            live.threshold = self.panel.threshold.value()

    def _set_recording(self, on: bool) -> None:
        if self.live and on:
            with self._reporting():
                self.live.take.begin(self._context.live_takes.new_file)
        elif self.live:
            with self._reporting():
                self.live.take.write()
            take = self.live.take.end()
            self._add(take)
            self._context.live_takes.finish(take)

    def _keep(self) -> None:
        if self.live:
            with self._reporting():
                self._add(self.live.take.keep())

    def _add(self, take: Recording | None) -> None:
        if take:
            work = self._app.work.adding(take).hinting(take, self._teacher.storable())
            self._app.edit("Keep a live take", work)
            where = "the main window" + f", under {SEPARATE}" * (
                self._context.workspaces.current != SEPARATE
            )
            self._say(f"“{take.name}” ({take.seconds:.0f} s) is now in {where}.", "done")

    def _tick(self) -> None:
        live = self.live
        assert live
        try:
            live.take.write()
        except WorkbenchError:
            self.panel.record.setChecked(False)  # which says why, and keeps what was written
        while live.take.notices:
            self._say(live.take.notices.pop())
        while live.notices:
            self._say(live.notices.popleft())
        if not live.is_silent:
            self.notices.remove(live.silence_notice)
        if live.failure:
            unkept = live.take.seconds and not live.take.recording  # stopping keeps a recording
            self.stop()
            offer = (f"Keep last {KEPT_SECONDS} s", self._keep) if unkept else None
            self._say(failure_text(live.failure), "error", offer)
            return
        if live.output and not live.output.is_alive:
            self._say("The output device has gone, so monitoring stopped. Choose another.")
            live.mute()
        self._teacher.tick()
        self._refresh()

    def _refresh(self) -> None:
        live, panel, running = self.live, self.panel, self.running
        taught, teacher = bool(live and live.has_noise_model), self._teacher
        panel.show_state(live, running, self._is_starting())
        panel.noise.setText(teacher.state)
        self.status.setText(_figures(live) if live and running else "")
        self.sign.show_state(_doing(live) if live and running else "")
        network = panel.model.value() == NETWORK
        self.atoms.setVisible(not network)
        self.advice.setVisible(network)
        if live is None or not (running or taught):
            waiting = (
                "Getting ready…" if self._is_starting() else "Choose an input and press Start."
            )
            self.atoms.show_moment(None, _COLOURS, waiting)
            self.advice.setText(waiting)
            return
        sight = live.snapshot()
        if not taught:
            advice = "Press “Learn the noise” while only the noise sounds."
            state = teacher.state if teacher.is_busy else advice
        elif teacher.example:
            state = f"from {teacher.example[0].name}"
        else:
            state = "stopped" if not running else "frozen" if live.frozen else "learning"
        self.advice.setText(_NETWORK_AT_WORK if taught else state)
        self.atoms.show_moment(sight.atoms, _COLOURS, state)
        self.gauge.show_trace(sight.trace)
        heard = self._listening if live.output else ""
        self.spectrograms.show_spectrograms(sight.spectrograms, sight.atoms.frequencies, heard)

    def _is_starting(self) -> bool:
        return self._starting in self._app.tasks.running and not self._starting.cancelled


def _doing(live: "LiveEngine") -> str:
    doing = "Playing as if live" if isinstance(live.feed, LoopedFeed) else "Microphone is on"
    return f"{doing}, recording" if live.take.recording else doing


def _figures(live: "LiveEngine") -> str:
    frame = 1000 * live.block / live.feed.rate
    return (
        f"Delay {1000 * live.delay:.0f} ms{'' if live.output else ' before the output'}"
        f"      Dropouts {live.dropouts}"
        f"      Work {live.load * frame:.1f} of {frame:.0f} ms per frame"
    )
