"""Fitting the model of `hum.py`, given the frequency of the mains.

The audio is resampled to a whole number of samples in each mains period (order tracking), so one
FFT of four periods gives every harmonic's value c. With v the local power of all other sound,

    minimise Σ |c[channel, k, t] - gain[channel, t] a[channel, k, t] exp(i k θ[t])|² / v,

so that pauses count and speech does not. θ and the gain are shared by all harmonics, so they can
change quickly. Each a changes slowly.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Complexes, Floats, Integers
from workbench.core.jit.kernels import kernel
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.subtraction.hum import FRAMES_PER_KNOT, RAMP, Hum, HumPiece
from workbench.core.subtraction.hum_edits import find_edits, place_edit
from workbench.core.subtraction.interpolation import samples_at
from workbench.core.subtraction.mains import Mains, is_comb
from workbench.core.subtraction.smoothing import blurred, power_of, whittaker_smooth
from workbench.core.threads import parallel_stream

_STRETCH, _MARGIN = 750, 75  # frames, which are two periods apart
_HIGHEST_HZ = 20_000
_GUIDES = 48  # the phase is found from this many of the lowest harmonics
_OVERLAP = 2  # frames overlap and weights are estimates, so sums are this much less certain
_SIGNIFICANT = 5  # a harmonic's power over the variance of its estimate
# Candidates for the deviation of a step, from mains on a grid to a tape with wow.
_PHASE_STEPS = 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3
_GAIN_STEPS = 1e-4, 5e-4, 2e-3, 8e-3, 3e-2, 1e-1
_AMPLITUDE_STEPS = 3e-4, 3e-3, 1e-2, 3e-2


def fit_hum(signal: Signal, mains: Mains) -> Steps[Hum]:
    times = np.arange(0, signal.seconds + 0.1, 0.1)
    cycles = np.r_[0, np.interp(times[1:] - 0.05, mains.times, mains.frequencies).cumsum() / 10]
    centres = np.interp(np.arange(0, cycles[-1], 2), cycles, times * signal.rate)
    centres = centres[centres < signal.frames]
    edges = np.linspace(0, len(centres), max(round(len(centres) / _STRETCH), 1) + 1).astype(int)
    pieces: list[HumPiece] = []
    for done, _, own in parallel_stream(
        lambda span: _fit_stretch(signal, mains, centres, *span), list(pairwise(edges.tolist()))
    ):
        pieces += own
        yield done
    return Hum(pieces)


def _fit_stretch(
    signal: Signal, mains: Mains, all_centres: Floats, first: int, last: int
) -> list[HumPiece]:
    start = round(all_centres[first]) if first else -RAMP
    stop = round(all_centres[last]) if last < len(all_centres) else signal.frames + RAMP
    nearby = mains.times[mains.seen] * signal.rate
    if not ((nearby > start - 6 * signal.rate) & (nearby < stop + 6 * signal.rate)).any():
        return []
    centres = all_centres[max(first - _MARGIN, 0) : last + _MARGIN]
    values, halfway = _harmonics(signal, centres)
    centres = centres[1:-1]
    scale = np.abs(values).max() + np.float32(1e-30)
    values, between = values / scale, power_of(halfway / scale)
    between = (between[:, 1:] + between[:, :-1]) / 2
    changes = power_of(np.gradient(values, axis=2))
    noise = _noise(between, 2 * changes, values)
    edits = find_edits(values[:, :_GUIDES], noise[:, :_GUIDES])
    pieces: list[HumPiece | None] = []
    for low, high in pairwise([-2, *edits, len(centres) + 1]):
        own = slice(low + 2, high - 1)
        piece = _fit_piece(centres[own], values[..., own], between[..., own], noise[..., own])
        pieces.append(piece and replace(piece, amplitudes=piece.amplitudes * scale))
    cuts = [
        place_edit(
            signal, *pair, *centres[[max(n - 5, 0), min(n + 5, len(centres) - 1)]].astype(int)
        )
        for n, pair in zip(edits, pairwise(pieces), strict=True)
    ]
    bounds = pairwise(np.clip([start, *cuts, stop], start, stop).tolist())
    return [
        replace(piece, start=low, stop=high)
        for piece, (low, high) in zip(pieces, bounds, strict=True)
        if piece and low < high
    ]


def _harmonics(signal: Signal, centres: Floats) -> tuple[Complexes, Complexes]:
    """`(channels, harmonics, frames)` at all but the outer centres, and between the harmonics."""
    period = float(np.diff(centres).mean()) / 2
    size = scipy.fft.next_fast_len(int(period) + 1, real=True)
    count = int(min(0.45 * period, _HIGHEST_HZ / signal.rate * period))
    steps = np.arange(2 * size) / (2 * size)
    positions = (centres[:-1, None] + np.diff(centres)[:, None] * steps).ravel()
    window = (np.hanning(4 * size + 1)[:-1] / size).astype(np.float32)
    spectra = np.empty((signal.channels, 2 * count + 1, len(centres) - 2), np.complex64)
    for first in range(0, len(centres) - 2, 64):
        samples = samples_at(signal, positions[2 * size * first : 2 * size * (first + 65)]).T
        frames = sliding_window_view(samples, 4 * size, axis=1)[:, :: 2 * size] * window
        folded = scipy.fft.rfft(frames[..., : 2 * size] + frames[..., 2 * size :])
        spectra[..., first : first + 64] = folded[..., 1 : 2 * count + 2].swapaxes(1, 2)
    return spectra[:, 1::2], spectra[:, ::2]


def _noise(between: Floats, residual: Floats, values: Complexes) -> Floats:
    """The power of all but the hum. It is infinite, in effect, in digital silence."""
    power = (between + residual + blurred(between + residual, 2)) / 4
    level = power_of(values)
    power[np.broadcast_to(level.sum(axis=1, keepdims=True) < 1e-14, power.shape)] = 1e6
    floor = np.sort(power, axis=2)[..., power.shape[2] // 10, None]
    return power + floor + np.float32(1e-6) * level + np.float32(1e-14)


def _fit_piece(
    centres: Floats, values: Complexes, between: Floats, noise: Floats
) -> HumPiece | None:
    if len(centres) < 4:
        return None
    phase = _track_phase(values[:, :_GUIDES], noise[:, :_GUIDES])
    gains = np.ones((len(values), 1, len(centres)), np.float32)
    for count in (16, _GUIDES, _GUIDES, values.shape[1], values.shape[1]):
        numbers = np.arange(1, values[:, :count].shape[1] + 1, dtype=np.float32)[:, None]
        steady = _turned(values[:, :count], numbers, phase)
        weights = 1 / (_OVERLAP * noise[:, :count])
        precision = (weights * gains**2).sum(axis=2, keepdims=True) + np.float32(1e-20)
        means = (weights * gains * steady).sum(axis=2, keepdims=True) / precision
        evidence = power_of(means) * precision
        means *= _kept_share(evidence)
        if count == values.shape[1]:  # leave out the harmonics above the last one found
            top = np.flatnonzero(means.any(axis=(0, 2))).max(initial=0) + 1
            values, between, noise = values[:, :top], between[:, :top], noise[:, :top]
            steady, weights, means = steady[:, :top], weights[:, :top], means[:, :top]
            numbers = numbers[:top]
        matches, energies = 2 * weights * steady * means.conj(), 2 * weights * power_of(means)
        total = energies.sum(axis=1, keepdims=True) + np.float32(1e-20)
        gains = whittaker_smooth(
            matches.real.sum(axis=1, keepdims=True) / total, total, _GAIN_STEPS, jumps=True
        )
        gains = gains.clip(min=0).astype(np.float32)
        total = (energies * (gains * numbers) ** 2).sum(axis=(0, 1)) + 1e-20
        errors = (matches.imag * gains * numbers).sum(axis=(0, 1)) / total
        phase = whittaker_smooth(phase + errors, total, _PHASE_STEPS, order=2)
        steady = _turned(values[:, : len(numbers)], numbers, phase)
        own = _noise(between[:, : len(numbers)], power_of(steady - gains * means), steady)
        noise = np.concatenate([own, noise[:, len(numbers) :]], axis=1)
    strongest = evidence.max(axis=(0, 2))
    if not (is_comb(np.flatnonzero(strongest > 10) + 1) or strongest[:3].max() > 30):
        return None
    amplitudes = _amplitudes(steady, gains, means, 2 / (_OVERLAP * noise))
    cycles = 2 * np.arange(len(centres)) + phase / (2 * np.pi)
    return HumPiece(0, 0, centres, cycles, np.ascontiguousarray(gains[:, 0].T), amplitudes)


def _turned(values: Complexes, numbers: Floats, phase: Floats) -> Complexes:
    angles = numbers * (phase % (2 * np.pi)).astype(np.float32)
    return values * (np.cos(angles) - 1j * np.sin(angles))


def _kept_share(evidence: Floats) -> Floats:
    """A Wiener gain for the harmonics that stand out, or whose neighbours do."""
    capped = np.minimum(evidence, 2 * _SIGNIFICANT)
    around = blurred(capped, 1, 1, 1, 1, 1)
    is_found = (evidence > 2 * _SIGNIFICANT) | (around > _SIGNIFICANT / 2)
    # A channel without hum has a chance line or two at most.
    has_hum = (evidence > 2 * _SIGNIFICANT).sum(axis=1, keepdims=True) >= 3
    has_hum |= evidence[:, :3].max(axis=1, keepdims=True) > 4 * _SIGNIFICANT
    return is_found * has_hum * (1 - 1 / np.maximum(evidence, 1))


def _in_knots(values: Complexes | Floats, frames: int = FRAMES_PER_KNOT) -> Complexes:
    starts: Integers = np.arange(0, values.shape[2], frames)
    return np.add.reduceat(values, starts, axis=2)


def _track_phase(values: Complexes, noise: Floats) -> Floats:
    """A first θ, from matching each block of frames to the mean of those before it."""
    block, numbers = 8, np.arange(1, values.shape[1] + 1)
    weights = _in_knots(1 / (_OVERLAP * noise), block).real
    means = _in_knots(values / (_OVERLAP * noise), block) / weights
    weights = 1 / (1 / weights + 0.02 * power_of(means))  # no one line decides alone
    # High harmonics tell the frequency well, so with them only small steps are likely.
    sureness = ((weights * power_of(means) - 2).clip(min=0) ** 2).sum(axis=(0, 2)) + 1e-9
    usual = max(0.3 / np.average(numbers, weights=sureness), 0.04)
    steps = np.linspace(-0.4, 0.4, 161)
    turns = np.exp(-1j * np.outer(steps, numbers))
    blocks = (np.ascontiguousarray(x.T, kind) for x, kind in ((means, complex), (weights, float)))
    phases = _follow_blocks(*blocks, steps, 0.5 * (steps / usual) ** 2, turns)
    return np.interp(range(values.shape[2]), (np.arange(len(phases)) + 0.5) * block - 0.5, phases)


@kernel
def _follow_blocks(
    means: Complexes, weights: Floats, steps: Floats, costs: Floats, turns: Complexes
) -> Floats:
    """Each block's phase, from `(blocks, harmonics, channels)`. `turns` has a row for each step."""
    blocks, harmonics, channels = means.shape
    total, weight = np.zeros_like(means[0]), np.zeros_like(weights[0])
    phases, match = np.empty(blocks), np.empty(harmonics, np.complex128)
    phase = speed = 0.0
    for t in range(blocks):
        for k in range(harmonics):
            match[k] = 0
            for c in range(channels):
                share = weights[t, k, c] / (weights[t, k, c] + weight[k, c] + 1e-20)
                match[k] += means[t, k, c] * total[k, c].conjugate() * share
            match[k] *= np.exp(-1j * (k + 1) * (phase + speed))
        best, step = -1e300, 0.0
        for index in range(len(steps)):
            score = -costs[index]
            for k in range(harmonics):
                score += 2 * (turns[index, k] * match[k]).real
            if score > best:
                best, step = score, steps[index]
        phase, speed = phase + speed + step, 0.9 * speed + 0.3 * step
        for k in range(harmonics):
            turn = np.exp(-1j * (k + 1) * phase)
            for c in range(channels):
                total[k, c] = 0.95 * total[k, c] + weights[t, k, c] * means[t, k, c] * turn
                weight[k, c] = 0.95 * weight[k, c] + weights[t, k, c]
        phases[t] = phase
    return phases


def _amplitudes(steady: Complexes, gains: Floats, means: Complexes, weights: Floats) -> Complexes:
    """`(knots, channels, harmonics)`: the means, with their slow changes."""
    found = means[..., 0] != 0
    precision = _in_knots(weights * power_of(gains * means)).real[found] + 1e-20
    ratios = _in_knots(weights * gains * steady * means.conj())[found] / precision
    changes = whittaker_smooth(ratios, precision, _AMPLITUDE_STEPS)
    changes /= (changes * precision).sum(axis=1, keepdims=True) / precision.sum(1, keepdims=True)
    amplitudes = np.zeros((changes.shape[1], *found.shape), np.complex64)
    amplitudes[:, found] = (means[found] * changes).T
    return amplitudes
