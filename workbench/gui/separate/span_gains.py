"""A source's gain over a selection: the dialog that sets it, and its mark on the spectrogram."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from workbench.core.formatting import clock_text, gain_text
from workbench.document.edits.sources import change_source, set_span_gain
from workbench.document.source import LOUDEST_DB, QUIETEST_DB
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.widgets import theme
from workbench.gui.widgets.dialog import Dialog
from workbench.gui.widgets.inputs import Number
from workbench.gui.widgets.layout import form_layout
from workbench.gui.widgets.painting import CENTRED, draw_text
from workbench.gui.widgets.text import label


def install(context: WindowContext) -> None:
    app, add = context.app, context.commands.add

    def clear() -> None:
        version = change_source(required(app.version), required(app.source).id, gain_spans=())
        app.edit_version("Remove gains", version)

    actions = [
        add(
            "sources.gain",
            "Gain in the selection…",
            lambda: SpanGainDialog(context).open(),
            keys="G",
            enabled=lambda: app.source and app.timeline.selection,
        ),
        add(
            "sources.no_gains",
            "Remove its gains in selections",
            clear,
            enabled=lambda: app.source and app.source.gain_spans,
        ),
    ]
    context.sources.menu.addActions(actions)
    context.stage.spectrogram.overlays.append(_Marks(context))


class SpanGainDialog(Dialog):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.window, "Gain in the selection", "Set")
        app = context.app
        source, span = required(app.source), required(app.timeline.selected_frames)
        help = f"On top of the fader. 0 dB removes it, and {QUIETEST_DB:g} dB is silence."
        self.gain = Number(QUIETEST_DB, LOUDEST_DB, 1, "dB", help)
        known = (old.gain_db for old in source.gain_spans if old.start <= span[0] < old.stop)
        self.gain.setValue(next(known, 0))
        self.gain.selectAll()
        ends = " to ".join(map(clock_text, required(app.timeline.selection)))
        about = label(
            f"“{source.name}” from {ends}. It reaches the remix, and not the stems.", "dim"
        )
        self.fill(form_layout({"Gain": self.gain}), about)

        def apply() -> None:
            self.gain.interpretText()
            version = set_span_gain(required(app.version), source.id, span, self.gain.value())
            app.edit_version("Gain in the selection", version)

        self.accepted.connect(apply)


class _Marks:
    """A bar along the bottom for each gain, with a line of bars for each source."""

    def __init__(self, context: WindowContext) -> None:
        self._app, self._viewer = context.app, context.stage.spectrogram

    def handle(self, event: QMouseEvent) -> bool:
        return False

    def draw(self, painter: QPainter) -> None:
        viewer, rate = self._viewer, self._app.timeline.view.rate
        height = viewer.fontMetrics().height() + 2
        for line, source in enumerate((s for s in self._app.sources if s.gain_spans), 1):
            for span in source.gain_spans:
                left, right = viewer.x_of(span.start / rate), viewer.x_of(span.stop / rate)
                box = QRectF(
                    left, viewer.height() - line * height, max(right - left, 2), height - 1
                )
                painter.fillRect(box, theme.ink(source.colour))
                text, room = gain_text(span.gain_db), box.intersected(QRectF(viewer.rect()))
                if room.width() > viewer.fontMetrics().horizontalAdvance(text):
                    draw_text(painter, room, text, QColor("#101216"), CENTRED)
