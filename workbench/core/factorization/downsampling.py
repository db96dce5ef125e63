"""Smaller spectrograms, on which trials are cheap."""

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.sampling import evenly_spaced

_FAINT = 1e-3  # passages below this share of the loudest teach nothing


def choose_frames(v: Floats, most: int, passage: int) -> Integers:
    """All frames or, of more than `most`, about that many in audible passages spread evenly."""
    frames = np.arange(v.shape[1])
    if len(frames) <= most:
        return frames
    levels = np.maximum.reduceat(v.sum(axis=0), frames[::passage])
    audible = np.flatnonzero(levels >= _FAINT * levels.max())
    kept = evenly_spaced(audible, max(most // passage, 1))
    return frames[np.isin(frames // passage, kept)]


class LogBands:
    """Single bins at the bottom, and from about bin `knee` on bands as wide as 1/knee of their
    frequency.
    """

    def __init__(self, bins: int, knee: float) -> None:
        from scipy.sparse import csr_array  # slow to load, and a blind NMF needs no bands

        top = np.log1p(bins / knee)
        edges = np.expm1(np.linspace(0, top, int(np.ceil(max(knee, 20) * top)) + 1)) * knee
        self.edges = np.unique(np.rint(edges).astype(int))
        self.widths = np.diff(self.edges)
        self._sums = csr_array((np.ones(bins, np.float32), np.arange(bins), self.edges))

    def pool(self, rows: Floats) -> Floats:
        """The sums of a matrix's rows, band by band."""
        return self._sums @ rows

    def expand(self, rows: Floats) -> Floats:
        """Each band's row for each of its bins."""
        return rows.repeat(self.widths, axis=0)
