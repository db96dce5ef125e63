"""A curve with one value for each frame: its distance from the noise, or the target's share.

Online PLCA as published measures the distance, and learns from the frames above a threshold.
"""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from workbench.core.arrays import Array, Floats
from workbench.core.display.pooling import pool
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import draw_area, draw_coverage, draw_text
from workbench.methods.denoising.pictures import FrameTrace

HELP = (
    "How much of each frame goes to the target.\n"
    "For online PLCA: how far each frame lies from the noise. Frames above the line teach the "
    "target's atoms and are coloured; the bar marks those in the buffer now. Drag the line to "
    "move it."
)
_LOWEST, _HIGHEST = np.arcsinh(-3), np.arcsinh(100)  # of the distance, in standard deviations
_TOP = 0.68  # the curve's share of the height; the labels are above it
_BUFFER = 4
_GRIP = 5


def height(metrics: QFontMetrics) -> int:
    """The height at which the labels stay clear of the curve."""
    return round((metrics.height() + 4) / (1 - _TOP))


def _up(distance: Floats | float) -> Floats:
    """A distance as a share of the height: linear near the noise and logarithmic far from it."""
    return _TOP * np.clip((np.arcsinh(distance) - _LOWEST) / (_HIGHEST - _LOWEST), 0, 1)


def threshold_at(y: float, box: QRectF) -> float:
    up = min(max((box.bottom() - y) / box.height() / _TOP, 0), 1)
    return round(float(np.sinh(_LOWEST + up * (_HIGHEST - _LOWEST))), 1)


def is_on_threshold(y: float, box: QRectF, threshold: float | None) -> bool:
    return threshold is not None and abs(_y_of(threshold, box) - y) < _GRIP


def _y_of(threshold: float, box: QRectF) -> float:
    return box.bottom() - float(_up(threshold)) * box.height()


def _columns(values: Array, trace: FrameTrace, times: Floats) -> Floats:
    edges = (times - trace.start) / trace.frame_seconds
    return pool(np.nan_to_num(values.astype(np.float32)), edges)


def draw_curve(
    painter: QPainter, box: QRectF, trace: FrameTrace, times: Floats, colour: QColor
) -> None:
    """`times` are the edges of the columns."""
    rows = round(box.height() * painter.device().devicePixelRatioF())
    published = trace.threshold is not None
    heights = _columns(
        _up(trace.noise_distance) if published else _TOP * trace.noise_distance, trace, times
    )
    edge = np.minimum(heights, np.roll(heights, 1)) - 1.3 / rows
    taught = _columns(trace.learned, trace, times) > 0.5 if published else heights >= 0
    for columns, ink in ((taught, colour), (~taught, theme.colour("wave"))):
        draw_area(painter, box, 0, heights * columns, theme.faded(ink, 0.35))
        draw_area(painter, box, edge * columns, heights * columns, ink)
    words = "Distance from the noise" if published else "Target's share"
    _draw_label(painter, box, Qt.AlignmentFlag.AlignLeft, words)


def draw_threshold(
    painter: QPainter, box: QRectF, trace: FrameTrace, times: Floats, threshold: float
) -> None:
    """Draw the threshold, and a bar under the frames that are in the buffer."""
    text = theme.colour("text")
    held = (255 * (_columns(trace.buffered, trace, times) > 0.5)).astype(np.uint8)
    draw_coverage(painter, box.adjusted(0, box.height() - _BUFFER, 0, 0), held[None], text)
    y = round(_y_of(threshold, box))
    painter.setPen(QPen(theme.faded(text, 0.8), 1, Qt.PenStyle.DashLine))
    painter.drawLine(round(box.left()), y, round(box.right()), y)
    _draw_label(painter, box, Qt.AlignmentFlag.AlignRight, f"┅ threshold {threshold:g}   ▬ buffer")


def _draw_label(painter: QPainter, box: QRectF, side: Qt.AlignmentFlag, words: str) -> None:
    draw_text(painter, box.adjusted(4, 0, -4, 0), words, "dim", side)
