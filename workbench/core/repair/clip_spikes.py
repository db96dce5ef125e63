"""Finding a clip level as a spike at the upper end of a histogram.

It needs many clipped peaks, but none of them has to be flat: lossy coding may have smeared them,
or each may be a sample or two wide.
"""

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.repair.runs import spans_of

_FAINTEST_SPIKE = 1.5


def spike_level(x: Floats) -> float:
    """The level at which the tops of `x`, which swings about zero, are cut off; or infinity."""
    positive = np.sort(x[x > 0])
    if len(positive) < 3:
        return np.inf
    top = float(positive[-1 - len(positive) // 2000])
    gaps = np.diff(positive[positive.searchsorted(np.float32(top / 2), "right") :])
    quantum = float(gaps[gaps > 0].min(initial=np.inf))  # the step of quantisation, near the top
    exact, smeared = _exact_level(x, positive, quantum), _smeared_level(x, positive, top, quantum)
    held, near = len(positive) - positive.searchsorted(np.array([exact, smeared], np.float32))
    return smeared if near > 1.05 * held + 10 else exact


def _exact_level(x: Floats, positive: Floats, quantum: float) -> float:
    """A value that many neighbouring samples hold and few exceed, or infinity."""
    held = np.unique(x[1:][(x[1:] == x[:-1]) & (x[1:] > 0)])
    below, through = (positive.searchsorted(held, side) for side in ("left", "right"))
    counts = np.where(len(positive) - through <= (through - below) / 2, through - below, 0)
    if not counts.any():
        return np.inf
    level, count, first = (each[counts.argmax()] for each in (held, counts, below))
    if first == 0:  # a square wave, or else dither on silence
        return float(level) if np.mean(np.abs(x) == level) > 0.9 else np.inf
    lower = positive[max(first - 2 * count - 64, 0) : first]
    lower_counts = np.unique(lower, return_counts=True)[1]
    usual = lower_counts[-8:].mean()
    flats = spans_of(x == level)
    widths = flats[:, 1] - flats[:, 0]
    if count >= 8 * usual and len(lower_counts) >= 8 and (widths > 1).sum() > 1:
        return float(level)
    # A round top that quantisation has flattened is entered by a step or two, not at a corner.
    entries = level - x[flats[widths > 2, 0] - 1]
    cornered = len(entries) and np.median(entries) > 5 * quantum and count >= 2.5 * usual
    return float(level) if cornered else np.inf


def _smeared_level(x: Floats, positive: Floats, top: float, quantum: float) -> float:
    """The lower edge of a spike that dither or lossy coding has widened.

    Any steady tone also lingers near its peak. But its histogram is at most 2.4 times as high
    there as just below, and goes on falling further down, where that of clipped music rises.
    """
    best, level, counts = _FAINTEST_SPIKE, np.inf, np.zeros(2)
    for width in top * 2.0 ** np.arange(-14, -2.9, 0.5):
        if width < 3 * quantum:
            continue
        # Windows are tried around the highest samples, however few or many of those are clipped.
        ranks = np.unique(np.geomspace(10, len(positive), 200).astype(int).clip(1, len(positive)))
        centres = positive[-ranks]
        edges = centres + width * np.array([-3.5, -1.5, -0.5, 0.5])[:, None]
        under = positive.searchsorted(edges.astype(np.float32))
        further, inner, spike = np.diff(under, axis=0)
        ratios = _prominence(spike, inner)
        plausible = (edges[0] > 0) & (len(positive) - under[3] <= spike / 3)
        plausible &= (ratios > 6) | ((further >= 1.8 * inner) & (width > top / 256))
        ratios *= plausible
        if ratios.max() > best:
            k = ratios.argmax()
            best, level, counts = ratios[k], edges[2, k], np.array([spike[k], inner[k]])
    flats = spans_of(x >= level)
    widths = flats[:, 1] - flats[:, 0]
    if not 0 < widths.sum() < 0.42 * len(x):  # the ripples on a square wave are no smeared level
        return np.inf
    # In a loop the same few peaks recur, and their repeats are no evidence.
    neighbours = x.take(flats[:, [0, 0, 1]] + np.array([-2, -1, 0]), mode="clip")
    distinct_share = len(np.unique(neighbours @ np.array([1, np.e, np.pi]))) / len(flats)
    if _prominence(*(distinct_share * counts)) < _FAINTEST_SPIKE:
        return np.inf
    narrow, wide = np.percentile(widths, (20, 95))
    if wide > 1.2 * narrow + 1:
        return float(level)
    # Tops that are all alike are a steady tone's, whose histogram is a comb: look for corners.
    outside, inside = x[flats[:, 0] - 1], x[flats[:, 0]]
    sharpness = (inside - outside) * widths / (max(top, level) - outside + quantum)
    return float(level) if np.median(sharpness) > 10 else np.inf


def _prominence(spike: Array, inner: Array) -> Floats:
    """The ratio of two counts, with the lower one raised by three standard deviations."""
    return spike / (inner + 3 * np.sqrt(inner) + 10)
