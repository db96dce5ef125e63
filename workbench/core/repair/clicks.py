"""Finding clicks: short spans without which the audio is far more predictable.

After Vaseghi and Rayner (1990). A click spoils the model that should reveal it, so the model is
fitted again without what was found. Each span gets the length that pays best, and counts only
if the audio around it is calm once it is gone, which a drum hit or a pulse of the voice is not.
"""

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import kernel
from workbench.core.repair import click_lookalikes
from workbench.core.repair.autoregression import burg, correlate, dot, errors, misfit
from workbench.core.repair.runs import in_order, merged, on_channel
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, spans

_ORDER = 32
_BLOCK_SECONDS = 0.046
_BLOCKS_AT_ONCE = 32
_LONGEST_SECONDS = 0.002
_CALM_SECONDS = 0.003
_CALM_AT_44K = 132  # so that a click counts as no longer for being sampled faster
_PERIOD_SECONDS = 0.015  # of the lowest voices
_CELL = 16  # samples over which the errors' level is taken
_ROUNDS = 4
_THRESHOLD = 1.35  # of `_evidence`, at the middle sensitivity
_SUSPECT = 6.0  # deviations at which a span is tried
_PRICE = 8.0  # variances that each sample of a span must save
_MOST_IN_A_BLOCK = 24
_FLOOR = 5e-4  # of the local level; any more and the faint tails of clicks are missed


def find_clicks(signal: Signal, sensitivity: float) -> Steps[Integers]:
    """Runs of clicks. `sensitivity` goes from 0 to 100, and 50 spares drums and voices."""
    return (yield from clicks_and_lookalikes(signal, sensitivity))[0]


