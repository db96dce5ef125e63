"""Detecting clicks: short spans without which the audio is far more predictable.

After Vaseghi and Rayner (1990). A span is a candidate where the residual of an autoregressive (AR)
model is many deviations high. A click distorts that model, so it is fitted again with the
candidates interpolated. Each span gets the length that lowers the residual most, less a penalty for
each sample. It counts as a click only if the residual around it is quiet once it is gone, which is
not so for a drum hit or a glottal pulse.
"""

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import kernel
from workbench.core.repair import click_lookalikes
from workbench.core.repair.autoregression import (
    ar_residual,
    burg,
    correlate,
    least_squares_correction,
    rms,
)
from workbench.core.repair.runs import in_order, merged, on_channel
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, spans

_ORDER = 32
_BLOCK_SECONDS = 0.046
_BLOCKS_AT_ONCE = 32
_LONGEST_SECONDS = 0.002
_RECOVERY_SECONDS = 0.003  # after a click, within which the residual must be low again
_RECOVERY_AT_44K = 132  # `_RECOVERY_SECONDS` at 44.1 kHz; lengths at higher rates are scaled to it
_PERIOD_SECONDS = 0.015  # the pitch period of the lowest voices
_CELL = 16  # the residual's level is measured in cells of this many samples
_ROUNDS = 4
_THRESHOLD = 1.35  # of `_click_score`, at the middle sensitivity
_CANDIDATE_DEVIATIONS = 6.0  # a residual of this many deviations makes a candidate
_PENALTY = 8.0  # each sample of a span must lower the residual by this many variances
_MOST_IN_A_BLOCK = 24
_DITHER = 5e-4  # relative to the local level; more hides clicks' tails


def find_clicks(signal: Signal, sensitivity: float) -> Steps[Integers]:
    """Runs of clicks. `sensitivity` goes from 0 to 100, and 50 spares drums and voices."""
    return (yield from clicks_and_lookalikes(signal, sensitivity))[0]


