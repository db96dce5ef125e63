"""Finding sudden silences, whether they are dropouts or belong to the sound.

One kind holds a value exactly. The other is a dip in level, which is what dither, coding or a
filter makes of the first. Dips are looked for in the samples and in their first and second
differences, because a held value shows only in the first, and the decay after a low cut only in the
second.
"""

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import exact_kernel, inlined, kernel

_WORKING_RATE = 11_025  # audio is averaged down to about this, which also removes shaped dither
CELL = 6  # of those samples, about 0.5 ms
FRAME_CELLS = 18  # about 10 ms
_AVERAGED_AT_ONCE = 256
_OFFSET_CELLS = 512  # over which the DC offset is taken

# Lengths are in cells and contrasts in power. Tuned on the tuning cases of
# tests/benchmarks/repair_cases.py.
_LEVEL_CELLS = 16  # before a dip; their mean power is the level that it is measured against
_DEPTHS = (0.12, 0.02, 1e-3)  # shares of that level, under which a dip lasts
_EDGE_CELLS = 4
_FAR_CELLS = 66  # the period of the lowest notes, in which no other dip may be as deep
_DEEP = 100.0, 30.0  # the contrast across each edge, and against the deepest other dip
_SHALLOW = 25.0, 4.0  # the same where coding has filled a dip with noise
_LONGEST_SHALLOW = 90  # natural sound has longer dips of that depth, as before a plosive


def working_stride(rate: int) -> int:
    return max(round(rate / _WORKING_RATE), 1)


