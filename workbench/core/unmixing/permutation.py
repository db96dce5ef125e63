"""Solving the permutation problem: putting the sources in the same order at every frequency.

A source is recognised by when it dominates (Sawada, Araki and Makino 2011), and by its delays and
levels between the channels. A single bin is aligned with its neighbours. A whole band, such as the
hiss of an "s", can rise and fall unlike the rest of a voice, so it is aligned by its direction.
"""

from itertools import combinations

import numpy as np
import scipy.fft

from workbench.core.arrays import Complexes, Floats, Integers
from workbench.core.pairing import best_columns
from workbench.core.steps import Steps
from workbench.core.threads import serial_blas

GROUP = 16  # bins; a neighbourhood is three groups
_ROUNDS = 3
# The weight of each cue, relative to the correlation with the whole spectrum.
_POSITION_WEIGHT, _GROUP_POSITION_WEIGHT, _CONTINUITY_WEIGHT = 0.6, 3.0, 2.0


def dominance(images: Floats) -> Floats:
    """Each source's share of the power over time, centred and with unit norm.

    `images` is the images' power (sources, bins, frames). The result is (bins, sources, frames).
    """
    shares = images / images.sum(axis=0)
    return _normalised(shares - shares.mean(axis=2, keepdims=True)).transpose(1, 0, 2)


def solve_permutations(series: Floats, mixing: Complexes, bin_weights: Floats) -> Steps[Integers]:
    """For each bin, the index of the output that belongs to each source: (bins, sources).

    `series` is `dominance`, padded with zeros to a multiple of GROUP bins. `mixing` is (bins,
    channels, sources), and `bin_weights` (bins,) is how much each bin counts as a model for the
    others.
    """
    bins, _, sources = mixing.shape
    grouped = series.reshape(-1, GROUP * sources, series.shape[2])
    with serial_blas():
        position_scores = _position_scores(mixing, bin_weights)
    order: Integers = np.tile(np.arange(sources), (bins, 1))
    one_hot = np.zeros((len(series), sources, sources), np.float32)  # (bin, output, source)
    for done in range(_ROUNDS):
        yield done / _ROUNDS
        with serial_blas():
            one_hot[:bins] = np.eye(sources)[order].transpose(0, 2, 1) * bin_weights[:, None, None]
            sums = one_hot.reshape(len(grouped), -1, sources).transpose(0, 2, 1) @ grouped
            by_bin = one_hot[:bins].transpose(0, 2, 1) @ position_scores
            paired = best_columns(by_bin.sum(axis=0))
            position_scores, by_bin = position_scores[:, :, paired], by_bin[:, :, paired]
            by_group = np.add.reduceat(by_bin, np.arange(0, bins, GROUP)) / GROUP
            swaps = _group_order(sums, by_group)
            order = np.take_along_axis(order, swaps.repeat(GROUP, axis=0)[:bins], axis=1)
            sums = np.take_along_axis(sums, swaps[:, :, None], axis=1)
            near = sums.copy()
            near[1:] += sums[:-1]
            near[:-1] += sums[1:]
            models = _normalised(near) + _normalised(sums.sum(axis=0))
            votes = (grouped @ models.transpose(0, 2, 1)).reshape(-1, sources, sources)[:bins]
            order = _assign(votes + _POSITION_WEIGHT * position_scores)
    return order


def _group_order(sums: Floats, position_scores: Floats) -> Integers:
    """The permutation of each group of bins: (groups, sources)."""
    groups, sources, _ = sums.shape
    fits = sums @ _normalised(sums.sum(axis=0)).T / GROUP + _GROUP_POSITION_WEIGHT * position_scores
    links = _normalised(sums[:-1]) @ _normalised(sums[1:]).transpose(0, 2, 1)
    order, rows = np.tile(np.arange(sources), (groups, 1)), np.arange(groups)
    for a, b in combinations(range(sources), 2):
        p, q = order[:, a], order[:, b]
        gains = fits[rows, q, a] + fits[rows, p, b] - fits[rows, p, a] - fits[rows, q, b]
        kept = links[rows[:-1], p[:-1], p[1:]] + links[rows[:-1], q[:-1], q[1:]]
        crossed = links[rows[:-1], p[:-1], q[1:]] + links[rows[:-1], q[:-1], p[1:]]
        swapped = _best_runs(gains.tolist(), (_CONTINUITY_WEIGHT * (kept - crossed)).tolist())
        order[np.ix_(swapped, [a, b])] = order[np.ix_(swapped, [b, a])]
    return order


def _best_runs(gains: list[float], costs: list[float]) -> list[bool]:
    """Which items to take for the greatest total gain, by the Viterbi algorithm.

    `costs[i]` is paid if just one of the items i and i + 1 is taken.
    """
    leads = gains[:1]  # the advantage of taking each item, given the best earlier choices
    for gain, cost in zip(gains[1:], costs, strict=True):
        leads.append(gain + max(leads[-1], -cost) - max(leads[-1] - cost, 0))
    taken = [leads[-1] > 0]
    for lead, cost in zip(leads[-2::-1], costs[::-1], strict=True):
        taken.append(lead > (-cost if taken[-1] else cost))
    return taken[::-1]


def _normalised(series: Floats) -> Floats:
    return series / (np.sqrt(np.einsum("...n,...n->...", series, series))[..., None] + 1e-9)


def _position_scores(mixing: Complexes, bin_weights: Floats) -> Floats:
    """How well each output fits each position found in the room: (bins, outputs, positions).

    The positions are found one by one, ignoring the outputs' order, so a swapped band cannot
    mislead.
    """
    bins, _, sources = mixing.shape
    rows, length = np.arange(bins), scipy.fft.next_fast_len(8 * bins, real=True)
    levels = np.abs(mixing) / np.linalg.norm(mixing, axis=1, keepdims=True)
    phases = mixing[:, 1:] * mixing[:, :-1].conj()
    phases /= np.abs(phases) + 1e-300

    def fit(own: Complexes) -> Floats:
        """Each output's fit to the delays that best explain the phases `own` (bins, pairs)."""
        delays = scipy.fft.irfft((own.T * bin_weights).astype(np.complex64), length).argmax(axis=1)
        steering = np.exp(2j * np.pi / length * np.outer(rows, delays))
        return np.einsum("fpk,fp->fk", phases[:, : len(delays)], steering).real / (2 * len(delays))

    free, fits = np.ones((bins, sources), bool), np.empty((bins, sources, sources))
    for position in range(sources):
        votes = fit((phases[:, :1] * free[:, None]).sum(axis=2))
        for _ in range(3):
            claimed = np.where(free, votes, -np.inf).argmax(axis=1)
            level = _normalised(bin_weights @ levels[rows, :, claimed])
            votes = fit(phases[rows, :, claimed]) + level @ levels
        free[rows, np.where(free, votes, -np.inf).argmax(axis=1)] = False
        fits[:, :, position] = votes
    return fits


def _assign(votes: Floats) -> Integers:
    order = votes.argmax(axis=1)
    contested = (np.sort(order, axis=1) != np.arange(order.shape[1])).any(axis=1)
    order[contested] = best_columns(votes[contested].transpose(0, 2, 1))
    return order
