"""What tells sources apart in one cell of a spectrogram: its harmonicity and stereo position.

A cell is one frame of one *row*, which is a group of neighbouring bins.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from workbench.core.arrays import Complexes, Floats, Integers

_FLOOR = 1e-6  # of the mean power; the cues of fainter cells fade to those of silence


def sum_into_rows(values: Floats, row_edges: Integers) -> Floats:
    """Add up (..., bins) to (..., rows). `row_edges` are in bins, from 0 to their number."""
    singles = int(np.count_nonzero(row_edges == np.arange(len(row_edges)))) - 1
    wide = np.add.reduceat(values, row_edges[singles:-1], axis=-1)  # slow, so only where needed
    return np.concatenate([values[..., :singles], wide], axis=-1)


def power_and_cues(spectra: Complexes, row_edges: Integers) -> tuple[Floats, Floats]:
    """Each cell's power (frames, rows) and cues (cues, frames, rows). They ignore the level.

    `spectra` is (channels, frames, bins). Only stereo has the cues from 4 on.

    0    the level over that of the neighbouring frames, which is high in an attack
    1    the same, averaged over neighbouring rows, which is high in a broadband hit
    2    the level over that of the neighbouring rows, which is high in a partial
    3    the same, averaged over a second, which is high in a held note
    4-6  the pan from -1 (right) to 1 (left), its size, and the side's share of the amplitude
    7-9  the same three, over five frames
    """
    peak = max(float(np.abs(spectra.view(np.float32)).max()), 1e-30)
    spectra = spectra * np.float32(1 / peak)
    powers = sum_into_rows(spectra.real**2 + spectra.imag**2, row_edges)
    power = powers.sum(axis=0)
    floor = np.float32(_FLOOR * power.mean() + 1e-20)

    level = 0.5 * np.log((power + floor) / np.diff(row_edges).astype(np.float32))
    attack, held = level - _over_frames(level, 11), _over_frames(level, 45)
    cues = [
        attack,
        _over_rows(attack, 17),
        level - _over_rows(level, 9),
        held - _over_rows(held, 9),
    ]
    if len(spectra) == 2:
        side = spectra[0] - spectra[1]
        side_power = 0.5 * sum_into_rows(side.real**2 + side.imag**2, row_edges)
        terms = np.array([powers[0] - powers[1], side_power, power])
        for difference, width, total in (terms, _over_frames(terms, 5)):
            pan, side_share = np.array([difference, width]) / (np.abs(total) + floor)
            cues += [pan, np.abs(pan), np.sqrt(np.abs(side_share))]
    return power * np.float64(peak**2), np.array(cues)


def pan_of(cues: Floats) -> Floats | None:
    return cues[4] if len(cues) > 4 else None


def _over_frames(values: Floats, count: int) -> Floats:
    return uniform_filter1d(values, count, axis=-2)


def _over_rows(values: Floats, count: int) -> Floats:
    return uniform_filter1d(values, count, axis=-1)
