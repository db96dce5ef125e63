"""Typesets the formulas of `display/formulas.py` with QPainter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPainterPath

from workbench.display.formulas import FormulaRow, Fraction, Node, Scripted, Symbol

_FONT_PIXELS = 100  # glyphs are measured and drawn at this size and scaled, so any size is exact
_SCRIPT, _SUM = 0.72, 1.25  # sizes, relative to the surrounding type
# These are in ems.
_ASCENT, _DESCENT, _AXIS, _RULE, _GAP = 0.78, 0.22, 0.31, 0.055, 0.13
_SPACING = {"operator": 0.22, "function": 0.14, "space": 0.35, "sum": 0.06}  # on each side


@dataclass(frozen=True)
class TypesetBox:
    """Something typeset. `draw` takes the left end of its baseline."""

    width: float
    ascent: float
    descent: float
    draw: Callable[[QPainter, QPointF], None]


def typeset(node: Node, size: float, level: int = 0) -> TypesetBox:
    """`size` is the type's, in pixels. `level` is 1 within a fraction, and 2 within a script."""
    match node:
        case Symbol():
            return _symbol(node, size, level)
        case FormulaRow():
            row = _beside([typeset(item, size, level) for item in node.items])
            return _bracketed(row, size) if node.bracketed else row
        case Fraction():
            parts = node.numerator, node.denominator
            top, bottom = (typeset(part, size, max(level, 1)) for part in parts)
            return _fraction(top, bottom, size)
        case Scripted():
            return _scripted(node, size, level)


def _placed(width: float, *parts: tuple[TypesetBox, float, float]) -> TypesetBox:
    """Boxes, each moved right and down by so much."""

    def draw(painter: QPainter, at: QPointF) -> None:
        for box, right, down in parts:
            box.draw(painter, at + QPointF(right, down))

    ascent = max(box.ascent - down for box, _, down in parts)
    return TypesetBox(width, ascent, max(box.descent + down for box, _, down in parts), draw)


def _beside(boxes: Sequence[TypesetBox]) -> TypesetBox:
    parts, width = [], 0.0
    for box in boxes:
        parts.append((box, width, 0.0))
        width += box.width
    return _placed(width, *parts)


def _symbol(symbol: Symbol, size: float, level: int) -> TypesetBox:
    font = QFont("serif")
    font.setStyleHint(QFont.StyleHint.Serif)
    font.setPixelSize(_FONT_PIXELS)
    font.setItalic(symbol.kind == "variable")
    size *= _SUM if symbol.kind == "sum" and level == 0 else 1
    metrics, scale = QFontMetricsF(font), size / _FONT_PIXELS
    width = metrics.horizontalAdvance(symbol.text)
    if symbol.kind == "variable":  # an italic letter may lean out of its box
        width = max(width, metrics.tightBoundingRect(symbol.text).right())
    before = _SPACING.get(symbol.kind, 0.02) * size * (level < 2)
    after = 0.25 * size if symbol.kind == "comma" and level < 2 else before

    def draw(painter: QPainter, at: QPointF) -> None:
        painter.save()
        painter.translate(at + QPointF(before, 0))
        painter.scale(scale, scale)
        painter.setFont(font)
        painter.drawText(QPointF(), symbol.text)
        painter.restore()

    return TypesetBox(before + width * scale + after, _ASCENT * size, _DESCENT * size, draw)


def _shape(path: QPainterPath) -> TypesetBox:
    def draw(painter: QPainter, at: QPointF) -> None:
        painter.fillPath(path.translated(at), painter.pen().color())

    box = path.boundingRect()
    return TypesetBox(box.right(), -box.top(), box.bottom(), draw)


def _fraction(top: TypesetBox, bottom: TypesetBox, size: float) -> TypesetBox:
    width, axis, gap = max(top.width, bottom.width) + 0.4 * size, -_AXIS * size, _GAP * size
    rule = QPainterPath()
    rule.addRect(QRectF(0.1 * size, axis - _RULE * size / 2, width - 0.2 * size, _RULE * size))
    return _placed(
        width,
        (top, (width - top.width) / 2, axis - gap - top.descent),
        (bottom, (width - bottom.width) / 2, axis + gap + bottom.ascent),
        (_shape(rule), 0, 0),
    )


def _scripted(node: Scripted, size: float, level: int) -> TypesetBox:
    base = typeset(node.base, size, level)
    below, above = (x and typeset(x, _SCRIPT * size, 2) for x in (node.below, node.above))
    if below and level == 0 and isinstance(node.base, Symbol) and node.base.kind == "sum":
        width = max(base.width, below.width) + 0.1 * size
        limit = below, (width - below.width) / 2, base.descent + below.ascent
        return _placed(width, (base, (width - base.width) / 2, 0), limit)
    parts = [(base, 0.0, 0.0)]
    if below:
        parts.append((below, base.width, (0.3 if above else 0.22) * size))
    if above:
        parts.append((above, base.width, 0.38 * size - base.ascent))
    return _placed(base.width + max(box.width for box, _, _ in parts[1:]) + 0.06 * size, *parts)


def _bracketed(row: TypesetBox, size: float) -> TypesetBox:
    if row.ascent + row.descent < 1.6 * size:
        left, right = (_symbol(Symbol(text, "plain"), size, 2) for text in "()")
        return _beside([left, row, right])
    brackets = []
    for tip, back in ((0.45 * size, -0.2 * size), (0.05 * size, 0.7 * size)):
        middle, inner = (row.descent - row.ascent) / 2, back + (tip - back) * 0.3
        path = QPainterPath(QPointF(tip, -row.ascent))
        path.quadTo(back, middle, tip, row.descent)
        path.quadTo(inner, middle, tip, -row.ascent)
        path.setFillRule(Qt.FillRule.WindingFill)
        brackets.append(_placed(0.5 * size, (_shape(path), 0, 0)))
    return _beside([brackets[0], row, brackets[1]])
