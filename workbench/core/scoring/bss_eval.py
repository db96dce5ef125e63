"""BSS Eval v3 (Vincent, Gribonval and Févotte 2006) and SI-SDR, averaged over channels in dB.

An estimate is projected on delayed copies of its reference, and of all references. The energies
of those projections follow from correlations, so no filtered signal has to be computed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.fft
import scipy.linalg
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.scoring.products import TAPS, Products, Reader, inner_products, pieces
from workbench.core.scoring.si_sdr import best_pairs, ratio_db
from workbench.core.signal import ArraySignal, Signal
from workbench.core.steps import Steps, finish, portion
from workbench.core.threads import serial_blas

MOST_REFERENCES = 12  # the system to solve has TAPS unknowns for each
_CANCELLED = 1e-9  # a difference of energies below this share has lost the digits that count


@dataclass(frozen=True)
class Scores:
    """One reference's estimate, by its index, and how good that is in dB."""

    estimate: int
    sdr: float
    sir: float
    sar: float
    si_sdr: float


@dataclass(frozen=True, eq=False)
class Projections:
    """Scores any weighted sum of the estimates at once, since projecting is linear."""

    products: Products
    own: Floats  # (channels, references, TAPS, estimates) in an orthonormal basis of each
    joint: Floats  # (channels, references * TAPS, estimates) in one of all

    def energies(self, weights: Floats) -> Floats:
        """(4, 2, channels, references, sums): what SDR, SIR, SAR and SI-SDR want, and the rest."""
        products = self.products
        total = ((weights @ products.gram) * weights).sum(axis=2)[:, None]
        own = np.square(self.own @ weights.T).sum(axis=2)
        joint = np.square(self.joint @ weights.T).sum(axis=1)[:, None]
        scaled = (products.shared @ weights.T) ** 2 / (products.energies[..., None] + 1e-300)
        pairs = own, total - own, own, joint - own, joint, total - joint, scaled, total - scaled
        if products.references == 1:
            pairs = (*pairs[:3], np.zeros_like(own), *pairs[4:])
        return np.reshape(np.broadcast_arrays(*pairs), (4, 2, *own.shape))

    def decibels(self, energies: Floats) -> Floats:
        """(4, references, sums). A channel in which a reference is silent does not count for it."""
        sounding = (self.products.energies > 0)[..., None]
        ratios = ratio_db(energies[:, 0], energies[:, 1])
        return (ratios * sounding).sum(axis=1) / np.maximum(sounding.sum(axis=0), 1)


def project(products: Products) -> Steps[Projections]:
    channels, count, signals, _ = products.lagged.shape
    if count > MOST_REFERENCES:
        raise WorkbenchError(f"At most {MOST_REFERENCES} references can be scored, not {count}.")
    own = np.zeros((channels, count, TAPS, signals - count))
    joint = np.zeros((channels, count * TAPS, signals - count))
    for channel, lagged in enumerate(products.lagged):
        for index in range(count):
            own[channel, index] = _whitened(lagged, [index])[1]
            yield (channel + (index + 1) / (count + 1)) / channels
        joint[channel] = _whitened(lagged, range(count))[1]
    return Projections(products, own, joint)


def reader(signals: Sequence[Signal]) -> Reader:
    return lambda start, stop: np.stack([signal.read(start, stop) for signal in signals])


def score_signals(references: Sequence[Signal], estimates: Sequence[Signal]) -> Steps[list[Scores]]:
    """For signals of one shape. They are paired for the best mean SIR, as BSS Eval has it."""
    readers, frames = (reader(references), reader(estimates)), references[0].frames
    products = yield from portion(inner_products(*readers, frames), 0, 0.9)
    projections = yield from portion(project(products), 0.9, 0.95)
    energies = projections.energies(np.eye(len(estimates)))
    pairs = best_pairs(projections.decibels(energies)[1])
    for index, estimate in pairs.items():
        pair = energies[..., index, estimate]
        doubtful = pair[:, 1] < _CANCELLED * pair[:, 0]
        doubtful[1] &= len(references) > 1
        for channel in np.flatnonzero(doubtful.any(axis=0)).tolist():
            steps = _residuals(products, readers[0], estimates[estimate], channel, index, estimate)
            pair[:, 1, channel] = yield from portion(steps, 0.95, 0.95)
    table = projections.decibels(energies)
    return [Scores(pairs[index], *table[:, index, pairs[index]].tolist()) for index in pairs]


