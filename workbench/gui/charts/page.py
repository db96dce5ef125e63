"""A layout of figures, arranged in a pyqtgraph scene that can be painted on any device."""

import numpy as np
import pyqtgraph
from PySide6.QtCore import QMarginsF, QRectF, QSize
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from workbench.display.figure_layout import Layout, Stack
from workbench.gui.charts.plot import Plot
from workbench.gui.charts.style import ChartStyle


class ChartPage(pyqtgraph.GraphicsView):
    """Never shown itself. It is a view only because pyqtgraph's items need one to paint."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, background=None)
        self.hide()
        self.plots: list[Plot] = []  # one for each figure, in the layout's order
        self._spare: list[Plot] = []

    def arrange(self, layout: Layout, size: QSize, margins: QMarginsF, style: ChartStyle) -> None:
        self.resize(size)
        self._spare, self.plots = [*self.plots, *self._spare], []
        self._measure(layout, QRectF(self.rect()) - margins, style)
        for plot in self._spare:
            plot.hide()
        for plot in self.plots:
            plot.show()  # first, since a hidden axis gives itself no room
            plot.draw()
        self.scene().prepareForPaint()

    def paint_on(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.scene().render(painter, QRectF(self.rect()), QRectF(self.rect()))

    def _measure(self, layout: Layout, cell: QRectF, style: ChartStyle) -> None:
        if isinstance(layout, Stack):
            gap = style.line_height * (0.9 if layout.horizontal else 0.4)
            length = (cell.width() if layout.horizontal else cell.height()) + gap
            edges = (np.cumsum([0, *layout.shares]) / (sum(layout.shares) or 1) * length).round()
            first = len(self.plots)
            for item, start, stop in zip(layout.items, edges, edges[1:], strict=False):
                if layout.horizontal:
                    self._measure(item, cell.adjusted(start, 0, stop - length, 0), style)
                else:
                    self._measure(item, cell.adjusted(0, start, 0, stop - length), style)
            own = [plot for plot in self.plots[first:] if plot.figure in layout.items]
            _align(own, layout.horizontal)
        elif layout:
            if not self._spare:
                self._spare.append(Plot())
                self.addItem(self._spare[0])
            self.plots.append(self._spare.pop(0))
            self.plots[-1].measure(layout, cell, style)


def _align(plots: list[Plot], horizontal: bool) -> None:
    """Line up the tops of a row or the left edges of a column, so that axes read together."""
    for plot in plots:
        area = plot.area
        if horizontal:
            area.moveTop(max(other.area.top() for other in plots))
            excess = min(max(area.bottom() - plot.bottom, 0), area.height() - 4)
            area.adjust(0, 0, -excess * plot.figure.square, -excess)
        elif not plot.figure.square:
            area.setLeft(max(other.area.left() for other in plots if not other.figure.square))
