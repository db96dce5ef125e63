"""The controls of the live window, in the order in which they are used."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.audio import devices
from workbench.core.formatting import clock_text
from workbench.gui.app.playback import device_names
from workbench.gui.app.settings import UserSettings
from workbench.gui.denoising.live_views import Meter
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.inputs import Choice, Number
from workbench.gui.widgets.layout import column, container, grid, row, set_enabled
from workbench.gui.widgets.text import label
from workbench.live.take import KEPT_SECONDS, NOISE_SECONDS
from workbench.methods.denoising.online_plca import OnlinePlcaParameters

if TYPE_CHECKING:
    from workbench.live.engine import LiveEngine

FILE = 0  # the input that replays the open recording; the others are device names
# The ids of two models; the others are online PLCA's `model` setting.
NETWORK, EXAMPLE = "denoise", "example"

_USUAL_BUFFER = 0.08  # in seconds
_BUFFERS = {0.048: "Short buffer", _USUAL_BUFFER: "Normal buffer", 0.144: "Long buffer"}
_FIELDS = {field.name: field for field in OnlinePlcaParameters.fields()}
_wide = partial(button, wide=True)


class LivePanel(QWidget):
    def __init__(self, settings: UserSettings) -> None:
        super().__init__()
        self._settings = settings
        self.input = Choice({}, "Where the sound comes from.", min_characters=10)
        self.output = Choice({}, "Where it is played while monitoring is on.", min_characters=10)
        self.buffer = Choice(_BUFFERS, "A longer buffer adds delay, but gives fewer dropouts.")
        self.buffer.set_value(_USUAL_BUFFER)
        self.start = _wide("Start", "Start or stop taking in sound (Space).", role="primary")
        self.meter = Meter()
        help = f"Stay quiet. It listens while this is held, or {NOISE_SECONDS} s after a click."
        self.learn = _wide("Learn the noise", help, icon="ear-hearing")
        self.learn_from = button("From…", "Learn the noise from a file or a learned sound.")
        self.noise = label("", "dim", clip=True)
        models = {
            NETWORK: "Neural network, for speech",
            **(_FIELDS["model"].choices or {}),
            EXAMPLE: "PLCA, with an example…",
        }
        self.model = Choice(
            models,
            "The neural network was trained on speech beforehand. Online PLCA and online IS-NMF "
            "learn a dictionary of any target as it sounds. PLCA learns one from a solo take.",
            min_characters=10,
        )
        self.alpha, self.threshold = (
            Number(field.low, field.high, 1, "", field.help)
            for field in (_FIELDS["alpha"], _FIELDS["threshold"])
        )
        published = grid((label("Threshold"), self.threshold), (label("Alpha"), self.alpha))
        self._published = container(published)
        help = "Stop the target's atoms learning."
        self.freeze = _wide("Freeze", help, icon="snowflake", toggles=True)
        self.reset = _wide("Reset", "Put the target's atoms back as they began.", icon="restore")
        help = "Play the result. Wear headphones: with loudspeakers a microphone can howl."
        self.monitor = _wide("Monitor", help, icon="headphones", toggles=True)
        self.record = _wide("Record", "Keep all from now on.", icon="record", toggles=True)
        help = "Add the input as it came to the main window, where it can be cleaned and exported."
        self.keep = _wide(f"Keep last {KEPT_SECONDS} s", help)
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
        inputs: dict[str | int, str] = {"": "Default microphone"}
        inputs |= {name: name for name in device_names("input")}
        inputs |= {FILE: f"{file}, as if live"} if file else {}
        outputs = {"": "Default output"} | {name: name for name in device_names("output")}
        _offer(self.input, inputs, self._settings.input_device)
        _offer(self.output, outputs, self._settings.output_device)

    def show_state(self, live: "LiveEngine | None", running: bool, busy: bool) -> None:
        taught = bool(live and live.cleaner.has_noise_model)
        self.start.setText("Stop" if running or busy else "Start")
        self.meter.show_peak(live.peak if live and running else 0)
        self.learn.setText("Learn again" if taught else "Learn the noise")
        self._published.setVisible(self.model.value() == "published")
        self.monitor.setChecked(bool(live and live.output))
        self.monitor.setText(f"Monitoring is {'on' if self.monitor.isChecked() else 'off'}")
        recording = live.take.recording if live else None
        self.record.setText(clock_text(recording.seconds, 0) if recording else "Record")
        set_enabled(running, self.learn, self.learn_from, self.monitor, self.record)
        for widget in (self.freeze, self.reset):
            widget.setVisible(self.model.value() not in (NETWORK, EXAMPLE))
            widget.setEnabled(running and taught and not widget.isHidden())
        self.keep.setEnabled(bool(live and live.take.seconds))


def _offer(choice: Choice, offered: Mapping[Any, str], remembered: str) -> None:
    """Keep the chosen device if it still exists. At first, choose the `remembered` one."""
    wanted = choice.value() if choice.count() else remembered
    choice.offer(offered)
    if isinstance(wanted, str):
        wanted = devices.full_name(wanted, map(str, offered))
    choice.set_value(wanted if wanted in offered else "")
