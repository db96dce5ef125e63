"""The two matrix products of an NMF update, fused so that no bins x frames temporary exists.

For a matrix V ≈ A' B, the kernel returns the terms that update B. With A' = W and B = H that is
the H step; on the transpose it is the W step. Each tile of columns is finished by one thread,
so the number of threads cannot change a sum.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.jit.kernels import exact_kernel, inlined
from workbench.core.jit.simd import LANES, fma, load, log, splat, store
from workbench.core.threads import THREADS, parallel_map, spans

TILE = 2 * LANES  # columns of V in a tile
ROWS = 4  # rows of a tile held in registers at once
_WORTH_A_THREAD = 2_000_000  # with fewer multiplications, waking a thread costs more than it saves


class Beta(IntEnum):
    """The β-divergences, by their β."""

    IS = 0
    KL = 1
    EUCLIDEAN = 2


class UpdateTerms(NamedTuple):
    """The terms of a multiplicative update. The cost's gradient is `denominator - numerator`.

    In the comments below, L = A' B + floor, and B is the factor to update.
    """

    numerator: Floats  # A (V * L^(β-2)), (components, columns)
    denominator: Floats  # A L^(β-1), broadcastable to the same shape
    cost: float  # 0 unless asked for


def aligned(shape: tuple[int, ...]) -> Floats:
    """An empty float32 array aligned to a cache line, so that no SIMD vector straddles two."""
    size = int(np.prod(shape))
    spare = np.empty(size + 16, np.float32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip : skip + size].reshape(shape)


class Tiles:
    """`matrix * gain + floor`, stored as tiles of columns in the order that the kernel reads."""

    def __init__(self, matrix: Array, gain: float, floor: float) -> None:
        self.rows, self.columns = matrix.shape
        self.floor = np.float32(floor)
        # The padding holds the floor, where both factors are zero. The model fits it exactly, so it
        # adds nothing to the cost.
        self.values = aligned((-(-self.columns // TILE), -(-self.rows // ROWS) * ROWS, TILE))
        parallel_map(
            lambda tiles: _fill(matrix, np.float32(gain), self.floor, self.values, *tiles),
            self.thread_ranges(components=8),
        )

    def thread_ranges(self, components: int) -> list[tuple[int, int]]:
        threads = THREADS if self.values.size * components > _WORTH_A_THREAD else 1
        return spans(0, len(self.values), -(-len(self.values) // threads))

    def terms(
        self,
        a: Floats,
        b: Floats,
        beta: Beta,
        with_cost: bool = False,
        row_weights: Floats | None = None,
    ) -> UpdateTerms:
        """The terms that update `b` (components, columns), given `a` (components, rows).

        Both must be contiguous float32. `row_weights` is how much each row counts in the gradient.
        """
        components = len(a)
        weighted = a if row_weights is None else a * row_weights
        numerator = np.empty_like(b)
        denominator = np.empty_like(b) if beta is Beta.IS else numerator
        costs = np.zeros(len(self.values))
        factors = *packed_pair(a, weighted), b
        fixed = (
            self.values,
            *factors,
            self.floor,
            int(beta),
            with_cost,
            numerator,
            denominator,
            costs,
        )
        parallel_map(lambda tiles: _terms(*fixed, *tiles), self.thread_ranges(components))
        if beta is Beta.KL:
            denominator = weighted.sum(axis=1, keepdims=True)
        elif beta is Beta.EUCLIDEAN:
            denominator = (weighted @ a.T) @ b + self.floor * weighted.sum(axis=1, keepdims=True)
        return UpdateTerms(numerator, denominator, float(costs.sum()))


def packed_pair(a: Floats, weighted: Floats) -> tuple[Floats, Floats]:
    """Pack A, for the model, and the weighted A, for the gradient, as the kernels read them."""
    packed = _pack(a)
    return packed, packed if weighted is a else _pack(weighted)


@exact_kernel
def _fill(matrix: Any, gain: Any, floor: Any, tiles: Any, first: int, last: int) -> None:
    rows, columns = matrix.shape
    for tile in range(first, last):
        width = min(TILE, columns - tile * TILE)
        source, target = matrix[:, tile * TILE :], tiles[tile]
        target[rows:] = floor
        if width < TILE:
            target[:] = floor
        for row in range(rows):
            for column in range(width):
                target[row, column] = source[row, column] * gain + floor


@exact_kernel
def _pack(a: Any) -> Any:
    """Lay A out as (blocks of rows, components, ROWS)."""
    components, rows = a.shape
    packed = np.zeros((-(-rows // ROWS), components, ROWS), np.float32)
    for component in range(components):
        for row in range(rows):
            packed[row // ROWS, component, row % ROWS] = a[component, row]
    return packed


@inlined
def scratch(components: int) -> Any:
    spare = np.zeros(components * TILE + 16, np.float32)
    skip = (64 - np.intp(spare.ctypes.data) % 64) % 64 // 4
    return spare[skip : skip + components * TILE]


@inlined
def copy_row(source: Any, source_at: int, target: Any, target_at: int, width: int) -> None:
    """Copy one row of a tile between contiguous arrays, at flat indices."""
    if width == TILE:
        store(target, target_at, load(source, source_at))
        store(target, target_at + LANES, load(source, source_at + LANES))
    else:
        for column in range(width):
            target.flat[target_at + column] = source.flat[source_at + column]


@inlined
def _broadcast_rows(packed: Any, at: int) -> Any:
    return splat(packed[at]), splat(packed[at + 1]), splat(packed[at + 2]), splat(packed[at + 3])


@inlined
def accumulate(total: Any, row: int, packed: Any, at: int, components: int, x: Any) -> None:
    """Add A times a ROWS x TILE block `x` (eight vectors) to `total`, from its `row` on."""
    for component in range(components):
        w0, w1, w2, w3 = _broadcast_rows(packed, np.uintp(at + component * ROWS))
        low, high = (row + component) * TILE, (row + component) * TILE + LANES
        left = fma(w1, x[2], fma(w0, x[0], load(total, low)))
        right = fma(w1, x[3], fma(w0, x[1], load(total, high)))
        store(total, low, fma(w3, x[6], fma(w2, x[4], left)))
        store(total, high, fma(w3, x[7], fma(w2, x[5], right)))


@inlined
def model_block(packed: Any, at: int, components: int, b: Any, row: int, floor: Any) -> Any:
    """A block of ROWS x TILE values of A' B + floor, as eight vectors. B starts at `row`."""
    l0 = l1 = l2 = l3 = l4 = l5 = l6 = l7 = splat(floor)
    for component in range(components):
        w0, w1, w2, w3 = _broadcast_rows(packed, np.uintp(at + component * ROWS))
        left, right = load(b, (row + component) * TILE), load(b, (row + component) * TILE + LANES)
        l0, l1, l2, l3 = (
            fma(w0, left, l0), fma(w0, right, l1), fma(w1, left, l2), fma(w1, right, l3)
        )  # fmt: skip
        l4, l5, l6, l7 = (
            fma(w2, left, l4), fma(w2, right, l5), fma(w3, left, l6), fma(w3, right, l7)
        )  # fmt: skip
    return l0, l1, l2, l3, l4, l5, l6, l7