def clicks_and_lookalikes(signal: Signal, sensitivity: float) -> Steps[tuple[Integers, Integers]]:
    """The runs of clicks, and the runs that look like clicks but belong to the sound."""
    threshold = _THRESHOLD * 4 ** (1 - sensitivity / 50)
    block = max(round(_BLOCK_SECONDS * signal.rate), 1024)
    longest = max(round(_LONGEST_SECONDS * signal.rate), 56)
    recovery = max(round(_RECOVERY_SECONDS * signal.rate), 64)
    period = max(round(_PERIOD_SECONDS * signal.rate), 64)
    reach = max(round(click_lookalikes.REACH_SECONDS * signal.rate), 256)
    margin = reach + longest + 2 * _ORDER
    dither = _DITHER * np.random.default_rng(0).standard_normal(block)

    def search(piece: tuple[int, int]) -> list[Integers]:
        first = max(piece[0] - margin, 0)
        samples = signal.read(first, min(piece[1] + margin, signal.frames))
        found = []
        for series in samples.T:
            x = _add_dither(series.astype(float), dither)
            start, stop = piece[0] - first, piece[1] - first
            rows = _scan(x, start, stop, block, longest, recovery, period, reach, threshold)
            found.append(rows + np.array([first, first, 0]))
        return found

    parts, clicks, lookalikes = [], [], []
    pieces = spans(0, signal.frames, block * max(_BLOCKS_AT_ONCE // signal.channels, 1))
    for done, _, found in parallel_stream(search, pieces):
        parts.append(found)
        yield done
    for channel in range(signal.channels):
        rows = in_order([found[channel] for found in parts])
        is_click, is_lookalike = click_lookalikes.split_clicks_from_lookalikes(
            rows[:, :2], rows[:, 2], signal.rate
        )
        clicks.append(on_channel(merged(rows[is_click], 2), channel))
        lookalikes.append(on_channel(merged(rows[is_lookalike], 2), channel))
    return in_order(clicks), in_order(lookalikes)


@kernel
def _add_dither(x: Floats, dither: Floats) -> Floats:
    """`x` with `dither` added in place, block by block in proportion to its level.

    Audio with an empty top band is so predictable that the faintest kink, such as the edge of a
    declipped peak, would stand out. The dither is for the search only, and is never heard.
    """
    for start in range(0, len(x), len(dither)):
        part = x[start : start + len(dither)]
        part += rms(part) * dither[: len(part)]
    return x


@kernel
def _scan(
    x: Floats,
    start: int,
    stop: int,
    block: int,
    longest: int,
    recovery: int,
    period: int,
    reach: int,
    threshold: float,
) -> Integers:
    """The candidates from `start` to `stop`, as rows of start, stop and class."""
    clicks = np.empty((((stop - start) // block + 1) * _MOST_IN_A_BLOCK, 3), np.int64)
    count = 0
    for low in range(start, stop, block):
        high = min(low + block, stop)
        # The model sees little beyond the block; the search for repeats sees a whole period.
        first, last = max(low - longest - 2 * _ORDER, 0), min(high + longest + recovery, len(x))
        if last - first < 8 * _ORDER:
            continue
        candidates, a, clean = _candidates(x[first:last], longest)
        for begin, end in candidates + first:
            # A click on the border may start a sample earlier or later for the next block.
            if low - 4 <= begin < high + 4:
                filled = clean[begin - first - _ORDER : end - first + _ORDER]
                confidence = _click_score(x, begin, end, filled, a, recovery, period) / threshold
                if confidence > click_lookalikes.LEAST_CONFIDENCE:
                    guess = filled[_ORDER:-_ORDER]
                    kind = click_lookalikes.classify(
                        x, begin, end, guess, confidence, longest, reach
                    )
                    clicks[count] = begin, end, kind
                    count += kind != click_lookalikes.FAINT or confidence > 1
    return clicks[:count].copy()


@kernel
def _click_score(
    x: Floats, begin: int, end: int, filled: Floats, a: Floats, recovery: int, period: int
) -> float:
    """How much a span is like a click: sudden, brief, loud, isolated and without ringing."""
    before = np.abs(ar_residual(x[max(begin - period - _ORDER, 0) : begin], a))
    within = ar_residual(x[begin - _ORDER : end + _ORDER], a)
    peak = np.abs(within).max()
    after = np.abs(ar_residual(x[end : end + period + _ORDER], a))
    if len(before) == 0 or len(after) == 0:
        return 0.0
    if max(abs(before.max() - peak), abs(after.max() - peak)) < 0.15 * peak:
        return 0.0  # one edge of a periodic wave
    tiny = 1e-9 * peak
    # A step, or a pulse that rings on, is no click: however it is filled, large errors stay.
    residual_ratio = rms(within) / max(
        rms(ar_residual(filled, a)), _median_level(after[:recovery]), tiny
    )
    height = np.abs(x[begin:end] - filled[_ORDER:-_ORDER]).max()
    loudness = height / (rms(x[end : end + period]) + tiny)
    rise = max(_median_level(after) / (_median_level(before) + tiny), 1)
    repeats = min(
        _peaks_above(before, peak / 3, recovery) + _peaks_above(after, peak / 3, recovery), 2
    )
    length = (end - begin) * min(_RECOVERY_AT_44K / recovery, 1)
    return residual_ratio**1.4 * loudness**0.4 / ((rise * length) ** 0.65 * 1.4**repeats)


@kernel
def _candidates(x: Floats, longest: int) -> tuple[Integers, Floats, Floats]:
    """The candidate spans, the AR model of the rest, and `x` with the candidates interpolated."""
    found = np.empty((_MOST_IN_A_BLOCK, 2), np.int64)
    clean, count, earlier = x, 0, 0.0
    for attempt in range(_ROUNDS):
        a = burg(clean, _ORDER)
        residual = ar_residual(x, a)
        deviation = max(_median_level(residual), 1e-7 * rms(x))
        clean, count, n = x.copy(), 0, 0
        while n < len(residual) - _ORDER - 1 and count < len(found):
            if abs(residual[n]) > _CANDIDATE_DEVIATIONS * deviation:
                earliest = found[count - 1, 1] - _ORDER if count else 0
                begin, end = _interpolate_best_span(
                    clean, residual, a, n, earliest, longest, _PENALTY * deviation**2
                )
                found[count] = begin + _ORDER, end + _ORDER
                count += 1
                n = max(n, end - 1)
            n += 1
        if count == 0 or (attempt > 0 and deviation > 0.8 * earlier):
            break
        earlier = deviation
    return found[:count], a, clean


@kernel
def _interpolate_best_span(
    clean: Floats,
    residual: Floats,
    a: Floats,
    onset: int,
    earliest: int,
    longest: int,
    penalty: float,
) -> tuple[int, int]:
    """Interpolate the best span around `onset` in `clean` and `residual`, and return that span."""
    first = max(onset - longest // 8, earliest)
    last = min(onset + longest, len(residual) - _ORDER)
    gradient = correlate(residual[first : last + _ORDER], a)
    end = first + _best_length(a, gradient, penalty, onset - first + 1)
    begin = end - _best_length(a, gradient[: end - first][::-1].copy(), penalty, 1)
    click = least_squares_correction(a, gradient[begin - first : end - first])[0]
    for n in range(len(click)):
        clean[_ORDER + begin + n] -= click[n]
        touched = residual[begin + n :]
        for k in range(len(a)):
            touched[k] -= click[n] * a[k]
    return begin, end


@kernel
def _best_length(a: Floats, gradient: Floats, penalty: float, least: int) -> int:
    net_savings = least_squares_correction(a, gradient)[1] - penalty * np.arange(len(gradient))
    return least + int(np.argmax(net_savings[least - 1 :]))


@kernel
def _median_level(x: Floats) -> float:
    """The median level of a residual, which clicks do not move."""
    return np.median(np.array([rms(x[n : n + _CELL]) for n in range(0, len(x), _CELL)]))


@kernel
def _peaks_above(sizes: Floats, level: float, apart: int) -> int:
    count, last = 0, -apart
    for n in range(len(sizes)):
        if sizes[n] > level and n - last >= apart:
            count, last = count + 1, n
    return count
