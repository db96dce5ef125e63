"""Locating sources by greedy block pursuit on the room's impulse responses.

The model is that of Nam and Gribonval (2012). At each frequency, let h(r) be cell r's response at
the microphones, Q an orthonormal basis of the chosen cells' responses, and e the residual of the
recording. The next cell is the one that lowers the residual energy most:

    score(r) = Σ |h(r)' e|² / (1 - |Q' h(r)|²), summed over the frequencies

A recording that stops while the room still rings is not periodic. So the z-transform is taken just
outside the unit circle, where causal convolution is a product again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Complexes, Floats
from workbench.core.checks import require_count
from workbench.core.errors import WorkbenchError
from workbench.core.jit.kernels import kernel
from workbench.core.steps import Steps, finish
from workbench.core.threads import serial_blas
from workbench.core.waves.plate import DAMPING, Cell, Plate

_BAND = (0.005, 0.08)  # cycles per step
_FEWEST_STEPS = 64
_MOST_PASSES = 10
# A true source leaves under this share of the residual that any cell would.
_NEW_SOURCE_RATIO = 0.35
_BLOCK = 512  # cells that are scored at once, within the fastest cache


@dataclass(frozen=True, eq=False)
class Located:
    cells: tuple[Cell, ...]
    residual: float  # the share of the record's energy that they leave unexplained
    scores: Floats  # (steps, rows, columns): the share that each cell would add at each step


class Pursuit:
    """Holds every cell's response at the microphones, as a unit vector at each frequency."""

    def __init__(self, plate: Plate, microphones: Sequence[Cell], steps: int) -> None:
        self._plate, self._steps = plate, steps
        self._table = np.stack([_spectra(plate, cell, steps) for cell in microphones], axis=2)
        _normalise(self._table)  # (frequencies, real and imaginary, microphones, cells)

    def locate(self, y: Floats, sources: int | None, speed: float = 1) -> Located:
        """Find the sources.

        `sources` is their number, if known. `speed` is the true speed of sound divided by the
        plate's.
        """
        with serial_blas():
            spectra = _transform(self._steps, speed) @ y
        spectra /= np.linalg.norm(spectra) + 1e-300
        chosen: list[int] = []
        best, unexplained_share, maps = chosen, 1.0, []
        for _ in range(sources or max(y.shape[1] - 1, 1)):
            maps.append(self._scores(spectra, chosen))
            chosen = [*chosen, int(maps[-1].argmax())]
            if sources in (None, len(chosen)):
                chosen = self._refined_by_swaps(spectra, chosen)
            before, unexplained_share = (
                unexplained_share,
                float(np.linalg.norm(self._projected(spectra, chosen)[1]) ** 2),
            )
            spare = y.shape[1] - len(chosen)
            if (
                sources
                or not best
                or unexplained_share < _NEW_SOURCE_RATIO * before * spare / (spare + 1)
            ):
                best, residual = chosen, unexplained_share
        cells = tuple(divmod(index, self._plate.shape[1]) for index in best)
        return Located(cells, residual, np.reshape(maps[: len(best)], (-1, *self._plate.shape)))

    def search_speed(self, y: Floats, sources: int) -> Steps[dict[float, Located]]:
        """Locate at trial speeds within 7 % of the plate's. This needs no new simulation."""
        trials: dict[float, Located] = {}
        for percents in (np.arange(-6, 7), np.array([-0.75, -0.5, -0.25, 0.25, 0.5, 0.75])):
            centre = min(trials, key=lambda speed: trials[speed].residual, default=1)
            for speed in (centre + percents / 100).tolist():
                trials[speed] = self.locate(y, sources, speed)
                yield len(trials) / 19
        return dict(sorted(trials.items()))

    def _refined_by_swaps(self, spectra: Complexes, chosen: list[int]) -> list[int]:
        """Choose each cell again given the others, since early choices were made without them."""
        settled = 1
        for _ in range(_MOST_PASSES * len(chosen)):
            if settled >= len(chosen):
                break
            again = int(self._scores(spectra, chosen[1:]).argmax())
            settled = settled + 1 if again == chosen[0] else 1
            chosen = [*chosen[1:], again]
        return chosen

    def _projected(self, spectra: Complexes, chosen: list[int]) -> tuple[Complexes, Complexes]:
        """An orthonormal basis Q of the chosen cells' responses, and the residual e."""
        real, imaginary = self._table[..., chosen].astype(float).swapaxes(0, 1)
        basis = np.linalg.qr(real + 1j * imaginary).Q
        return basis, spectra[..., None] - basis @ (basis.conj().mT @ spectra[..., None])

    def _scores(self, spectra: Complexes, chosen: list[int]) -> Floats:
        vectors = np.concatenate(self._projected(spectra, chosen), axis=2)
        return _score(self._table, vectors.astype(np.complex64))


