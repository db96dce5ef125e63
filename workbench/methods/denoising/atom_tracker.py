"""Turning a separator's state into pictures, on a file or live."""

import numpy as np

from workbench.core.arrays import Bytes, Floats
from workbench.core.denoising.separator import FrameOutput, Separator
from workbench.methods.denoising.pictures import RANGE_DB

_PEAK_SECONDS = 2.0
_DIMMEST = 0.25  # a source below this share of the other's level is drawn dimmer


class AtomTracker:
    """Scales atoms and activations to bytes."""

    def __init__(self, separator: Separator) -> None:
        self._bands, self._peaks = separator.bands, np.zeros(2)

    def shades(self, atoms: Floats) -> Bytes:
        """The atoms on a decibel scale, from 0 at `RANGE_DB` below each one's peak to 255 at it."""
        spectra = self._bands.densities(atoms)
        decibels = 20 * np.log10(spectra / (spectra.max(axis=1, keepdims=True) + 1e-30) + 1e-9)
        return np.clip(255 + decibels * (255 / RANGE_DB), 0, 255).astype(np.uint8)

    def activation_levels(self, output: FrameOutput) -> Bytes:
        """(frames, target atoms + noise atoms), relative to each source's recent peak."""
        sides = output.target_activations, output.noise_activations
        self._peaks *= np.exp(-len(output.masks) * self._bands.frame_seconds / _PEAK_SECONDS)
        self._peaks = np.maximum(self._peaks, [side.max(initial=1e-300) for side in sides])
        scales = np.maximum(self._peaks, _DIMMEST * self._peaks.max())
        shares = np.hstack([side / scale for side, scale in zip(sides, scales, strict=True)])
        return (255 * np.sqrt(shares)).astype(np.uint8)
