"""The pictures of live mode. The audio thread collects their data, and they are made on request."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Bytes, Floats
from workbench.methods.denoising.pictures import AtomSnapshot, FrameTrace, still_buffered

FRAMES = 320  # about 5 s
_RANGE_DB = 65


@dataclass(frozen=True, eq=False)
class LiveSnapshot:
    atoms: AtomSnapshot | None
    trace: FrameTrace  # its last frame is at 0 s
    frequencies: Floats  # (rows,)
    spectrograms: Bytes  # (3, rows, FRAMES) on one scale: the input, the target, what is removed


class RecentFrames:
    def __init__(self, frequencies: Floats, frame_seconds: float) -> None:
        self._frequencies, self._frame_seconds = frequencies, frame_seconds
        # A ring buffer of the input's magnitudes and the target's masks.
        self._spectra = np.zeros((2, FRAMES, len(frequencies)), np.float32)
        self._noise_distance, self._learned = np.full(FRAMES, np.nan), np.zeros(FRAMES, bool)
        self._frames = 0
        self.levels: deque[Bytes] = deque(maxlen=3)  # of the activations, in the last frames

    def add(
        self, magnitudes: Floats, mask: Floats, noise_distance: float, learned: bool = False
    ) -> None:
        slot, rows = self._frames % FRAMES, len(self._frequencies)
        self._spectra[:, slot] = magnitudes[:rows], mask[:rows]
        self._noise_distance[slot], self._learned[slot] = noise_distance, learned
        self._frames += 1

    def snapshot(
        self,
        kept: float,
        atoms: AtomSnapshot | None = None,
        threshold: float | None = None,
        buffer_frames: int = 0,
    ) -> LiveSnapshot:
        order = (np.arange(FRAMES) + self._frames) % FRAMES
        learned = self._learned[order]
        trace = FrameTrace(
            (1 - FRAMES) * self._frame_seconds,
            self._frame_seconds,
            self._noise_distance[order],
            threshold,
            learned,
            still_buffered(learned, buffer_frames),
        )
        mixture, masks = self._spectra[:, order]
        removed = mixture * (1 - masks) * np.float32(1 - kept)
        shades = _decibel_shades(np.stack([mixture.T, (mixture - removed).T, removed.T]))
        return LiveSnapshot(atoms, trace, self._frequencies, shades)


def _decibel_shades(magnitudes: Floats) -> Bytes:
    decibels = 20 * np.log10(magnitudes / max(magnitudes[0].max(), 1e-3) + np.float32(1e-6))
    return np.clip(255 + decibels * (255 / _RANGE_DB), 0, 255).astype(np.uint8)
