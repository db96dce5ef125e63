"""What the pages of blind tests share: a time axis without a waveform, and large buttons."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLayout, QWidget

from workbench.gui.compare.switching_playback import SwitchingPlayback, TransportControls
from workbench.gui.viewers.axes import TimeAxis
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.layout import column, container, grow, row
from workbench.gui.widgets.painting import draw_text


class _LoopAxis(TimeAxis):
    background = "card"

    def __init__(self, playback: SwitchingPlayback) -> None:
        super().__init__(playback, "Time line")

    def restyled(self) -> None:
        super().restyled()
        self.setFixedHeight(2 * self.fontMetrics().height() + 10)  # with a line for the advice

    def draw(self, painter: QPainter) -> None:
        super().draw(painter)
        foot = QRectF(self.rect().adjusted(0, 0, -6, -2))
        corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
        draw_text(painter, foot, "Drag to loop a part", "dim", corner)


def transport(playback: SwitchingPlayback) -> QLayout:
    return row(TransportControls(playback), grow(_LoopAxis(playback)), spacing=10)


sound_button = partial(button, toggles=True, wide=True)


def centred(layout: QLayout, width: int) -> QWidget:
    """A narrow page in the middle of the window."""
    page = container(layout)
    page.setFixedWidth(width)
    return container(column(None, row(None, page, None), None))
