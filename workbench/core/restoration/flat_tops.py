"""Finding flat tops: peaks that are as wide at their very top as well below it.

A round peak halves its width at a quarter of the depth, whereas a clipped one keeps it. That
holds at any level, so it also finds clipping that was faded afterwards. The audio is cut into
cells of about 20 ms, and each gives its extremes and its best flat top on either side.
"""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.kernels import kernel
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, spans

SIGNS = (-1, 1)
# What is noted of a cell. Values are multiplied by the side's sign, so that outwards is up.
TOP, PLACE, LEVEL, SPREAD, EVIDENCE = range(5)

_SAMPLES_AT_ONCE = 1 << 19
_MARGIN_CELLS = 6
_GROUP = 64  # samples that are passed over at once
_NEAR_THE_TOP = 0.02  # of a cell's range: the peaks that are tried
_DEPTHS = 17  # halvings of the range, down to which a peak's width is measured
_ROUGHEST = 8  # a flat top spreads over at most this halving
_LEAST_OCTAVES = 6  # of depth, over which the width must less than double


def cell_size(rate: int) -> int:
    return max(1 << round(np.log2(0.02 * rate)), 256)


def scan(signal: Signal) -> Steps[Floats]:
    """Float32 (channels, 2, cells, 5), lower side first. EVIDENCE is 0 without a flat top."""
    size = cell_size(signal.rate)
    margin, count = _MARGIN_CELLS * size, -(-signal.frames // size)
    cells = np.zeros((signal.channels, 2, count, 5), np.float32)

    def of_piece(piece: tuple[int, int]) -> Floats:
        first = max(piece[0] * size - margin, 0)
        samples = signal.read(first, min(piece[1] * size + margin, signal.frames))
        series = np.array(samples.T, order="C")
        return _scan(series, piece[0] * size - first, piece[1] - piece[0], size)

    pieces = spans(0, count, max(_SAMPLES_AT_ONCE // (signal.channels * size), 128))
    for done, (first, last), part in parallel_stream(of_piece, pieces):
        cells[:, :, first:last] = part
        yield done
    return cells


@kernel
def _scan(series: Floats, start: int, count: int, size: int) -> Floats:
    cells = np.zeros((len(series), 2, count, 5), np.float32)
    widths, spreads = np.zeros(_DEPTHS, np.int64), np.zeros(_DEPTHS)
    for channel, x in enumerate(series):
        for index in range(count):
            first = start + index * size
            own = x[first : first + size]
            low, high = _extremes(own)
            for side in range(2):
                sign, cell = np.float32(2 * side - 1), cells[channel, side, index]
                cell[TOP] = high if side else -low
                if high > low:
                    _best_flat_top(x, first, len(own), sign, high - low, cell, widths, spreads)
    return cells


@kernel
def _extremes(x: Floats) -> tuple[np.float32, np.float32]:
    """As integers in the same order, since only then is the loop vectorized."""
    bits = x.view(np.int32)
    low, high = np.int32(2**31 - 1), np.int32(-(2**31))
    for n in range(len(bits)):
        key = _ordered(bits[n])
        low, high = min(low, key), max(high, key)
    return np.int32(_ordered(low)).view(np.float32), np.int32(_ordered(high)).view(np.float32)


@kernel
def _ordered(bits: np.int32) -> np.int32:
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@kernel
def _best_flat_top(
    x: Floats,
    first: int,
    count: int,
    sign: np.float32,
    extent: float,
    cell: Floats,
    widths: Floats,
    spreads: Floats,
) -> None:
    floor, grain = np.float32(cell[TOP] - _NEAR_THE_TOP * extent), -1.0
    n, stop = first, first + count
    while n < stop:
        group, reached = x[n : min(n + _GROUP, stop)], False
        for k in range(len(group)):
            reached |= sign * group[k] >= floor
        if not reached:
            n += _GROUP
            continue
        while sign * x[n] < floor:
            n += 1
        peak = n
        while n < stop and sign * x[n] >= floor:
            if sign * x[n] > sign * x[peak]:
                peak = n
            n += 1
        if not _measure(x, peak, sign, extent, _MARGIN_CELLS * count, widths, spreads):
            continue
        if _evidence(widths, extent, 0.0)[0] <= cell[EVIDENCE]:
            continue
        if grain < 0:
            near = x[max(first - _MARGIN_CELLS * count, 0) : stop + _MARGIN_CELLS * count]
            grain = float(_grain(near, sign, np.float32(cell[TOP] - extent / 4)))
        evidence, depth = _evidence(widths, extent, grain)
        if evidence > cell[EVIDENCE]:
            cell[PLACE], cell[LEVEL] = peak - first, sign * x[peak]
            cell[SPREAD], cell[EVIDENCE] = spreads[depth], evidence


@kernel
def _measure(
    x: Floats, peak: int, sign: float, extent: float, widest: int, widths: Floats, spreads: Floats
) -> bool:
    """The peak's width, and the spread of its samples, down to `extent / 2**k` for each k."""
    top, left, right, spread = sign * x[peak], peak, peak + 1, 0.0
    depth, widths[:] = extent / 2**_DEPTHS, 1 << 30
    for k in range(_DEPTHS - 1, 0, -1):
        depth *= 2
        while left > 0 and 0 <= top - sign * x[left - 1] <= depth and right - left <= widest:
            left -= 1
            spread = max(spread, top - sign * x[left])
        while right < len(x) and 0 <= top - sign * x[right] <= depth and right - left <= widest:
            spread = max(spread, top - sign * x[right])
            right += 1
        if left == 0 or right == len(x) or max(sign * x[left - 1], sign * x[right]) > top:
            return k < _ROUGHEST
        widths[k], spreads[k] = right - left, spread
        if k == _ROUGHEST and right - left < 3:
            return False
        if k <= _ROUGHEST and right - left > min(2 * widths[_ROUGHEST], widest):
            break
    return True


@kernel
def _evidence(widths: Floats, extent: float, grain: float) -> tuple[float, int]:
    """How unlike a round peak this is, and the depth at which its top is flat."""
    best, depth, deepest = 0.0, 0, 1
    for k in range(_ROUGHEST, _DEPTHS):
        if widths[k] < 3 or extent / (1 << k) < grain:
            break
        while widths[deepest] > 2 * widths[k]:
            deepest += 1
        octaves = k - deepest
        if octaves >= _LEAST_OCTAVES and (octaves - 5) * min(widths[k] - 1, 4) > best:
            best, depth = (octaves - 5) * min(widths[k] - 1, 4), k
    return best, depth


@kernel
def _grain(x: Floats, sign: np.float32, floor: np.float32) -> np.float32:
    """The smallest step above `floor`. Quantization flattens any peak to that depth."""
    least, later = np.int32(0x7F000000), x[1:]
    for n in range(len(later)):
        step = np.float32(abs(later[n] - x[n])).view(np.int32)
        counts = (step > 0) & (sign * later[n] >= floor)
        least = min(least, step if counts else np.int32(0x7F000000))
    return np.int32(least).view(np.float32)
