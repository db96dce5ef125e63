"""Turning a separator's state into pictures, on a file or live."""

import numpy as np

from workbench.core.arrays import Bytes, Floats, Integers
from workbench.core.denoising.separator import FrameOutput, Separator
from workbench.methods.denoising.pictures import RANGE_DB

_ALL_FIT = 64  # with more target atoms than this, only the twelve most active are shown
_ACTIVITY_SECONDS = 1.5
_PEAK_SECONDS = 2.0
_DIMMEST = 0.25  # a source below this share of the other's level is drawn dimmer
_HYSTERESIS = 1.5  # a shown atom stays until another is this many times as active


class AtomTracker:
    """Chooses which of the target's atoms to show, and scales atoms and activations to bytes."""

    def __init__(self, separator: Separator) -> None:
        self._separator, count = separator, len(separator.target_atoms)
        self.shown: Integers = np.arange(count if count <= _ALL_FIT else 12)
        self._activity, self._peaks = np.zeros(count), np.zeros(2)

    def shades(self, atoms: Floats) -> Bytes:
        """The atoms on a decibel scale, from 0 at `RANGE_DB` below each one's peak to 255 at it."""
        bands = self._separator.bands
        spectra = bands.densities(np.pad(atoms, ((0, 0), (0, bands.count - atoms.shape[1]))))
        decibels = 20 * np.log10(spectra / spectra.max(axis=1, keepdims=True) + 1e-9)
        return np.clip(255 + decibels * (255 / RANGE_DB), 0, 255).astype(np.uint8)

    def snapshot(self) -> Bytes:
        """The target's most active atoms. One that stays in `shown` keeps its position there."""
        scores = self._activity.copy()
        scores[self.shown] = scores[self.shown] * _HYSTERESIS + 1e-300
        best, shown = np.argsort(-scores)[: len(self.shown)].tolist(), self.shown.tolist()
        newcomers = (atom for atom in best if atom not in shown)
        self.shown = np.array([atom if atom in best else next(newcomers) for atom in shown], int)
        return self.shades(self._separator.target_atoms[self.shown])

    def activation_levels(self, output: FrameOutput) -> Bytes:
        """(frames, shown atoms + noise atoms), relative to each source's recent peak activation."""
        seconds = len(output.masks) * self._separator.bands.frame_seconds
        self._activity *= np.exp(-seconds / _ACTIVITY_SECONDS)
        self._activity += output.target_activations.sum(axis=0)
        sides = output.target_activations[:, self.shown], output.noise_activations
        self._peaks *= np.exp(-seconds / _PEAK_SECONDS)
        self._peaks = np.maximum(self._peaks, [side.max(initial=1e-300) for side in sides])
        scales = np.maximum(self._peaks, _DIMMEST * self._peaks.max())
        shares = np.hstack([side / scale for side, scale in zip(sides, scales, strict=True)])
        return (255 * np.sqrt(shares)).astype(np.uint8)
