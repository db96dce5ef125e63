"""The frames and frequency bands that the dictionary methods work on, at any sample rate."""

from functools import cached_property

import numpy as np
import scipy.fft

from workbench.core.arrays import Array, Complexes, Floats
from workbench.core.signal import Signal
from workbench.core.stft import Stft

HOP_SECONDS = 0.016
_FEWEST_COARSE = 256  # they end near 8 kHz

# The first bin of each band. Windows last 64 ms at every sample rate, so a bin is always about 15.6
# Hz wide and the bands lie at the same frequencies.
_COARSE_STARTS = np.r_[0:128, 128:256:2, 256:512:4, np.geomspace(512, 3072, 32).round()]
_FINE_STARTS = np.r_[0:512, np.geomspace(512, 3072, 160).round()]


class Bands:
    """Frequency bands: single bins where harmonics are resolved, then ever wider groups of bins.

    A band's magnitude is the root of its summed power. With `fine`, every bin up to 8 kHz is a
    band. The coarse bands, of which those above the Nyquist frequency are empty, serve only to
    play the masks that release 0.2.0 stored for speech.
    """

    def __init__(self, rate: int, fine: bool = True) -> None:
        hop = scipy.fft.next_fast_len(round(rate * HOP_SECONDS), real=True)
        self.rate, self.fine, self.stft = rate, fine, Stft(4 * hop, hop)
        starts = (_FINE_STARTS if fine else _COARSE_STARTS).astype(int)
        self._starts = starts[starts < self.stft.bins - 1]
        self.widths = np.diff(self._starts, append=self.stft.bins)
        self.count = len(self._starts) if fine else max(len(self._starts), _FEWEST_COARSE)

    @property
    def frame_seconds(self) -> float:
        return self.stft.hop / self.rate

    @cached_property
    def frequencies(self) -> Floats:
        """The centres of the bands that are not empty."""
        return (self._starts + (self.widths - 1) / 2) * (self.rate / self.stft.size)

    def summed(self, values: Array) -> Floats:
        """Sum (frames, bins) into (frames, bands)."""
        sums = np.zeros((len(values), self.count))
        sums[:, : len(self._starts)] = np.add.reduceat(values, self._starts, axis=1)
        return sums

    def pooled(self, spectra: Complexes) -> Floats:
        """Turn spectra (channels, frames, bins) into band magnitudes (frames, bands).

        They are float64, so that no level overflows.
        """
        return np.sqrt(self.summed(np.square(np.abs(spectra), dtype=float).mean(axis=0)))

    def magnitudes(self, signal: Signal, first: int, last: int) -> Floats:
        return self.pooled(self.stft.spectra(signal, first, last))

    def resampled(self, magnitudes: Floats, bin_hz: float) -> Floats:
        """Band magnitudes for spectra (count, bins) whose bins are `bin_hz` apart.

        Above their highest bin, the median power of their top octave is used.
        """
        known = np.arange(magnitudes.shape[1]) * bin_hz
        wanted = self.stft.frequencies(self.rate)
        power = np.square(magnitudes, dtype=float)
        beyond = np.median(power[:, len(known) // 2 :], axis=1)
        rows = [np.interp(wanted, known, p, right=b) for p, b in zip(power, beyond, strict=True)]
        return np.sqrt(self.summed(np.array(rows)))

    def per_bin(self, values: Array) -> Array:
        """Expand (frames, bands) to (frames, bins), repeating each band's value in its bins."""
        return values[:, : len(self.widths)].repeat(self.widths, axis=1)

    def densities(self, magnitudes: Floats) -> Floats:
        """Turn band magnitudes (count, bands) into magnitudes per bin at `frequencies`, to draw."""
        return magnitudes[:, : len(self.widths)] / np.sqrt(self.widths, dtype=np.float32)
