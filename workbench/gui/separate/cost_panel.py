"""The cost curve, and the replay of a finished fit."""

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QWidget

from workbench.gui.app.state import AppState, FitPreview
from workbench.gui.widgets import theme
from workbench.gui.widgets.layout import column, container, row
from workbench.gui.widgets.scrubber import Scrubber
from workbench.gui.widgets.text import Readout, label
from workbench.methods.pictures import Cost, Curve, Pictures, Replay

_REPLAY_STEP_MS = 180
_FEWEST_ITERATIONS = 10  # on the axis, which would otherwise count in fractions


class Chart(pyqtgraph.PlotWidget):
    """One curve, with a mark on it."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.hideAxis("left")
        self.getAxis("bottom").setStyle(maxTickLevel=0, tickTextOffset=1)
        self.getAxis("bottom").setTickDensity(0.9)
        self._line, self._mark = self.plot(antialias=True), pyqtgraph.ScatterPlotItem(size=7)
        self.addItem(self._mark)
        self._title = label("", "dim")
        self.setLayout(column(row(None, self._title), None, margin=4))
        self._curve: Curve | None = None
        self._restyle()

    def show_curve(self, curve: Curve, marked: int | None) -> None:
        """`marked` is an index into the curve."""
        # The first iterations dwarf the rest, so a cost is drawn on a logarithmic scale.
        logarithmic = isinstance(curve, Cost) and len(curve.y) and curve.y.min() > 0
        y = np.log(curve.y) if logarithmic else curve.y
        if curve is not self._curve:
            self._curve = curve
            self._line.setData(curve.x, y)
            if len(y):  # with room for the title
                height = np.ptp(y) or 1
                self.setYRange(y.max() - height, y.max() + 0.5 * height, padding=0.08)
                fewest = _FEWEST_ITERATIONS if isinstance(curve, Cost) else 0
                self.setXRange(curve.x.min(), max(curve.x.max(), fewest))
        title = curve.title
        if logarithmic:
            title += f": {float(f'{curve.y[-1 if marked is None else marked]:.3g}'):,.8g}"
        self._title.setText(title)
        points = slice(0, 0) if marked is None else slice(marked, marked + 1)
        self._mark.setData(curve.x[points], y[points])

    def _restyle(self) -> None:
        self.setFixedHeight(6 * QFontMetrics(theme.font()).height())
        self.getAxis("bottom").setTickFont(theme.font(0.85))
        self.setBackground(theme.colour("canvas"))
        self._line.setPen(
            pyqtgraph.mkPen(theme.colour("accent"), width=1.6 * self.devicePixelRatioF())
        )
        self._mark.setBrush(theme.colour("text"))
        self._mark.setPen(None)
        self.getAxis("bottom").setPen(theme.colour("line"))
        self.getAxis("bottom").setTextPen(theme.colour("dim"))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and "_curve" in vars(self):
            self._restyle()


class CostPanel(QWidget):
    def __init__(self, app: AppState) -> None:
        super().__init__()
        self._app = app
        self.charts = [Chart()]  # making the first one would otherwise stall the first run
        self._charts = column(*self.charts)
        self.scrubber = Scrubber("Scrub through the fit by iteration.", lambda _: _REPLAY_STEP_MS)
        self._iteration = Readout("iter. 0000")
        self._replay_row = container(row(self.scrubber, self._iteration))
        self.setLayout(column(self._charts, self._replay_row, spacing=4))
        self.scrubber.slider.moved.connect(self._scrub)
        app.pictures_changed.connect(self._refresh)
        self._refresh()

    @property
    def replayed_iteration(self) -> int | None:
        replay, step = self._replay(), self.scrubber.slider.value()
        return int(replay.iterations[step]) if replay and self._app.preview else None

    def _replay(self) -> Replay | None:
        run = self._app.pictured_run
        return run.result.pictures.get(Replay) if run else None

    def _scrub(self, snapshot: int) -> None:
        run, replay = self._app.pictured_run, self._replay()
        if run and replay and snapshot < self.scrubber.slider.maximum():
            pictures = Pictures(replay.factors(snapshot), *run.result.pictures.all(Curve))
            start, stop = (run.span[0] + round(end * run.input.rate) for end in replay.span)
            self._app.show_preview(FitPreview(pictures, (start, min(stop, run.span[1])), run))
        else:
            self._app.show_preview(None)

    def _refresh(self) -> None:
        replay, curves = self._replay(), self._app.pictures.all(Curve)
        replaying = bool(replay and self._app.preview)
        if not replaying:
            self.scrubber.show_last_of(len(replay.iterations) if replay else 1)
        iteration = 0
        if replay:
            iteration = int(replay.iterations[self.scrubber.slider.value()])
            self._iteration.setText(f"iter. {iteration}")
        self._replay_row.setVisible(replay is not None)
        while len(self.charts) < len(curves):
            self.charts.append(Chart())
            self._charts.addWidget(self.charts[-1])
        for index, chart in enumerate(self.charts):
            chart.setVisible(index < len(curves))
        for chart, curve in zip(self.charts, curves, strict=False):
            if isinstance(curve, Cost):
                newest = len(curve.y) - 1 if self._app.preview and len(curve.y) else None
                chart.show_curve(curve, iteration if replaying else newest)
            else:  # a criterion, whose least value was chosen
                chart.show_curve(curve, int(curve.y.argmin()))
