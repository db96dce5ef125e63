"""The ideal ratio mask, which knows the true sources and so shows how far masking can go.

    Ŝⱼ = X |Sⱼ|² / (Σₖ |Sₖ|² + |X − Σₖ Sₖ|²)        in each cell of each channel

The last term is whatever the mix X holds beside the sources.
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.core.stft import Stft, window_size

WINDOW_MS = 46


def ideal_stems(mix: Signal, sources: Sequence[Signal], start: int, stop: int) -> Floats:
    """A span of each source's estimate: (sources, frames, channels)."""
    size = window_size(WINDOW_MS, mix.rate)
    stft = Stft(size, size // 4)
    first, last = stft.frames_touching(start, stop, mix.frames)
    mixed = stft.spectra(mix, first, last)
    true = np.array([stft.spectra(source, first, last) for source in sources])
    powers = np.square(abs(true))
    mixed /= powers.sum(axis=0) + np.square(abs(mixed - true.sum(axis=0))) + np.float32(1e-30)
    return np.array([stft.samples(mixed * power, first, start, stop) for power in powers])
