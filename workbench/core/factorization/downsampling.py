"""Smaller copies of a spectrogram, on which trial fits are cheap."""

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.sampling import evenly_spaced
from workbench.core.threads import serial_blas, spans

_FAINT = 1e-3  # passages below this share of the loudest are skipped
_BANDS_AT_ONCE = 16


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


class BinGroups:
    """Bands of neighbouring bins. Band b holds the bins from `edges[b]` up to `edges[b + 1]`."""

    def __init__(self, edges: Integers) -> None:
        self.edges, self.widths = edges, np.diff(edges)

    def pool(self, rows: Floats) -> Floats:
        """Sum (bins, n) into (bands, n)."""
        # Small matrix products are quick in either memory order, which `np.add.reduceat` is not.
        pooled = np.empty((len(self.widths), rows.shape[1]), rows.dtype)
        with serial_blas():
            for first, last in spans(0, len(pooled), _BANDS_AT_ONCE):
                sums = np.eye(last - first, dtype=rows.dtype).repeat(self.widths[first:last], 1)
                np.matmul(sums, rows[self.edges[first] : self.edges[last]], out=pooled[first:last])
        return pooled

    def spread(self, rows: Floats, spectrum: Floats) -> Floats:
        """(n, bands) as (n, bins), with each band shared out in proportion to `spectrum`."""
        totals = np.add.reduceat(spectrum, self.edges[:-1])
        return (rows / totals).repeat(self.widths, axis=1) * spectrum


def log_bands(bins: int, knee: float) -> BinGroups:
    """Single bins up to about bin `knee`, and then bands 1/`knee` of their frequency wide."""
    top = np.log1p(bins / knee)
    edges = np.expm1(np.linspace(0, top, int(np.ceil(max(knee, 20) * top)) + 1)) * knee
    return BinGroups(np.unique(np.rint(edges).astype(int)))


def equal_bands(spectrum: Floats, count: int) -> BinGroups:
    """About `count` bands with equal shares of a positive `spectrum`. Loud bins stay single."""
    shares = spectrum.astype(float)
    for _ in range(8):  # a bin cannot fill more than one band, so its excess goes to the others
        shares = np.minimum(shares * (count / shares.sum()), 1)
    band_of_bin = np.ceil(np.cumsum(shares))
    return BinGroups(np.r_[0, np.flatnonzero(np.diff(band_of_bin)) + 1, len(spectrum)])
