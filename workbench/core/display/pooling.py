"""Resampling a series to pixels: max-pooling when zoomed out, interpolation when zoomed in."""

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.sampling import rows_at


def pool(values: Array, edges: Floats) -> Floats:
    """Reduce the first axis to the cells between ascending `edges`, given as fractional indices.

    A cell that covers several values takes the one furthest from zero, and a narrower cell is
    interpolated. Cells beyond either end are zero.
    """
    count = len(values)
    centres = (edges[1:] + edges[:-1]) / 2
    pooled = np.zeros((len(centres), *values.shape[1:]), np.float32)
    inside = (edges[1:] >= -0.5) & (edges[:-1] <= count - 0.5)
    narrow = np.diff(edges) < 0.999

    cells = np.flatnonzero(inside & narrow)
    pooled[cells] = rows_at(values, centres[cells])

    cells = np.flatnonzero(inside & ~narrow)
    if len(cells):
        firsts = np.clip(np.ceil(edges[cells]), 0, count - 1).astype(int)
        lasts = np.clip(np.ceil(edges[cells + 1]) - 1, firsts, count - 1).astype(int)
        pooled[cells] = _extremes(values, firsts, lasts)
    return pooled


def _extremes(values: Array, firsts: Array, lasts: Array) -> Array:
    # Cells are short, so whole-row operations beat `reduceat`, which is slow on this axis.
    highest = values[firsts]
    signed = values.dtype.kind != "u" and values[firsts[0] : lasts[-1] + 1].min() < 0
    for offset in range(1, int((lasts - firsts).max()) + 1):
        rows = values[np.minimum(firsts + offset, lasts)]
        if signed:
            np.copyto(highest, rows, where=np.abs(rows) > np.abs(highest))
        else:
            np.maximum(highest, rows, out=highest)
    return highest


class Envelope:
    """Long series (rows, frames) with a pyramid of coarser copies, so any span pools quickly."""

    _FACTOR = 4

    def __init__(self, series: Floats) -> None:
        self._levels = [np.ascontiguousarray(series.T)]
        while len(self._levels[-1]) > 2000:
            finer = self._levels[-1]
            edges = np.arange(0, len(finer) + self._FACTOR, self._FACTOR) - 0.5
            self._levels.append(pool(finer, edges))
        self.coarsest = self._levels[-1]  # (cells, rows)
        self.peaks: Floats = np.abs(self.coarsest).max(axis=0)
        self.signed = bool(series.min() < 0)

    def between(self, edges: Floats) -> Floats:
        """The series pooled between evenly spaced fractional indices: (rows, cells)."""
        level = 0
        while level + 1 < len(self._levels) and edges[1] - edges[0] >= self._FACTOR ** (level + 1):
            level += 1
        return pool(self._levels[level], (edges + 0.5) / self._FACTOR**level - 0.5).T
