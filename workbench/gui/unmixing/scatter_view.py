"""The stereo scatter: two channels as on a goniometer, with a ray for each source."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPen

from workbench.core.arrays import Floats
from workbench.gui.app.state import required
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import CENTRED, draw_text
from workbench.methods.unmixing.pictures import StereoScatter

_FRAME_MS = 25
_EASING = 0.25  # the share of the remaining angle that a ray turns in each frame
_REACH = 0.94  # the share of the radius at which a point of length 1 is drawn


@dataclass(frozen=True)
class ScatterFrame:
    """What the scatter shows at one step of the fit."""

    scatter: StereoScatter
    step: int
    channels: tuple[int, int]
    colours: Sequence[str]  # of each component's source
    truths: Sequence[float]  # the pans that a mixture was built with


class ScatterView(Viewer):
    """A source is a line through the origin, so the lower half is folded onto the upper."""

    saves_overlay = True

    def __init__(self) -> None:
        super().__init__(
            help="Each point is a moment's level on two channels. A panned source lies along one "
            "ray, and a unison adds a phantom ray between its two sources."
        )
        self.frame: ScatterFrame | None = None
        self.bearings: Floats = np.zeros(0)  # of the rays as they are drawn
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._turn)
        self.setMinimumSize(240, 130)

    def show_frame(self, frame: ScatterFrame, *, turning: bool) -> None:
        self.frame = frame
        if turning and len(self.bearings) == len(frame.colours):
            self._timer.start()
        else:
            self.bearings = frame.scatter.bearings(frame.step, *frame.channels)
        self.invalidate()

    def _turn(self) -> None:
        frame = required(self.frame)
        wanted = frame.scatter.bearings(frame.step, *frame.channels)
        # Turn by the shorter way: a ray that goes down on one side comes up on the other.
        rest = _folded(wanted - self.bearings)
        self.bearings = _folded(self.bearings + _EASING * rest)
        if np.abs(rest).max() < 0.003:
            self.bearings = wanted
            self._timer.stop()
        self.update()

    def _dial(self) -> tuple[QPointF, float]:
        line = self.fontMetrics().height()
        radius = min(self.width() / 2 - line, self.height() - 1.6 * line - 4)
        return QPointF(self.width() / 2, (self.height() + radius + line) / 2), radius

    def _at(self, bearing: float, beyond: float = 0) -> QPointF:
        origin, radius = self._dial()
        return origin + QPointF(math.sin(bearing), -math.cos(bearing)) * (radius + beyond)

    def _colours(self) -> list[QColor]:
        return [theme.ink(each) for each in required(self.frame).colours]

    def draw(self, painter: QPainter) -> None:
        if not self.frame:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._draw_dial(painter, self.frame)
        scatter, step = self.frame.scatter, self.frame.step
        (origin, radius), colours = self._dial(), [*self._colours(), theme.colour("text")]
        points = scatter.folded(*self.frame.channels) * _REACH
        groups = scatter.nearest(step)
        if scatter.dependent is not None:
            groups[scatter.dependent[step] > 127] = len(colours) - 1
        inside = np.hypot(*points.T) < 1
        for group, colour in enumerate(colours):
            across, up = (radius * points[inside & (groups == group)]).T
            pen = QPen(theme.faded(colour, 0.5), 2.2, c=Qt.PenCapStyle.RoundCap)
            painter.setPen(pen)
            painter.drawPointsNp(origin.x() + across, origin.y() - up)

    def _draw_dial(self, painter: QPainter, frame: ScatterFrame) -> None:
        (origin, radius), line = self._dial(), self.fontMetrics().height()
        painter.setPen(theme.colour("line"))
        painter.setBrush(theme.colour("plot"))
        corner = QPointF(radius, radius)
        painter.drawPie(QRectF(origin - corner, origin + corner), 0, 180 * 16)
        stereo = frame.scatter.points.shape[1] == 2
        first, second = ("L", "R") if stereo else (f"ch. {index + 1}" for index in frame.channels)
        names = {-math.pi / 4: first, 0: "C" if stereo else "", math.pi / 4: second}
        for bearing, name in names.items():
            painter.setPen(theme.colour("line"))
            painter.drawLine(origin, self._at(bearing))
            box = QRectF(0, 0, 4 * line, line)
            box.moveCenter(self._at(bearing, line * (0.7 if len(name) < 2 else 1.3)))
            draw_text(painter, box, name, "dim", CENTRED)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("dim"))
        for pan in frame.truths:
            bearing, half = pan * math.pi / 4, 4.5 / radius
            corners = self._at(bearing, 1), self._at(bearing - half, 9), self._at(bearing + half, 9)
            painter.drawPolygon(list(corners))

    def draw_overlay(self, painter: QPainter) -> None:
        if self.frame:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for bearing, colour in zip(self.bearings.tolist(), self._colours(), strict=True):
                painter.setPen(QPen(colour, 1.5))
                painter.setBrush(colour)
                painter.drawLine(self._dial()[0], self._at(bearing))
                painter.drawEllipse(self._at(bearing, -3), 2.5, 2.5)


def _folded(angles: Floats) -> Floats:
    return (angles + np.pi / 2) % np.pi - np.pi / 2