def score(references: ArrayLike, estimates: ArrayLike) -> list[Scores]:
    """Score arrays (sources, frames) or (sources, frames, channels), as float32, by reference."""
    wanted, given = np.asarray(references), np.asarray(estimates)
    if wanted.shape != given.shape or wanted.ndim not in (2, 3) or not wanted.size:
        raise WorkbenchError(
            "References and estimates must have one shape, (sources, frames) or (sources, frames, "
            f"channels), not {wanted.shape} and {given.shape}."
        )
    if len(wanted) > MOST_REFERENCES:
        raise WorkbenchError(
            f"At most {MOST_REFERENCES} references can be scored, not {len(wanted)}. "
            "Transpose the arrays if the frames come first."
        )
    if not (np.isfinite(wanted).all() and np.isfinite(given).all()):
        raise WorkbenchError("The audio holds NaN or infinite values. Replace them first.")
    if not all(reference.any() for reference in wanted):
        raise WorkbenchError("A reference is silent, so no estimate can be scored against it.")
    signals = ([ArraySignal(samples, 1) for samples in each] for each in (wanted, given))
    return finish(score_signals(*signals))


def _whitened(lagged: Floats, chosen: Sequence[int]) -> tuple[Floats, Floats]:
    """The Cholesky factor for the chosen references' delays, and the estimates in its basis."""
    count, size = len(lagged), len(chosen) * TAPS
    gram = np.empty((len(chosen), TAPS, len(chosen), TAPS))
    for row, i in enumerate(chosen):
        for column, j in enumerate(chosen):
            both_ways = np.concatenate([lagged[i, j, ::-1], lagged[j, i, 1:]])
            gram[row, :, column] = sliding_window_view(both_ways, TAPS)[::-1]
    matrix = gram.reshape(size, size)
    diagonal = np.where(matrix.diagonal() > 0, matrix.diagonal(), 1)
    wanted = lagged[list(chosen), count:].transpose(0, 2, 1).reshape(size, -1)
    with serial_blas():
        # Pure tones and repeated references are singular; the least ridge that works is added.
        for ridge in (0, 1e-14, 1e-12, 1e-10, 1e-8):
            np.fill_diagonal(matrix, diagonal * (1 + ridge))
            factor, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=True, clean=False)
            if not failed:
                break
        return factor, scipy.linalg.solve_triangular(factor, wanted, lower=True, check_finite=False)


def _residuals(
    products: Products, references: Reader, signal: Signal, channel: int, index: int, estimate: int
) -> Steps[Floats]:
    """The unwanted energy of each score from the samples, for estimates that are nearly exact."""

    def filters(chosen: Sequence[int]) -> Floats:
        factor, whitened = _whitened(products.lagged[channel], chosen)
        taps = scipy.linalg.solve_triangular(factor, whitened[:, estimate], lower=True, trans="T")
        return taps.reshape(len(chosen), TAPS)

    own_taps, all_taps = filters([index]), filters(range(products.references))
    gain = products.shared[channel, index, estimate] / products.energies[channel, index]
    energies = np.zeros(4)
    for start, stop in pieces(signal.frames + TAPS - 1, products.references * signal.channels):
        past = references(start - TAPS + 1, stop)[..., channel].astype(float)
        given = signal.read(start, stop)[:, channel]
        own = _filtered_sum(past[[index]], own_taps)
        joint = _filtered_sum(past, all_taps)
        errors = given - own, joint - own, given - joint, given - gain * past[index, TAPS - 1 :]
        energies += np.square(errors).sum(axis=1)
        yield start / signal.frames
    return energies


def _filtered_sum(past: Floats, taps: Floats) -> Floats:
    """Of signals that start TAPS - 1 samples early, each through its own filter."""
    size = scipy.fft.next_fast_len(past.shape[1], real=True)
    spectrum = (scipy.fft.rfft(past, size) * scipy.fft.rfft(taps, size)).sum(axis=0)
    return scipy.fft.irfft(spectrum, size)[TAPS - 1 : past.shape[1]]
