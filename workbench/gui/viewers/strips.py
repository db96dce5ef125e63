"""Regions along the timeline, such as who sounds when."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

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
        app, view, start = self._app, self.timeline.view, self._app.pictured_span[0]
        step = app.pictured_step
        height = self._band_height()
        for index, strip in enumerate(self._app.pictures.all(Strip)):
            owners = [
                app.source_of(each.component).id if step and each.component is not None else REST
                for each in strip.regions
            ]
            lines = sorted(set(owners))
            for region, owner in zip(strip.regions, owners, strict=True):
                if region.start + start < view.stop and region.stop + start > view.start:
                    left, line = self.x_of(region.start + start), (_REGIONS - 2) / len(lines)
                    top = (index + 1) * height - _REGIONS + lines.index(owner) * line
                    box = QRectF(left, top, max(self.x_of(region.stop + start) - left, 1), line)
                    colour = theme.colour("plain")
                    if app.version and owner != REST:
                        colour = theme.ink(app.version.source(owner).colour)
                    painter.fillRect(box, colour)
            painter.setPen(theme.colour("dim"))
            painter.drawText(4, index * height + painter.fontMetrics().ascent(), strip.title)
