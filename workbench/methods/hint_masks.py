"""Marks and paint, which are shapes in seconds and hertz, laid on a grid of cells."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.repair.runs import spans_of
from workbench.methods.hints import Box, Mark, Paint, Stroke

_POINT_SPACING = 0.5  # in radii of the brush
_LOWEST_HZ = 1.0  # where the axis of octaves ends


def extent(hint: Mark | Paint) -> tuple[float, float]:
    """The first and last second that a hint touches."""
    if isinstance(hint, Stroke):
        times = [time for time, _ in hint.points] or [-np.inf]
        return min(times) - hint.seconds, max(times) + hint.seconds
    return min(hint.start, hint.stop), max(hint.start, hint.stop)


class Clash(NamedTuple):
    start: float
    stop: float
    source: int | None  # marked both as sounding and as silent; None if no source is left


class ActivityMask:
    """Who may sound when, by the marks.

    Sources marked as the only one at the same time all sound there. Of two marks that contradict
    each other the later holds, and marks that leave no source for a span do not count in it.
    """

    def __init__(
        self, marks: Iterable[Mark], sources: Sequence[int], seconds: float, margin: float
    ) -> None:
        """Silences shrink by `margin` seconds, since windows at their edges reach outside."""
        marks = [mark for mark in marks if mark.source in sources]
        extents = np.clip(np.reshape([extent(mark) for mark in marks], (-1, 2)), 0, seconds)
        edges = np.union1d(extents, [0, seconds])
        said = np.zeros((len(sources), len(edges) - 1), np.int8)  # 1 sounds, -1 is silent
        contradicted = np.zeros(said.shape, bool)
        for mark, (first, last) in zip(marks, np.searchsorted(edges, extents), strict=True):
            row, word = sources.index(mark.source), -1 if mark.silent else 1
            contradicted[row, first:last] |= said[row, first:last] == -word
            said[row, first:last] = word
        silent = np.where((said > 0).any(axis=0), said <= 0, said < 0)
        nobody = silent.sum(axis=0) == max(len(sources), 1)
        self.clashes = [
            Clash(start, stop, source)
            for source, row in zip([*sources, None], [*contradicted, nobody], strict=True)
            for start, stop in runs(row, edges).tolist()
        ]
        silent &= ~nobody
        self.never = [source for source, row in zip(sources, silent, strict=True) if row.all()]
        self._silences = []
        for row in silent:
            spans = runs(row, edges)
            inward = np.minimum(np.diff(spans) / 4, margin) * [1, -1]
            # The audio's ends are no edges.
            outward = (spans == 0) * -1e9 + (spans == seconds) * 1e9
            self._silences.append((spans + inward + outward).ravel())

    def allowed(self, times: Floats) -> Booleans:
        """(sources, times)"""
        return np.array([np.searchsorted(each, times, "right") % 2 == 0 for each in self._silences])


def runs(flags: Booleans, edges: Floats) -> Floats:
    """(runs, 2): where the stretches of true flags start and stop."""
    return edges[spans_of(flags)]


class PaintMask:
    """Boxes and strokes, later ones over earlier ones."""

    def __init__(self, paint: Iterable[Paint], sources: Sequence[int]) -> None:
        self._paint = [hint for hint in paint if hint.source is None or hint.source in sources]
        self._labels = {None: 0} | {source: index + 1 for index, source in enumerate(sources)}
        self._extents = np.reshape([extent(hint) for hint in self._paint], (-1, 2))

    def labels(self, times: Floats, step: float, frequencies: Floats) -> Integers | None:
        """(frequencies, times): each cell's place among the sources from 1, or 0. None if all 0.

        Cells are centred on the rising `times` and `frequencies` and last `step` seconds. A shape
        that is smaller than a cell still takes one.
        """
        starts, stops = self._extents.T
        near = np.flatnonzero((starts <= times[-1] + step) & (stops >= times[0] - step))
        if not len(near):
            return None
        labels = np.zeros((len(times), len(frequencies)), np.int16)
        octaves = np.log2(np.maximum(frequencies, _LOWEST_HZ))
        for hint in (self._paint[index] for index in near):
            label = self._labels[hint.source]
            if isinstance(hint, Box):
                start, stop = extent(hint)
                spare = max(step - (stop - start), 0) / 2
                first, last = np.searchsorted(times, [start - spare, stop + spare])
                labels[first:last, _band(frequencies, *sorted((hint.low, hint.high)))] = label
            else:
                _brush(labels, label, hint, times, step, octaves)
        return labels.T if labels.any() else None


def _band(axis: Floats, low: float, high: float) -> slice:
    first, last = np.searchsorted(axis, low), np.searchsorted(axis, high, "right")
    if first == last and 0 < first < len(axis):
        first -= int(low - axis[first - 1] < axis[first] - high)
        last = first + 1
    return slice(first, last)


def _brush(
    labels: Integers, label: int, stroke: Stroke, times: Floats, step: float, octaves: Floats
) -> None:
    # In units of the brush's radii it is a circle of radius one.
    radii = np.array([max(stroke.seconds, step / 2), max(stroke.octaves, 1e-3)])
    points = np.array(stroke.points, float)
    points[:, 1] = np.log2(np.maximum(points[:, 1], _LOWEST_HZ))
    points /= radii
    # Points much closer than a radius add only time.
    travelled = np.cumsum(np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T))
    points = points[[*np.unique(travelled // _POINT_SPACING, return_index=True)[1], -1]]
    x, y = times / radii[0], octaves / radii[1]
    for (x0, y0), (x1, y1) in pairwise(points.tolist()):
        if max(x0, x1) + 1 < x[0] or min(x0, x1) - 1 > x[-1]:
            continue
        columns = slice(*np.searchsorted(x, [min(x0, x1) - 1, max(x0, x1) + 1]))
        rows = _band(y, min(y0, y1) - 1, max(y0, y1) + 1)
        across, up = x[columns, None] - x0, y[rows] - y0
        if len(up) == 1:
            up = np.clip(up, min(y1 - y0, 0), max(y1 - y0, 0))  # a thin brush takes the nearest row
        length = (x1 - x0) ** 2 + (y1 - y0) ** 2 + 1e-12
        along = np.clip((across * (x1 - x0) + up * (y1 - y0)) / length, 0, 1)
        touched = (across - along * (x1 - x0)) ** 2 + (up - along * (y1 - y0)) ** 2 <= 1
        labels[columns, rows][touched] = label
