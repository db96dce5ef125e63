"""The analysis frames that a separator takes."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Complexes, Floats
from workbench.core.denoising.bands import Bands
from workbench.core.signal import Signal


@dataclass(frozen=True, eq=False)
class BandFrames:
    magnitudes: Floats  # (frames, bands)
    # The magnitudes of each window's newer half: a preview of the next frame that adds no delay.
    newest: Floats


def analyse(samples: Floats, bands: Bands) -> tuple[Complexes, BandFrames]:
    """The spectra (channels, frames, bins) and band magnitudes of each whole window of samples."""
    stft, half = bands.stft, bands.stft.size // 2
    segments = sliding_window_view(np.ascontiguousarray(samples.T), stft.size, 1)[:, :: stft.hop]
    spectra = scipy.fft.rfft(segments * stft.window)
    newest = scipy.fft.rfft(segments[..., half:] * stft.window[::2], stft.size)
    return spectra, BandFrames(bands.pooled(spectra), bands.pooled(newest))


def frames_of(signal: Signal, bands: Bands, first: int, last: int) -> BandFrames:
    """Frames `first` to `last`. Frame n is centred on sample n * hop, as in `Stft` and live."""
    half, hop = bands.stft.size // 2, bands.stft.hop
    return analyse(signal.read(first * hop - half, (last - 1) * hop + half), bands)[1]
