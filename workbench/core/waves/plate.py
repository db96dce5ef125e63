"""The 2-D wave equation on a grid of cells with rigid walls, by finite differences.

    (1 + g) p[t] = 2 p[t-1] - (1 - g) p[t-2] + C² L p[t-1] + z[t]

p is the pressure, z the sources' drive, g the damping and C the Courant number. The Laplacian L
sums the differences to a cell's free neighbours. It is symmetric, so a source and a microphone can
be swapped (reciprocity). Signals are (steps, cells) and fields (steps, rows, columns).
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.ndimage import label

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.checks import require_number
from workbench.core.errors import WorkbenchError
from workbench.core.jit.kernels import kernel

Cell = tuple[int, int]  # row and column

COURANT = 0.7
DAMPING = 0.002
# These give the simulation the physical units of air.
CELL_METRES, SOUND_SPEED = 0.05, 343.0
STEP_SECONDS = COURANT * CELL_METRES / SOUND_SPEED


class Plate:
    """`free` marks the cells that are not wall. `courant` is the speed in cells per step."""

    def __init__(self, free: Booleans, courant: float = COURANT) -> None:
        require_number("courant", courant, 0.01, 0.5**0.5)  # the CFL condition for stability
        self.free, self.courant = np.array(free, bool), courant
        if self.free.ndim != 2 or self.free.size == 0:
            raise WorkbenchError(f"free must be (rows, columns), not of shape {self.free.shape}.")
        self.shape: tuple[int, int] = self.free.shape[0], self.free.shape[1]

    @cached_property
    def _neighbours(self) -> Floats:
        """Whether the cell above, below, left and right is free: (4, rows, columns)."""
        free = np.pad(self.free, 1)
        sides = free[:-2, 1:-1], free[2:, 1:-1], free[1:-1, :-2], free[1:-1, 2:]
        return (np.array(sides) & self.free).astype(np.float32)

    @cached_property
    def _stencil(self) -> Floats:
        """The weights of the drive, the cell itself, and its left and right neighbours."""
        near = self.courant**2 * self._neighbours
        weights = np.array([self.free, 2 * self.free - near.sum(axis=0), near[2], near[3]])
        return (weights / (1 + DAMPING)).reshape(4, -1).astype(np.float32)

    @cached_property
    def rooms(self) -> Integers:
        """A number for each connected region of free cells, and 0 for walls."""
        return label(self.free)[0]

    def indices(self, cells: Sequence[Cell]) -> Integers:
        for row, column in cells:
            if not (0 <= row < self.shape[0] and 0 <= column < self.shape[1]):
                raise WorkbenchError(f"The cell {row, column} lies outside the plate {self.shape}.")
        return np.array([row * self.shape[1] + column for row, column in cells], np.int64)

    def record(
        self, sources: Sequence[Cell] | None, signals: Floats, microphones: Sequence[Cell] | None
    ) -> Floats:
        """Simulate from rest, and return (steps, microphones). None stands for every cell."""
        inputs, outputs = (
            np.arange(self.free.size) if cells is None else self.indices(cells)
            for cells in (sources, microphones)
        )
        drive = np.ascontiguousarray(signals, np.float32).reshape(len(signals), len(inputs))
        recorded = np.empty((len(signals), len(outputs)), np.float32)
        whole, squared = (sources is None, microphones is None), np.float32(self.courant**2)
        _simulate(self._stencil, self.shape[1], squared, inputs, drive, outputs, recorded, *whole)
        return recorded

    def field(self, sources: Sequence[Cell] | None, signals: Floats) -> Floats:
        return self.record(sources, signals, None).reshape(len(signals), *self.shape)

    def responses(self, cell: Cell, steps: int, at: Sequence[Cell] | None = None) -> Floats:
        """The impulse responses (steps, cells) between one cell and others, in either direction."""
        return self.record([cell], np.eye(steps, 1, dtype=np.float32), at)

    def analysis(self, field: Floats) -> Floats:
        """The analysis operator Ω: the drive that a field needs. It is zero away from sources."""
        past = np.pad(field, ((2, 0), (1, 1), (1, 1)))
        last, before = past[1:-1], past[:-2, 1:-1, 1:-1]
        own = last[:, 1:-1, 1:-1]
        sides = last[:, :-2, 1:-1], last[:, 2:, 1:-1], last[:, 1:-1, :-2], last[:, 1:-1, 2:]
        laplacian = sum(
            free * (side - own) for free, side in zip(self._neighbours, sides, strict=True)
        )
        return (
            (1 + DAMPING) * field - 2 * own + (1 - DAMPING) * before - self.courant**2 * laplacian
        )


@kernel
def _simulate(
    stencil: Any,
    width: int,
    squared: Any,
    inputs: Any,
    drive: Any,
    outputs: Any,
    recorded: Any,
    drives_all: bool,
    records_all: bool,
) -> None:
    gain, own, left, right = stencil[0], stencil[1], stencil[2], stencil[3]
    count, keep = len(gain), np.float32((1 - DAMPING) / (1 + DAMPING))
    last, before = np.zeros(count + 2 * width, np.float32), np.zeros(count + 2 * width, np.float32)
    for t in range(len(drive)):
        # Walls stay at zero, so only the ends of rows need weights of their own.
        above, below, here = last[:count], last[2 * width :], last[width:]
        west, east, now = last[width - 1 :], last[width + 1 :], before[width:]
        for i in range(count):
            p = own[i] * here[i] + left[i] * west[i] + right[i] * east[i] - keep * now[i]
            p += squared * gain[i] * (above[i] + below[i])
            now[i] = p if abs(p) > np.float32(1e-20) else np.float32(0)  # denormals are slow
        source, out = drive[t], recorded[t]
        if drives_all:
            for i in range(count):
                now[i] += gain[i] * source[i]
        else:
            for n in range(len(inputs)):
                now[inputs[n]] += gain[inputs[n]] * source[n]
        if records_all:
            for i in range(count):
                out[i] = now[i]
        else:
            for n in range(len(outputs)):
                out[n] = now[outputs[n]]
        last, before = before, last
