"""Checks on the arguments of the public functions."""

from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError

_LARGEST = 1e30  # sums of larger values would overflow float32


def require_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise WorkbenchError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def require_count(name: str, value: int, low: int, high: int) -> None:
    if not (isinstance(value, Integral) and low <= value <= high):
        raise WorkbenchError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")


def require_number(name: str, value: float, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low <= value <= high):
        raise WorkbenchError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")


def checked_matrix(v: ArrayLike) -> Floats:
    """A spectrogram as float32, or an error that says what is wrong with it."""
    matrix = np.asarray(v)
    if matrix.ndim != 2 or matrix.size == 0:
        raise WorkbenchError(f"v must be a matrix (bins, frames), not of shape {matrix.shape}.")
    if matrix.dtype.kind not in "biuf":
        raise WorkbenchError(f"v must be real, not {matrix.dtype}. Take abs() of a complex STFT.")
    lowest, highest = float(matrix.min()), float(matrix.max())
    if not np.isfinite([lowest, highest]).all():
        raise WorkbenchError("v holds NaN or infinite values. Replace them first.")
    if lowest < 0:
        raise WorkbenchError("v has negative values. Give magnitudes, not samples or decibels.")
    if highest > 0 and not 1 / _LARGEST < highest < _LARGEST:
        raise WorkbenchError(f"v peaks at {highest:g}, beyond float32's reach. Scale it first.")
    return matrix.astype(np.float32, copy=False)
