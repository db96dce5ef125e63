"""The inverse problem: recovering what was emitted from what the microphones recorded.

`recover_signals` does so for known cells, by least squares. `cosparse_steps` also finds the cells,
by the group-sparse analysis (cosparse) model of Nam and Gribonval (2012):

    minimise Σ_r w_r |(Ω p)(r, :)|₂ over the field p, subject to M p = y

Ω is the wave operator, M picks the microphones' cells, and r runs over all cells. The weights w are
not in the paper. Without them, the cells that reach the microphones loudly explain everything.
"""

from collections.abc import Generator, Sequence
from typing import Any

import numpy as np
import scipy.fft
import scipy.linalg

from workbench.core.arrays import Floats
from workbench.core.jit.kernels import exact_kernel, kernel
from workbench.core.threads import serial_blas, spans
from workbench.core.waves.plate import Cell, Plate
from workbench.core.waves.scenes import in_band

_THRESHOLD = 1.5  # the shrinkage threshold, relative to the first estimate's largest cell
_FADE = 3  # late echoes count less in a cell's weight, by exp(-3) at the end
_PEAK_DISTANCE = 4  # peaks must be more than this many cells apart
_ROWS_AT_ONCE = 128


def ridge_for(snr_db: float) -> float:
    """The Tikhonov regularisation for this SNR, as a share of the system's mean diagonal."""
    return max(10 ** (-snr_db / 10), 1e-6)


def recover_signals(
    plate: Plate, microphones: Sequence[Cell], y: Floats, cells: Sequence[Cell], ridge: float
) -> Floats:
    """The signals (steps, cells) that best explain `y` (steps, microphones).

    Their last steps are unreliable, since those have not reached the microphones yet.
    """
    steps, count = len(y), len(cells)
    responses = np.array([plate.responses(cell, steps, microphones) for cell in cells], float)
    spectra = scipy.fft.rfft(responses, 2 * steps, axis=1)
    matches = (spectra.conj() * scipy.fft.rfft(y, 2 * steps, axis=0)).sum(axis=2)
    # With time reversed, the normal equations are running sums of the responses' products.
    right_side = scipy.fft.irfft(matches)[:, steps - 1 :: -1]
    with serial_blas():
        rows = responses.reshape(count * steps, -1)
        gram = rows @ rows.T
        _accumulate(gram, steps, ridge)
        factor = scipy.linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
        return scipy.linalg.cho_solve(factor, right_side.ravel()).reshape(count, steps).T[::-1]


def cosparse_steps(
    plate: Plate, microphones: Sequence[Cell], y: Floats, ridge: float, iterations: int = 120
) -> Generator[Floats | None, None, None]:
    """Solve the convex problem by ADMM, for `y` (steps, microphones).

    It yields None while it sets up, then each iteration's map (rows, columns) of the cells'
    strengths.
    """
    steps = len(y)
    responses = np.empty((len(microphones), steps, plate.free.size), np.float32)
    band = in_band(steps)
    power = np.zeros(plate.free.size, np.float32)
    fading = np.exp(-_FADE * np.arange(steps, dtype=np.float32) / steps)[:, None]
    for index, cell in enumerate(microphones):
        responses[index] = plate.responses(cell, steps)
        power += np.square(np.abs(scipy.fft.rfft(responses[index] * fading, axis=0)[band])).sum(
            axis=0
        )
        yield None
    audible = power > 1e-6 * power.max()
    inverse_weights = np.sqrt(np.median(power[audible]) / np.where(audible, power, np.inf))
    responses *= inverse_weights
    factor = yield from _cholesky_steps(responses.reshape(-1, len(power)), steps, ridge)
    del responses

    sparse, drive = np.zeros((2, steps, len(power)), np.float32)
    threshold = np.float32(0)
    for _ in range(iterations):
        error = y - plate.record(None, drive, microphones)
        with serial_blas():
            weights = scipy.linalg.cho_solve((factor.T, False), error.T.ravel(), check_finite=False)
        back = plate.record(microphones, weights.reshape(-1, steps).T[::-1], None)
        norms = _add_back(sparse, back, inverse_weights)
        threshold = threshold or np.float32(_THRESHOLD * norms.max())
        _shrink(
            sparse,
            drive,
            np.maximum(1 - threshold / (norms + np.float32(1e-30)), 0),
            inverse_weights,
        )
        kept = np.maximum(norms - threshold, 0)
        yield (kept if kept.any() else norms).reshape(plate.shape)


def peaks(scores: Floats, count: int) -> tuple[Cell, ...]:
    """The highest cells of a map, some way apart."""
    rows, columns = np.indices(scores.shape)
    cells: list[Cell] = []
    for _ in range(count):
        row, column = divmod(int(scores.argmax()), scores.shape[1])
        scores = np.where(np.hypot(rows - row, columns - column) <= _PEAK_DISTANCE, -np.inf, scores)
        cells.append((row, column))
    return tuple(cells)


def _cholesky_steps(rows: Floats, steps: int, ridge: float) -> Generator[None, None, Floats]:
    """The lower Cholesky factor of A A', a few rows at a time so that it can be interrupted."""
    gram, blocks = np.zeros((len(rows), len(rows))), spans(0, len(rows), _ROWS_AT_ONCE)
    for first, last in blocks:
        for start, stop in spans(0, last, 8 * _ROWS_AT_ONCE):
            with serial_blas():
                block = rows[first:last] @ rows[start:stop].T
            gram[first:last, start:stop], gram[start:stop, first:last] = block, block.T
            yield None
    _accumulate(gram, steps, ridge)
    for first, last in blocks:
        yield None
        with serial_blas():
            panel = gram[first:, first:last] - gram[first:, :first] @ gram[first:last, :first].T
            corner = np.linalg.cholesky(panel[: last - first])
            gram[first:, first:last] = scipy.linalg.solve_triangular(corner, panel.T, lower=True).T
    return gram


@exact_kernel
def _accumulate(gram: Any, steps: int, ridge: float) -> None:
    """Turn products of responses into the Gram matrix of their convolutions, and add the ridge."""
    for i in range(len(gram)):
        if i % steps:
            for first in range(0, len(gram), steps):
                row, above = gram[i, first + 1 : first + steps], gram[i - 1, first:]
                for j in range(steps - 1):
                    row[j] += above[j]
    diagonal_loading = ridge * np.trace(gram) / len(gram) + 1e-300
    for i in range(len(gram)):
        gram[i, i] += diagonal_loading


@kernel
def _add_back(sparse: Any, back: Any, inverse_weights: Any) -> Any:
    """Add the time-reversed field in place, and return each cell's norm."""
    squares = np.zeros(len(inverse_weights), np.float32)
    for t in range(len(sparse)):
        row, added = sparse[t], back[len(sparse) - 1 - t]
        for r in range(len(row)):
            row[r] += added[r] * inverse_weights[r]
            squares[r] += row[r] * row[r]
    return np.sqrt(squares)


@kernel
def _shrink(sparse: Any, drive: Any, kept: Any, inverse_weights: Any) -> None:
    """Group soft thresholding of X to V, in place. The next drive is V less the dual, X - V."""
    for t in range(len(sparse)):
        row, out = sparse[t], drive[t]
        for r in range(len(row)):
            out[r] = row[r] * (np.float32(2) * kept[r] - np.float32(1)) * inverse_weights[r]
            row[r] *= kept[r]
