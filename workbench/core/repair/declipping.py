"""What declipping needs besides its model: the severity, the DC offset, and a limit on peaks."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import kernel
from workbench.core.repair.runs import samples_of

MAX_SEVERITY = 0.96  # from this `severity` on, too few samples are left to rebuild from
_STRAIGHT = 0.1  # the most by which the slopes along a ramp differ


def dc_offset(samples: Floats, rate: int) -> Floats:
    """The DC offset of `samples` (frames, channels), about which they are rebuilt.

    It is one value for each channel, unless takes with different offsets were joined.
    """
    series, size = np.ascontiguousarray(samples.T), min(rate // 10, len(samples))
    means = series[:, : len(samples) // size * size].reshape(len(series), -1, size).mean(axis=2)
    means = np.median(sliding_window_view(np.pad(means, ((0, 0), (2, 2)), "edge"), 5, 1), axis=2)
    if (np.ptp(means, axis=1) <= 0.5 * series.std(axis=1)).all():
        return series.mean(axis=1)
    return means.T[np.minimum(np.arange(len(samples)) // size, means.shape[1] - 1)]


def severity(runs: Integers, rate: int) -> float:
    """The share of samples that are clipped in the 50 ms around a clipped one, on average."""
    cell = max(rate // 20, 1)
    frames, channels = samples_of(runs)
    counts = np.bincount(frames // cell * (channels.max() + 1) + channels).astype(float)
    return float(counts @ counts / counts.sum()) / cell


@kernel
def limit_to_ramps(filled: Floats, samples: Floats, runs: Integers) -> None:
    """Keep each rebuilt peak under any straight ramp that leads into it, as in a sawtooth.

    The sparse models cannot represent such a wave's jump, and would ring far above it.
    """
    for start, stop, channel in runs:
        x, y, step = samples[:, channel], filled[:, channel], (stop - start) // 4
        if step < 4 or start < 4 * step + 1 or stop + 4 * step >= len(x):
            continue
        for edge, inwards in ((start - 1, 1), (stop, -1)):
            rise, straight = (x[edge] - x[edge - inwards * 4 * step]) / 4, True
            for k in range(4):
                own = x[edge - inwards * k * step] - x[edge - inwards * (k + 1) * step]
                straight &= abs(own - rise) < _STRAIGHT * abs(rise)
            for n in range(start, stop if straight else start):
                room = 1.1 * rise * abs(n - edge) / step
                if (y[n] - x[n]) / room > 1:
                    y[n] = x[n] + room
