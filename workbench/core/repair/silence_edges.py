"""The edges of a sudden silence: whether they cut into the sound, and exactly where they lie."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import exact_kernel
from workbench.core.repair.autoregression import ar_residual, burg
from workbench.core.repair.runs import lengths, touching
from workbench.core.repair.silences import CELL

# Tuned on the tuning cases of tests/benchmarks/repair_cases.py.
_EDGE_SECONDS, _LEVEL_SECONDS, _AROUND_SECONDS = 0.001, 0.012, 0.04
_RINGING_SECONDS = 0.002  # how far a filter may have spread a dropout
_FADED = 0.15  # an edge's level against that of the sound beside it
_TRIES = 4
_CERTAIN_CONTRAST = 60.0  # the contrast from which a dip needs no kink at an edge


@dataclass(frozen=True)
class Silence:
    start: int
    stop: int
    exact: bool  # whether it holds one value
    abrupt: bool  # false if the sound fades at an edge, or is far louder on one side
    level: float  # the power at its quieter edge
    floor: float  # the power inside it
    spectral_distance: float  # between the spectra on its two sides, from 0 to 1
    changed: bool  # whether another sound seems to begin after it
    synthetic: bool  # whether the sound is as steady or as straight-sided as an oscillator's

    @property
    def length(self) -> int:
        return self.stop - self.start


def describe_silences(
    x: Floats, first: int, held: Integers, dips: Floats, cell: int, rate: int
) -> list[Silence]:
    """The silences among the `held` spans and `dips` of `x`, in order of time.

    Flat parts of the waveform are left out. `x` begins at frame `first`, and `cell` is the dips'
    unit in samples.
    """
    if not len(held) and not len(dips):
        return []
    edge, around = max(round(_EDGE_SECONDS * rate), 8), max(round(_AROUND_SECONDS * rate), 64)
    held = held[(held[:, 0] >= 2 * edge) & (held[:, 1] <= len(x) - 2 * edge)]
    held = held[_abrupt_holes(x, held, 2 * edge, around)]
    found: list[Silence] = []
    holes, tries = np.zeros(len(x) // cell + 1, bool), np.zeros(len(x) // cell + 1, int)
    for begin, end, order, contrast in dips[np.argsort(-dips[:, 3])].tolist():
        # Of dips that overlap, the most sudden one that cuts into the sound counts.
        cells, core = slice(int(begin), int(end)), [int(begin) * cell, int(end) * cell]
        if holes[cells].any() or tries[cells].min() >= _TRIES:
            continue
        first_try = not tries[cells].any()
        tries[cells] += 1
        if lengths(held.clip(*core)).max(initial=0) >= max(core[1] - core[0] - 3 * cell, cell):
            holes[cells] = True
        elif _interrupts(x, core, int(order), cell, around):
            span, kinked = _exact_span(x, core, int(order), cell, rate)
            if span[0] < 2 * edge or span[1] > len(x) - 2 * edge:
                continue
            if kinked or (
                first_try and contrast > _CERTAIN_CONTRAST * (1 + (10 / (end - begin)) ** 5)
            ):
                silence = _silence(x, first, span, core, False, rate)
                holes[cells] = silence.abrupt
                if silence.abrupt or first_try:
                    found.append(silence)
    found += [_silence(x, first, span, span, True, rate) for span in held.tolist()]
    # What lies within a blurred hole is an earlier try at it, or a run of zeros in its dither.
    outer = np.array([silence.abrupt and not silence.exact for silence in found], bool)
    table = np.array([(silence.start, silence.stop) for silence in found]).reshape(-1, 2)
    kept = np.flatnonzero(outer | ~touching(table, table[outer]))
    return sorted((found[index] for index in kept), key=lambda silence: silence.start)


@exact_kernel
def _abrupt_holes(x: Floats, held: Integers, edge: int, around: int) -> Integers:
    """The indices of the held spans that are sharp holes in the sound."""
    kept = np.zeros(len(held), np.bool_)
    for index, (start, stop) in enumerate(held):
        value, sharp, stepped, recurs, above, below = x[start], True, False, 0, False, False
        for outwards in (-1, 1):
            side = (x[:start] if outwards < 0 else x[stop:])[::outwards][:around]
            same, flat, previous = 0, 0, value
            total, largest, quantum, swing = 0.0, 0.0, np.inf, 0.0
            for n, sample in enumerate(side):
                step, previous = abs(sample - previous), sample
                above, below = above or sample > value, below or sample < value
                same += sample == value
                flat += sample != value and step < 1e-3 * abs(sample - value)
                quantum, swing = min(quantum, step or np.inf), max(swing, abs(sample - value))
                total += step if n < edge else 0.0
                largest = max(largest, abs(sample - value)) if n < 3 else largest
            # A filter's ringing dies away before the value is held; `dips` has those.
            sharp &= largest >= 0.1 * total / edge
            sharp &= total > edge * quantum or swing < 6 * quantum  # else it fades to the last bit
            stepped |= flat > (0.1 if same > edge / 4 else 0.25) * len(side) or swing < 6 * quantum
            recurs += same > min(stop - start, around // 4) / 3
        if stepped:  # a stepped wave holds values anyway, so only a lone zero counts
            kept[index] = sharp and value == 0 and not recurs and above and below
        else:  # clipping holds a value that nothing around exceeds
            inner = above and below and (value == 0 or not recurs)
            kept[index] = sharp and (inner or (value == 0 and recurs < 2))
    return np.flatnonzero(kept)


def _sides(x: Floats, start: int, stop: int, length: int) -> list[Floats]:
    """The samples before a span and after it, each leading away from it."""
    sides = x[max(start - length, 0) : start][::-1], x[stop : stop + length]
    return [side.astype(float) for side in sides]


def _averaged(x: Floats, count: int) -> Floats:
    return x[: len(x) // count * count].reshape(-1, count).mean(axis=1)


def _is_synthetic(side: Floats, stride: int) -> bool:
    """Whether nearly all of the curvature lies in a few corners, as in an oscillator's wave."""
    curvatures = (np.diff(each, 2) ** 2 for each in (side, _averaged(side, stride)))
    return any(len(each) and each.mean() > 200 * np.median(each) for each in curvatures)


