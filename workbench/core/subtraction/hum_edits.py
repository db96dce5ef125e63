"""Finding where hum starts, stops or jumps in phase, as it does at an edit."""

import numpy as np

from workbench.core.arrays import Complexes, Floats
from workbench.core.signal import Signal
from workbench.core.subtraction.hum import HumPiece
from workbench.core.subtraction.smoothing import power_of

_SIDE = 25  # frames: the second before a moment is compared with the second after it
_LINES = 16
_DRIFTS = np.linspace(-0.2, 0.2, 21)  # radians of the fundamental in that time, which are no jump
_LEAST_CHANGE = 0.4  # 0 is steady hum, and 1 is hum that starts, or jumps by a random phase


def find_edits(values: Complexes, noise: Floats) -> list[int]:
    """The frames at which the harmonics' `(channels, harmonics, frames)` values change at once."""
    count = values.shape[2]
    harmonics = np.tile(np.arange(1, values.shape[1] + 1), len(values))
    values, noise = values.reshape(-1, count), noise.reshape(-1, count)
    sums = np.pad(np.stack([values / noise, 1 / noise]), ((0, 0), (0, 0), (1, 0)))
    sums = sums.cumsum(axis=2, dtype=complex)
    frames = np.arange(count)

    def mean(first: int, last: int) -> tuple[Complexes, Floats]:
        """Over those frames from each one, with its variance."""
        total, weight = (
            sums[..., (frames + last).clip(0, count)] - sums[..., (frames + first).clip(0, count)]
        )
        variance = 1 / (weight.real + 1e-30)
        return total * variance, variance

    (left, left_noise), (right, right_noise) = mean(-_SIDE, -1), mean(2, _SIDE + 1)
    strength = np.log1p(power_of(right) / right_noise).mean(axis=1)
    best = np.argsort(-strength / harmonics**0.25)[:_LINES]
    left, right, variance = left[best], right[best], (left_noise + right_noise)[best]
    values, noise = values[best], noise[best]
    energy = power_of(left) + power_of(right)
    trust = np.clip(energy / variance - 6, 0, 30) / 30
    turns = np.exp(1j * np.outer(_DRIFTS, harmonics[best]))
    alike = (turns @ (2 * trust * left * right.conj() / (energy + 1e-30))).real.max(axis=0)
    change = (trust.sum(axis=0) - alike) / (trust.sum(axis=0) + 0.7)
    change[:6] = change[-6:] = 0

    edits: list[int] = []
    while change.max() > _LEAST_CHANGE:
        peak = frame = int(change.argmax())
        for _ in range(2):
            near = slice(max(frame - _SIDE, 3), min(frame + _SIDE, count - 3))
            early, late = (
                np.log(power_of(values[:, near] - side[:, frame, None]) + noise[:, near])
                for side in (left, right)
            )
            frame = near.start + int((trust[:, peak] @ (early - late)).cumsum().argmin())
        if all(abs(frame - other) > 8 for other in edits):
            edits.append(frame)
        change[max(min(peak, frame) - _SIDE // 2, 0) : max(peak, frame) + _SIDE // 2] = 0
    return sorted(edits)


def place_edit(
    signal: Signal, before: HumPiece | None, after: HumPiece | None, start: int, stop: int
) -> int:
    """The sample in a span up to which one piece explains the audio, and from which the other."""
    samples = signal.read(start, stop)
    early, late = (
        np.square(samples - piece.samples(start, stop) if piece else samples, dtype=float).sum(1)
        for piece in (before, after)
    )
    width = min(signal.rate // 100, stop - start)
    local = np.convolve(np.minimum(early, late), np.ones(width), "same")
    return start + int(((early - late) / (local + 1e-4 * local.mean() + 1e-30)).cumsum().argmin())
