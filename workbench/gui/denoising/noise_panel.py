"""Saying what the noise is: the controls under the form, and the marks on the timeline."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from workbench.audio import devices
from workbench.audio.capture import Microphone
from workbench.core.steps import Steps
from workbench.document.recording import Recording
from workbench.document.source import PALETTE
from workbench.gui.app.context import WindowContext
from workbench.gui.denoising.noise_hints import NoiseHints
from workbench.gui.denoising.samples import SampleChooser
from workbench.gui.viewers.canvas import TimeCanvas
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import action_button, button, column, holding, label, row, tip
from workbench.live.take import NOISE_SECONDS, record_noise
from workbench.methods.denoising.family import NOISE, TARGET
from workbench.methods.hints import Example, Hint, Mark, Sound
from workbench.methods.method import Takes

MARK = "Mark selection as noise"


class NoisePanel(QWidget):
    def __init__(self, context: WindowContext, hints: NoiseHints) -> None:
        super().__init__()
        self._context, self._hints = context, hints
        self._listed: object = None
        self._chooser = SampleChooser(self, context.app, hints.add, context.app.tasks.report)
        self.mark = action_button(context.commands[MARK])
        self.mark.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        context.commands[MARK].setIconText("Mark as noise")
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        more = button("From…", "Learn the noise from a file, the microphone or a learned sound.")
        more.setMenu(self.menu)
        self._advice = label(
            "Select where the noise sounds alone and mark it, or just run: it will be looked for.",
            "dim",
            wrap=True,
        )
        self._list = column(spacing=0)
        self.setLayout(column(row(self.mark, more, spacing=4), self._advice, self._list, spacing=4))
        hints.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        hints, takes = self._hints.hints, self._hints.takes
        if (hints, takes) == self._listed:
            return
        self._listed = hints, takes
        self.setVisible(Takes.NOISE in takes)
        while (item := self._list.takeAt(0)) and (widget := item.widget()):
            widget.hide()
            widget.deleteLater()
        if marks := self._hints.marks:
            seconds = sum(mark.stop - mark.start for mark in marks)
            self._add_row(f"Noise: {len(marks)} marked, {seconds:.1f} s", *marks)
        for hint in hints:
            if isinstance(hint, Example | Sound) and hint.source == NOISE:
                self._add_row(f"Noise: {hint.name}", hint)
            elif isinstance(hint, Example | Sound) and Takes.EXAMPLES in takes:
                self._add_row(f"Target: {hint.name}", hint)
        self._advice.setVisible(not self._list.count())
        self._context.method_panel.fit_height()

    def _add_row(self, text: str, *hints: Hint) -> None:
        name = label(text)
        name.setToolTip(tip(text))
        name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        remove = button(
            "", "Do without this sample.", partial(self._hints.remove, *hints), "close", "flat"
        )
        self._list.addWidget(holding(row(name, remove)))

    def _fill_menu(self) -> None:
        self._chooser.fill(self.menu)
        self.menu.addAction(f"The microphone, for {NOISE_SECONDS} s", self._record)
        if Takes.EXAMPLES in self._hints.takes:
            self.menu.addSeparator()
            self.menu.addAction(
                "An example of the target…", partial(self._chooser.choose_file, TARGET)
            )

    def _record(self) -> None:
        app = self._context.app
        steps = _recorded(app.settings.text("input device") or None)
        app.tasks.start("Listening: stay quiet", steps, partial(self._chooser.take, NOISE))


def _recorded(device: str | None) -> Steps[Recording]:
    devices.rescan()
    return (yield from record_noise(Microphone(device)))


class MarkStrip(TimeCanvas):
    background = "plot"

    def __init__(self, context: WindowContext, hints: NoiseHints) -> None:
        super().__init__(context.app, context.playback)
        self._hints = hints
        self.setFixedHeight(self.fontMetrics().height() + 4)
        self.setToolTip(tip("Where the noise sounds alone. Double-click a mark to remove it."))
        self.hide()
        hints.changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.setVisible(Takes.NOISE in self._hints.takes and bool(self._hints.marks))
        self.invalidate()

    def _box(self, mark: Mark) -> QRectF:
        left = self.x_of(mark.start)
        return QRectF(left, 0, max(self.x_of(mark.stop) - left, 3), self.height() - 2)

    def draw(self, painter: QPainter) -> None:
        run = self._hints.run
        colour = theme.ink(run.source(NOISE).colour if run else PALETTE[NOISE])
        painter.setPen(theme.colour("plot"))
        for box in map(self._box, self._hints.marks):
            painter.fillRect(box, colour)
            box = box.intersected(QRectF(self.rect()))
            if box.width() > painter.fontMetrics().horizontalAdvance("noise") + 6:
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "noise")

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if under := [m for m in self._hints.marks if self._box(m).contains(event.position())]:
            self._hints.remove(*under)