def _z_points(steps: int) -> Complexes:
    """The points z at which the transform is taken.

    A larger radius amplifies noise, and a smaller one leaves more error from the truncated tail.
    """
    k = np.arange(np.ceil(_BAND[0] * steps), int(_BAND[1] * steps) + 1)
    return np.exp((np.interp(steps, (512, 1024), (3.2, 5)) + 2j * np.pi * k) / steps)


@lru_cache(48)
def _transform(steps: int, speed: float) -> Complexes:
    """The z-transform as a matrix (frequencies, steps), for a relative `speed` of sound.

    A faster medium has the plate's responses at shifted points z, so only the points need to move.
    """
    u, gain, loss = _z_points(steps), 1 + DAMPING, 1 - DAMPING
    b = 2 + speed**2 * (gain * u - 2 + loss / u)
    root = np.sqrt(b * b - 4 * gain * loss)
    moved = np.where(abs(b + root) > abs(b - root), b + root, b - root) / (2 * gain)
    return np.exp(-np.log(moved)[:, None] * np.arange(steps))


@lru_cache(12)  # so that moving one microphone simulates only that one
def _spectra(plate: Plate, microphone: Cell, steps: int) -> Floats:
    transform = _transform(steps, 1)
    rows = np.stack([transform.real, transform.imag], axis=1).astype(np.float32)
    with serial_blas():
        spectra = rows.reshape(-1, steps) @ plate.responses(microphone, steps)
    return spectra.reshape(len(rows), 2, -1)


@kernel
def _normalise(table: Any) -> None:
    for k in range(len(table)):
        rows = table[k].reshape(-1, table.shape[3])
        scale = np.full(rows.shape[1], 1e-24, np.float32)
        for m in range(len(rows)):
            for r in range(len(scale)):
                scale[r] += rows[m, r] * rows[m, r]
        scale = np.float32(1) / np.sqrt(scale)
        for m in range(len(rows)):
            for r in range(len(scale)):
                rows[m, r] *= scale[r]


@kernel
def _score(table: Any, vectors: Any) -> Any:
    """Σ |h'e|² / (1 - |Q'h|²) over frequencies. `vectors` holds Q's columns, then e."""
    frequencies, microphones, count = vectors.shape
    scores = np.zeros(table.shape[3], np.float32)
    real, imaginary = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    unexplained = np.empty(_BLOCK, np.float32)
    for k in range(frequencies):
        for first in range(0, len(scores), _BLOCK):
            part = scores[first : first + _BLOCK]
            unexplained[:] = 1
            for v in range(count):
                real[:] = 0
                imaginary[:] = 0
                for m in range(microphones):
                    a, b = vectors[k, m, v].real, vectors[k, m, v].imag
                    x, y = table[k, 0, m][first:], table[k, 1, m][first:]
                    for r in range(len(part)):
                        real[r] += a * x[r] + b * y[r]
                        imaginary[r] += a * y[r] - b * x[r]
                if v < count - 1:
                    for r in range(len(part)):
                        unexplained[r] -= real[r] * real[r] + imaginary[r] * imaginary[r]
            for r in range(len(part)):
                power = real[r] * real[r] + imaginary[r] * imaginary[r]
                part[r] += power / max(unexplained[r], np.float32(1e-4))
    return scores


def locate(
    y: ArrayLike,
    plate: Plate,
    microphones: Sequence[Cell],
    sources: int | None = None,
    *,
    search_speed: bool = False,
) -> Located:
    """The cells from which the microphones' record `y` (steps, microphones) came.

    Without a number of `sources` it counts them. `search_speed` allows for a sound speed that is
    up to 6 % off the plate's.
    """
    record = np.asarray(y, float)
    if len(microphones) < 2 or record.ndim != 2 or record.shape[1] != len(microphones):
        raise WorkbenchError(
            f"y must be (steps, microphones) for two or more microphones, not {record.shape} "
            f"for {len(microphones)}."
        )
    if len(record) < _FEWEST_STEPS or not np.isfinite(record).all() or not record.any():
        raise WorkbenchError(f"y must hold {_FEWEST_STEPS} or more finite steps, and not silence.")
    if sources is not None or search_speed:
        require_count("sources", sources or 0, 1, len(microphones) - 1)
    pursuit = Pursuit(plate, microphones, len(record))
    if sources and search_speed:
        trials = finish(pursuit.search_speed(record, sources))
        return min(trials.values(), key=lambda found: found.residual)
    return pursuit.locate(record, sources)