def clicks_and_lookalikes(signal: Signal, sensitivity: float) -> Steps[tuple[Integers, Integers]]:
    """Also the runs that stand out as clicks do, but belong to the sound."""
    threshold = _THRESHOLD * 4 ** (1 - sensitivity / 50)
    block = max(round(_BLOCK_SECONDS * signal.rate), 1024)
    longest = max(round(_LONGEST_SECONDS * signal.rate), 56)
    calm = max(round(_CALM_SECONDS * signal.rate), 64)
    period = max(round(_PERIOD_SECONDS * signal.rate), 64)
    reach = max(round(click_lookalikes.REACH_SECONDS * signal.rate), 256)
    margin = reach + longest + 2 * _ORDER
    noise = _FLOOR * np.random.default_rng(0).standard_normal(block)

    def search(piece: tuple[int, int]) -> list[Integers]:
        first = max(piece[0] - margin, 0)
        samples = signal.read(first, min(piece[1] + margin, signal.frames))
        found = []
        for series in samples.T:
            x = _with_floor(series.astype(float), noise)
            start, stop = piece[0] - first, piece[1] - first
            rows = _scan(x, start, stop, block, longest, calm, period, reach, threshold)
            found.append(rows + np.array([first, first, 0]))
        return found

    parts, clicks, lookalikes = [], [], []
    pieces = spans(0, signal.frames, block * max(_BLOCKS_AT_ONCE // signal.channels, 1))
    for done, _, found in parallel_stream(search, pieces):
        parts.append(found)
        yield done
    for channel in range(signal.channels):
        rows = in_order([found[channel] for found in parts])
        real, own = click_lookalikes.sorted_out(rows[:, :2], rows[:, 2], signal.rate)
        clicks.append(on_channel(merged(rows[real], 2), channel))
        lookalikes.append(on_channel(merged(rows[own], 2), channel))
    return in_order(clicks), in_order(lookalikes)


@kernel
def _with_floor(x: Floats, noise: Floats) -> Floats:
    """`x` with `noise` added in place, block by block in proportion to its level.

    Audio with an empty top band is so predictable that the faintest kink, such as the edge of a
    declipped peak, would stand out. The noise serves the search alone and is never heard.
    """
    for start in range(0, len(x), len(noise)):
        part = x[start : start + len(noise)]
        part += _rms(part) * noise[: len(part)]
    return x


@kernel
def _scan(
    x: Floats,
    start: int,
    stop: int,
    block: int,
    longest: int,
    calm: int,
    period: int,
    reach: int,
    threshold: float,
) -> Integers:
    """Rows of start, stop and `click_lookalikes.verdict`."""
    clicks = np.empty((((stop - start) // block + 1) * _MOST_IN_A_BLOCK, 3), np.int64)
    count = 0
    for low in range(start, stop, block):
        high = min(low + block, stop)
        # The model sees little beyond the block; the search for repeats sees a whole period.
        first, last = max(low - longest - 2 * _ORDER, 0), min(high + longest + calm, len(x))
        if last - first < 8 * _ORDER:
            continue
        suspects, a, clean = _suspects(x[first:last], longest)
        for begin, end in suspects + first:
            # A click on the border may start a sample earlier or later for the next block.
            if low - 4 <= begin < high + 4:
                filled = clean[begin - first - _ORDER : end - first + _ORDER]
                sureness = _evidence(x, begin, end, filled, a, calm, period) / threshold
                if sureness > click_lookalikes.LEAST_SURENESS:
                    guess = filled[_ORDER:-_ORDER]
                    verdict = click_lookalikes.verdict(
                        x, begin, end, guess, sureness, longest, reach
                    )
                    clicks[count] = begin, end, verdict
                    count += verdict != click_lookalikes.FAINT or sureness > 1
    return clicks[:count].copy()


@kernel
def _evidence(
    x: Floats, begin: int, end: int, filled: Floats, a: Floats, calm: int, period: int
) -> float:
    """How much a span is like a click: sudden, brief, loud, alone, and with nothing in its wake."""
    before = np.abs(errors(x[max(begin - period - _ORDER, 0) : begin], a))
    within = errors(x[begin - _ORDER : end + _ORDER], a)
    peak = np.abs(within).max()
    after = np.abs(errors(x[end : end + period + _ORDER], a))
    if len(before) == 0 or len(after) == 0:
        return 0.0
    if max(abs(before.max() - peak), abs(after.max() - peak)) < 0.15 * peak:
        return 0.0  # one edge of a periodic wave
    tiny = 1e-9 * peak
    # A step, or a pulse that rings on, is no click: however it is filled, large errors stay.
    relief = _rms(within) / max(_rms(errors(filled, a)), _typical(after[:calm]), tiny)
    height = np.abs(x[begin:end] - filled[_ORDER:-_ORDER]).max()
    loudness = height / (_rms(x[end : end + period]) + tiny)
    rise = max(_typical(after) / (_typical(before) + tiny), 1)
    repeats = min(_peaks_above(before, peak / 3, calm) + _peaks_above(after, peak / 3, calm), 2)
    length = (end - begin) * min(_CALM_AT_44K / calm, 1)
    return relief**1.4 * loudness**0.4 / ((rise * length) ** 0.65 * 1.4**repeats)


@kernel
def _suspects(x: Floats, longest: int) -> tuple[Integers, Floats, Floats]:
    """The spans that stand out, the model of the rest, and `x` with them filled."""
    found = np.empty((_MOST_IN_A_BLOCK, 2), np.int64)
    clean, count, earlier = x, 0, 0.0
    for attempt in range(_ROUNDS):
        a = burg(clean, _ORDER)
        left = errors(x, a)
        deviation = max(_typical(left), 1e-7 * _rms(x))
        clean, count, n = x.copy(), 0, 0
        while n < len(left) - _ORDER - 1 and count < len(found):
            if abs(left[n]) > _SUSPECT * deviation:
                floor = found[count - 1, 1] - _ORDER if count else 0
                begin, end = _remove(clean, left, a, n, floor, longest, _PRICE * deviation**2)
                found[count] = begin + _ORDER, end + _ORDER
                count += 1
                n = max(n, end - 1)
            n += 1
        if count == 0 or (attempt > 0 and deviation > 0.8 * earlier):
            break
        earlier = deviation
    return found[:count], a, clean


@kernel
def _remove(
    clean: Floats, left: Floats, a: Floats, onset: int, floor: int, longest: int, price: float
) -> tuple[int, int]:
    """Fill the span around `onset` that pays best, in `clean` and in its errors `left`."""
    first = max(onset - longest // 8, floor)
    last = min(onset + longest, len(left) - _ORDER)
    slopes = correlate(left[first : last + _ORDER], a)
    end = first + _best_length(a, slopes, price, onset - first + 1)
    begin = end - _best_length(a, slopes[: end - first][::-1].copy(), price, 1)
    click = misfit(a, slopes[begin - first : end - first])[0]
    for n in range(len(click)):
        clean[_ORDER + begin + n] -= click[n]
        touched = left[begin + n :]
        for k in range(len(a)):
            touched[k] -= click[n] * a[k]
    return begin, end


@kernel
def _best_length(a: Floats, slopes: Floats, price: float, least: int) -> int:
    profits = misfit(a, slopes)[1] - price * np.arange(len(slopes))
    return least + int(np.argmax(profits[least - 1 :]))


@kernel
def _rms(x: Floats) -> float:
    return np.sqrt(dot(x, x) / max(len(x), 1))


@kernel
def _typical(left: Floats) -> float:
    """The median level of the errors, which clicks do not move."""
    return np.median(np.array([_rms(left[n : n + _CELL]) for n in range(0, len(left), _CELL)]))


@kernel
def _peaks_above(sizes: Floats, level: float, apart: int) -> int:
    count, last = 0, -apart
    for n in range(len(sizes)):
        if sizes[n] > level and n - last >= apart:
            count, last = count + 1, n
    return count
