"""The right side of the live window: what to listen to, and pictures of what the model does."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.document.source import PALETTE
from workbench.gui.denoising.atoms_view import AtomsView
from workbench.gui.denoising.controls import ListenButtons, ListenTo, ReductionSlider
from workbench.gui.denoising.live_panel import NETWORK
from workbench.gui.denoising.live_views import LiveFrameCurve, LiveSpectrograms
from workbench.gui.denoising.noise_learner import NoiseLearner
from workbench.gui.widgets.layout import column, grow, row
from workbench.gui.widgets.text import label, tooltip
from workbench.methods.denoising.family import NOISE, TARGET

if TYPE_CHECKING:
    from workbench.live.engine import LiveEngine

_COLOURS = PALETTE[TARGET], PALETTE[NOISE]
_NETWORK_AT_WORK = (
    "A neural network, trained beforehand, keeps the voice. It does better once it has learned the "
    "noise. To watch a dictionary learn, choose Online PLCA."
)


class LiveStage(QWidget):
    changed = Signal()  # `listening`, or the reduction

    def __init__(self) -> None:
        super().__init__()
        self.listen = ListenButtons(self.listen_to)
        self.reduction = ReductionSlider(lambda _: self.changed.emit())
        self.reduction.setMaximumWidth(300)
        self.atoms, self.curve = AtomsView(), LiveFrameCurve(_COLOURS[TARGET])
        self.spectrograms = LiveSpectrograms(_COLOURS)
        self.spectrograms.chosen.connect(self.listen_to)
        self.advice = label("", wrap=True)  # instead of the atoms, since the network has none
        self.status = label("", "dim")
        self.status.setToolTip(tooltip("The delay is worked out from what the devices report."))
        top = row(label("Listen to", "dim"), self.listen, None, self.reduction)
        pictures = grow(self.atoms, 5), self.curve, grow(self.spectrograms, 3)
        self.setLayout(column(top, self.advice, *pictures, row(None, self.status), margin=10))
        self.listen_to(ListenTo.TARGET)

    def listen_to(self, choice: ListenTo) -> None:
        self.listening = choice
        self.listen.show_choice(choice)
        self.changed.emit()

    def toggle_bypass(self) -> None:
        self.listen_to(ListenTo.TARGET if self.listening == ListenTo.INPUT else ListenTo.INPUT)

    def show_state(
        self, live: "LiveEngine | None", running: bool, starting: bool, learner: NoiseLearner
    ) -> None:
        self.status.setText(_figures(live) if live and running else "")
        network = learner.model == NETWORK and not learner.example
        self.atoms.setVisible(not network)
        self.advice.setVisible(network)
        if live is None or not (running or live.cleaner.is_ready):
            waiting = "Getting ready…" if starting else "Choose an input and press Start."
            self.atoms.show_atoms(None, _COLOURS, waiting)
            self.advice.setText(waiting)
            return
        if not live.cleaner.is_ready:
            advice = "Hold “Learn the noise” while only the noise sounds."
            state = learner.state if learner.is_busy else advice
        elif learner.example:
            state = f"from {learner.example[0].name}"
        else:
            state = "stopped" if not running else "frozen" if live.frozen else "learning"
        self.advice.setText(_NETWORK_AT_WORK)
        now, playing = live.snapshot(), self.listening if live.output else None
        self.atoms.show_atoms(now.atoms, _COLOURS, state)
        self.curve.show_trace(now.trace)
        self.spectrograms.show_spectrograms(now.spectrograms, now.frequencies, playing)


def _figures(live: "LiveEngine") -> str:
    frame = 1000 * live.block / live.feed.rate
    return (
        f"Delay {1000 * live.delay:.0f} ms{'' if live.output else ' before the output'}"
        f"      Dropouts {live.dropouts}"
        f"      Work {live.load * frame:.1f} of {frame:.0f} ms per frame"
    )
