"""A model of bleed or reverberation: what filters predict, and a mask on what they leave.

    restored = mask * (Y - share * Σ_paths gain exp(-iω delay) filter(input))

in the STFT, where a path's input is a reference or the recording's own past. A path holds for a
range of frames, and overlap-add cross-fades from one to the next.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Bytes, Complexes, Floats, Integers
from workbench.core.sampling import rows_at
from workbench.core.signal import PickedChannels, Signal
from workbench.core.stft import Stft
from workbench.core.subtraction.packing import packed, unpacked
from workbench.core.subtraction.regression import predict
from workbench.core.threads import parallel_map, spans

_CACHED = 1 << 18  # samples to transform at once, so that they stay in the CPU's cache


@dataclass(frozen=True, eq=False)
class FilterPath:
    first: int
    last: int
    input: int  # an index of the model's inputs
    sources: Integers  # the input's channels
    channel: int  # the first of those that it reaches
    newest: int  # the last tap's frame, relative to the one that it predicts
    filters: Complexes  # (bins from 0 Hz, channels, sources, taps)
    gains: Floats  # (frames,)
    delays: Floats  # (frames,) in samples


def by_bins(stft: Stft, signal: Signal, first: int, last: int, bins: int) -> Complexes:
    """The lowest bins of the spectra, as the `(bins, channels, frames)` of the regression."""
    out = np.empty((bins, signal.channels, last - first), np.complex64)

    def fill(span: tuple[int, int]) -> None:
        spectra = stft.spectra(signal, first + span[0], first + span[1])
        out[..., slice(*span)] = spectra[..., :bins].transpose(2, 0, 1)

    parallel_map(fill, spans(0, last - first, max(_CACHED // (signal.channels * stft.size), 16)))
    return out


def factors(gains: Floats, delays: Floats, radians: Floats) -> Array:
    """`(bins, 1, frames)`, for bins of so many radians a sample."""
    if not delays.any():
        return gains[None, None]
    angles = np.outer(radians.astype(np.float32), delays)
    out = np.empty(angles.shape, np.complex64)
    out.real, out.imag = gains * np.cos(angles), -gains * np.sin(angles)
    return out[:, None]


@dataclass(frozen=True, eq=False)
class BandGains:
    """Gains from 0 to 1, stored as bytes: `(frames, channels, bands)`, for every `step`th frame."""

    values: Bytes
    bands: Integers  # (bins,) the band of each, rising
    step: int

    def per_bin(self, first: int, last: int) -> Floats:
        """`(channels, frames, bins)`."""
        gains = rows_at(self.values, np.arange(first, last) / self.step) / np.float32(255)
        return gains.swapaxes(0, 1).repeat(np.bincount(self.bands, minlength=gains.shape[2]), 2)


@dataclass(frozen=True, eq=False)
class Prediction:
    stft: Stft
    inputs: Sequence[Signal]  # each on the recording's clock
    paths: Sequence[FilterPath]
    mask: BandGains | None = None
    share: BandGains | None = None

    def unwanted(self, signal: Signal, start: int, stop: int) -> Floats:
        first, last = self.stft.frames_touching(start, stop, signal.frames)
        spectra = self.predicted(signal.channels, first, last)
        if self.share:
            spectra *= self.share.per_bin(first, last)
        if self.mask and (mask := self.mask.per_bin(first, last)).min() < 1:
            rest = self.stft.spectra(signal, first, last)
            rest -= spectra
            rest *= np.subtract(1, mask, out=mask)
            spectra += rest
        return self.stft.samples(spectra, first, start, stop)

    def predicted(self, channels: int, first: int, last: int) -> Complexes:
        """`(channels, frames, bins)`."""
        total = np.zeros((channels, last - first, self.stft.bins), np.complex64)
        for path in self.paths:
            low, high = max(path.first, first), min(path.last, last)
            if low < high:
                bins, reached, _, taps = path.filters.shape
                source = PickedChannels(self.inputs[path.input], path.sources.tolist())
                frames = low + path.newest - taps + 1, high + path.newest
                own = slice(low - path.first, high - path.first)
                radians = np.arange(bins) * (2 * np.pi / self.stft.size)
                spectra = predict(by_bins(self.stft, source, *frames, bins), path.filters)
                spectra *= factors(path.gains[own], path.delays[own], radians)
                place = np.s_[
                    path.channel : path.channel + reached, low - first : high - first, :bins
                ]
                total[place] += spectra.transpose(1, 2, 0)
        return total

    def seconds_of(self, paths: Sequence[FilterPath], rate: int) -> list[tuple[float, float]]:
        return [(p.first * self.stft.hop / rate, p.last * self.stft.hop / rate) for p in paths]

    def arrays(self) -> dict[str, Array]:
        arrays = {"stft": np.array([self.stft.size, self.stft.hop]), **packed(self.paths)}
        for name, gains in (("mask", self.mask), ("share", self.share)):
            arrays |= {
                f"{name}_{key}": value for key, value in packed([gains] * bool(gains)).items()
            }
        return arrays

    @classmethod
    def from_arrays(
        cls, signal: Signal, inputs: Sequence[Signal], arrays: Mapping[str, Array]
    ) -> Self:
        stft, paths = Stft(*arrays["stft"].tolist()), unpacked(FilterPath, arrays)
        if not 0 < 4 * stft.hop == stft.size <= 1 << 16:
            raise ValueError("the frames are of no possible size")
        for path in paths:
            bins, reached, sources, _ = path.filters.shape
            fits = bins <= stft.bins and 0 <= path.channel <= signal.channels - reached
            fits &= len(path.gains) == len(path.delays) == path.last - path.first
            known = set(path.sources.tolist()) <= set(range(inputs[path.input].channels))
            if not (fits and known and sources == len(path.sources)):
                raise ValueError("a filter does not fit the audio")

        def gains(prefix: str) -> BandGains | None:
            own = {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}
            for each in unpacked(BandGains, own):
                _, channels, bands = each.values.shape
                fits = len(each.bands) == stft.bins and 0 <= each.bands.min() <= each.bands.max()
                if not (fits and each.bands.max() < bands and channels == signal.channels):
                    raise ValueError("a mask does not fit the audio")
                return each
            return None

        return cls(stft, inputs, paths, gains("mask_"), gains("share_"))
