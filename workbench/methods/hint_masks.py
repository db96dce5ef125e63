"""Rasterising marks and paint, which are given in seconds and hertz, onto a grid of cells."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.repair.runs import spans_of
from workbench.methods.hints import Mark, Paint


class Clash(NamedTuple):
    start: float
    stop: float
    source: int | None  # marked both as sounding and as silent; None if no source is left


class ActivityMask:
    """Which sources the marks allow to sound at each time.

    Sources that are marked as the only one at the same time all sound there. If two marks
    contradict each other, the later one holds. Where the marks would silence every source, they are
    ignored.
    """

    def __init__(
        self, marks: Iterable[Mark], sources: Sequence[int], seconds: float, margin: float
    ) -> None:
        """Silences shrink by `margin` seconds, since windows at their edges reach outside."""
        marks = [mark for mark in marks if mark.source in sources]
        extents = np.clip(np.reshape([mark.extent for mark in marks], (-1, 2)), 0, seconds)
        edges = np.union1d(extents, [0, seconds])
        states = np.zeros((len(sources), len(edges) - 1), np.int8)  # 1 sounds, -1 is silent
        contradicted = np.zeros(states.shape, bool)
        for mark, (first, last) in zip(marks, np.searchsorted(edges, extents), strict=True):
            row, state = sources.index(mark.source), -1 if mark.silent else 1
            contradicted[row, first:last] |= states[row, first:last] == -state
            states[row, first:last] = state
        silent = np.where((states > 0).any(axis=0), states <= 0, states < 0)
        nobody = silent.sum(axis=0) == max(len(sources), 1)
        self.clashes = [
            Clash(start, stop, source)
            for source, row in zip([*sources, None], [*contradicted, nobody], strict=True)
            for start, stop in true_spans(row, edges).tolist()
        ]
        silent &= ~nobody
        self.never = [source for source, row in zip(sources, silent, strict=True) if row.all()]
        self._silences = []
        for row in silent:
            spans = true_spans(row, edges)
            inward = np.minimum(np.diff(spans) / 4, margin) * [1, -1]
            # A silence that reaches an end of the audio does not shrink there.
            outward = (spans == 0) * -1e9 + (spans == seconds) * 1e9
            self._silences.append((spans + inward + outward).ravel())

    def allowed(self, times: Floats) -> Booleans:
        """Whether each source may sound at each of the times: (sources, times)."""
        return np.array([np.searchsorted(each, times, "right") % 2 == 0 for each in self._silences])


def true_spans(flags: Booleans, edges: Floats) -> Floats:
    """(runs, 2): where the stretches of true flags start and stop."""
    return edges[spans_of(flags)]


class PaintMask:
    """Boxes and strokes, later ones over earlier ones."""

    def __init__(self, paint: Iterable[Paint], sources: Sequence[int]) -> None:
        self.hints = [hint for hint in paint if hint.source is None or hint.source in sources]
        labels = {None: 0} | {source: index + 1 for index, source in enumerate(sources)}
        # For each of the `numbers`, the painted source's index plus one, or 0.
        self.label_of = np.array([0, *(labels[hint.source] for hint in self.hints)], np.int16)
        self._extents = np.reshape([hint.extent for hint in self.hints], (-1, 2))

    def numbers(self, times: Floats, step: float, frequencies: Floats) -> Integers | None:
        """(times, frequencies): the topmost hint's index plus one, or 0. None if none is near.

        Cells are centred on the ascending `times` and `frequencies`, and last `step` seconds. A
        shape smaller than a cell still covers one.
        """
        starts, stops = self._extents.T
        near = np.flatnonzero((starts <= times[-1] + step) & (stops >= times[0] - step))
        if not len(near):
            return None
        numbers = np.zeros((len(times), len(frequencies)), np.int32)
        for index in near.tolist():
            self.hints[index].draw(numbers, index + 1, times, step, frequencies)
        return numbers

    def labels(self, times: Floats, step: float, frequencies: Floats) -> Integers | None:
        """(frequencies, times): the painted source's index plus one, or 0. None if all are 0."""
        numbers = self.numbers(times, step, frequencies)
        if numbers is None:
            return None
        labels = self.label_of[numbers]
        return labels.T if labels.any() else None
