"""The waveform of a repair, under the controls for going through its repairs."""

import numpy as np
from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from workbench.core.formatting import clock_text
from workbench.document.repair_review import span_of
from workbench.gui.app.commands import Commands
from workbench.gui.app.state import AppState
from workbench.gui.repair.review import VERBS, Review
from workbench.gui.repair.waveform import Waveform, component_colour
from workbench.gui.viewers.canvas import Canvas
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import Choice, action_button, button, column, label, row
from workbench.methods.repair.family import REMOVED, RESTORED
from workbench.methods.repair.pictures import State


class RepairPanel(QWidget):
    channels_chosen = Signal(object)  # the first of a pair

    def __init__(
        self, app: AppState, review: Review, commands: Commands, waveform: Waveform, then: QMenu
    ) -> None:
        super().__init__()
        self._app, self._review, self._commands = app, review, commands
        self.waveform = waveform
        self.position = label()
        self.position.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.channels = Choice({}, "The channels on show.")
        self.channels.chosen.connect(self.channels_chosen)
        self._legend = _Legend(app)
        chain = button("Then", "Go on from the restored audio.", icon="subdirectory-arrow-right")
        chain.setMenu(then)
        commands["Repair the selection"].setIconText("Add")
        commands["Hear only the difference"].setIconText("Difference")
        bar = row(
            action_button(commands["Previous repair (←)"], with_text=False),
            action_button(commands["Next repair (→)"], with_text=False),
            spacing=4,
        )
        bar.addSpacing(4)
        bar.addWidget(self.position, 1)
        for widget in (
            self.channels,
            action_button(commands["Reject or accept the repair"]),
            action_button(commands["Repair the selection"]),
            action_button(commands["Hear only the difference"]),
            action_button(commands["Export repairs as labels"], with_text=False),
            chain,
        ):
            bar.addWidget(widget)
        layout = column(bar, spacing=4)
        layout.addWidget(waveform, 1)
        layout.addLayout(row(None, self._legend))
        self.setLayout(layout)
        review.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        run, repairs, index = self._app.run, self._review.repairs, self._review.index
        self.setVisible(repairs is not None)
        verb = VERBS[self._review.state or State.FOUND]
        self._commands["Reject or accept the repair"].setIconText(verb)
        if run is None or repairs is None:
            return
        count = run.input.channels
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
            text = f"{made:,} repair" if made else "No repair"
            text += ("" if made == 1 else "s") + (f", {rejected:,} rejected" if rejected else "")
        else:
            start, stop = span_of(run, index)
            samples = round((stop - start) * repairs.rate)
            length = (
                f"{1000 * (stop - start):.0f} ms" if stop - start < 1 else f"{stop - start:.1f} s"
            )
            if samples < 200:
                length = f"{samples} sample{'s' * (samples > 1)}"
            text = f"{index + 1:,} of {len(repairs):,}  ·  {clock_text(start)}  ·  {length}"
            text += {State.REJECTED: ", rejected", State.ADDED: ", added"}.get(
                repairs.states[index], ""
            )
        self.position.setText(text)


class _Legend(Canvas):
    def __init__(self, app: AppState) -> None:
        super().__init__()
        self._app = app
        self.restyled()

    def restyled(self) -> None:
        metrics = self.fontMetrics()
        self.setFixedSize(metrics.horizontalAdvance("BeforeAfter") + 44, metrics.height())
        super().restyled()

    def draw(self, painter: QPainter) -> None:
        run, metrics, x = self._app.run, painter.fontMetrics(), 4
        painter.setPen(theme.colour("dim"))
        for text, component in (("Before", REMOVED), ("After", RESTORED)) if run else ():
            assert run
            painter.fillRect(
                QRectF(x, self.height() / 2 - 1, 10, 3), component_colour(run, component)
            )
            painter.drawText(x + 14, metrics.ascent(), text)
            x += 22 + metrics.horizontalAdvance(text)
