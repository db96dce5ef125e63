"""The widget that shows figures."""

from PySide6.QtCore import QMarginsF, QPointF
from PySide6.QtGui import QFont, QPainter

from workbench.display.figure_layout import Layout
from workbench.gui.charts.page import ChartPage
from workbench.gui.charts.plot import Plot
from workbench.gui.charts.style import ChartStyle
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets.painting import is_vector


class ChartView(Viewer):
    """Draws its figures when it is next painted and keeps the picture, so overlays are cheap."""

    margins = QMarginsF(4, 4, 4, 2)

    def __init__(self, name: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.figures: Layout = None
        self.page = ChartPage(self)

    def show_figures(self, layout: Layout) -> None:
        self.figures = layout
        self.invalidate()

    def chart_font(self) -> QFont:
        return self.font()

    def plot_at(self, pixel: QPointF) -> Plot | None:
        return next((plot for plot in self.page.plots if plot.cell.contains(pixel)), None)

    def draw(self, painter: QPainter) -> None:
        style = ChartStyle(
            self.chart_font(), None if is_vector(painter) else self.devicePixelRatioF()
        )
        self.page.arrange(self.figures, self.size(), self.margins, style)
        self.page.paint_on(painter)
