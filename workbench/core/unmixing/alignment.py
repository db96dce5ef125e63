"""Putting the sources in one order at every frequency.

Two cues vote: when a source dominates (Sawada, Araki and Makino 2011), both over the whole
spectrum and in the neighbouring bins, and its delays between the channels.
"""

import numpy as np
import scipy.fft
from scipy.optimize import linear_sum_assignment

from workbench.core.arrays import Complexes, Floats, Integers
from workbench.core.steps import Steps
from workbench.core.threads import serial_blas

GROUP = 16  # bins; a neighbourhood is three groups
_ROUNDS = 4
_DELAY_VOTE = 0.6


def dominance(images: Floats) -> Floats:
    """From the images' power (sources, bins, frames): unit series (bins, sources, frames)."""
    shares = images / images.sum(axis=0)
    return _unit(shares - shares.mean(axis=2, keepdims=True)).transpose(1, 0, 2)


def common_order(series: Floats, mixing: Complexes, trust: Floats) -> Steps[Integers]:
    """For each bin, the output that belongs in each place: (bins, sources).

    `series` is `dominance`, with zeros after it up to a whole GROUP. `mixing` is (bins, channels,
    sources), and `trust` (bins,) is how much each bin may tell the others.
    """
    bins, _, sources = mixing.shape
    grouped = series.reshape(-1, GROUP * sources, series.shape[2])
    phases = mixing[:, 1:] * mixing[:, :-1].conj()
    phases /= np.abs(phases) + 1e-300
    order: Integers = np.tile(np.arange(sources), (bins, 1))
    places = np.zeros((len(series), sources, sources), np.float32)  # (bin, output, place)
    for done in range(_ROUNDS):
        places[:bins] = np.eye(sources)[order].transpose(0, 2, 1) * trust[:, None, None]
        with serial_blas():
            sums = places.reshape(len(grouped), -1, sources).transpose(0, 2, 1) @ grouped
            near = sums.copy()
            near[1:] += sums[:-1]
            near[:-1] += sums[1:]
            models = _unit(near) + _unit(sums.sum(axis=0))
            votes = (grouped @ models.transpose(0, 2, 1)).reshape(-1, sources, sources)[:bins]
            order = _assign(votes + _DELAY_VOTE * _delay_votes(phases, places[:bins]))
        yield (done + 1) / _ROUNDS
    return order


def _unit(series: Floats) -> Floats:
    return series / (np.sqrt(np.einsum("...n,...n->...", series, series))[..., None] + 1e-9)


def _delay_votes(phases: Complexes, places: Floats) -> Floats:
    """How well each output's phases fit the delays that each place now has."""
    bins, pairs, _ = phases.shape
    length = scipy.fft.next_fast_len(8 * bins, real=True)
    correlations = scipy.fft.irfft((phases @ places).astype(np.complex64).T, length)
    delays = correlations.argmax(axis=2).T  # (pairs, places)
    steering = np.exp(2j * np.pi / length * np.arange(bins)[:, None, None] * delays)
    return np.einsum("fpk,fpl->fkl", phases, steering).real / (2 * pairs)


def _assign(votes: Floats) -> Integers:
    order = votes.argmax(axis=1)
    contested = (np.sort(order, axis=1) != np.arange(order.shape[1])).any(axis=1)
    for f in np.flatnonzero(contested):
        order[f] = linear_sum_assignment(votes[f].T, maximize=True)[1]
    return order
