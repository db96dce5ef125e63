"""One figure in a pyqtgraph scene: its heading, axes, layers and caption."""

import html

import numpy as np
import pyqtgraph
import shiboken6
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsRectItem, QGraphicsTextItem

from workbench.display.figures import Figure
from workbench.gui.charts.axes import ChartAxis, from_view, to_view, view_ranges, y_axis_of
from workbench.gui.charts.layers import LayerItems
from workbench.gui.charts.legend import heading_html
from workbench.gui.charts.style import ChartStyle, ink


class Plot(QGraphicsRectItem):
    """A view box with two axes, which is reused for one figure after another.

    It stands in for pyqtgraph's PlotItem, which takes 12 ms to make and does not know the width
    of its axes until it has been painted. `cell` is the room for the whole figure and `area` the
    part inside the axes, both in pixels. Call `measure`, align the areas, then call `draw`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.setPen(pyqtgraph.mkPen(None))
        self.view_box = pyqtgraph.ViewBox(self, enableMouse=False, enableMenu=False)
        self.x_axis, self.y_axis = (ChartAxis(s, self.view_box, self) for s in ("bottom", "left"))
        self._layers = QGraphicsPathItem()  # empty; it only holds the layers' items
        self._heading, self._caption = QGraphicsTextItem(self), QGraphicsTextItem(self)

    def measure(self, figure: Figure, cell: QRectF, style: ChartStyle) -> None:
        """Set `area` to what the text around it leaves of the cell."""
        self.figure, self.cell, self._style, line = figure, cell, style, style.line_height
        x_range, y_range = view_ranges(figure)
        self.view_box.setRange(xRange=x_range, yRange=y_range, padding=0)
        top = self._set_text(self._heading, heading_html(figure)) + 3
        if top > 2 * line:
            top = self._set_text(self._heading, heading_html(figure, two_lines=True)) + 3
        self._caption_height = self._set_text(self._caption, html.escape(figure.caption))
        has_ticks = figure.x.label is not None or bool(figure.x.ticks)
        self._x_height = (line + 2) * has_ticks + line * bool(figure.x.label)
        self.bottom = cell.bottom() - self._x_height - 1.2 * self._caption_height
        height = max(self.bottom - cell.top() - top, 4)
        self._y_ticks = self.y_axis.choose_ticks(y_axis_of(figure), height, style)
        self._y_width = max(
            map(style.metrics.horizontalAdvance, self._y_ticks.values()), default=-6
        )
        self._y_width += 6 + (line + 2) * bool(figure.y.label)
        width = max(cell.width() - self._y_width, 4)
        self.area = QRectF(cell.left() + self._y_width, cell.top() + top, width, height)
        if figure.square:
            side = min(width, height)
            self.area.adjust((width - side) / 2, 0, (side - width) / 2, side - height)

    def _set_text(self, item: QGraphicsTextItem, text: str) -> float:
        """Returns the height that the text takes when wrapped to the cell."""
        item.document().setDocumentMargin(0)
        item.setFont(self._style.font)
        item.setDefaultTextColor(ink("dim"))
        item.setTextWidth(self.cell.width())
        item.setHtml(text)
        return item.boundingRect().height() if text else 0

    def draw(self) -> None:
        figure, cell, style = self.figure, self.cell, self._style
        area = self.area = QRectF(self.area.toRect())
        self.setRect(area)
        self.setBrush(ink("plot"))
        self.view_box.setGeometry(area)
        below = QRectF(area.left(), area.bottom(), area.width(), self._x_height)
        x_ticks = self.x_axis.choose_ticks(figure.x, area.width(), style)
        self.x_axis.configure(figure.x, x_ticks, below, cell, style)
        beside = QRectF(area.left() - self._y_width, area.top(), self._y_width, area.height())
        self.y_axis.configure(figure.y, self._y_ticks, beside, cell, style)
        left = min(area.left(), cell.right() - self._heading.document().idealWidth())
        self._heading.setPos(round(left), cell.top())
        self._caption.setPos(cell.left(), cell.bottom() - self._caption_height)
        items = LayerItems(figure, self.view_box, style)
        shiboken6.delete(self._layers)  # with all its children
        self._layers = QGraphicsPathItem(self.view_box)
        # An SVG would get its empty path, which viewers complain of.
        self._layers.setFlag(QGraphicsPathItem.GraphicsItemFlag.ItemHasNoContents)
        for layer in figure.layers:
            for item in items.of(layer):
                item.setParentItem(self._layers)

    def pixel_of(self, x: float, y: float) -> QPointF:
        """Where a point in the figure's own units lies on the page."""
        point = QPointF(float(to_view(self.figure.x, x)), float(to_view(self.figure.y, y)))
        return self.view_box.mapViewToScene(point)

    def value_at(self, pixel: QPointF) -> tuple[float, float]:
        """The point under a pixel in the figure's own units, or the nearest within the axes."""
        point = self.view_box.mapSceneToView(pixel)
        x, y = np.clip([point.x(), point.y()], *np.transpose(self.view_box.viewRange())).tolist()
        return from_view(self.figure.x, x), from_view(self.figure.y, y)
