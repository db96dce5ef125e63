"""The bar chart of scores and the box plot of ratings."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph
from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from workbench.gui.widgets import theme
from workbench.listening.formats import CONTROLS

if TYPE_CHECKING:
    from workbench.listening.statistics import Summary

BANDS = ("Bad", "Poor", "Fair", "Good", "Excellent")  # of 20 points each
KEY = "Boxes: quartiles and median. Diamonds: the mean, with its 95% interval."
_FULL_KEY = (
    f"{KEY} Arrows: it goes on past the scale. Whiskers: the furthest ratings within 1.5 box "
    "lengths. Rings: those beyond."
)
_PRINT_SCALE, _PRINT_MARGIN = 3, 10


class _Chart(pyqtgraph.PlotWidget):
    """Drawn anew for each change of its data or of the theme."""

    def __init__(self, name: str) -> None:
        super().__init__(enableMenu=False)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.wipe("canvas")

    def wipe(self, background: str) -> None:
        self.clear()
        self.setBackground(theme.colour(background))
        for side in ("left", "bottom", "top"):
            self.getAxis(side).setPen(theme.colour("line"))
            self.getAxis(side).setTextPen(theme.colour("dim"))
            self.getAxis(side).setStyle(maxTickLevel=0)
            self.getAxis(side).label.setFont(self.font())
            self.getAxis(side).enableAutoSIPrefix(False)


class BarChart(_Chart):
    def show_bars(self, title: str, bars: Sequence[tuple[str, float, str]]) -> None:
        """Each bar's label, height and colour."""
        self.wipe("canvas")
        self.setLabel("left", title)
        self.getAxis("bottom").setTicks([[(x, bar[0]) for x, bar in enumerate(bars)]])
        self.showGrid(y=True, alpha=0.6)
        self.getAxis("left").setZValue(-1000)  # the grid lies behind the bars
        for x, (_, height, colour) in enumerate(bars):
            brush = theme.ink(colour)
            self.addItem(
                pyqtgraph.BarGraphItem(x=[x], height=[height], width=0.7, brush=brush, pen=brush)
            )
        self.setXRange(-0.6, max(len(bars), 3) - 0.4, padding=0)


class BoxPlot(_Chart):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._summaries: Mapping[str, Summary] = {}

    def show_summaries(self, summaries: "Mapping[str, Summary]") -> None:
        self._summaries = summaries
        self._draw(self.devicePixelRatioF())

    def _draw(self, density: float, counted: bool = False) -> None:
        """Pens count the device's pixels, so they widen with its density."""
        summaries = self._summaries
        self.wipe("plot")
        self.invertY(True)
        self.showAxis("top")
        self.getPlotItem().setContentsMargins(10, 4, 16, 4)
        self.setLabel("bottom", "Rating")
        self.getAxis("bottom").setTicks([[(x, str(x)) for x in range(0, 101, 20)]])
        self.getAxis("top").setTicks([[(20 * i + 10, band) for i, band in enumerate(BANDS)]])
        self.getAxis("top").setStyle(tickLength=0)
        metrics, middle = self.fontMetrics(), Qt.TextElideMode.ElideMiddle
        names = [
            metrics.elidedText(name, middle, 220) + f" (n = {summary.n})" * counted
            for name, summary in summaries.items()
        ]
        self.getAxis("left").setTicks([list(enumerate(names))])
        self.getAxis("left").setTextPen(theme.colour("text"))
        self.getAxis("left").setStyle(tickLength=0, tickTextOffset=8)
        self.getAxis("left").setWidth(max(map(metrics.horizontalAdvance, names), default=0) + 16)
        for x in range(0, 101, 20):
            self.addItem(
                pyqtgraph.InfiniteLine(x, pen=pyqtgraph.mkPen(theme.colour("line"), width=density))
            )
        for y, (name, summary) in enumerate(summaries.items()):
            self._box(y, summary, "dim" if name in CONTROLS else "accent", density)
        self.setRange(xRange=(-2, 102), yRange=(-0.6, max(len(names), 2) - 0.3), padding=0)

    def picture(self, title: str) -> QPixmap:
        """With all that it needs to stand alone, and sharp enough for print on any screen."""
        wrap, margin = Qt.TextFlag.TextWordWrap, _PRINT_MARGIN
        room = QRect(margin, margin, self.width() - 2 * margin, 0)
        head = self.fontMetrics().boundingRect(room, wrap, title)
        top = head.bottom() + margin
        key = self.fontMetrics().boundingRect(room, wrap, _FULL_KEY)
        key.moveTop(top + self.height())
        picture = QPixmap(QSize(self.width(), key.bottom() + margin) * _PRINT_SCALE)
        picture.setDevicePixelRatio(_PRINT_SCALE)
        picture.fill(theme.colour("plot"))
        self._draw(_PRINT_SCALE, counted=True)
        self.getPlotItem().layout.activate()  # the names have grown
        QWidget.render(self, picture, QPoint(0, top))
        self._draw(self.devicePixelRatioF())
        with QPainter(picture) as painter:
            painter.setFont(self.font())
            for box, words, tint in ((head, title, "text"), (key, _FULL_KEY, "dim")):
                painter.setPen(theme.colour(tint))
                painter.drawText(box, wrap, words)
        return picture

    def _box(self, y: float, s: "Summary", tint: str, density: float) -> None:
        ink, text = theme.colour(tint), theme.colour("text")
        top, foot, outline = y - 0.3, y + 0.14, pyqtgraph.mkPen(ink, width=density)

        def lines(xs: Sequence[float], ys: Sequence[float], colour: object, width: int) -> None:
            pen = pyqtgraph.mkPen(colour, width=width * density)
            self.addItem(
                pyqtgraph.PlotCurveItem(np.array(xs), np.array(ys), pen=pen, connect="pairs")
            )

        def dots(xs: Sequence[float], height: float, **look: object) -> None:
            self.addItem(pyqtgraph.ScatterPlotItem(list(xs), [height] * len(xs), **look))

        box = {"x0": [s.q1], "x1": [s.q3], "y0": [top], "y1": [foot]}
        self.addItem(pyqtgraph.BarGraphItem(**box, brush=theme.faded(ink, 0.35), pen=outline))
        # A quartile that is interpolated towards an outlier lies beyond the last other rating.
        whiskers = [min(s.whisker_low, s.q1), s.q1, s.q3, max(s.whisker_high, s.q3)]
        lines(whiskers, [(top + foot) / 2] * 4, ink, 1)
        lines([s.median] * 2, [top, foot], ink, 3)
        dots(s.outliers, (top + foot) / 2, size=5, pen=outline, brush=None)
        if s.ci_low is not None and s.ci_high is not None:
            lines([max(s.ci_low, 0), min(s.ci_high, 100)], [y + 0.3] * 2, text, 2)
            for end, arrow, cut in ((0, "t3", s.ci_low < 0), (100, "t2", s.ci_high > 100)):
                if cut:
                    dots([end], y + 0.3, symbol=arrow, size=9, pen=None, brush=text)
        dots([s.mean], y + 0.3, symbol="d", size=9, pen=None, brush=text)
