"""Smaller copies of a spectrogram, on which trial fits are cheap."""

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.sampling import evenly_spaced

_FAINT = 1e-3  # passages below this share of the loudest are skipped


def choose_frames(v: Floats, most: int, passage: int) -> Integers:
    """The indices of about `most` frames, or of all frames if there are no more than that.

    They are evenly spread, audible passages of `passage` frames each.
    """
    frames = np.arange(v.shape[1])
    if len(frames) <= most:
        return frames
    levels = np.maximum.reduceat(v.sum(axis=0), frames[::passage])
    audible = np.flatnonzero(levels >= _FAINT * levels.max())
    kept = evenly_spaced(audible, max(most // passage, 1))
    return frames[np.isin(frames // passage, kept)]


class LogBands:
    """Roughly logarithmic bands of bins.

    They are single bins up to about bin `knee`; above it, a band's width is 1/`knee` of its
    frequency.
    """

    def __init__(self, bins: int, knee: float) -> None:
        from scipy.sparse import csr_array  # slow to import, and NMF without hints never needs it

        top = np.log1p(bins / knee)
        edges = np.expm1(np.linspace(0, top, int(np.ceil(max(knee, 20) * top)) + 1)) * knee
        self.edges = np.unique(np.rint(edges).astype(int))
        self.widths = np.diff(self.edges)
        self._sums = csr_array((np.ones(bins, np.float32), np.arange(bins), self.edges))

    def pool(self, rows: Floats) -> Floats:
        """Sum (bins, n) into (bands, n)."""
        return self._sums @ rows

    def expand(self, rows: Floats) -> Floats:
        """Repeat (bands, ...) to (bins, ...)."""
        return rows.repeat(self.widths, axis=0)
