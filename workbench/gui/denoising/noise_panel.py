"""The list of noise samples under the form, and the noise marks above the spectrogram."""

from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QMenu, QWidget

from workbench.audio import devices
from workbench.audio.capture import Microphone
from workbench.core.steps import Steps
from workbench.document.recording import Recording
from workbench.document.source import PALETTE
from workbench.gui.app.context import WindowContext
from workbench.gui.denoising.noise_hints import NoiseHints
from workbench.gui.denoising.samples import SampleChooser
from workbench.gui.viewers.time_viewer import TimeViewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import action_button, button, dynamic_menu
from workbench.gui.widgets.layout import clear_layout, column, container, row
from workbench.gui.widgets.painting import CENTRED, draw_text
from workbench.gui.widgets.text import label, tooltip
from workbench.live.take import NOISE_SECONDS, record_noise
from workbench.methods.denoising.denoise import DENOISE
from workbench.methods.denoising.family import NOISE, TARGET
from workbench.methods.hints import Exemplar, Hint, Mark, hints_of
from workbench.methods.method import Takes

_OPTIONAL = (
    "Just run. It does better if you first select where the noise sounds alone, and mark it."
)
_LOOKED_FOR = "Select where the noise sounds alone and mark it, or just run: it will be looked for."


class NoisePanel(QWidget):
    def __init__(self, context: WindowContext, hints: NoiseHints) -> None:
        super().__init__()
        self._context, self._hints = context, hints
        self._listed: object = None
        self._chooser = SampleChooser(self, context.app, hints.add, context.app.report)
        self.mark = action_button(context.commands["guide.noise"], wide=True)
        self.menu = dynamic_menu(self, self._fill_menu)
        help = "Learn the noise from a file, the microphone or a learned sound."
        more = button("From…", help, menu=self.menu)
        self._advice = label("", "dim", wrap=True)
        self._list = column(spacing=0)
        self.setLayout(column(row(self.mark, more, spacing=4), self._advice, self._list, spacing=4))
        hints.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        hints, takes = self._hints.hints, self._hints.takes
        advice = _OPTIONAL if self._context.method_panel.method is DENOISE else _LOOKED_FOR
        if (hints, takes, advice) == self._listed:
            return
        self._listed = hints, takes, advice
        self._advice.setText(advice)
        self.setVisible(Takes.NOISE in takes)
        clear_layout(self._list)
        if marks := self._hints.marks:
            seconds = sum(mark.stop - mark.start for mark in marks)
            self._add_row(f"Noise: {len(marks)} marked, {seconds:.1f} s", *marks)
        for hint in hints_of(hints, Exemplar):
            if hint.source == NOISE:
                self._add_row(f"Noise: {hint.name}", hint)
            elif Takes.EXAMPLES in takes:
                self._add_row(f"Wanted: {hint.name}", hint)
        self._advice.setVisible(not self._list.count())
        self._context.method_panel.fit_height()

    def _add_row(self, text: str, *hints: Hint) -> None:
        name, remove = label(text, clip=True), partial(self._hints.remove, *hints)
        name.setToolTip(tooltip(text))
        cross = button("", "Do without this sample.", remove, "close", "flat")
        self._list.addWidget(container(row(name, cross)))

    def _fill_menu(self, menu: QMenu) -> None:
        self._chooser.fill(menu)
        menu.addAction(f"The microphone, for {NOISE_SECONDS} s", self._record)
        if Takes.EXAMPLES in self._hints.takes:
            menu.addSeparator()
            menu.addAction(
                "An example of the wanted sound…", partial(self._chooser.choose_file, TARGET)
            )

    def _record(self) -> None:
        app = self._context.app
        steps = _recorded(app.settings.input_device or None)
        app.tasks.start("Listening: stay quiet", steps, partial(self._chooser.take, NOISE))


def _recorded(device: str | None) -> Steps[Recording]:
    devices.rescan()
    return (yield from record_noise(Microphone(device)))


class MarkStrip(TimeViewer):
    background = "plot"

    def __init__(self, context: WindowContext, hints: NoiseHints) -> None:
        help = "Where the noise sounds alone. Double-click a mark to remove it."
        super().__init__(context.playback, help=help)
        self._app, self._hints = context.app, hints
        self.setFixedHeight(self.fontMetrics().height() + 4)
        self.hide()
        hints.changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.setVisible(Takes.NOISE in self._hints.takes and bool(self._hints.marks))
        self.invalidate()

    def _box(self, mark: Mark) -> QRectF:
        left = self.x_of(mark.start)
        return QRectF(left, 0, max(self.x_of(mark.stop) - left, 3), self.height() - 2)

    def draw(self, painter: QPainter) -> None:
        step, version = self._hints.step, self._app.version
        removed = version.source(step.owners[NOISE]).colour if step and version else ""
        colour = theme.ink(removed or PALETTE[NOISE])
        for box in map(self._box, self._hints.marks):
            painter.fillRect(box, colour)
            box = box.intersected(QRectF(self.rect()))
            if box.width() > painter.fontMetrics().horizontalAdvance("noise") + 6:
                draw_text(painter, box, "noise", "plot", CENTRED)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if under := [m for m in self._hints.marks if self._box(m).contains(event.position())]:
            self._hints.remove(*under)