@exact_kernel
def held_spans(x: Floats, low: Floats, stride: int, shortest: int) -> Integers:
    """The spans in which `x` keeps one value for `shortest` samples, which must be 3 strides.

    `low` is `x` `downsampled`, which is quicker to search.
    """
    found, count, stop = np.empty((len(x) // shortest + 1, 2), np.int64), 0, 0
    for k in range(0, len(low) - 1, max((shortest + 1) // stride - 2, 1)):
        if low[k] == low[k + 1] and k * stride >= stop:
            start = stop = k * stride
            value = x[start]
            while start > 0 and x[start - 1] == value:
                start -= 1
            while stop < len(x) and x[stop] == value:
                stop += 1
            if stop - start >= shortest:
                found[count, 0], found[count, 1] = start, stop
                count += 1
    return found[:count].copy()


@kernel
def cell_powers(low: Floats) -> tuple[Floats, Floats]:
    """The power of the three differences in each cell, (channels, 3, cells), and of each frame."""
    count = low.shape[1] // CELL
    cells = np.empty((len(low), 3, count), np.float32)
    frames = np.empty((len(low), count // FRAME_CELLS), np.float32)
    for channel in range(len(low)):
        x, own = low[channel], cells[channel]
        for first in range(0, count, _OFFSET_CELLS):
            block = x[max(min(first, count - _OFFSET_CELLS), 0) * CELL :][: _OFFSET_CELLS * CELL]
            offset = _mean(block)
            for k in range(first, min(first + _OFFSET_CELLS, count)):
                cell = x[k * CELL : (k + 1) * CELL]
                level = slope = curvature = np.float32(0)
                for n in range(CELL):
                    level += (cell[n] - offset) ** 2
                for n in range(CELL - 1):
                    slope += (cell[n + 1] - cell[n]) ** 2
                for n in range(CELL - 2):
                    curvature += (cell[n + 2] - cell[n + 1] - (cell[n + 1] - cell[n])) ** 2
                own[0, k], own[1, k], own[2, k] = level, slope, curvature
        for k in range(frames.shape[1]):
            frame = x[k * CELL * FRAME_CELLS : (k + 1) * CELL * FRAME_CELLS]
            mean, total = _mean(frame), np.float32(0)
            for n in range(len(frame)):
                total += (frame[n] - mean) ** 2
            frames[channel, k] = total / len(frame)
    return cells, frames


@kernel
def downsampled(samples: Floats, stride: int) -> Floats:
    """(channels, frames / stride). All sums are taken, not only those kept, as that vectorizes."""
    channels, flat = samples.shape[1], samples.ravel()
    low = np.empty((channels, len(samples) // stride), np.float32)
    sums = np.empty(_AVERAGED_AT_ONCE * stride * channels, np.float32)
    for first in range(0, low.shape[1], _AVERAGED_AT_ONCE):
        count = min(_AVERAGED_AT_ONCE, low.shape[1] - first)
        sums[:] = 0
        for k in range(stride):
            shifted = flat[(first * stride + k) * channels :]
            for n in range(((count - 1) * stride + 1) * channels):
                sums[n] += shifted[n]
        for channel in range(channels):
            kept, target = sums[channel :: stride * channels], low[channel, first:]
            for n in range(count):
                target[n] = kept[n] / np.float32(stride)
    return low


@kernel
def _mean(x: Floats) -> np.float32:
    total = np.float32(0)
    for n in range(len(x)):
        total += x[n] - x[0]
    return np.float32(x[0] + total / len(x))


@kernel
def find_dips(cells: Floats, longest: int) -> Floats:
    """Rows of first cell, last cell, order of difference and contrast, for one channel."""
    found, count = np.empty((cells.shape[1] // 2, 4)), 0
    for order in range(3):
        power = cells[order]
        starts, levels = _falls(power)
        for depth in _DEPTHS:
            stop = 0
            for k, start in enumerate(starts):
                limit = depth * levels[k]
                if start < stop or max(power[start], power[start + 1], power[start + 2]) >= limit:
                    continue
                stop, end = start, len(power) - _EDGE_CELLS - 1
                while stop < end and power[stop] + min(power[stop], power[stop + 1]) < 2 * limit:
                    stop += 1
                if stop - start <= longest and stop < end and count < len(found):
                    contrast = _contrast(cells, order, start, stop)
                    if contrast:
                        found[count] = float(start), float(stop), float(order), contrast
                        count += 1
    return found[:count].copy()


@kernel
def _falls(power: Floats) -> tuple[Integers, Floats]:
    """The cells from which three are far below the level before them, and those levels."""
    sums, size = power, 1
    while size < _LEVEL_CELLS:
        sums, size = sums[size:] + sums[: max(len(sums) - size, 0)], 2 * size
    count = max(len(power) - _LEVEL_CELLS - 2, 0)
    first, second, third = (
        power[_LEVEL_CELLS:],
        power[_LEVEL_CELLS + 1 :],
        power[_LEVEL_CELLS + 2 :],
    )
    fallen, share = np.empty(count, np.bool_), np.float32(_DEPTHS[0] / _LEVEL_CELLS)
    for k in range(count):
        limit = share * sums[k]
        fallen[k] = (first[k] < limit) & (second[k] < limit) & (third[k] < limit)
    starts = np.flatnonzero(fallen)
    return starts + _LEVEL_CELLS, sums[starts] / _LEVEL_CELLS


@kernel
def _contrast(cells: Floats, order: int, start: int, stop: int) -> float:
    """The power ratio across a dip's softer edge; 0 unless it is sudden and the deepest nearby."""
    length, contrast = stop - start, np.inf
    size = max(min(_EDGE_CELLS, length // 2 - 1), 1)
    for outside, inside in ((start - _EDGE_CELLS, start + 1), (stop, stop - 1 - size)):
        level = _mean_of(cells, order, outside, _EDGE_CELLS)
        contrast = min(contrast, level / (_mean_of(cells, order, inside, size) + 1e-12 * level))
    # The shorter a dip, the more easily it comes about by chance.
    chance_factor = 1 + (6 / length) ** 3
    edge, other = _SHALLOW if order == 0 and length <= _LONGEST_SHALLOW else _DEEP
    if not contrast > edge * chance_factor:
        return 0.0
    if not _is_deepest(cells, order, start, stop, other * chance_factor):
        return 0.0
    # A slow swing through zero is a dip in the samples alone.
    return contrast if order or _is_deepest(cells, 1, start, stop, 2.5) else 0.0


@inlined
def _mean_of(cells: Floats, order: int, first: int, count: int) -> float:
    total = 0.0
    for k in range(first, first + count):
        total += cells[order, k]
    return total / count


@kernel
def _is_deepest(cells: Floats, order: int, start: int, stop: int, factor: float) -> bool:
    """Whether all the sound on either side exceeds a dip by `factor`."""
    size = min(stop - start - 2, 8)
    least = factor * _mean_of(cells, order, start + 1, stop - start - 2)
    for away in range(1, _FAR_CELLS - size + 2):
        for first in (start - away - size, stop + away):
            inside = first >= 0 and first + size <= cells.shape[1]
            if inside and _mean_of(cells, order, first, size) <= least:
                return False
    return True
