"""Declipping by social shrinkage (Siedenburg, Kowalski and Dörfler 2014).

Each iteration shrinks the STFT Z of the estimate by the empirical Wiener gain,

    Z ← Z * max(1 - λ² / |Z|², 0)

inverts it, restores the reliable samples, and keeps the clipped ones beyond the clip level. The
threshold λ falls geometrically, and the iteration has momentum. The published method averages |Z|²
over neighbouring coefficients, and this one does not. It adds three things. The windows change in
size and position at every iteration. Part of the residual is fed back, as in ADMM. A logarithmic
barrier leads samples to their expected value beyond the level rather than to the nearest one.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import exact_kernel, kernel
from workbench.core.repair.declipping import severity
from workbench.core.repair.runs import (
    START,
    STOP,
    in_order,
    lengths,
    merged,
    on_channel,
    samples_of,
    touching,
)
from workbench.core.steps import Steps
from workbench.core.stft import window_size
from workbench.core.threads import spans

CONTEXT_SECONDS = 0.4  # the longest window
_WINDOWS_MS = 5.805 * 2.0 ** np.arange(7)
_UNKNOWN_END_SECONDS = 0.03
_BATCH = 1 << 16  # samples to transform at once; more would overflow the CPU cache
_SAMPLES_IN_A_STEP = 4_000_000
_GOLDEN_RATIO = 0.618034

# Schedules, interpolated by `severity` and tuned on excerpts of the recordings in
# tests/benchmarks/repairs.py. Thresholds are in clip levels, and the momentum is 1 - damping.
_SEVERITY = (0.05, 0.17, 0.45, 0.65, 0.88)
_DAMPING = (0.08, 0.08, 0.08, 0.042, 0.025)
# Extra damping at first, or the barrier makes light clipping overshoot.
_EARLY_DAMPING = (5.0, 3.7, 0, 0, 0)
_FEEDBACK = (0.7, 0.72, 0.75, 0.63, 0.62)
_FIRST_THRESHOLD = (0.2, 0.3, 1.2, 1.8, 4.5)
_LAST_THRESHOLD = (0.0015, 0.0018, 0.005, 0.02, 0.05)
_BARRIER = (0.6, 0.6, 0.8, 1.3, 2.0)  # its strength for each coefficient that is kept
_PURE_TONE_COEFFICIENTS = (300, 300, 300, 150, 1)  # a frame with fewer needs less barrier
_DISTORTION = (0.06, 0.1, 0.2, 0.5, 0.5)  # the noise floor in the choice of window
_TOLERANCE = (1, 0.85, 0, 0, 0)  # scales `Effort.tolerance`
_STRONGEST_BARRIER = 4.0


@dataclass(frozen=True)
class Effort:
    iterations: tuple[int, int]  # for the lightest and the heaviest clipping
    octaves: tuple[tuple[int, ...], ...]  # per estimate, its windows around the best-fitting one
    tolerance: float  # windows whose cost is within this share of the best are used too


EFFORTS = {
    "fast": Effort((56, 140), ((0, 1),), 0.3),
    "default": Effort((200, 260), ((-1, 0, 1),), 0.5),
    "best": Effort((400, 600), ((-1, 0, 1), (0, 1), (-2, -1, 0, 1, 2)), 0.15),
}


def fill_clipped(samples: Floats, runs: Integers, rate: int, effort: Effort) -> Steps[Floats]:
    """`samples` (frames, channels) with the runs moved away from zero, never towards it."""
    frames, channels = samples_of(runs)
    level = float(np.abs(samples[frames, channels]).mean(dtype=float))
    sizes = [window_size(milliseconds, rate) for milliseconds in _WINDOWS_MS]
    solver = _ShrinkageSolver(samples / np.float32(level), runs, sizes[-1], rate)
    window_costs = solver.window_costs(sizes)
    best = int(window_costs.argmin())
    acceptable = window_costs[best] * (1 + effort.tolerance * solver.scheduled(_TOLERANCE))
    good_steps = (np.flatnonzero(window_costs < acceptable) - best).tolist()
    estimates = []
    for index, octaves in enumerate(effort.octaves):
        # Where no window fits much better than another, as in a dense mix, all are used in turn.
        steps = [*octaves, *good_steps]
        chosen = sorted({sizes[min(max(best + step, 0), len(sizes) - 1)] for step in steps})
        for done in solver.iterate(chosen, effort.iterations):
            yield (index + done) / len(effort.octaves)
        estimates.append(solver.excess[solver.clipped])
    filled = samples.copy()
    filled[frames, channels] += np.mean(estimates, axis=0) * np.float32(level)
    return filled


class _ShrinkageSolver:
    """Clipped audio as (channels, frames), padded by a window at either end."""

    excess: Floats  # what the latest estimate adds to each clipped sample

    def __init__(self, samples: Floats, runs: Integers, padding: int, rate: int) -> None:
        padding += round(_UNKNOWN_END_SECONDS * rate)
        self._known = np.zeros((samples.shape[1], len(samples) + 2 * padding), np.float32)
        self._known[:, padding:-padding] = samples.T
        self._severity = severity(runs, rate)
        self._damage = merged(runs) + padding
        # What came before the audio and after it is unknown, which is not the same as silent.
        unknown, end = round(_UNKNOWN_END_SECONDS * rate), len(samples)
        ends = np.array([(-unknown, 0), (end, end + unknown)])
        ends = ends[touching(ends, merged(runs) + np.array([-padding, padding]) // 2)]
        runs = in_order([runs, *(on_channel(ends, channel) for channel in range(samples.shape[1]))])
        frames, channels = samples_of(runs, -padding)
        self._flat_indices = channels * self._known.shape[1] + frames
        self._spans = merged(runs) + padding
        self.clipped = self._known.ravel()[self._flat_indices] != 0
        # Neighbouring samples in a run are strongly correlated, so they share one barrier.
        self._lengths, self._middles = lengths(runs), runs[:, START] + lengths(runs) / 2 + padding
        self._barrier_weights = self._lengths**-0.8 * (
            (runs[:, START] >= 0) & (runs[:, STOP] <= end)
        )
        self._barrier_sums = np.r_[0, np.cumsum(self._barrier_weights * self._lengths)]
        self._starts = runs[:, START] + padding
        # Along their principal axes, a channel that is intact informs one that is clipped.
        self._axes = np.linalg.eigh(samples.T.astype(float) @ samples)[1].T.astype(np.float32)

    def window_costs(self, sizes: list[int]) -> Floats:
        """Roughly the bits that the clipped parts take under each size of window."""
        damage = self._damage
        start, stop = damage[0, START], damage[-1, STOP]
        step = sizes[-1]
        centres = np.arange((start + stop - 1) // 2 % step, stop, step)
        inside = np.searchsorted(damage[:, STOP], centres - step // 2)
        inside = damage[np.minimum(inside, len(damage) - 1)].mean(axis=1).astype(int)
        centres = np.unique(np.where(np.abs(inside - centres) < step // 2, inside, start))
        centres = centres[:: -(-len(centres) // 4)]
        main = self._axes[-1] @ self._known
        window_costs, floor = [], self.scheduled(_DISTORTION)
        for size in sizes:
            window, _, energy = _windows(size)
            starts = (centres[:, None] + np.arange(-step // 2, step // 2, size)).ravel()
            spectra = scipy.fft.rfft(sliding_window_view(main, size)[starts] * window)
            window_costs.append(
                np.log1p(np.abs(spectra) ** 2 / np.float32(energy * floor**2)).mean()
            )
        return np.array(window_costs)

    def scheduled(self, values: tuple[float, ...]) -> float:
        return float(np.interp(self._severity, _SEVERITY, values))

    def iterate(self, sizes: list[int], iterations: tuple[int, int]) -> Steps[None]:
        count = round(np.interp(self._severity, (_SEVERITY[0], _SEVERITY[-1]), iterations))
        # With few iterations, more damping is needed to converge, and λ cannot fall as far.
        speedup = max(120 / count, 1)
        damping, feedback = self.scheduled(_DAMPING) * speedup**0.8, self.scheduled(_FEEDBACK)
        first = self.scheduled(_FIRST_THRESHOLD)
        last = self.scheduled(_LAST_THRESHOLD) * speedup**2 * min(250 / count, 1) ** 0.5
        early_damping = self.scheduled(_EARLY_DAMPING) / speedup**2
        estimate, residual = self._known.copy(), np.zeros_like(self._known)
        self.excess = np.zeros(len(self._flat_indices), np.float32)
        change, work = np.zeros_like(self.excess), 0
        for index, threshold in enumerate(np.geomspace(first, last, count)):
            turn, which = divmod(index, len(sizes))
            size = sizes[which]
            momentum = 1 - damping * (1 + early_damping * max(1 - 2 * index / count, 0))
            starts = _frames_touching(self._spans, size, int(turn * _GOLDEN_RATIO % 1 * size / 2))
            kept = self._shrink(estimate, starts, size, threshold, residual)
            barriers = threshold**2 / speedup * self._barriers(starts, size, kept)
            _update(
                self._known.ravel(), estimate.ravel(), residual.ravel(), self._flat_indices,
                self._lengths, barriers, self.excess, change, momentum, feedback,
            )  # fmt: skip
            work += len(starts) * size * len(estimate) + estimate.size // 4
            if work > _SAMPLES_IN_A_STEP:
                work = 0
                yield index / count

    def _shrink(
        self, estimate: Floats, starts: Integers, size: int, threshold: float, residual: Floats
    ) -> Floats:
        """Add what shrinkage removes to `residual`. Returns the sum of each frame's gains."""
        analysis, synthesis, energy = _windows(size)
        kept = np.empty(len(starts), np.float32)
        for batch in spans(0, len(starts), max(_BATCH // (size * len(estimate)), 1)):
            own = slice(*batch)
            spectra = scipy.fft.rfft(_windowed_frames(estimate, self._axes, starts[own], analysis))
            pairs = spectra.view(np.float32).reshape(len(spectra), -1)
            _keep_residual(pairs, np.float32(energy * threshold**2), kept[own])
            segments = scipy.fft.irfft(spectra, overwrite_x=True)
            _overlap_add(segments, self._axes, starts[own], synthesis, residual)
        return kept

    def _barriers(self, starts: Integers, size: int, kept: Floats) -> Floats:
        """The strength of each run's barrier.

        It is limited by the number of coefficients that are kept, since a stronger one would
        inflate a pure tone.
        """
        first, last = np.searchsorted(self._starts, (starts, starts + size))
        barriers = self._barrier_sums[last] - self._barrier_sums[first] + 1
        support = kept * kept / (kept + self.scheduled(_PURE_TONE_COEFFICIENTS))
        strength = np.minimum(self.scheduled(_BARRIER) * support / barriers, _STRONGEST_BARRIER)
        return self._barrier_weights * np.interp(self._middles, starts + size / 2, strength)


@lru_cache(32)
def _windows(size: int) -> tuple[Floats, Floats, float]:
    """For half-overlapping frames: a window, its dual, and its energy."""
    window = np.hanning(size + 1)[:-1] ** 0.8
    dual = window / (window**2 + np.roll(window, size // 2) ** 2)
    return window.astype(np.float32), dual.astype(np.float32), float(window @ window)


@exact_kernel
def _frames_touching(damage: Integers, size: int, shift: int) -> Integers:
    hop = size // 2
    starts = np.empty(damage[-1, 1] // hop + 2, np.int64)
    count, start = 0, shift
    for low, high in damage:
        if start + size <= low:
            start += ((low - size - start) // hop + 1) * hop
        while start < high:
            starts[count] = start
            count += 1
            start += hop
    return starts[:count]


@kernel
def _windowed_frames(estimate: Floats, axes: Floats, starts: Integers, window: Floats) -> Floats:
    size = len(window)
    segments = np.zeros((len(starts), len(axes), size), np.float32)
    for frame, start in enumerate(starts):
        for axis in range(len(axes)):
            for channel in range(len(axes)):
                source, target = estimate[channel, start : start + size], segments[frame, axis]
                weight = axes[axis, channel]
                for n in range(size):
                    target[n] += weight * window[n] * source[n]
    return segments


@kernel
def _overlap_add(
    segments: Floats, axes: Floats, starts: Integers, window: Floats, total: Floats
) -> None:
    size = len(window)
    for frame, start in enumerate(starts):
        for axis in range(len(axes)):
            for channel in range(len(axes)):
                source, target = segments[frame, axis], total[channel, start : start + size]
                weight = axes[axis, channel]
                for n in range(size):
                    target[n] += weight * window[n] * source[n]


@kernel
def _keep_residual(frames: Floats, threshold: np.float32, kept: Floats) -> None:
    """Scale `frames` to what the empirical Wiener gain removes, and sum the gains into `kept`."""
    for frame in range(len(frames)):
        pairs, total = frames[frame], np.float32(0)
        for n in range(len(pairs) // 2):
            power = pairs[2 * n] * pairs[2 * n] + pairs[2 * n + 1] * pairs[2 * n + 1]
            share = threshold / max(power, threshold)
            pairs[2 * n] *= share
            pairs[2 * n + 1] *= share
            total += np.float32(1) - share
        kept[frame] = np.maximum(total, 0)


@kernel
def _update(
    known: Floats,
    estimate: Floats,
    residual: Floats,
    flat_indices: Integers,
    counts: Integers,
    barriers: Floats,
    excess: Floats,
    change: Floats,
    momentum: float,
    feedback: float,
) -> None:
    """The next guess: the constrained estimate, plus feedback and momentum. Clears `residual`."""
    first = 0
    for run, count in enumerate(counts):
        for k in range(first, first + count):
            at = flat_indices[k]
            free = excess[k] + momentum * change[k] - residual[at]
            bounded = (free + np.copysign(np.sqrt(free * free + barriers[run]), known[at])) / 2
            if known[at] == 0:
                bounded = free
            change[k] = bounded - excess[k]
            excess[k] = bounded
            residual[at] = bounded - free + (bounded + momentum * change[k]) / feedback
        first += count
    for n in range(len(known)):
        estimate[n] = known[n] + np.float32(feedback) * residual[n]
        residual[n] = 0
