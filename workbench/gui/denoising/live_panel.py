"""The controls of the live window, in the order in which they are used."""

from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QGridLayout, QMenu, QSizePolicy, QToolButton, QWidget

from workbench.audio import devices
from workbench.core.errors import WorkbenchError
from workbench.core.formatting import clock_text
from workbench.gui.app.settings import Settings
from workbench.gui.denoising.live_views import Meter
from workbench.gui.widgets.controls import Choice, Number, button, column, holding, label, row
from workbench.live.take import KEPT_SECONDS, NOISE_SECONDS
from workbench.methods.denoising.online_plca import OnlinePlcaParameters

if TYPE_CHECKING:
    from workbench.live.engine import LiveEngine

FILE = 0  # among the inputs, which are otherwise names
NETWORK, EXAMPLE = "denoise", "example"  # among the models, beside those of online PLCA

_USUAL_BUFFER = 0.08  # in seconds
_BUFFERS = {0.048: "Short buffer", _USUAL_BUFFER: "Normal buffer", 0.144: "Long buffer"}
_FIELDS = {field.name: field for field in OnlinePlcaParameters.fields()}


def _wide(
    text: str, help: str, icon: str = "", role: str = "", toggles: bool = False
) -> QToolButton:
    widget = button(text, help, None, icon, role)
    widget.setCheckable(toggles)
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return widget


class LivePanel(QWidget):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.input = Choice({}, "Where the sound comes from.")
        self.output = Choice({}, "Where it is played while monitoring is on.")
        self.buffer = Choice(_BUFFERS, "A longer buffer adds delay, but gives fewer dropouts.")
        self.buffer.set_value(_USUAL_BUFFER)
        self.start = _wide("Start", "Start or stop taking in sound (Space).", role="primary")
        self.meter = Meter()
        self.learn = _wide(
            "Learn the noise", f"Stay quiet while it listens for {NOISE_SECONDS} s.", "ear-hearing"
        )
        self.sources = QMenu(self)
        self.learn_from = button("From…", "Learn the noise from a file or a learned sound.")
        self.learn_from.setMenu(self.sources)
        self.noise = label("", "dim")
        self.noise.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        models = {
            NETWORK: "Neural network, for speech",
            **(_FIELDS["model"].choices or {}),
            EXAMPLE: "PLCA, with an example…",
        }
        self.model = Choice(
            models,
            "The neural network was trained on speech beforehand. Online PLCA and online IS-NMF "
            "learn a dictionary of any target as it sounds. PLCA learns one from a solo take.",
        )
        self.alpha, self.threshold = (
            Number(field.low, field.high, 1, "", field.help)
            for field in (_FIELDS["alpha"], _FIELDS["threshold"])
        )
        published = QGridLayout()
        published.setContentsMargins(0, 0, 0, 0)
        published.setSpacing(4)
        for line, (name, number) in enumerate(
            (("Threshold", self.threshold), ("Alpha", self.alpha))
        ):
            published.addWidget(label(name), line, 0)
            published.addWidget(number, line, 1)
        self._published = holding(published)
        self.freeze = _wide(
            "Freeze", "Stop the target's atoms learning.", "snowflake", toggles=True
        )
        self.reset = _wide("Reset", "Put the target's atoms back as they began.", "restore")
        self.monitor = _wide(
            "Monitor",
            "Play the result. Wear headphones: with loudspeakers a microphone can howl.",
            "headphones",
            toggles=True,
        )
        self.record = _wide("Record", "Keep all from now on.", "record", toggles=True)
        self.keep = _wide(
            f"Keep last {KEPT_SECONDS} s",
            "Add the input as it came to the main window, where it can be cleaned and exported.",
        )
        for choice in (self.input, self.output, self.model):
            choice.shrinkable(10)
        groups = {
            "Input": (self.input, self.start, self.meter),
            "Noise": (row(self.learn, self.learn_from, spacing=4), self.noise),
            "Method": (self.model, self._published, row(self.freeze, self.reset, spacing=4)),
            "Output": (self.output, self.buffer, self.monitor),
            "Take": (row(self.record, self.keep, spacing=4),),
        }
        blocks = (column(label(name, "heading"), *each, spacing=4) for name, each in groups.items())
        self.setLayout(column(*blocks, None, spacing=14))
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("0") * 29, super().sizeHint().height())

    def list_devices(self, file: str | None) -> None:
        """`file` names the recording that could be played as if live."""
        devices.rescan()
        lists: tuple[tuple[Choice, devices.Direction, str], ...] = (
            (self.input, "input", "Default microphone"),
            (self.output, "output", "Default output"),
        )
        for choice, direction, default in lists:
            offered: dict[str | int, str] = {"": default}
            with suppress(WorkbenchError):  # said when a device is opened
                offered |= {name: name for name in devices.device_names(direction)}
            if file and choice is self.input:
                offered[FILE] = f"{file}, as if live"
            wanted = (
                choice.value() if choice.count() else self._settings.text(f"{direction} device")
            )
            choice.offer(offered)
            if isinstance(wanted, str):
                wanted = devices.full_name(wanted, map(str, offered))
            choice.set_value(wanted if wanted in offered else "")

    def show_state(self, live: "LiveEngine | None", running: bool, busy: bool) -> None:
        taught = bool(live and live.has_noise_model)
        self.start.setText("Stop" if running or busy else "Start")
        self.meter.show_peak(live.peak if live and running else 0)
        self.learn.setText("Learn again" if taught else "Learn the noise")
        self._published.setVisible(self.model.value() == "published")
        self.monitor.setChecked(bool(live and live.output))
        self.monitor.setText(f"Monitoring is {'on' if self.monitor.isChecked() else 'off'}")
        recording = live.take.recording if live else None
        self.record.setText(clock_text(recording.seconds, 0) if recording else "Record")
        for widget in (self.learn, self.learn_from, self.monitor, self.record):
            widget.setEnabled(running)
        for widget in (self.freeze, self.reset):
            widget.setVisible(self.model.value() not in (NETWORK, EXAMPLE))
            widget.setEnabled(running and taught and not widget.isHidden())
        self.keep.setEnabled(bool(live and live.take.seconds))
