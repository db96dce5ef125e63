"""SRP-PHAT: steered response power with the phase transform (DiBiase 2000). It ignores walls."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import scipy.fft

from workbench.core.arrays import Floats
from workbench.core.waves.plate import Cell, Plate
from workbench.core.waves.scenes import in_band

_OVERSAMPLING = 4


def srp_phat(plate: Plate, microphones: Sequence[Cell], y: Floats) -> Floats:
    """A map (rows, columns) of the microphone pairs' mean GCC-PHAT at each cell's direct delays."""
    size, (rows, columns) = 2 * len(y), np.indices(plate.shape, np.float32)
    spectra, band = scipy.fft.rfft(y.T, size), in_band(size)
    phases = spectra / (np.abs(spectra) + 1e-30) * band
    ticks = _OVERSAMPLING / plate.courant
    delays = [ticks * np.hypot(rows - row, columns - column) for row, column in microphones]
    scores, pairs = np.zeros(plate.shape), list(combinations(range(len(microphones)), 2))
    for a, b in pairs:
        correlation = scipy.fft.irfft(phases[a] * phases[b].conj(), _OVERSAMPLING * size)
        scores += correlation.take(np.rint(delays[a] - delays[b]).astype(int), mode="wrap")
    scores *= _OVERSAMPLING * size / (2 * band.sum() * len(pairs))
    return np.where(plate.free, scores, -1)
