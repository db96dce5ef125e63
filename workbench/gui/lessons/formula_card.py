"""An experiment's cost function and update rule, under their headings."""

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QFontInfo, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.display.formulas import parse
from workbench.gui.lessons.typesetting import TypesetBox, typeset
from workbench.gui.widgets import theme
from workbench.lessons.catalogue import Formula

_PADDING, _LINE_GAP, _INLINE_GAP = 7, 4, 22
_SIZES = {False: 1.15, True: 0.85}  # relative to the text: in the panel, and inline on a slide


class FormulaCard(QWidget):
    """One formula to a line or, if `inline`, as many as fit. One that is too wide shrinks."""

    def __init__(self, inline: bool = False) -> None:
        super().__init__(accessibleName="Cost and update")
        self._inline = inline
        self.formulas: Sequence[Formula] = ()
        self._arranged: dict[tuple[int, int], tuple[list[tuple[TypesetBox, QPointF]], int]] = {}
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_formulas(self, formulas: Sequence[Formula]) -> None:
        if formulas != self.formulas:
            self.formulas, self._arranged = formulas, {}
            self.setAccessibleDescription("; ".join(f"{f.role}: {f.tex}" for f in formulas))
            self.updateGeometry()
            self.update()

    def heightForWidth(self, width: int) -> int:
        return self._arrangement(width)[1]

    def sizeHint(self) -> QSize:
        return QSize(self.width(), self.heightForWidth(self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("card"))
            painter.setBrush(theme.colour("card"))
            painter.drawRoundedRect(QRectF(self.rect()), 7, 7)
            for box, at in self._arrangement(self.width())[0]:
                painter.setPen(theme.colour("text"))
                box.draw(painter, at)

    def _arrangement(self, width: int) -> tuple[list[tuple[TypesetBox, QPointF]], int]:
        """Each box with its place, and the height of them all."""
        size = round(_SIZES[self._inline] * QFontInfo(self.font()).pixelSize())
        if (width, size) not in self._arranged:
            places, y = [], float(_PADDING)
            for line in self._lines(max(width - 2 * _PADDING, 1), size):
                x, y = float(_PADDING), y + max(box.ascent for box in line)
                for box in line:
                    places.append((box, QPointF(x, round(y))))
                    x += box.width + _INLINE_GAP
                y += max(box.descent for box in line) + _LINE_GAP
            self._arranged[width, size] = places, round(y + _PADDING - _LINE_GAP) * bool(places)
        return self._arranged[width, size]

    def _lines(self, room: int, size: float) -> list[list[TypesetBox]]:
        lines: list[list[TypesetBox]] = []
        for role, formulas in groupby(self.formulas, lambda each: each.role):
            trees = [parse(each.tex) for each in formulas]
            boxes = [typeset(t, size * min(room / typeset(t, size).width, 1)) for t in trees]
            pieces = [[self._heading(role, size)], *([box] for box in boxes)]
            if self._inline:  # a heading stays with its first formula
                pieces[:2] = [pieces[0] + pieces[1]]
            for piece in pieces:
                joined = [*lines[-1], *piece] if lines and self._inline else []
                if joined and sum(box.width + _INLINE_GAP for box in joined) < room + _INLINE_GAP:
                    lines[-1] = joined
                else:
                    lines.append(piece)
        return lines

    def _heading(self, text: str, size: float) -> TypesetBox:
        font = self.font()
        font.setPixelSize(round(0.8 * size))
        metrics = QFontMetricsF(font)

        def draw(painter: QPainter, at: QPointF) -> None:
            painter.setFont(font)
            painter.setPen(theme.colour("accent"))
            painter.drawText(at, text)

        return TypesetBox(
            metrics.horizontalAdvance(text), metrics.ascent(), metrics.descent() / 2, draw
        )
