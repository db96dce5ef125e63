"""The network's view of audio at any rate: frames of 32 ms, 16 ms apart, in 192 bands.

Frame n is centred on sample n * hop. Its bins are about 31.25 Hz apart at every rate, so nothing is
resampled: a low rate leaves the upper bands empty, and a high one has bins past the last band.
"""

from functools import cache

import numpy as np
import scipy.fft

from workbench.core.arrays import Complexes, Floats
from workbench.core.jit.kernels import kernel

HOP_SECONDS = 0.016
FINE = 128  # up to 4 kHz, every bin is a band
# The first bin of each band, and the end of the last: 125 Hz wide to 8 kHz, then wider to 24 kHz.
EDGES = np.r_[0:FINE, FINE:256:4, np.geomspace(256, 768, 33).round()].astype(np.int64)
BANDS = len(EDGES) - 1
WIDTHS = np.diff(EDGES).astype(np.float32)
_OFFSET_FRAMES = 32  # the DC offset is averaged over half a second


def hop_at(rate: int) -> int:
    """The number of samples nearest to 16 ms that has a fast FFT."""
    wanted = round(HOP_SECONDS * rate)
    sizes = scipy.fft.prev_fast_len(wanted, real=True), scipy.fft.next_fast_len(wanted, real=True)
    return min(sizes, key=lambda size: abs(size - wanted))


def band_frequencies(rate: int) -> Floats:
    """The centres of the bands that are not empty at this rate."""
    hop = hop_at(rate)
    return (EDGES[:-1] + (WIDTHS - 1) / 2)[EDGES[:-1] <= hop] * (rate / (2 * hop))


@cache
def window(hop: int) -> Floats:
    """The sine window, for analysis and synthesis: its squares, a hop apart, sum to one."""
    return np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)).astype(np.float32)


class Analysis:
    """Spectra of successive hops of several channels, without their DC offset."""

    def __init__(self, hop: int, channels: int) -> None:
        self._hop = hop
        self._previous: Floats | None = None
        self._offsets = np.zeros((channels, 2))  # the offset, and how many frames it averages
        self.removed = np.zeros((channels, 0), np.float32)  # the offset of each of the last frames

    def spectra(self, samples: Floats) -> Complexes:
        """`(channels, hops * hop)` to `(channels, hops, hop + 1)`, at one scale for all rates."""
        hops = np.ascontiguousarray(samples, np.float32).reshape(len(samples), -1, self._hop)
        if self._previous is None:
            # Mirrored, since zeros before the start would turn an offset into a step.
            self._previous = hops[:, 0, ::-1].copy()
        frames = np.empty((*hops.shape[:2], 2 * self._hop), np.float32)
        self.removed = np.empty(hops.shape[:2], np.float32)
        _cut_frames(hops, self._previous, self._offsets, window(self._hop), frames, self.removed)
        return scipy.fft.rfft(frames, norm="forward", overwrite_x=True)


@kernel
def _cut_frames(
    hops: Floats, previous: Floats, offsets: Floats, taper: Floats, frames: Floats, removed: Floats
) -> None:
    channels, count, hop = hops.shape
    rising, falling = taper[:hop], taper[hop:]
    for c in range(channels):
        for t in range(count):
            old, new = hops[c, t - 1] if t else previous[c], hops[c, t]
            first, mean, variation = new[0], np.float32(0), np.float32(0)
            for i in range(hop):
                a, b = old[i] - first, new[i] - first
                mean += a * rising[i] * rising[i] + b * falling[i] * falling[i]
                variation += abs(a) + abs(b)
            # Digital silence starts the average anew, and so comes out as exact zeros.
            offsets[c, 1] = min(offsets[c, 1] + 1, _OFFSET_FRAMES) if variation else 1
            kept = 1 - 1 / offsets[c, 1]
            offsets[c, 0] = kept * offsets[c, 0] + (1 - kept) * (first + mean / hop)
            offset, left, right = np.float32(offsets[c, 0]), frames[c, t, :hop], frames[c, t, hop:]
            removed[c, t] = offset
            for i in range(hop):
                left[i] = (old[i] - offset) * rising[i]
                right[i] = (new[i] - offset) * falling[i]
        previous[c] = hops[c, count - 1]


def reversed_in_time(spectra: Complexes, hop: int) -> Complexes:
    """The spectra `(..., frames, bins)` that the same samples have when played backwards."""
    shift = np.exp(1j * np.pi * np.arange(spectra.shape[-1]) / hop).astype(np.complex64)
    return spectra[..., ::-1, :].conj() * shift


class Synthesis:
    """Samples from successive spectra. Frame n completes the hop that ends at its centre."""

    def __init__(self, hop: int, channels: int) -> None:
        self._tail = np.zeros((channels, hop), np.float32)

    def samples(self, spectra: Complexes) -> Floats:
        """`(channels, hops, hop + 1)` to `(channels, hops * hop)`."""
        channels, hop = self._tail.shape
        frames = scipy.fft.irfft(spectra, norm="forward")
        samples = np.empty((channels, spectra.shape[1], hop), np.float32)
        _overlap_add(frames, window(hop), self._tail, samples)
        return samples.reshape(channels, -1)


@kernel
def _overlap_add(frames: Floats, taper: Floats, tails: Floats, samples: Floats) -> None:
    channels, count, hop = samples.shape
    falling = taper[hop:]
    for c in range(channels):
        for t in range(count):
            out, tail, left, right = samples[c, t], tails[c], frames[c, t, :hop], frames[c, t, hop:]
            for i in range(hop):
                out[i] = tail[i] + left[i] * taper[i]
                tail[i] = right[i] * falling[i]


@kernel
def band_products(a: Complexes, b: Complexes) -> Floats:
    """Each band's mean of Re(a b*), `(frames, BANDS)`: the power, if both spectra are the same."""
    out = np.zeros((len(a), BANDS), np.float32)
    bins = a.shape[1]
    products = np.zeros(EDGES[-1], np.float32)
    for t in range(len(a)):
        x, y, row = a[t], b[t], out[t]
        for k in range(min(bins, len(products))):
            products[k] = x[k].real * y[k].real + x[k].imag * y[k].imag
        row[:FINE] = products[:FINE]
        for band in range(FINE, BANDS):
            start, stop = np.uint64(EDGES[band]), np.uint64(EDGES[band + 1])
            total = np.float32(0)
            for k in range(start, stop):
                total += products[k]
            row[band] = total / np.float32(stop - start)
    return out
