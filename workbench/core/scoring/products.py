"""The inner products that all scores come from, summed block by block in bounded memory."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Complexes, Floats
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, serial_blas, spans

# A function that reads any span as (signals, frames, channels), with zeros outside the signals.
Reader = Callable[[int, int], Floats]

TAPS = 512  # the length of the distortion filters that BSS Eval v3 allows
_FFT = 4096
_HOP = _FFT - TAPS + 1
_SAMPLES_AT_ONCE = 1 << 19  # over all signals and channels
_FEWEST_BLOCKS = 4  # in each piece; with fewer, adding up the cross spectra dominates the time
_BINS_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class Products:
    """Inner products of whole signals, summed over their channels."""

    energies: Floats  # (references,)
    shared: Floats  # (references, estimates)
    gram: Floats  # (estimates, estimates)

    @classmethod
    def split(cls, gram: Floats, references: int) -> "Products":
        """Split the Gram matrix of the references followed by the estimates."""
        rows = gram[:references]
        return cls(rows.diagonal(), rows[:, references:], gram[references:, references:])


@dataclass(frozen=True, eq=False)
class Correlations:
    """`lagged[i, j, t]` is the inner product of row i, delayed by t, with row j.

    A row is one channel of one signal. The references' rows come first, and i is one of those.
    """

    products: Products
    lagged: Floats  # (references * channels, (references + estimates) * channels, TAPS)

    @property
    def references(self) -> int:
        return len(self.products.energies)

    @property
    def channels(self) -> int:
        return len(self.lagged) // self.references


def pieces(frames: int, rows: int, block: int = 1, shortest: int = _HOP) -> list[tuple[int, int]]:
    """Cut `frames` into spans of a bounded number of samples, in multiples of `block`."""
    return spans(0, frames, max(max(_SAMPLES_AT_ONCE // rows, shortest) // block, 1) * block)


def inner_products(
    references: Reader, estimates: Reader, frames: int, block: int = 1
) -> Steps[Products]:
    """The products without delays. Each estimate is read once, in multiples of `block`."""
    count, _, channels = references(0, 1).shape
    signals = count + len(estimates(0, 1))

    def measure(span: tuple[int, int]) -> Floats:
        return _gram(np.concatenate([references(*span), estimates(*span)], dtype=float))

    gram, todo = np.zeros((signals, signals)), pieces(frames, signals * channels, block)
    with serial_blas():
        for done, _, more in parallel_stream(measure, todo):
            gram += more
            yield done
    return Products.split(gram, count)


def correlate(
    references: Reader, estimates: Reader, frames: int, block: int = 1
) -> Steps[Correlations]:
    """The correlations, by overlap-save. Each estimate is read once, in multiples of `block`."""
    count, _, channels = references(0, 1).shape
    signals = count + len(estimates(0, 1))

    def measure(span: tuple[int, int]) -> tuple[Floats, Complexes, Complexes]:
        past = as_rows(references(span[0] - TAPS + 1, span[1]))
        present = np.concatenate([past[:, TAPS - 1 :], as_rows(estimates(*span))])
        gram = _gram(present.reshape(signals, -1))
        return gram, _block_spectra(past, _FFT), _block_spectra(present, _HOP).conj()

    gram = np.zeros((signals, signals))
    cross = np.zeros((_FFT // 2 + 1, count * channels, signals * channels), complex)
    with serial_blas():
        todo = pieces(frames, signals * channels, block, _FEWEST_BLOCKS * _HOP)
        for done, _, (more, past, present) in parallel_stream(measure, todo):
            gram += more
            for bins in (slice(*span) for span in spans(0, len(cross), _BINS_AT_ONCE)):
                cross[bins] += past[bins] @ present[bins].swapaxes(1, 2)
            yield done
    lagged = [scipy.fft.irfft(row.T)[:, TAPS - 1 :: -1].copy() for row in cross.swapaxes(0, 1)]
    return Correlations(Products.split(gram, count), np.array(lagged))


def as_rows(signals: Floats) -> Floats:
    """(signals, frames, channels) as (signals * channels, frames), in double precision."""
    return np.ascontiguousarray(signals.transpose(0, 2, 1), float).reshape(-1, signals.shape[1])


def _gram(signals: Floats) -> Floats:
    flat = signals.reshape(len(signals), -1)
    return flat @ flat.T


def _block_spectra(rows: Floats, length: int) -> Complexes:
    """The spectra (bins, rows, blocks) of blocks of `length` samples that start _HOP apart."""
    blocks = -(-(rows.shape[1] - (length - _HOP)) // _HOP)
    padded = np.pad(rows, ((0, 0), (0, (blocks - 1) * _HOP + length - rows.shape[1])))
    spectra = scipy.fft.rfft(sliding_window_view(padded, length, 1)[:, ::_HOP], _FFT)
    return np.ascontiguousarray(spectra.transpose(2, 0, 1))
