"""The panel under the spectrogram: a repair's waveform, and buttons for reviewing it."""

import numpy as np
from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from workbench.core.formatting import clock_text
from workbench.document.repair_review import repairs_of, span_of
from workbench.gui.app.commands import Commands
from workbench.gui.app.state import AppState, required
from workbench.gui.repair.review import VERBS, RepairReview
from workbench.gui.repair.waveform import Waveform, component_colour
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import action_button
from workbench.gui.widgets.inputs import Choice
from workbench.gui.widgets.layout import column, grow, row
from workbench.gui.widgets.text import counted, label
from workbench.methods.repair.family import REMOVED, RESTORED
from workbench.methods.repair.pictures import State


class RepairPanel(QWidget):
    channels_chosen = Signal(object)  # the first of a pair

    def __init__(self, app: AppState, review: RepairReview, commands: Commands, waveform: Waveform):
        super().__init__()
        self._app, self._review, self._commands = app, review, commands
        self.waveform = waveform
        self.position = label(clip=True)
        self.channels = Choice({}, "The channels on show.")
        self.channels.chosen.connect(self.channels_chosen)
        self._legend = _Legend(app)
        icons = commands.some("repair.back", "repair.next", "repair.export")
        back, forward, export = (action_button(each, with_text=False) for each in icons)
        edits = commands.some("repair.toggle", "repair.selection", "repair.difference")
        right = self.channels, *map(action_button, edits), export
        bar = row(back, forward, 4, grow(self.position), *right, spacing=4)
        self.setLayout(column(bar, grow(waveform), row(None, self._legend), spacing=4))
        review.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        step, repairs, index = self._app.fitted, self._review.repairs, self._review.index
        self.setVisible(repairs is not None and not self._app.is_folded)
        verb = VERBS[self._review.state or State.FOUND]
        self._commands["repair.toggle"].setIconText(verb)
        if step is None or repairs is None:
            return
        count = required(self._app.recording).channels
        pairs = {
            n: f"Ch {n + 1}–{n + 2}" if n + 1 < count else f"Ch {count}" for n in range(0, count, 2)
        }
        self.channels.offer(pairs)
        self.channels.set_value(self.waveform.first_channel)
        self.channels.setVisible(count > 2)
        self._legend.invalidate()
        if index is None:
            rejected = int(np.sum(repairs.states == State.REJECTED))
            made = len(repairs) - rejected
            noun = "repair" if repairs.scores is None else step.method.damage
            text = counted(made, noun) if made else f"No {noun}s"
            text += f", {rejected:,} rejected" if rejected else ""
        else:
            start, stop = span_of(step, index)
            seconds = stop - start
            length = f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
            if (samples := round(seconds * repairs.rate)) < 200:
                length = counted(samples, "sample")
            text = f"{index + 1:,} of {len(repairs):,}  ·  {clock_text(start)}  ·  {length}"
            remarks = {State.REJECTED: ", rejected", State.ADDED: ", added"}
            text += remarks.get(repairs.states[index], "")
        self.position.setText(text)


class _Legend(Viewer):
    def __init__(self, app: AppState) -> None:
        super().__init__()
        self._app = app
        self.restyled()

    def restyled(self) -> None:
        metrics = self.fontMetrics()
        self.setFixedSize(metrics.horizontalAdvance("BeforeAfter") + 44, metrics.height())
        super().restyled()

    def draw(self, painter: QPainter) -> None:
        is_repair, metrics, x = repairs_of(self._app.fitted) is not None, painter.fontMetrics(), 4
        painter.setPen(theme.colour("dim"))
        for text, component in (("Before", REMOVED), ("After", RESTORED)) if is_repair else ():
            colour = component_colour(self._app, component)
            painter.fillRect(QRectF(x, self.height() / 2 - 1, 10, 3), colour)
            painter.drawText(x + 14, metrics.ascent(), text)
            x += 22 + metrics.horizontalAdvance(text)
