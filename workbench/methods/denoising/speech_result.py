"""The result of `denoise`: each channel's mask, with one byte for each band of each frame."""

from collections.abc import Mapping
from copy import copy
from functools import partial
from typing import Self

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array, Bytes, Floats
from workbench.core.denoising.reduction import kept_share
from workbench.core.signal import Signal
from workbench.core.speech.frames import BANDS, Synthesis, band_frequencies, hop_at, window
from workbench.core.speech.gains import apply_gains
from workbench.methods.denoising.family import NOISE, TARGET, DenoisingParameters
from workbench.methods.denoising.mask_levels import mask_levels, probed_frames
from workbench.methods.pictures import Factors
from workbench.methods.result import Description, MaskSet, Result, Shaping

_HOPS_IN_A_BLOCK = 64


def frame_count(signal: Signal) -> int:
    return -(-signal.frames // hop_at(signal.rate)) + 1


def read_mirrored(signal: Signal, start: int, stop: int) -> Floats:
    """Any span, with the signal mirrored at its ends, which would otherwise look like clicks."""
    if start >= 0 and stop <= signal.frames:
        return signal.read(start, stop)
    at = np.arange(start, stop) % (2 * signal.frames)
    at = np.minimum(at, 2 * signal.frames - 1 - at)
    return signal.read(int(at.min()), int(at.max()) + 1)[at - at.min()]


def packed(masks: Floats) -> Bytes:
    """`(channels, frames, BANDS)` as a result holds them, with the frames first.

    Each channel has its difference from the one before, modulo 256. So a mask that channels share
    takes room in a session only once.
    """
    levels = np.rint(255 * masks).astype(np.uint8)
    return np.diff(levels, axis=0, prepend=np.uint8(0)).swapaxes(0, 1)


def unpacked(masks: Bytes) -> Bytes:
    """Each channel's own levels, from `(..., channels, BANDS)` that are `packed`."""
    return masks.cumsum(axis=-2, dtype=np.uint8)


class SpeechResult(Result):
    """The masks remove all of the noise. The reduction gives some back, so it needs no refit."""

    kind = "speech masks"

    def __init__(
        self, signal: Signal, masks: Bytes, offsets: Floats, shares: Floats, sample: Floats
    ) -> None:
        shape = frame_count(signal), signal.channels
        if masks.shape != (*shape, BANDS) or offsets.shape != shape or sample.shape[1:] != (BANDS,):
            raise ValueError("the masks do not fit the audio")
        self.signal, self.components, self._hop = signal, 2, hop_at(signal.rate)
        self.block = _HOPS_IN_A_BLOCK * self._hop
        self.masks, self.offsets, self.shares, self.sample = masks, offsets, shares, sample
        self._kept = 0.0

    def shaped(self, shaping: Shaping) -> Result:
        assert isinstance(shaping.parameters, DenoisingParameters)
        shaped = copy(self)
        shaped._kept = kept_share(shaping.parameters.reduction)
        return shaped

    def _render_block(self, weights: Floats, start: int, stop: int) -> Floats:
        samples = self.signal.read(start, stop)
        outputs = weights[:, TARGET, None, None] * samples
        of_noise = (weights[:, NOISE] - weights[:, TARGET]) * np.float32(1 - self._kept)
        if of_noise.any():
            outputs += of_noise[:, None, None] * (samples - self._voice(start, stop))
        return outputs

    def _voice(self, start: int, stop: int) -> Floats:
        hop = self._hop
        first, last = start // hop, -(-stop // hop) + 1
        samples = read_mirrored(self.signal, (first - 1) * hop, last * hop)
        frames = sliding_window_view(np.ascontiguousarray(samples.T), 2 * hop, 1)[:, ::hop]
        frames = frames - self.offsets[first:last].T[:, :, None]
        frames *= window(hop)
        spectra = scipy.fft.rfft(frames, norm="forward", overwrite_x=True)
        masks = unpacked(self.masks[first:last]).swapaxes(0, 1)
        apply_gains(spectra, np.ascontiguousarray(masks) / np.float32(255))
        return Synthesis(hop, len(spectra)).samples(spectra)[:, hop : hop + stop - start].T

    def _describe(self) -> tuple[Description, ...]:
        return tuple(map(Description, ("target", "noise"), self.shares.tolist()))

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        frames = probed_frames(times, self._hop / self.signal.rate, len(self.masks))
        masks = unpacked(self.masks[frames]).mean((1, 2), np.float32)
        return mask_levels(weights, masks, self._kept, band_frequencies(self.signal.rate), bands)

    def mask_sets(self) -> Mapping[str, MaskSet]:
        hertz, channels = band_frequencies(self.signal.rate), self.signal.channels

        def read(channel: int, weights: Floats, first: int, last: int) -> Floats:
            kept = unpacked(self.masks[first:last])[:, channel, : len(hertz)]
            removed = (255 - kept) * np.float32((1 - self._kept) / 255)
            target, noise = (weights[:, each, None, None] for each in (TARGET, NOISE))
            return target + (noise - target) * removed

        grid = 2 * self._hop, self._hop, len(self.masks), hertz
        return {
            f"channel {n + 1}" * (channels > 1): MaskSet(*grid, partial(read, n))
            for n in range(channels)
        }

    def dictionary(self) -> Factors | None:
        """Frames of the noise. The network has no spectra of the voice."""
        if not (count := len(self.sample)):
            return None
        frequencies = band_frequencies(self.signal.rate)
        atoms = np.sqrt(self.sample[:, : len(frequencies)].T)
        owners = np.full(count, NOISE)
        return Factors(atoms, frequencies, np.ones((count, 1)), 1.0, owners, (NOISE,))

    def arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in ("masks", "offsets", "shares", "sample")}

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        return cls(signal, arrays["masks"], arrays["offsets"], arrays["shares"], arrays["sample"])
