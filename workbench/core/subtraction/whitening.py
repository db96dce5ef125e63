"""The band below 2 kHz at a low rate, weighted so that a faint sound stands out in the pauses."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.core.stft import Stft, window_size
from workbench.core.subtraction.smoothing import blurred, power_of
from workbench.core.threads import spans

_LOW = Stft(320, 80)


class LowBand:
    """Its frames are about 20 ms apart, and each becomes `hop` samples at about 4 kHz."""

    hop = _LOW.hop

    def __init__(self, signal: Signal) -> None:
        size = window_size(80, signal.rate)
        self._signal, self._stft = signal, Stft(size, size // 4)
        self.rate = signal.rate * _LOW.size / size
        self.frames = signal.frames // self._stft.hop

    def whitened(self, first: int, last: int, exponent: float) -> Floats:
        """`(samples, channels)` with a flat spectrum, for the frames from `first` to `last`.

        Each cell is divided by its local power to the `exponent`. With 0.5 all cells count alike,
        and with 1 the quietest count most.
        """
        parts = spans(first - 1, last + 2, 32)  # which stay in the CPU's cache
        spectra = np.hstack(
            [self._stft.spectra(self._signal, *span)[..., : _LOW.bins - 1].copy() for span in parts]
        )
        spectra = spectra / (np.abs(spectra).max() + np.float32(1e-30))
        spectra[..., :2] = 0
        power = blurred(power_of(spectra), 1)
        # Digital silence and fades must not set the floor.
        audible = np.where(power > 1e-7 * power.mean(axis=1, keepdims=True), power, 1)
        floor = np.sort(audible, axis=1)[:, None, power.shape[1] // 6] + np.float32(1e-10)
        spectra *= (power + floor) ** np.float32(-exponent)
        spectra /= np.sqrt(power_of(spectra).mean(axis=1, keepdims=True)) + np.float32(1e-2)
        return _LOW.samples(spectra, first - 1, first * self.hop, last * self.hop)
