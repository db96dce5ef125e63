"""What live mode knows of the noise and the target, and teaching it without a stop."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from workbench.core.errors import failure_text
from workbench.document.recording import Recording
from workbench.gui.app.notices import Notices
from workbench.gui.app.state import AppState, Notice
from workbench.gui.app.tasks import Task
from workbench.gui.denoising.live_panel import EXAMPLE, NETWORK, LivePanel
from workbench.gui.denoising.samples import SampleChooser
from workbench.live.take import NOISE_SECONDS
from workbench.methods.denoising.denoise import DenoiseParameters
from workbench.methods.denoising.family import NOISE, TARGET
from workbench.methods.denoising.online_plca import OnlinePlcaParameters
from workbench.methods.denoising.plca import PlcaParameters
from workbench.methods.hints import Exemplar

if TYPE_CHECKING:
    from workbench.live.engine import LiveEngine

Samples = tuple[Exemplar, ...]


class Teacher(QObject):
    """Its samples outlast a stop. One that is refused leaves those from before in use."""

    changed = Signal()

    def __init__(self, app: AppState, panel: LivePanel, notices: Notices) -> None:
        super().__init__(panel)
        self._app, self._panel, self._notices = app, panel, notices
        self.network, self.online_plca = DenoiseParameters(), OnlinePlcaParameters()
        self.model = NETWORK  # or one of online PLCA's
        self.noise: Samples = ()
        self.example: Samples = ()  # of the target; it takes the place of `model`
        self._pupil: LiveEngine | None = None
        self._hush_until: float | None = None  # in the take's time, while the room is listened to
        self._task: Task | None = None
        self._refusals: list[str] = []  # they stay up until a sample is learned
        self._chooser = SampleChooser(panel, app, self._use, self._refuse)
        panel.learn.clicked.connect(self._hush)
        panel.sources.aboutToShow.connect(lambda: self._chooser.fill(panel.sources))
        panel.model.chosen.connect(self._choose_model)

    @property
    def settings(self) -> DenoiseParameters | OnlinePlcaParameters:
        if self.model == NETWORK:
            return self.network
        return replace(self.online_plca, model=self.model)

    def adopt(self, settings: DenoiseParameters | OnlinePlcaParameters) -> None:
        if isinstance(settings, DenoiseParameters):
            self.network, self.model = settings, NETWORK
        else:
            self.online_plca, self.model = settings, settings.model

    @property
    def is_busy(self) -> bool:
        learning = self._task in self._app.tasks.running and not self._task.cancelled
        return learning or self._hush_until is not None

    @property
    def state(self) -> str:
        if self._pupil and self._hush_until:
            return f"Stay quiet… {self._hush_until - self._pupil.take.seconds + 0.5:.0f}"
        if self.is_busy:
            return "Learning…"
        names = ", ".join(dict.fromkeys(sample.name for sample in self.noise))
        return f"Learned: {names}" if names else "Not learned yet"

    def storable(self) -> Samples:
        """The samples that a session can hold: marked spans stay with their own recording."""
        samples = *self.noise, *self.example
        return tuple(s for s in samples if all(isinstance(x, Recording) for x in s.signals))

    def begin(self, pupil: "LiveEngine", noise: Samples) -> None:
        self._pupil = pupil
        self._teach(noise or self.noise, self.example)

    def end(self) -> None:
        self._pupil = self._hush_until = None
        if self._task:
            self._task.cancel()

    def tick(self) -> None:
        if self._pupil and self._hush_until and self._pupil.take.seconds >= self._hush_until:
            self._hush_until = None
            self._chooser.take(NOISE, self._pupil.take.keep(NOISE_SECONDS, "from the input"))

    def show_model(self) -> None:
        self._panel.model.set_value(EXAMPLE if self.example else self.model)

    def _hush(self) -> None:
        if self._pupil:
            self._hush_until = self._pupil.take.seconds + NOISE_SECONDS

    def _use(self, sample: Exemplar) -> None:
        if sample.source == NOISE:
            self._teach((sample,), self.example)
        else:
            self._panel.freeze.setChecked(False)
            self._teach(self.noise, (sample,))

    def _choose_model(self, model: str) -> None:
        if model == EXAMPLE:
            self.show_model()  # until there is one
            self._chooser.choose_file(TARGET)
        elif self.example or model != self.model:
            self._panel.freeze.setChecked(False)  # or the new atoms would never learn
            self.model, self.example = model, ()
            self._teach(self.noise, ())

    def _teach(self, noise: Samples, example: Samples) -> None:
        """The newest lesson replaces the one before. Without a noise or a pupil, it waits."""

        def learned(_: None = None) -> None:
            self.noise, self.example = noise, example
            self.show_model()
            while self._refusals:
                self._notices.remove(self._refusals.pop())

        if self._task:
            self._task.cancel()
        if self._pupil and noise:
            steps = self._pupil.learn(
                PlcaParameters() if example else self.settings, noise, example
            )
            self._task = self._app.tasks.start(
                "", steps, learned, ended=self.changed.emit, failed=self._refuse
            )
        else:
            learned()
        self.changed.emit()

    def _refuse(self, error: BaseException) -> None:
        self._refusals.append(failure_text(error))
        self._notices.add(Notice(failure_text(error), "error", None))