def _interrupts(x: Floats, span: list[int], order: int, cell: int, around: int) -> bool:
    """Whether a dip is a hole in the sound."""
    start, stop = span
    inside, sides = x[start + cell : stop - cell].astype(float), _sides(x, start, stop, around)
    both, value, stride = np.concatenate(sides), inside.mean(), cell // CELL
    if min(both.max() - value, value - both.min()) < 0.08 * np.ptp(both):  # a flat top
        return False
    steps = np.abs(np.diff(both))
    quantum = steps[steps > 0].min(initial=np.inf)
    near = [np.diff(_averaged(side[: 8 * cell], stride) - value, order) for side in sides]
    if min(np.mean(each**2) for each in near) < (4 * quantum) ** 2:  # faint audio, quantized
        return False
    # Between an oscillator's corners the differences vanish too, so only true silence counts.
    spread = both.std()
    silent = abs(value - both.mean()) < 0.25 * spread and inside.std() < 0.01 * spread
    return bool(silent or not any(_is_synthetic(side, stride) for side in sides))


def _exact_span(
    x: Floats, span: list[int], order: int, cell: int, rate: int
) -> tuple[list[int], bool]:
    """A dip's span with any ringing that a filter has left, and whether an edge has a kink."""
    reach, ringing = round(_LEVEL_SECONDS * rate), round(_RINGING_SECONDS * rate)
    first = max(span[0] - 2 * reach, 0)
    y = x[first : span[1] + 2 * reach].astype(float)
    start, stop = span[0] + cell - first, span[1] - cell - first
    lag = max(cell // CELL // 2, 1)
    if order == 2:
        rest = np.pad(y[2 * lag :] - 2 * y[lag:-lag] + y[: -2 * lag], lag)
    else:
        rest = y - np.median(y[start:stop])
    middle = np.abs(rest[start + (stop - start) // 4 : stop - (stop - start) // 4])
    noise, moves, kinked = max(6 * np.median(middle), 1.5 * middle.max()), [], False
    for side, sound in zip(*(_sides(each, start, stop, len(y)) for each in (rest, y)), strict=True):
        level = np.sqrt(np.mean(side[cell : cell + reach] ** 2))
        sounding = np.abs(side[: 3 * cell]) > np.clip(noise, 0.2 * level, 0.6 * level)
        move = int(sounding.argmax()) if sounding.any() else 2 * cell
        soft = bool(np.count_nonzero(np.abs(side[:move]) > noise) > 1)
        moves.append(
            move + _unpredictable_tail(sound[move:][::-1].copy(), ringing) + soft * cell // 2
        )
        kinked |= _unpredictable_tail(sound[::-1].copy(), move + ringing) > 0
    return [first + start - moves[0], first + stop + moves[1]], kinked


def _unpredictable_tail(x: Floats, most: int) -> int:
    """How many of the last samples, up to `most`, follow the first large AR prediction error."""
    order = 16
    if len(x) < most + 8 * order:
        return 0
    errors = np.abs(ar_residual(x, burg(x[:-most], order)))
    unpredictable = errors[-most:] > max(6 * np.median(errors[:-most]), 1.2 * errors[:-most].max())
    return most - int(unpredictable.argmax()) if unpredictable.any() else 0


def _silence(
    x: Floats, first: int, span: list[int], core: list[int], exact: bool, rate: int
) -> Silence:
    """`core` is the part of the span that is silent."""
    start, stop = core
    around = max(round(_AROUND_SECONDS * rate), 64)
    edge, short = max(round(_EDGE_SECONDS * rate), 8), max(round(_LEVEL_SECONDS * rate), 32)
    inside = x[start + (stop - start) // 4 : stop - (stop - start) // 4].astype(float)
    sides = [side - inside.mean() for side in _sides(x, start, stop, 2 * around + stop - start)]
    near = [side[: 2 * short] for side in sides]
    faded = any(
        all(each[:edge].mean() < _FADED * each.mean() for each in measures)
        for measures in ((np.abs(own), np.abs(np.diff(own, prepend=0))) for own in near)
    )
    level, louder = sorted(np.mean(side[:short] ** 2) for side in sides)
    before, after = (max(np.mean(side[:n] ** 2) for n in (short, around)) for side in sides)
    abrupt = not faded and min(before, after) > 0.01 * max(before, after)
    abrupt = bool(abrupt and (exact or level > 0.02 * louder))
    frames = first + span[0], first + span[1]
    if not abrupt:
        return Silence(*frames, exact, abrupt, level, 0, 1, True, False)

    size = min(around, min(map(len, sides)) // 2)
    pieces = np.array([(side[:size], side[-size:]) for side in sides])
    spectra = np.abs(np.fft.rfft((pieces - pieces.mean(axis=2, keepdims=True)) * np.hanning(size)))
    across, beside = (
        _spectral_distance(*spectra[:, 0]),
        [_spectral_distance(*side) for side in spectra],
    )
    changed = across > 4 * min(beside) + 0.02 or after > 2.5 * before
    synthetic = any(_is_synthetic(side[:around], max(rate // 11_025, 1)) for side in sides)
    synthetic |= max(beside) < 0.01
    return Silence(*frames, exact, abrupt, level, inside.var(), across, changed, synthetic)


def _spectral_distance(a: Floats, b: Floats) -> float:
    return float(np.sum((a - b) ** 2) / (np.sum(a**2 + b**2) + 1e-300))