@inlined
def load_block(v: Any, at: int) -> Any:
    return (
        load(v, at), load(v, at + LANES), load(v, at + 2 * LANES), load(v, at + 3 * LANES),
        load(v, at + 4 * LANES), load(v, at + 5 * LANES), load(v, at + 6 * LANES),
        load(v, at + 7 * LANES),
    )  # fmt: skip


@inlined
def _divide(x: Any, y: Any) -> Any:
    return (
        x[0] / y[0], x[1] / y[1], x[2] / y[2], x[3] / y[3],
        x[4] / y[4], x[5] / y[5], x[6] / y[6], x[7] / y[7],
    )  # fmt: skip


@inlined
def _multiply(x: Any, y: Any) -> Any:
    return (
        x[0] * y[0], x[1] * y[1], x[2] * y[2], x[3] * y[3],
        x[4] * y[4], x[5] * y[5], x[6] * y[6], x[7] * y[7],
    )  # fmt: skip


@exact_kernel
def _terms(
    tiles: Any, packed_a: Any, weighted: Any, b: Any, floor: Any, beta: int, with_cost: bool,
    numerator: Any, denominator: Any, costs: Any, first: int, last: int,
) -> None:  # fmt: skip
    blocks, components, _ = packed_a.shape
    packed, weighted_a, columns = packed_a.reshape(-1), weighted.reshape(-1), b.shape[1]
    tile_b, tile_numerator, tile_denominator = (
        scratch(components),
        scratch(components),
        scratch(components),
    )
    lanes = np.empty(LANES, np.float32)
    one = splat(1.0)
    ones = (one, one, one, one, one, one, one, one)
    for tile in range(first, last):
        width = min(TILE, columns - tile * TILE)
        tile_b[:], tile_numerator[:], tile_denominator[:] = 0, 0, 0
        for k in range(components):
            copy_row(b, k * columns + tile * TILE, tile_b, k * TILE, width)
        cost = splat(0.0)
        for block in range(blocks):
            at = block * components * ROWS
            v = load_block(tiles, (tile * blocks + block) * ROWS * TILE)
            if beta == 2 and not with_cost:
                accumulate(tile_numerator, 0, weighted_a, at, components, v)
                continue
            model = model_block(packed, at, components, tile_b, 0, floor)
            if beta == 2:
                accumulate(tile_numerator, 0, weighted_a, at, components, v)
                for i in range(8):
                    cost = fma((v[i] - model[i]) * splat(0.5), v[i] - model[i], cost)
            elif beta == 1:
                ratio = _divide(v, model)
                accumulate(tile_numerator, 0, weighted_a, at, components, ratio)
                if with_cost:
                    for i in range(8):
                        cost = cost + fma(v[i], log(ratio[i]), model[i] - v[i])
            else:
                inverse = _divide(ones, model)
                ratio = _multiply(v, inverse)
                accumulate(tile_denominator, 0, weighted_a, at, components, inverse)
                accumulate(tile_numerator, 0, weighted_a, at, components, _multiply(ratio, inverse))
                if with_cost:
                    for i in range(0, 8, 2):  # one logarithm serves two ratios
                        pair = (ratio[i] - one) + (ratio[i + 1] - one)
                        cost = cost + (pair - log(ratio[i] * ratio[i + 1]))
        store(lanes, 0, cost)
        for lane in range(LANES):
            costs[tile] += lanes[lane]
        for k in range(components):
            copy_row(tile_numerator, k * TILE, numerator, k * columns + tile * TILE, width)
            if beta == 0:
                copy_row(tile_denominator, k * TILE, denominator, k * columns + tile * TILE, width)
