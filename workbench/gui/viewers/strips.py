"""Regions along the timeline, such as who sounds when."""

from collections import defaultdict

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from workbench.core.arrays import Integers
from workbench.core.repair.runs import spans_of, touching
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.viewers.time_viewer import TimeViewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.text import tooltip
from workbench.methods.method import REST
from workbench.methods.pictures import Strip

_REGIONS = 13  # their height, under the title


class Strips(TimeViewer):
    """One band for each Strip picture, split into a line for each source that appears in it."""

    background = "plot"

    def __init__(self, app: AppState, playback: PlaybackController) -> None:
        super().__init__(playback)
        self._app = app
        self.hide()
        app.pictures_changed.connect(self.restyled)

    def _band_height(self) -> int:
        return self.fontMetrics().height() + _REGIONS

    def restyled(self) -> None:
        strips = self._app.pictures.all(Strip)
        self.setFixedHeight(len(strips) * self._band_height())
        self.setVisible(bool(strips))
        self.setToolTip(tooltip("\n".join(strip.title for strip in strips)))
        self.invalidate()

    def draw(self, painter: QPainter) -> None:
        app, height = self._app, self._band_height()
        for index, strip in enumerate(app.pictures.all(Strip)):
            lines = self._lines(strip)
            for row, (owner, spans) in enumerate(sorted(lines.items())):
                line = (_REGIONS - 2) / len(lines)
                top = (index + 1) * height - _REGIONS + row * line
                colour = theme.colour("plain")
                if app.version and owner != REST:
                    colour = theme.ink(app.version.source(owner).colour)
                for left, right in self._columns(spans).tolist():
                    painter.fillRect(QRectF(left, top, right - left, line), colour)
            painter.setPen(theme.colour("dim"))
            painter.drawText(4, index * height + painter.fontMetrics().ascent(), strip.title)

    def _lines(self, strip: Strip) -> dict[int, list[tuple[float, float]]]:
        """The spans of each source, by its id."""
        app = self._app
        lines: dict[int, list[tuple[float, float]]] = defaultdict(list)
        by_component = defaultdict(list)
        for region in strip.regions:
            by_component[region.component].append((region.start, region.stop))
        for component, spans in by_component.items():
            if app.pictured_step and component is not None:
                lines[app.source_of(component).id] += spans
            else:
                lines[REST] += spans
        return lines

    def _columns(self, spans: list[tuple[float, float]]) -> Integers:
        """The runs of pixels that the spans touch. An hour has far more spans than pixels."""
        plot = self.plot()
        times = self.timeline.view.times(plot.width()) - self._app.pictured_span[0]
        pixels = np.column_stack([times[:-1], times[1:]])
        return spans_of(touching(pixels, np.array(spans))) + plot.left()
