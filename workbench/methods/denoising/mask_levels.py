"""From a stored mask of the target to the masks of outputs, and to the spectrogram's colours."""

import numpy as np

from workbench.core.arrays import Array, Floats, Integers
from workbench.core.display.pooling import pool
from workbench.methods.denoising.family import NOISE, TARGET

_PROBES = 4  # frames sampled for the colour of each column, however many it spans


def weighted_mask(row: Floats, mask: Array, kept: float) -> Floats:
    """The mask for one row of weights. `mask` runs to 255, and `kept` of the noise stays."""
    removed = (255 - mask) * np.float32((1 - kept) / 255)
    return row[TARGET] + (row[NOISE] - row[TARGET]) * removed


def probed_frames(times: Floats, frame_seconds: float, count: int) -> Integers:
    """(columns, probes): a few frames between each two of the `times`."""
    probes = times[:-1, None] + np.diff(times)[:, None] * (np.arange(_PROBES) + 0.5) / _PROBES
    return np.clip(np.rint(probes / frame_seconds), 0, count - 1).astype(int)


def mask_levels(
    weights: Floats, mask: Floats, kept: float, centres: Floats, bands: Floats
) -> Floats:
    """`Result.levels` for a `mask` (columns, bands) whose bands lie at these `centres`."""
    mask = pool(mask[:, : len(centres)].T, np.interp(bands, centres, range(len(centres))))
    return np.array([weighted_mask(row, mask, kept) for row in weights], np.float32)
