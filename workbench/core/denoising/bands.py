"""The frames and frequency bands on which noise is told from the target, at any sample rate."""

from functools import cached_property

import numpy as np
import scipy.fft

from workbench.core.arrays import Array, Complexes, Floats
from workbench.core.signal import Signal
from workbench.core.stft import Stft

HOP_SECONDS = 0.016
SPEECH_BANDS = 256  # they end near 8 kHz

# Windows last 64 ms at every rate, so a bin is about 15.6 Hz wide and these lie alike at all.
_SPEECH_STARTS = np.r_[0:128, 128:256:2, 256:512:4, np.geomspace(512, 3072, 32).round()]
_FINE_STARTS = np.r_[0:512, np.geomspace(512, 3072, 160).round()]


class Bands:
    """Single bins where harmonics are resolved, then ever wider groups of them.

    A band's magnitude is the root of its power. `fine` keeps every bin up to 8 kHz; otherwise
    there are at least `SPEECH_BANDS`, of which those past half the rate stay empty.
    """

    def __init__(self, rate: int, fine: bool = False) -> None:
        hop = scipy.fft.next_fast_len(round(rate * HOP_SECONDS), real=True)
        self.rate, self.fine, self.stft = rate, fine, Stft(4 * hop, hop)
        starts = (_FINE_STARTS if fine else _SPEECH_STARTS).astype(int)
        self._starts = starts[starts < self.stft.bins - 1]
        self.widths = np.diff(self._starts, append=self.stft.bins)
        self.count = len(self._starts) if fine else max(len(self._starts), SPEECH_BANDS)

    @property
    def frame_seconds(self) -> float:
        return self.stft.hop / self.rate

    @cached_property
    def frequencies(self) -> Floats:
        """The centres of the bands that are not empty."""
        return (self._starts + (self.widths - 1) / 2) * (self.rate / self.stft.size)

    def summed(self, values: Array) -> Floats:
        """(frames, bins) added up to (frames, bands)."""
        sums = np.zeros((len(values), self.count))
        sums[:, : len(self._starts)] = np.add.reduceat(values, self._starts, axis=1)
        return sums

    def pooled(self, spectra: Complexes) -> Floats:
        """(channels, frames, bins) as magnitudes (frames, bands), in float64 to suit any level."""
        return np.sqrt(self.summed(np.square(np.abs(spectra), dtype=float).mean(axis=0)))

    def magnitudes(self, signal: Signal, first: int, last: int) -> Floats:
        return self.pooled(self.stft.spectra(signal, first, last))

    def resampled(self, magnitudes: Floats, bin_hz: float) -> Floats:
        """Spectra (count, bins) from another grid. Past its top, their last octave goes on."""
        known = np.arange(magnitudes.shape[1]) * bin_hz
        wanted = self.stft.frequencies(self.rate)
        power = np.square(magnitudes, dtype=float)
        beyond = np.median(power[:, len(known) // 2 :], axis=1)
        rows = [np.interp(wanted, known, p, right=b) for p, b in zip(power, beyond, strict=True)]
        return np.sqrt(self.summed(np.array(rows)))

    def per_bin(self, values: Array) -> Array:
        """(frames, bands) with each band's value in all of its bins."""
        return values[:, : len(self.widths)].repeat(self.widths, axis=1)

    def densities(self, magnitudes: Floats) -> Floats:
        """(count, bands) as magnitudes per bin at `frequencies`, which is how spectra are drawn."""
        return magnitudes[:, : len(self.widths)] / np.sqrt(self.widths, dtype=np.float32)
