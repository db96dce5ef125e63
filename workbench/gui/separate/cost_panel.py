"""The cost curve, and the replay of a finished fit."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QWidget

from workbench.display.figures import Axis, Figure, Line, Markers
from workbench.gui.app.state import AppState, FitPreview
from workbench.gui.charts.view import ChartView
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import Readout, Slider, button, column, holding, row
from workbench.methods.pictures import Cost, Curve, Pictures, Replay

_REPLAY_STEP_MS = 180
_FEWEST_ITERATIONS = 10  # on the axis, which would otherwise count in fractions


class CurveChart(ChartView):
    """One small curve, with a dot on one of its points."""

    def show_curve(self, curve: Curve, marked: int | None) -> None:
        """`marked` is an index into the curve."""
        title, x, y, is_cost = curve.title, curve.x, curve.y, isinstance(curve, Cost)
        # The first iterations dwarf the rest, so a cost is drawn on a logarithmic scale.
        log = bool(is_cost and len(y) and y.min() > 0)
        if log:
            title += f": {float(f'{y[-1 if marked is None else marked]:.3g}'):,.8g}"
        last = float(x.max(initial=_FEWEST_ITERATIONS))
        x_axis = Axis("", (-0.04 * last, 1.04 * last) if is_cost else None)
        point = slice(0, 0) if marked is None else slice(marked, marked + 1)
        dot = Markers(x[point], y[point], "text", shape="dot")
        self.show_figures(Figure(title, x_axis, Axis(log=log), Line(x, y, "accent"), dot))
        self.restyled()

    def chart_font(self) -> QFont:
        return theme.font(0.85)

    def restyled(self) -> None:
        self.setFixedHeight(6 * self.fontMetrics().height())
        super().restyled()


class CostPanel(QWidget):
    def __init__(self, app: AppState) -> None:
        super().__init__()
        self._app = app
        self.charts = [CurveChart()]
        self._charts = column(*self.charts)
        self.play = button("", "Replay the fit slowly.", self._toggle, "replay")
        self.scrubber = Slider(0, 1, 1 << 20, "Scrub through the fit by iteration.")
        self._iteration = Readout("iter. 0000")
        self._replay_row = holding(row(self.play, self.scrubber, self._iteration))
        self.setLayout(column(self._charts, self._replay_row, spacing=4))
        self._timer = QTimer(self, interval=_REPLAY_STEP_MS)
        self._timer.timeout.connect(lambda: self.scrubber.setValue(self.scrubber.value() + 1))
        self.scrubber.moved.connect(self._scrub)
        app.pictures_changed.connect(self._refresh)
        self._refresh()

    @property
    def replayed_iteration(self) -> int | None:
        replay = self._replay()
        return (
            int(replay.iterations[self.scrubber.value()]) if replay and self._app.moment else None
        )

    def _replay(self) -> Replay | None:
        run = self._app.pictured_run
        return run.result.pictures.get(Replay) if run else None

    def _toggle(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
        else:
            self._timer.start()
            if self.scrubber.value() == self.scrubber.maximum():
                self.scrubber.setValue(0)
        self._refresh()

    def _scrub(self, snapshot: int) -> None:
        run, replay = self._app.pictured_run, self._replay()
        if run and replay and snapshot < self.scrubber.maximum():
            pictures = Pictures(replay.factors(snapshot), *run.result.pictures.all(Curve))
            start, stop = (run.span[0] + round(end * run.input.rate) for end in replay.span)
            self._app.show_moment(FitPreview(pictures, (start, min(stop, run.span[1])), run))
        else:
            self._app.show_moment(None)

    def _refresh(self) -> None:
        replay, curves = self._replay(), self._app.pictures.all(Curve)
        replaying = bool(replay and self._app.moment)
        if not replaying:
            self._timer.stop()
        iteration = 0
        if replay:
            self.scrubber.blockSignals(True)
            self.scrubber.setMaximum(len(replay.iterations) - 1)
            self.scrubber.show_value(
                self.scrubber.value() if replaying else self.scrubber.maximum()
            )
            iteration = int(replay.iterations[self.scrubber.value()])
            self._iteration.setText(f"iter. {iteration}")
        self._replay_row.setVisible(replay is not None)
        self.play.setIcon(theme.icon("pause" if self._timer.isActive() else "replay"))
        while len(self.charts) < len(curves):
            self.charts.append(CurveChart())
            self._charts.addWidget(self.charts[-1])
        for index, chart in enumerate(self.charts):
            chart.setVisible(index < len(curves))
        for chart, curve in zip(self.charts, curves, strict=False):
            if isinstance(curve, Cost):
                newest = len(curve.y) - 1 if self._app.moment and len(curve.y) else None
                chart.show_curve(curve, iteration if replaying else newest)
            else:  # a criterion, whose least value was chosen
                chart.show_curve(curve, int(curve.y.argmin()))
