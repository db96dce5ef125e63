"""What the blind pages share: a time line without a waveform, and large buttons."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLayout, QSizePolicy, QToolButton, QWidget

from workbench.gui.compare.deck import Deck, DeckControls
from workbench.gui.viewers.axes import TimeAxis
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import button, column, holding, row


class _Track(TimeAxis):
    background = "card"

    def __init__(self, deck: Deck) -> None:
        super().__init__(deck.timeline, deck)
        self.setAccessibleName("Time line")

    def restyled(self) -> None:
        super().restyled()
        self.setFixedHeight(2 * self.fontMetrics().height() + 10)  # the hint has its own line

    def draw(self, painter: QPainter) -> None:
        super().draw(painter)
        foot = QRectF(self.rect().adjusted(0, 0, -6, -2))
        corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
        painter.setPen(theme.colour("dim"))
        painter.drawText(foot, corner, "Drag to loop a part")


def transport(deck: Deck) -> QLayout:
    layout = row(DeckControls(deck), spacing=10)
    layout.addWidget(_Track(deck), 1)
    return layout


def sound_button(text: str, help: str, clicked: Callable[[], object], role: str) -> QToolButton:
    widget = button(text, help, clicked, role=role)
    widget.setCheckable(True)
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return widget


def centred(layout: QLayout, width: int) -> QWidget:
    """A narrow page in the middle of the window."""
    page = holding(layout)
    page.setFixedWidth(width)
    return holding(column(None, row(None, page, None), None))
