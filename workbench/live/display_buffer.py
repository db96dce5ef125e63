"""The pictures of live mode, gathered on the audio thread and made on request."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Bytes, Floats
from workbench.core.denoising.frames import Frames
from workbench.core.denoising.separator import Separator, Verdict
from workbench.methods.denoising.atom_tracker import AtomTracker
from workbench.methods.denoising.pictures import Moment, Trace, still_buffered

FRAMES = 320  # about 5 s
_RANGE_DB = 65
_SNAPSHOT_FRAMES = 4


@dataclass(frozen=True, eq=False)
class LiveSnapshot:
    moment: Moment
    trace: Trace  # its last frame is at 0 s
    spectrograms: Bytes  # (3, rows, FRAMES) on one scale: the input, the target, what is removed


class LiveDisplayBuffer:
    def __init__(self, separator: Separator) -> None:
        self._separator, self._watcher = separator, AtomTracker(separator)
        self._first = self._watcher.drawn(separator.first_atoms)
        # The input and the target's share of it, written round and round.
        self._spectra = np.zeros((2, FRAMES, separator.bands.count), np.float32)
        self._gauge, self._learned = np.full(FRAMES, np.nan), np.zeros(FRAMES, bool)
        self._lights: deque[Bytes] = deque(maxlen=3)
        self._frames = 0
        self._snapshot = self._watcher.snapshot(), self._watcher.shown

    def see(self, frames: Frames, verdict: Verdict) -> None:
        """One frame."""
        slot = self._frames % FRAMES
        self._spectra[:, slot] = frames.magnitudes[0], verdict.masks[0]
        self._gauge[slot], self._learned[slot] = verdict.gauge[0], verdict.learned[0]
        if slot % _SNAPSHOT_FRAMES == 0:
            self._snapshot = self._watcher.snapshot(), self._watcher.shown
        self._lights.append(self._watcher.lights(verdict)[0])
        self._frames += 1

    def sight(self, kept: float) -> LiveSnapshot:
        """`kept` is the share of the noise that stays in the target."""
        separator, (target, shown) = self._separator, self._snapshot
        bands, order = separator.bands, (np.arange(FRAMES) + self._frames) % FRAMES
        noise, lights = self._watcher.drawn(separator.noise_atoms), list(self._lights.copy())
        light = np.zeros(len(shown) + len(noise), np.uint8)
        for each in lights:
            if len(each) == len(light):  # unless the noise has just been learned again
                light = np.maximum(light, each)
        moment = Moment(
            bands.frequencies,
            target,
            self._first[shown],
            shown,
            noise,
            light[: len(shown)],
            light[len(shown) :],
        )
        learned = self._learned[order]
        trace = Trace(
            (1 - FRAMES) * bands.frame_seconds,
            bands.frame_seconds,
            self._gauge[order],
            separator.threshold,
            learned,
            still_buffered(learned, separator.buffer_frames),
        )
        heard = bands.densities(self._spectra[0, order])
        removed = heard * (1 - self._spectra[1, order, : heard.shape[1]]) * np.float32(1 - kept)
        return LiveSnapshot(
            moment, trace, _shades(np.stack([heard.T, (heard - removed).T, removed.T]))
        )


def _shades(magnitudes: Floats) -> Bytes:
    decibels = 20 * np.log10(magnitudes / max(magnitudes[0].max(), 1e-3) + np.float32(1e-6))
    return np.clip(255 + decibels * (255 / _RANGE_DB), 0, 255).astype(np.uint8)
