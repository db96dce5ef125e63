"""Finding the spans in which only the noise sounds."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from workbench.core.arrays import Booleans, Floats

_SHORTEST = 6  # frames
_MARGIN = 3  # frames kept clear of the target on either side
_FAINT = 0.01  # of the target's mean energy
_CONSONANTS = 15  # frames: how far from its vowel a word may reach


def runs(flags: Booleans) -> list[tuple[int, int]]:
    """The ranges over which `flags` is true."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def pauses(energies: Floats, usable: Booleans) -> Booleans:
    """The usable frames in which the target, whose energy is given, is absent.

    If it never stops, they are those in which it is weakest: about a twelfth of all.
    """
    nearby = maximum_filter1d(energies, 2 * _MARGIN + 1)
    wanted = min(max(usable.sum() / 12, 3 * _SHORTEST), usable.sum())
    found = np.zeros(len(energies), bool)
    for limit in np.percentile(nearby[usable], range(4, 101, 2)):
        for first, last in runs(usable & (nearby <= max(limit, _FAINT * energies.mean()))):
            found[first:last] = last - first >= _SHORTEST
        if found.sum() >= wanted:
            break
    return found


def voiceless(low_energies: Floats, usable: Booleans) -> Booleans:
    """The usable frames that are far from any vowel, given the energy where a voice's pitch lies.

    Whatever sounds there, however loud, is not speech.
    """
    nearby = maximum_filter1d(low_energies, 2 * _CONSONANTS + 1)
    found = usable & (nearby <= _FAINT * low_energies.mean())
    for first, last in runs(found):
        found[first:last] = last - first >= _SHORTEST
    return found
