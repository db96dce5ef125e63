"""A ready-made result and fit for any method that computes one mask for each of its sources."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import replace
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Bytes, Floats
from workbench.core.display.pooling import pool
from workbench.core.signal import Signal
from workbench.core.steps import Steps, relay
from workbench.core.stft import Stft
from workbench.core.threads import parallel_stream, spans
from workbench.methods.correction.learning import STAGE, learn_correction
from workbench.methods.method import Job, Outcome, Progress, Solving, staged
from workbench.methods.parameters import Parameters
from workbench.methods.ratio_masks import RatioMaskResult
from workbench.methods.result import Description

_FRAMES_AT_ONCE = 512


class StoredMasks(RatioMaskResult):
    """Stores each component's mask, with one byte per cell: (frames, components, bins)."""

    kind = "masks"

    def __init__(self, signal: Signal, stft: Stft, masks: Bytes, energies: Floats) -> None:
        super().__init__(signal, stft, len(energies))
        if masks.shape != (stft.frame_count(signal.frames), len(energies), stft.bins):
            raise ValueError("the masks do not fit the audio")
        self.masks, self.energies = masks, energies

    def model(self, weights: Floats, first: int, last: int) -> Floats:
        return weights @ self.masks[first:last].astype(np.float32)

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        centres = (times[1:] + times[:-1]) / 2 * self.signal.rate / self.stft.hop
        masks = self.masks[np.clip(np.rint(centres).astype(int), 0, len(self.masks) - 1)]
        edges = bands * self.stft.size / self.signal.rate
        return np.stack([pool((row @ masks.astype(np.float32)).T, edges) for row in weights])

    def _describe(self) -> tuple[Description, ...]:
        shares = (self.energies + 1e-300) / (self.energies + 1e-300).sum()
        return tuple(Description("", share) for share in shares.tolist())

    def arrays(self) -> dict[str, Array]:
        stft = np.array([self.stft.size, self.stft.hop])
        return {
            "masks": self.masks,
            "energies": self.energies,
            "stft": stft,
            **self.correction_arrays(),
        }

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        result = cls(signal, Stft(*arrays["stft"].tolist()), arrays["masks"], arrays["energies"])
        return result.with_stored_correction(arrays)


def fit_masks(
    job: Job[Parameters], stft: Stft, estimate: Callable[[Floats], Floats], context: int = 0
) -> Solving:
    """Compute the masks stretch by stretch, with `context` extra frames on each side.

    `estimate` turns magnitudes (bins, frames) into levels (sources, bins, frames), one for each of
    the method's `sources`. A source's mask is its share of their sum.
    """
    frames = stft.frame_count(job.signal.frames)

    def levels_in(start: int, stop: int) -> tuple[Floats, Floats]:
        first, last = max(start - context, 0), min(stop + context, frames)
        magnitudes = stft.magnitudes(job.signal, first, last)
        inner = slice(start - first, stop - first)
        return estimate(magnitudes)[:, :, inner], magnitudes[:, inner]

    return corrected_masks(job, staged(store_masks(job, stft, levels_in), "Separating", 0, 1))


def corrected_masks(
    job: Job[Parameters], computing: Generator[Progress, None, StoredMasks]
) -> Solving:
    """Fit the masks to the hints. `computing` is not started if the last fit's masks still hold."""
    previous, computed = job.previous, 0.5 if job.hints else 1.0
    if previous and not previous.extend:
        assert isinstance(previous.result, StoredMasks)
        result = previous.result.with_correction(None)
    else:
        result = yield from relay(computing, lambda p: replace(p, fraction=computed * p.fraction))
    owners = job.owners_of(result.components)
    correction = yield from staged(learn_correction(job, result, owners), STAGE, computed, 1)
    return Outcome(result.with_correction(correction), owners)


def store_masks(
    job: Job[Parameters], stft: Stft, levels_in: Callable[[int, int], tuple[Floats, Floats]]
) -> Steps[StoredMasks]:
    """`levels_in(first, last)` gives the sources' levels and the magnitudes in those frames."""
    frames = stft.frame_count(job.signal.frames)

    def masks_of(span: tuple[int, int]) -> tuple[Floats, Floats]:
        levels, magnitudes = levels_in(*span)
        levels = levels + np.float32(1e-30)
        shares = levels / levels.sum(axis=0)
        return shares, np.square(shares * magnitudes, dtype=float).sum(axis=(1, 2))

    count = len(masks_of((0, 1))[0])
    masks, energies = job.allocate((frames, count, stft.bins), np.uint8), np.zeros(count)
    for done, span, (shares, energy) in parallel_stream(
        masks_of, spans(0, frames, _FRAMES_AT_ONCE)
    ):
        masks[slice(*span)] = np.rint(255 * shares.transpose(2, 0, 1))
        energies += energy
        yield done
    return StoredMasks(job.signal, stft, masks, energies)
