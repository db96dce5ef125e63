"""What the solvers for instantaneous mixtures share: their results, helpers and input checks."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_UNMIXED_CHANNELS
from workbench.core.pairing import best_columns

NEGLIGIBLE_OFFSET = 0.01  # a DC offset below this share of the peak is ignored


@dataclass(frozen=True, eq=False)
class Estimate:
    """The unmixing matrix at one step of a fit."""

    stage: str
    matrix: Floats  # (sources, channels)
    # For each sample or frame, the probability that the sources are independent.
    independent: Floats | None = None


# A fit that yields (fraction done, estimates so far), and returns the estimates that led to its
# result.
Estimating = Generator[tuple[float, tuple[Estimate, ...]], None, tuple[Estimate, ...]]


@dataclass(frozen=True, eq=False)
class Unmixing:
    """`x @ matrix.T` are the sources, up to their order, sign and scale."""

    history: tuple[Estimate, ...]

    @property
    def matrix(self) -> Floats:
        return self.history[-1].matrix

    @property
    def independent(self) -> Floats | None:
        return self.history[-1].independent

    def images(self, x: ArrayLike) -> Floats:
        """Projection back: each source's image (sources, frames, channels). They sum to `x`."""
        sources = self.matrix @ np.asarray(x).T
        return sources[:, :, None] * np.linalg.inv(self.matrix).T[:, None]


def covariance_of(x: Floats) -> Floats:
    """The covariance of the channels of `x` (frames, channels), in double precision."""
    rows = np.array(x.T, float, order="C")
    rows -= rows.mean(axis=1, keepdims=True)
    return rows @ rows.T / len(x)


def offset_of(x: Floats) -> Floats:
    """Each channel's DC offset. One too small to matter is zero, so that silence stays silent."""
    means = np.array([channel.mean(dtype=float) for channel in x.T], np.float32)
    return means * (np.abs(means) > NEGLIGIBLE_OFFSET * max(x.max(), -x.min()))


def whitening(covariance: Floats) -> Floats:
    """The matrix whose outputs are uncorrelated and of unit variance, strongest axis first."""
    variances, axes = np.linalg.eigh(covariance)
    return (axes / np.sqrt(np.maximum(variances, 1e-12 * variances[-1]))).T[::-1]


def matched_rows(matrix: Floats, model: Floats, covariance: Floats) -> Floats:
    """`matrix` with its rows permuted and negated to match the rows of `model`."""
    correlations = model @ covariance @ matrix.T
    scales = np.sqrt(np.einsum("ki,ij,kj->k", matrix, covariance, matrix))
    order = best_columns(np.abs(correlations) / scales)
    return matrix[order] * np.where(correlations[:, order].diagonal() < 0, -1, 1)[:, None]


def has_converged(before: Floats, after: Floats) -> bool:
    """Whether the last step moved less than -70 dB of any output to another."""
    change = np.abs(after @ np.linalg.inv(before))
    return bool((change.sum(axis=1) < 1.0003 * change.diagonal()).all())


def checked_channels(x: ArrayLike, least_frames: int, most: int = MAX_UNMIXED_CHANNELS) -> Floats:
    """Samples (frames, channels) that can be unmixed, or an error that says why they cannot."""
    samples = np.asarray(x)
    if samples.ndim != 2 or not 2 <= samples.shape[1] <= most or samples.dtype.kind not in "iuf":
        count = "2" if most == 2 else f"2 to {most}"
        raise WorkbenchError(
            f"x must be real samples (frames, channels) with {count} channels, not "
            f"{samples.dtype} {samples.shape}. Transpose it if the channels come first."
        )
    if len(samples) < least_frames:
        raise WorkbenchError(f"x has {len(samples)} frames, and this needs {least_frames}.")
    with np.errstate(invalid="ignore", over="ignore"):
        covariance = covariance_of(samples)
    if not np.isfinite(covariance).all():
        raise WorkbenchError("x holds NaN or infinite values. Replace them first.")
    variances = np.linalg.eigvalsh(covariance)
    if variances[0] <= 1e-11 * variances[-1]:
        raise WorkbenchError("A channel of x is silent or a mix of the others. Leave it out.")
    return samples
