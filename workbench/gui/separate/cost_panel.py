"""The cost curve, and the replay of a finished fit."""

from PySide6.QtGui import QFont
from PySide6.QtWidgets import QWidget

from workbench.display.figures import Axis, Figure, Line, Markers
from workbench.gui.app.state import AppState, FitPreview
from workbench.gui.charts.view import ChartView
from workbench.gui.widgets import theme
from workbench.gui.widgets.layout import column, container, row
from workbench.gui.widgets.scrubber import Scrubber
from workbench.gui.widgets.text import Readout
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
        step = None if self._app.is_folded else self._app.pictured_step
        return step.result.pictures.get(Replay) if step and step.result else None

    def _scrub(self, snapshot: int) -> None:
        step, replay = self._app.pictured_step, self._replay()
        if step and step.fit and replay and snapshot < self.scrubber.slider.maximum():
            pictures = Pictures(replay.factors(snapshot), *step.fit.result.pictures.all(Curve))
            (first, last), rate = step.fit.basis.span, step.fit.basis.input.rate
            start, stop = (first + round(end * rate) for end in replay.span)
            self._app.show_preview(
                FitPreview(pictures, (start, min(stop, last)), step.method, step)
            )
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
            self.charts.append(CurveChart())
            self._charts.addWidget(self.charts[-1])
        for index, chart in enumerate(self.charts):
            chart.setVisible(index < len(curves))
        for chart, curve in zip(self.charts, curves, strict=False):
            if isinstance(curve, Cost):
                newest = len(curve.y) - 1 if self._app.preview and len(curve.y) else None
                chart.show_curve(curve, iteration if replaying else newest)
            else:  # a criterion, whose least value was chosen
                chart.show_curve(curve, int(curve.y.argmin()))
