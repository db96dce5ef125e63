"""From a figure's units to pixels, and where its ticks go."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from workbench.lessons.figures import Axis, Bars, Figure, Line, Points


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    log: bool
    whole: bool = False

    def share(self, value: Any) -> Any:
        """How far along the axis values lie, from 0 to 1."""
        if self.log:
            return np.log(np.maximum(value, 1e-30) / self.low) / math.log(self.high / self.low)
        return (np.asarray(value, float) - self.low) / (self.high - self.low)

    def value(self, share: float) -> float:
        if self.log:
            return float(self.low * (self.high / self.low) ** share)
        return self.low + share * (self.high - self.low)

    def ticks(self, most: float) -> list[tuple[float, str]]:
        most = min(max(most, 2), 10)
        if self.log and self.high > 6 * self.low:
            decades = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            options = [
                [m * 10.0**e for e in decades for m in ms] for ms in ((1, 2, 5), (1, 3), (1,))
            ]
            options += [[10.0**e for e in decades if e % stride == 0] for stride in (2, 3, 5)]
        else:
            power = 10 ** math.floor(math.log10((self.high - self.low) / most))
            options = [
                [
                    n * step
                    for n in range(math.floor(self.low / step), math.ceil(self.high / step) + 1)
                ]
                for step in (power * m for m in (1, 2, 5, 10))
            ]
        inside = [[x for x in option if -1e-9 <= self.share(x) <= 1 + 1e-9] for option in options]
        index = next((i for i, option in enumerate(inside) if len(option) <= most), -1)
        chosen = inside[index - 1] if len(inside[index]) < 2 and index > 0 else inside[index]
        return [(x, number_text(x)) for x in chosen if not self.whole or x == round(x)]


@dataclass(frozen=True)
class Frame:
    """A figure as it lies on a page. `cell` holds all of it, and `plot` its data."""

    figure: Figure
    cell: QRectF
    plot: QRectF
    x: Scale
    y: Scale

    def pixels(self, x: Any, y: Any) -> tuple[Any, Any]:
        return self.across(x), self.plot.bottom() - self.plot.height() * self.y.share(y).clip(-2, 3)

    def across(self, x: Any) -> Any:
        return self.plot.left() + self.plot.width() * self.x.share(x).clip(-2, 3)

    def units(self, point: QPointF) -> tuple[float, float]:
        across = (point.x() - self.plot.left()) / self.plot.width()
        up = (self.plot.bottom() - point.y()) / self.plot.height()
        return self.x.value(min(max(across, 0), 1)), self.y.value(min(max(up, 0), 1))


def number_text(x: float) -> str:
    text = f"{x / 1000:.4g}k" if 1000 <= abs(x) < 1e6 else f"{x:.4g}".replace("e-0", "e-")
    return text.replace("-", "−")


def scales_of(figure: Figure) -> tuple[Scale, Scale]:
    curves = [layer for layer in figure.layers if isinstance(layer, Line | Points)]
    bars = [[0, *layer.values] for layer in figure.layers if isinstance(layer, Bars)]
    return _fitted(figure.x, [c.x for c in curves] + bars), _fitted(figure.y, [c.y for c in curves])


def _fitted(axis: Axis, series: list[Any]) -> Scale:
    if axis.limits:
        return Scale(*axis.limits, axis.log, axis.whole)
    data = np.concatenate([[], *map(np.ravel, series)])
    data = data[np.isfinite(data) & (data > 0 if axis.log else True)]
    low, high = (float(data.min()), float(data.max())) if len(data) else (1.0, 1.0)
    tight = Scale(low, high if high > low else low + (abs(low) or 1), axis.log)
    return Scale(tight.value(-0.06), tight.value(1.06), axis.log)
