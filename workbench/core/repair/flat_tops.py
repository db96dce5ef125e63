"""Finding flat tops: peaks that are as wide at their very top as well below it.

A round peak halves its width at a quarter of the depth, whereas a clipped one keeps it. That
holds at any level, so it also finds clipping that was faded afterwards. The audio is cut into
cells of about 20 ms, and each gives its extremes and its best flat top on either side.
"""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.jit.kernels import kernel
from workbench.core.repair.runs import read_only
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, spans

SIGNS = (-1, 1)
# The columns of a cell: its extreme value, and its best flat top's offset in the cell, level,
# spread and evidence. Values are multiplied by the side's sign, so both sides are positive.
TOP, OFFSET, LEVEL, SPREAD, EVIDENCE = range(5)

_SAMPLES_AT_ONCE = 1 << 19
_MARGIN_CELLS = 6
_GROUP = 64  # samples that are skipped at once if none is near the top
_NEAR_THE_TOP = 0.02  # of a cell's range: the peaks that are tried
_DEPTHS = 17  # halvings of the range, down to which a peak's width is measured
_ROUGHEST = 8  # a flat top's samples lie within 2**-8 of the range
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
        return _scan(read_only(samples), piece[0] * size - first, piece[1] - piece[0], size)

    pieces = spans(0, count, max(_SAMPLES_AT_ONCE // (signal.channels * size), 128))
    for done, (first, last), part in parallel_stream(of_piece, pieces):
        cells[:, :, first:last] = part
        yield done
    return cells


@kernel
def _scan(samples: Floats, start: int, count: int, size: int) -> Floats:
    cells = np.zeros((samples.shape[1], 2, count, 5), np.float32)
    x, groups = np.empty(len(samples), np.float32), np.empty((2, size // _GROUP), np.float32)
    widths, spreads = np.zeros(_DEPTHS, np.int64), np.zeros(_DEPTHS)
    for channel in range(len(cells)):
        for n in range(len(x)):
            x[n] = samples[n, channel]
        for index in range(count):
            first = start + index * size
            stop = min(first + size, len(x))
            low, high = _group_tops(x[first:stop], groups)
            extent = low + high
            for side in range(2):
                sign, top = np.float32(2 * side - 1), high if side else low
                cells[channel, side, index, TOP] = top
                floor, quantum, best, n = top - np.float32(_NEAR_THE_TOP) * extent, -1.0, 0.0, first
                while n < stop and extent > 0:
                    if groups[side, (n - first) // _GROUP] < floor:
                        n += _GROUP - (n - first) % _GROUP
                        continue
                    peak = n
                    while n < stop and sign * x[n] >= floor:
                        peak = n if sign * x[n] > sign * x[peak] else peak
                        n += 1
                    n += 1
                    if sign * x[peak] < floor or not 2 <= peak < len(x) - 2:
                        continue
                    rim = sign * x[peak] - extent / 2**_ROUGHEST
                    if sign * x[peak - 1] < rim and sign * x[peak + 1] < rim:
                        continue
                    if not _measure_widths(
                        x, peak, sign, extent, _MARGIN_CELLS * size, widths, spreads
                    ):
                        continue
                    if quantum < 0 and _evidence(widths, extent, 0.0)[0]:
                        near = x[max(first - _MARGIN_CELLS * size, 0) : stop + _MARGIN_CELLS * size]
                        quantum = float(_quantum(near, sign, np.float32(top - extent / 4)))
                    evidence, depth = _evidence(widths, extent, quantum)
                    if evidence > best:
                        best, cell = evidence, cells[channel, side, index]
                        cell[OFFSET], cell[LEVEL] = peak - first, sign * x[peak]
                        cell[SPREAD], cell[EVIDENCE] = spreads[depth], evidence
    return cells


@kernel
def _group_tops(x: Floats, groups: Floats) -> tuple[np.float32, np.float32]:
    """Minus the lowest, and the highest sample: of each group into `groups`, and of all.

    They are compared as integers in the same order, since only then is the loop vectorized.
    """
    bits, bottom, top = x.view(np.int32), np.float32(-1e38), np.float32(-1e38)
    for group in range(-(-len(x) // _GROUP)):
        low, high, first = np.int32(2**31 - 1), np.int32(-(2**31)), group * _GROUP
        for n in range(min(_GROUP, len(x) - first)):
            key = _sortable_bits(bits[np.uint64(first + n)])
            low, high = min(low, key), max(high, key)
        groups[0, group] = -np.int32(_sortable_bits(low)).view(np.float32)
        groups[1, group] = np.int32(_sortable_bits(high)).view(np.float32)
        bottom, top = max(bottom, groups[0, group]), max(top, groups[1, group])
    return bottom, top


@kernel
def _sortable_bits(bits: np.int32) -> np.int32:
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@kernel
def _measure_widths(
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
def _evidence(widths: Floats, extent: float, quantum: float) -> tuple[float, int]:
    """How unlike a round peak this is, and the depth at which its top is flat."""
    best, depth, deepest = 0.0, 0, 1
    for k in range(_ROUGHEST, _DEPTHS):
        if widths[k] < 3 or extent / (1 << k) < quantum:
            break
        while widths[deepest] > 2 * widths[k]:
            deepest += 1
        octaves = k - deepest
        if octaves >= _LEAST_OCTAVES and (octaves - 5) * min(widths[k] - 1, 4) > best:
            best, depth = (octaves - 5) * min(widths[k] - 1, 4), k
    return best, depth


@kernel
def _quantum(x: Floats, sign: np.float32, floor: np.float32) -> np.float32:
    """The smallest step above `floor`. Quantization flattens any peak to that depth."""
    least, later = np.int32(0x7F000000), x[1:]
    for n in range(len(later)):
        step = np.float32(abs(later[n] - x[n])).view(np.int32)
        counts = (step > 0) & (sign * later[n] >= floor)
        least = min(least, step if counts else np.int32(0x7F000000))
    return np.int32(least).view(np.float32)
