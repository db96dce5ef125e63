"""The stereo scatter with its key, and the replay of the fit that it shows."""

import html
from itertools import combinations

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from workbench.document.source import Source, new_source
from workbench.gui.app.state import AppState
from workbench.gui.unmixing.scatter_view import ScatterView, Scene
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import (
    Choice,
    Scrolling,
    Slider,
    button,
    column,
    holding,
    label,
    row,
)
from workbench.methods.unmixing.pictures import StereoScatter, position_text

_FIRST_STEPS_MS, _LATER_STEPS_MS = 900, 250  # most happens at first
_LONGEST_NAME = 90  # pixels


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
        self.stage = label("", "dim")
        self.stage.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.play = button("", "Replay the fit slowly.", self._toggle, "replay")
        self.scrubber = Slider(0, 1, 1 << 20, "Scrub through the fit.")
        self.scrubber.moved.connect(lambda _: self._show(turning=True))
        self._replay = holding(row(self.play, self.scrubber))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)
        side = column(label("Stereo scatter", "heading"), self.pair, margin=4)
        side.addWidget(Scrolling(column(self.key, None)), 1)
        side.addWidget(self.stage)
        side.addWidget(self._replay)
        controls = holding(side)
        controls.setFixedWidth(18 * self.fontMetrics().height())
        layout = row(controls)
        layout.addWidget(self.view, 1)
        self.setLayout(layout)
        self.setAccessibleName("Stereo scatter")
        self.hide()
        app.pictures_changed.connect(self._follow)

    def _follow(self) -> None:
        scatter, live = self._app.pictures.get(StereoScatter), self._app.pictured_run is None
        self.setVisible(scatter is not None)
        turning = scatter is self._scatter or self._was_live
        if scatter is not self._scatter:
            self._timer.stop()
        if scatter and scatter is not self._scatter:
            channels = scatter.points.shape[1]
            pairs = combinations(range(channels), 2)
            self.pair.offer({(a, b): f"Channels {a + 1} and {b + 1}" for a, b in pairs})
            self.pair.setVisible(channels > 2)
            self.scrubber.blockSignals(True)
            self.scrubber.setMaximum(len(scatter.stages) - 1)
            self.scrubber.show_value(self.scrubber.maximum())
        self._scatter, self._was_live = scatter, live and scatter is not None
        self._replay.setEnabled(not live)
        self._show(turning=turning)

    def _toggle(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
        else:
            self._timer.start(_FIRST_STEPS_MS)
            if self.scrubber.value() == self.scrubber.maximum():
                self.scrubber.setValue(0)
        self._show(turning=True)

    def _advance(self) -> None:
        step = self.scrubber.value() + 1
        self._timer.start(_FIRST_STEPS_MS if step < 3 else _LATER_STEPS_MS)
        if step >= self.scrubber.maximum():
            self._timer.stop()
        self.scrubber.show_value(step)
        self._show(turning=True)

    def _show(self, *, turning: bool) -> None:
        scatter, run, step = self._scatter, self._app.pictured_run, self.scrubber.value()
        if scatter is None:
            return
        sources: list[Source] = []
        for k in range(scatter.directions.shape[2]):
            # A fit under way shows the sources that it is going to make.
            sources.append(run.source(run.owners[k]) if run else new_source(sources))
        recording = self._app.recording
        parts = recording.parts if recording and scatter.points.shape[1] == 2 else ()
        truths = [part.pan for part in parts if part.pan is not None]
        colours = [source.colour for source in sources]
        self.view.show_scene(
            Scene(scatter, step, self.pair.value(), colours, truths), turning=turning
        )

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
        self.play.setIcon(theme.icon("pause" if self._timer.isActive() else "replay"))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and "_timer" in vars(self):
            self._show(turning=False)
