"""Finding the spans in which only the noise sounds."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Booleans, Floats
from workbench.core.repair.runs import spans_of

_SHORTEST = 6  # frames
_MARGIN = 3  # a pause stays this many frames away from the target
_FAINT = 0.01  # below this share of its mean energy, the target counts as absent


def _greatest_within(values: Floats, reach: int) -> Floats:
    return sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1).max(axis=1)


def pauses(energies: Floats, usable: Booleans) -> Booleans:
    """Which `usable` frames are pauses, given the target's energy in each frame.

    If the target never stops, the frames in which it is weakest are taken: about a twelfth of all.
    """
    nearby = _greatest_within(energies, _MARGIN)
    wanted = min(max(usable.sum() / 12, 3 * _SHORTEST), usable.sum())
    found = np.zeros(len(energies), bool)
    for limit in np.percentile(nearby[usable], range(4, 101, 2)):
        for first, last in spans_of(usable & (nearby <= max(limit, _FAINT * energies.mean()))):
            found[first:last] = last - first >= _SHORTEST
        if found.sum() >= wanted:
            break
    return found
