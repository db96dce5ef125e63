"""Live mode: noise removed from a microphone as it comes, with the dictionary learning in view."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.audio.capture import Microphone, Replay
from workbench.core.errors import WorkbenchError, failure_text
from workbench.core.steps import Steps
from workbench.document.live.take import NOISE_SECONDS
from workbench.document.recording import Recording
from workbench.document.sounds import load_sound, sound_names
from workbench.document.source import PALETTE
from workbench.gui.denoising.atoms_view import AtomsView
from workbench.gui.denoising.controls import Listen, Reduction
from workbench.gui.denoising.live_panel import EXAMPLE, FILE, LivePanel
from workbench.gui.denoising.live_views import LiveGauge, Spectrograms
from workbench.gui.denoising.noise_hints import NoiseHints, choose_audio
from workbench.gui.keyboard import EnterPresses
from workbench.gui.panels.notices import Notices
from workbench.gui.parts import Parts
from workbench.gui.studio import Level, Notice, Offer
from workbench.gui.tasks import Task
from workbench.gui.widgets import column, holding, label, menu_text, row, tip
from workbench.methods.denoising import NOISE, TARGET
from workbench.methods.hints import Example, Sound
from workbench.methods.online_plca import OnlinePlcaParameters
from workbench.methods.plca import PlcaParameters

if TYPE_CHECKING:
    from workbench.document.live.engine import Live

_FRAME_MS = 60
_PREFERRED_SIZE = QSize(1400, 820)
_COLOURS = PALETTE[TARGET], PALETTE[NOISE]


def _ready(settings: OnlinePlcaParameters) -> Steps["type[Live]"]:
    from workbench.document.live.engine import Live, rehearse

    yield from rehearse(settings)
    return Live


class LiveWindow(QWidget):
    """It opens no device until Start, plays nothing until Monitor, and keeps nothing unasked."""

    def __init__(self, parts: Parts, hints: NoiseHints) -> None:
        super().__init__(parts.window, Qt.WindowType.Window)
        self.setWindowTitle("Live noise removal")
        EnterPresses(self)
        self._parts, self._studio, self._hints = parts, parts.studio, hints
        self.live: Live | None = None  # it outlasts a stop, so that its take can still be kept
        self.running = False
        self._settings, self._listening = OnlinePlcaParameters(), "target"
        self._noise: tuple[Example | Sound, ...] = ()
        self._example: tuple[Example, ...] = ()
        self._hush_until: float | None = None  # in the take's time, while the room is listened to
        self._task: Task | None = None
        self._refusals: list[str] = []  # of samples; they stay up until one is learned

        self.panel = LivePanel(self._studio.settings)
        self.listen, self.reduction = Listen(self._listen_to), Reduction(lambda _: self._apply())
        self.reduction.setMaximumWidth(300)
        self.atoms, self.gauge = AtomsView(), LiveGauge(_COLOURS[TARGET])
        self.spectrograms = Spectrograms(_COLOURS)
        self.status = label("", "dim")
        self.status.setToolTip(tip("The delay is worked out from what the devices report."))
        stage = column(row(label("Listen to", "dim"), self.listen, None, self.reduction), margin=10)
        for widget, stretch in ((self.atoms, 5), (self.gauge, 0), (self.spectrograms, 3)):
            stage.addWidget(widget, stretch)
        stage.addLayout(row(None, self.status))
        layout = row(holding(row(self.panel, margin=10), "panel"), spacing=0)
        layout.addWidget(holding(stage, "stage"), 1)
        self.setLayout(layout)
        self.notices = Notices(self.atoms)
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
        panel.learn.clicked.connect(self._hush)
        panel.sources.aboutToShow.connect(self._fill_sources)
        panel.model.chosen.connect(self._choose_model)
        panel.alpha.valueChanged.connect(self._apply)
        panel.freeze.toggled.connect(self._apply)
        panel.reset.clicked.connect(lambda: self.live.reset() if self.live else None)
        panel.monitor.toggled.connect(self._set_monitoring)
        panel.record.toggled.connect(self._set_recording)
        panel.keep.clicked.connect(self._keep)
        self.gauge.moved.connect(self._move_threshold)
        self.spectrograms.chosen.connect(self._listen_to)
        QShortcut(QKeySequence("Space"), self, self.toggle)
        QShortcut(QKeySequence("B"), self, self._bypass)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            form = self._parts.method_panel.form.parameters()
            if isinstance(form, OnlinePlcaParameters):
                self._settings = form
            self.panel.model.set_value(self._settings.model)
            self.panel.alpha.setValue(self._settings.alpha)
            self._list_devices()
            self._refresh()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.stop()
        self.live = None

    def toggle(self) -> None:
        (self.stop if self.running or self._is_busy() else self.start)()

    def start(self) -> None:
        self.notices.clear()
        self._work(_ready(self._settings), self._begin)

    def _begin(self, make: "type[Live]") -> None:
        self._list_devices()
        chosen, signal = self.panel.input.value(), self._studio.input
        try:
            if chosen == FILE and signal:
                self._parts.monitor.set_playing(False)
                live = make(Replay(signal, signal.name), self._settings)
                self._noise = self._hints.samples() or self._noise
            else:
                live = make(Microphone(chosen or None), self._settings)
            live.start()
            self.live, self.running = live, True
            self.panel.freeze.setChecked(False)
            self._apply()
            self._teach(self._noise)
            self._timer.start()
        except WorkbenchError as error:
            offer = ("Play as if live", self._replay) if signal else None
            which = "the open recording" if signal else "a recording that you open"
            self._say(f"{error} You can play {which} as if live instead.", "error", offer)
        self._refresh()

    def _replay(self) -> None:
        self._list_devices()
        if self._studio.input and self._studio.is_ready:
            self.panel.input.set_value(FILE)
        self.stop()
        self.start()

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
        if self.live and self.running:
            self.running, self._hush_until = False, None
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
        signal = self._studio.input if self._studio.is_ready else None
        self.panel.list_devices(signal.name if signal else None)

    def _choose_input(self, device: str | int) -> None:
        if isinstance(device, str):
            self._studio.settings.set_text("input device", device)
        if self.running:
            self.stop()
            self.start()

    def _choose_output(self, device: str) -> None:
        self._parts.monitor.set_device(device or None)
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

    def _move_threshold(self, threshold: float) -> None:
        if self.live:
            self.live.separator.threshold = threshold

    def _hush(self) -> None:
        if self.live:
            self._hush_until = self.live.take.seconds + NOISE_SECONDS

    def _choose_file(self, title: str, opened: Callable[[Recording], object]) -> None:
        choose_audio(self, self._studio, title, opened, self._complain)

    def _fill_sources(self) -> None:
        def from_file(take: Recording) -> None:
            self._teach((Example(NOISE, take.name, take),))

        def from_sound(name: str) -> None:
            with self._reporting():
                self._teach((load_sound(name, NOISE),))

        menu, title = self.panel.sources, "Choose a recording of the noise alone"
        menu.clear()
        menu.addAction("A file of the noise…", partial(self._choose_file, title, from_file))
        for name in sound_names():
            menu.addAction(menu_text(f"The sound “{name}”"), partial(from_sound, name))

    def _choose_model(self, model: str) -> None:
        def use_example(take: Recording) -> None:
            self._example = (Example(TARGET, take.name, take),)
            self.panel.model.set_value(EXAMPLE)
            self.panel.freeze.setChecked(False)
            self._teach(self._noise)

        if model == EXAMPLE:
            self.panel.model.set_value(EXAMPLE if self._example else self._settings.model)
            self._choose_file("Choose a recording of the target alone", use_example)
        elif self._example or model != self._settings.model:
            self.panel.freeze.setChecked(False)  # or the new atoms would never learn
            self._settings, self._example = replace(self._settings, model=model), ()
            self._teach(self._noise)

    def _teach(self, noise: tuple[Example | Sound, ...]) -> None:
        """A sample that is refused leaves the one before in use."""
        if self.live and self.running and noise:
            settings = PlcaParameters() if self._example else self._settings
            steps = self.live.teach(settings, noise, self._example)
            self._work(steps, lambda _: self._learned(noise))
        self._refresh()

    def _learned(self, noise: tuple[Example | Sound, ...]) -> None:
        self._noise = noise
        while self._refusals:
            self.notices.remove(self._refusals.pop())

    def _refuse(self, error: BaseException) -> None:
        self._refusals.append(failure_text(error))
        self._complain(error)

    def _work(self, steps: Steps[Any], done: Callable[[Any], object]) -> None:
        """The newest job replaces the one before."""
        if self._task:
            self._task.cancel()
        self._task = self._studio.tasks.start(
            "", steps, done, ended=self._refresh, failed=self._refuse
        )
        self._refresh()

    def _set_recording(self, on: bool) -> None:
        if self.live and on:
            with self._reporting():
                self.live.take.begin()
        elif self.live:
            with self._reporting():
                self.live.take.write()
            self._add(self.live.take.end())

    def _keep(self) -> None:
        if self.live:
            with self._reporting():
                self._add(self.live.take.keep())

    def _add(self, take: Recording | None) -> None:
        if take:
            self._studio.edit("Keep a live take", self._studio.work.adding(take))
            self._hints.offer(take, self._noise)
            self._say(f"“{take.name}” ({take.seconds:.0f} s) is now in the main window.", "done")

    def _tick(self) -> None:
        live = self.live
        assert live
        try:
            live.take.write()
        except WorkbenchError:
            self.panel.record.setChecked(False)  # which says why, and keeps what was written
        while live.notices:
            self._say(live.notices.popleft())
        if not live.is_silent:
            self.notices.remove(live.silence_notice)
        if live.failure:
            self.stop()
            offer = ("Keep the take so far", self._keep) if live.take.seconds else None
            self._say(failure_text(live.failure), "error", offer)
            return
        if live.speakers and not live.speakers.is_alive:
            self._say("The output device has gone, so monitoring stopped. Choose another.")
            live.mute()
        if self._hush_until and live.take.seconds >= self._hush_until:
            self._hush_until, room = None, live.take.keep(NOISE_SECONDS, "from the input")
            self._teach((Example(NOISE, room.name, room),))
        self._refresh()

    def _refresh(self) -> None:
        live, panel, running = self.live, self.panel, self.running
        taught = bool(live and live.is_taught)
        panel.show_state(live, running, self._is_busy())
        panel.noise.setText(self._noise_state(taught))
        if live is None or not (running or taught):
            waiting = "Getting ready…" if self._is_busy() else "Choose an input and press Start."
            self.atoms.show_moment(None, _COLOURS, waiting)
            return
        sight = live.sight()
        state = "from the example" if self._example else "frozen" if live.frozen else "learning"
        if not taught:
            state = "Press “Learn the noise” while only the noise sounds."
            state = panel.noise.text() if self._hush_until or self._is_busy() else state
        self.atoms.show_moment(sight.moment, _COLOURS, state)
        self.gauge.show_trace(sight.trace)
        heard = self._listening if live.speakers else ""
        self.spectrograms.show_spectrograms(sight.spectrograms, sight.moment.frequencies, heard)
        frame = 1000 * live.block / live.feed.rate
        self.status.setText(
            f"Delay {1000 * live.delay:.0f} ms{'' if live.speakers else ' before the output'}"
            f"      Dropouts {live.dropouts}"
            f"      Work {live.load * frame:.1f} of {frame:.0f} ms per frame"
        )

    def _is_busy(self) -> bool:
        return self._task in self._studio.tasks.running and not self._task.cancelled

    def _noise_state(self, taught: bool) -> str:
        if self.live and self._hush_until:
            return f"Stay quiet… {self._hush_until - self.live.take.seconds + 0.5:.0f}"
        if self.running and self._is_busy():
            return "Learning the noise…"
        names = ", ".join(dict.fromkeys(hint.name for hint in self._noise))
        return f"Learned: {names}" if taught else "Not learned yet"
