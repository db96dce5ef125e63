"""The inner products that all scores come from, summed block by block in bounded memory."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Complexes, Floats
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, serial_blas, spans

# Gives (signals, frames, channels) for any span, silent outside the signals.
Reader = Callable[[int, int], Floats]

TAPS = 512  # of the distortion filters that BSS Eval v3 allows
_FFT = 4096
_HOP = _FFT - TAPS + 1
_SAMPLES_AT_ONCE = 1 << 19  # over all signals and channels


@dataclass(frozen=True, eq=False)
class Products:
    """With each channel on its own. `lagged[c, i, j, t]` is reference i, t late, times signal j."""

    lagged: Floats  # (channels, references, references + estimates, TAPS)
    gram: Floats  # (channels, estimates, estimates)

    @property
    def references(self) -> int:
        return self.lagged.shape[1]

    @property
    def energies(self) -> Floats:
        """(channels, references)"""
        return np.einsum("cjj->cj", self.lagged[:, :, : self.references, 0])

    @property
    def shared(self) -> Floats:
        """(channels, references, estimates)"""
        return self.lagged[:, :, self.references :, 0]


def pieces(frames: int, signals: int, block: int = 1) -> list[tuple[int, int]]:
    """Spans that are quick to work on, in whole blocks."""
    return spans(0, frames, max(max(_SAMPLES_AT_ONCE // signals, _HOP) // block, 1) * block)


def inner_products(
    references: Reader, estimates: Reader, frames: int, block: int = 1
) -> Steps[Products]:
    """Estimates are read once, in multiples of `block`."""
    count, _, channels = references(0, 1).shape
    rows = len(estimates(0, 1))

    def measure(span: tuple[int, int]) -> tuple[Floats, Floats]:
        past = _by_channel(references(span[0] - TAPS + 1, span[1]))
        own = _by_channel(estimates(*span))
        return _lagged(past, own), own @ own.transpose(0, 2, 1)

    lagged, gram = np.zeros((channels, count, count + rows, TAPS)), np.zeros((channels, rows, rows))
    with serial_blas():
        todo = pieces(frames, (count + rows) * channels, block)
        for done, _, (more_lagged, more_gram) in parallel_stream(measure, todo):
            lagged += more_lagged
            gram += more_gram
            yield done
    return Products(lagged, gram)


def _by_channel(signals: Floats) -> Floats:
    return np.ascontiguousarray(signals.transpose(2, 0, 1), float)


def _lagged(past: Floats, estimates: Floats) -> Floats:
    """Overlap-save correlation. The references in `past` start TAPS - 1 samples early."""
    blocks = -(-estimates.shape[2] // _HOP)
    padded = np.zeros((*past.shape[:2], blocks * _HOP + TAPS - 1))
    padded[..., : past.shape[2]] = past
    lagged = []
    for early, own in zip(padded, estimates, strict=True):
        spectra = scipy.fft.rfft(sliding_window_view(early, _FFT, 1)[:, ::_HOP])
        others = [_block_spectra(x, blocks) for x in (*early[:, TAPS - 1 :], *own)]
        cross = np.stack([np.einsum("ibf,bf->if", spectra, x.conj()) for x in others], axis=1)
        lagged.append(scipy.fft.irfft(cross)[..., TAPS - 1 :: -1])
    return np.array(lagged)


def _block_spectra(signal: Floats, blocks: int) -> Complexes:
    rows, whole = np.zeros((blocks, _FFT)), len(signal) // _HOP
    rows[:whole, :_HOP] = signal[: whole * _HOP].reshape(whole, _HOP)
    rows[whole:, : len(signal) - whole * _HOP] = signal[whole * _HOP :]
    return scipy.fft.rfft(rows)
