"""The splitter that holds the spectrogram and, under it, the viewers that some runs need."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QSplitter, QWidget

_UNITS = 10_000  # the top pane's nominal size; the splitter scales all sizes to fit


class Panes(QSplitter):
    """Each lower pane keeps its height relative to the top one, also while it is hidden.

    A plain splitter gives a hidden pane's size as 0, and so loses it when another is resized.
    """

    def __init__(self, top: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=6)
        self.addWidget(top)
        self._heights = [1.0]
        self.splitterMoved.connect(self._follow_drag)

    def add(self, pane: QWidget, height: float) -> None:
        """`height` is relative to the top pane's."""
        self._heights.append(height)
        self.addWidget(pane)
        pane.installEventFilter(self)
        self._apply()

    def setSizes(self, sizes: Sequence[int]) -> None:
        """Panes that are given the size they already have keep their relative height."""
        for index, (old, new) in enumerate(zip(self.sizes(), sizes, strict=True)):
            if new != old:
                self._heights[index] = new / sizes[0]
        self._apply()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShowToParent:
            self._apply()
        return False

    def _follow_drag(self) -> None:
        sizes = self.sizes()
        self._heights = [
            size / sizes[0] or old for size, old in zip(sizes, self._heights, strict=True)
        ]

    def _apply(self) -> None:
        super().setSizes([round(_UNITS * height) for height in self._heights])
