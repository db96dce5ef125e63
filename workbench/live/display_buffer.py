"""The pictures of live mode. The audio thread collects their data, and they are made on request."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Bytes, Floats
from workbench.core.denoising.frames import BandFrames
from workbench.core.denoising.separator import FrameOutput, Separator
from workbench.methods.denoising.atom_tracker import AtomTracker
from workbench.methods.denoising.pictures import AtomSnapshot, FrameTrace, still_buffered

FRAMES = 320  # about 5 s
_RANGE_DB = 65
_SNAPSHOT_FRAMES = 4


@dataclass(frozen=True, eq=False)
class LiveSnapshot:
    atoms: AtomSnapshot
    trace: FrameTrace  # its last frame is at 0 s
    spectrograms: Bytes  # (3, rows, FRAMES) on one scale: the input, the target, what is removed


class LiveDisplayBuffer:
    def __init__(self, separator: Separator) -> None:
        self._separator, self._tracker = separator, AtomTracker(separator)
        self._initial = self._tracker.shades(separator.initial_atoms)
        # A ring buffer of the input's magnitudes and the target's masks.
        self._spectra = np.zeros((2, FRAMES, separator.bands.count), np.float32)
        self._noise_distance, self._learned = np.full(FRAMES, np.nan), np.zeros(FRAMES, bool)
        self._levels: deque[Bytes] = deque(maxlen=3)
        self._frames = 0
        self._latest_atoms = self._tracker.snapshot(), self._tracker.shown

    def add(self, frames: BandFrames, output: FrameOutput) -> None:
        """Add one frame, with the separator's output for it."""
        slot = self._frames % FRAMES
        self._spectra[:, slot] = frames.magnitudes[0], output.masks[0]
        self._noise_distance[slot], self._learned[slot] = (
            output.noise_distance[0],
            output.learned[0],
        )
        if slot % _SNAPSHOT_FRAMES == 0:
            self._latest_atoms = self._tracker.snapshot(), self._tracker.shown
        self._levels.append(self._tracker.activation_levels(output)[0])
        self._frames += 1

    def snapshot(self, kept: float) -> LiveSnapshot:
        """`kept` is the share of the noise that stays in the target."""
        separator, (target, shown) = self._separator, self._latest_atoms
        bands, order = separator.bands, (np.arange(FRAMES) + self._frames) % FRAMES
        noise, activation_levels = (
            self._tracker.shades(separator.noise_atoms),
            list(self._levels.copy()),
        )
        highest = np.zeros(len(shown) + len(noise), np.uint8)
        for each in activation_levels:
            if len(each) == len(highest):  # unless the noise has just been learned again
                highest = np.maximum(highest, each)
        atoms = AtomSnapshot(
            bands.frequencies,
            target,
            self._initial[shown],
            shown,
            noise,
            highest[: len(shown)],
            highest[len(shown) :],
        )
        learned = self._learned[order]
        trace = FrameTrace(
            (1 - FRAMES) * bands.frame_seconds,
            bands.frame_seconds,
            self._noise_distance[order],
            separator.threshold,
            learned,
            still_buffered(learned, separator.buffer_frames),
        )
        mixture = bands.densities(self._spectra[0, order])
        removed = mixture * (1 - self._spectra[1, order, : mixture.shape[1]]) * np.float32(1 - kept)
        return LiveSnapshot(
            atoms, trace, _decibel_shades(np.stack([mixture.T, (mixture - removed).T, removed.T]))
        )


def _decibel_shades(magnitudes: Floats) -> Bytes:
    decibels = 20 * np.log10(magnitudes / max(magnitudes[0].max(), 1e-3) + np.float32(1e-6))
    return np.clip(255 + decibels * (255 / _RANGE_DB), 0, 255).astype(np.uint8)
