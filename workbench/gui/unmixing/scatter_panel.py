"""The stereo scatter with its legend, and the controls to replay the fit."""

import html
from itertools import combinations

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QLabel, QWidget

from workbench.document.source import PALETTE, Source
from workbench.gui.app.state import AppState
from workbench.gui.unmixing.scatter_view import ScatterFrame, ScatterView
from workbench.gui.widgets import theme
from workbench.gui.widgets.inputs import Choice
from workbench.gui.widgets.layout import ScrollArea, column, container, grow, row
from workbench.gui.widgets.scrubber import Scrubber
from workbench.gui.widgets.text import label
from workbench.methods.unmixing.pictures import StereoScatter, position_text

_LONGEST_NAME = 90  # pixels


def _step_milliseconds(step: int) -> int:
    return 900 if step < 3 else 250  # the directions move most in the first steps


class ScatterPanel(QWidget):
    def __init__(self, app: AppState) -> None:
        super().__init__()
        self._app = app
        self._scatter: StereoScatter | None = None
        self._was_live = False
        self.view = ScatterView()
        self.pair = Choice({(0, 1): ""}, "The two channels that are plotted.")
        self.pair.chosen.connect(lambda _: self._show(turning=False))
        self.key = QLabel(textFormat=Qt.TextFormat.RichText)
        self.stage = label("", "dim", clip=True)
        self.scrubber = Scrubber("Scrub through the fit.", _step_milliseconds)
        self.scrubber.slider.moved.connect(lambda _: self._show(turning=True))
        heading, key = label("Stereo scatter", "heading"), ScrollArea(column(self.key, None))
        side = container(column(heading, self.pair, grow(key), self.stage, self.scrubber, margin=4))
        side.setFixedWidth(18 * self.fontMetrics().height())
        self.setLayout(row(side, grow(self.view)))
        self.setAccessibleName("Stereo scatter")
        self.hide()
        app.pictures_changed.connect(self._follow)

    def _follow(self) -> None:
        scatter, live = self._app.pictures.get(StereoScatter), self._app.pictured_step is None
        self.setVisible(scatter is not None)
        turning = scatter is self._scatter or self._was_live
        if scatter is not self._scatter:
            self.scrubber.show_last_of(len(scatter.stages) if scatter else 1)
        if scatter and scatter is not self._scatter:
            channels = scatter.points.shape[1]
            pairs = combinations(range(channels), 2)
            self.pair.offer({(a, b): f"Channels {a + 1} and {b + 1}" for a, b in pairs})
            self.pair.setVisible(channels > 2)
        self._scatter, self._was_live = scatter, live and scatter is not None
        self.scrubber.setEnabled(not live)
        self._show(turning=turning)

    def _show(self, *, turning: bool) -> None:
        scatter, fitted, step = self._scatter, self._app.pictured_step, self.scrubber.slider.value()
        if scatter is None:
            return
        sources: list[Source] = []
        for k in range(scatter.directions.shape[2]):
            # A running fit has no sources yet, so it shows those that it will make.
            coming = Source(k, f"Source {k + 1}", PALETTE[k])
            sources.append(self._app.source_of(k) if fitted else coming)
        recording = self._app.recording
        parts = recording.parts if recording and scatter.points.shape[1] == 2 else ()
        truths = [part.pan for part in parts if part.pan is not None]
        colours = [source.colour for source in sources]
        frame = ScatterFrame(scatter, step, self.pair.value(), colours, truths)
        self.view.show_frame(frame, turning=turning)

        lines = []
        for k, source in enumerate(sources):
            colour, name = theme.ink(source.colour), source.name
            name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _LONGEST_NAME)
            lines.append(("●", colour, name, position_text(scatter.directions[step, :, k])))
        if scatter.dependent is not None:
            share = f"{(scatter.dependent[step] > 127).mean():.0%} of points"
            lines.append(("●", theme.colour("text"), "Dependent", share))
        if truths:
            lines.append(("▼", theme.colour("dim"), "As mixed", ""))
        dim = theme.colour("dim").name()
        rows = "".join(
            f'<tr><td style="color: {colour.name()}">{mark}</td><td>{html.escape(name)}</td>'
            f'<td style="color: {dim}; padding-left: 8px">{remark}</td></tr>'
            for mark, colour, name, remark in lines
        )
        self.key.setText(f'<table cellpadding="2" cellspacing="0">{rows}</table>')
        self.stage.setText(scatter.stages[step])

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and "scrubber" in vars(self):
            self._show(turning=False)
