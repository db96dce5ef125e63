"""Live mode's choice of model and samples, which it learns while the sound goes on."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from workbench.core.errors import failure_text
from workbench.document.recording import Recording
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.notice_bar import NoticeTray
from workbench.gui.app.state import AppState, required
from workbench.gui.denoising.live_panel import EXAMPLE, NETWORK, LivePanel
from workbench.gui.denoising.samples import SampleChooser
from workbench.gui.widgets.buttons import dynamic_menu
from workbench.live.take import NOISE_SECONDS
from workbench.methods.denoising.denoise import DENOISE, DenoiseParameters
from workbench.methods.denoising.family import NOISE, TARGET
from workbench.methods.denoising.online_plca import ONLINE_PLCA, OnlinePlcaParameters
from workbench.methods.denoising.plca import PlcaParameters
from workbench.methods.hints import Exemplar
from workbench.methods.method import Method

if TYPE_CHECKING:
    from workbench.live.engine import LiveEngine

_Exemplars = tuple[Exemplar, ...]
_CLICK_SECONDS = 0.5  # a shorter press is a click, and listens for `NOISE_SECONDS`


class NoiseLearner(QObject):
    """The samples are kept when live mode stops. If one is refused, the earlier ones stay."""

    changed = Signal()

    def __init__(self, app: AppState, panel: LivePanel, notices: NoticeTray) -> None:
        super().__init__(panel)
        self._app, self._panel, self._notices = app, panel, notices
        self.network, self.online_plca = DenoiseParameters(), OnlinePlcaParameters()
        self.model = NETWORK  # or one of online PLCA's
        self.noise: _Exemplars = ()
        # Of the target; if there is one, PLCA is used instead of `model`.
        self.example: _Exemplars = ()
        self._engine: LiveEngine | None = None
        self._quiet_since: float | None = None  # the take's time at which it began to listen
        self._is_held = False
        self._task = LatestTask(app.tasks)
        self._task.changed.connect(self.changed)
        self._refusals: list[str] = []  # error notices, which are removed once a sample is learned
        self._chooser = SampleChooser(panel, app, self._use, self._refuse)
        panel.learn.pressed.connect(self._begin_listening)
        panel.learn.released.connect(self._let_go)
        panel.learn_from.setMenu(dynamic_menu(panel, self._chooser.fill))
        panel.model.chosen.connect(self._choose_model)

    @property
    def settings(self) -> DenoiseParameters | OnlinePlcaParameters:
        if self.model == NETWORK:
            return self.network
        return replace(self.online_plca, model=self.model)

    def adopt(self, method: Method[Any], parameters: Any) -> bool:
        """Take over the settings of the main window's form, if its method can run live."""
        if method is DENOISE:
            self.network, self.model = parameters, NETWORK
        elif method is ONLINE_PLCA:
            self.online_plca, self.model = parameters, parameters.model
        return method in (DENOISE, ONLINE_PLCA)

    @property
    def is_busy(self) -> bool:
        return self._task.is_busy or self._quiet_since is not None

    @property
    def state(self) -> str:
        if self._quiet_since is not None and self._is_held:
            return f"Stay quiet… {self._heard:.1f} s heard"
        if self._quiet_since is not None:
            return f"Stay quiet… {NOISE_SECONDS - self._heard + 0.5:.0f}"
        if self.is_busy:
            return "Learning…"
        names = ", ".join(dict.fromkeys(sample.name for sample in self.noise))
        needless = self.model == NETWORK and not self.example
        return f"Learned: {names}" if names else "Optional" if needless else "Not learned yet"

    def storable(self) -> _Exemplars:
        """The samples that a session can store. Marked spans stay with their own recording."""
        samples = *self.noise, *self.example
        return tuple(s for s in samples if all(isinstance(x, Recording) for x in s.signals))

    def begin(self, engine: "LiveEngine", noise: _Exemplars) -> None:
        self._engine = engine
        if noise or self.noise:
            self._learn(noise or self.noise, self.example)

    def end(self) -> None:
        self._engine = self._quiet_since = None
        self._task.cancel()

    def tick(self) -> None:
        if not self._is_held and self._heard >= NOISE_SECONDS:
            self._end_listening(NOISE_SECONDS)

    def show_model(self) -> None:
        self._panel.model.set_value(EXAMPLE if self.example else self.model)

    @property
    def _heard(self) -> float:
        """For how many seconds it has been listening to the noise."""
        if self._engine is None or self._quiet_since is None:
            return 0.0
        return self._engine.take.seconds - self._quiet_since

    def _begin_listening(self) -> None:
        if self._engine:
            self._quiet_since, self._is_held = self._engine.take.seconds, True

    def _let_go(self) -> None:
        self._is_held = False
        if self._heard >= _CLICK_SECONDS:
            self._end_listening(self._heard)

    def _end_listening(self, seconds: float) -> None:
        self._quiet_since = None
        self._chooser.take(NOISE, required(self._engine).take.keep(seconds, "from the input"))

    def _use(self, sample: Exemplar) -> None:
        if sample.source == NOISE:
            self._learn((sample,), self.example)
        else:
            self._panel.freeze.setChecked(False)
            self._learn(self.noise, (sample,))

    def _choose_model(self, model: str) -> None:
        if model == EXAMPLE:
            self.show_model()  # show the current model until an example has been learned
            self._chooser.choose_file(TARGET)
        elif self.example or model != self.model:
            self._panel.freeze.setChecked(False)  # or the new atoms would never learn
            self.model, self.example = model, ()
            self._learn(self.noise, ())

    def _learn(self, noise: _Exemplars, example: _Exemplars) -> None:
        """Learn from these samples. Without a running engine, only remember them."""

        def learned(_: None = None) -> None:
            self.noise, self.example = noise, example
            self.show_model()
            while self._refusals:
                self._notices.bar.remove(self._refusals.pop())

        self._task.cancel()
        if self._engine:
            settings = PlcaParameters() if example else self.settings
            self._task.start(self._engine.learn(settings, noise, example), learned, self._refuse)
        else:
            learned()
        self.changed.emit()

    def _refuse(self, error: BaseException) -> None:
        self._refusals.append(failure_text(error))
        self._notices.notify(self._refusals[-1], "error")
