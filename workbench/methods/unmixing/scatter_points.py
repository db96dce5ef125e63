"""Choosing the points of a scatter, and drawing a fit's estimates over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.fft

from workbench.core.arrays import Floats, Integers
from workbench.core.unmixing.estimate import Estimate, matched_rows
from workbench.methods.unmixing.pictures import StereoScatter
from workbench.methods.unmixing.training_channels import TrainingChannels

_POINTS, _WINDOWS, _STEPS = 4000, 120, 70


@dataclass(frozen=True, eq=False)
class ScatterPoints:
    values: Floats  # (points, kept channels)
    frames: Integers  # each point's sample index in the whole audio

    @classmethod
    def of_samples(cls, x: Floats, frames: Integers) -> Self:
        stride = -(-len(x) // _POINTS)
        return cls(x[::stride] - x.mean(axis=0), frames[::stride])

    @classmethod
    def of_partials(cls, training: TrainingChannels, size: int) -> Self:
        """Points from the strongest DCT coefficients of windows of `size` samples.

        They are mixed as the samples are, but most belong to one source, so its line stands out.
        """
        windows = training.x[: len(training.x) // size * size].reshape(
            -1, size, training.x.shape[1]
        )
        power = np.einsum("ij,ij->i", *[windows.reshape(len(windows), -1)] * 2)
        chosen = np.flatnonzero(power >= 0.02 * power.mean())
        chosen = chosen[:: -(-len(chosen) // _WINDOWS)]
        rows = windows[chosen].transpose(2, 0, 1)
        rows = (rows - rows.mean(axis=2, keepdims=True)) * np.hanning(size).astype(np.float32)
        partials = scipy.fft.dct(rows)  # (channels, windows, size)
        count = max(min(_POINTS // len(chosen), size // 8), 1)
        strongest = np.argpartition(np.square(partials).sum(axis=0), -count)[:, -count:]
        values = np.take_along_axis(partials, strongest[None], axis=2).reshape(len(rows), -1).T
        starts, stops = np.array(training.stretches).T
        ends = np.cumsum(stops - starts)
        middles = chosen * size + size // 2
        frames = middles + (stops - ends)[np.searchsorted(ends, middles, side="right")]
        # Shrinking each point's length to its square root lets quiet points show beside loud ones.
        return cls(
            values / np.sqrt(np.linalg.norm(values, axis=1, keepdims=True) + 1e-30),
            frames.repeat(count),
        )


def loudest_first(history: Sequence[Estimate], training: TrainingChannels) -> list[Floats]:
    """The matrices with the last one's sources loudest first, and each earlier one to match."""
    last = history[-1].matrix
    matrices = [last[np.argsort(-image_energies(last, training), kind="stable")]]
    for estimate in history[-2::-1]:
        matrices.append(matched_rows(estimate.matrix, matrices[-1], training.covariance))
    return matrices[::-1]


def image_energies(matrix: Floats, training: TrainingChannels) -> Floats:
    """The energy of each source's image."""
    variances = np.einsum("ki,ij,kj->k", matrix, training.covariance, matrix)
    return variances * np.square(training.expansion @ np.linalg.inv(matrix)).sum(axis=0)


def scatter_of(
    points: ScatterPoints, training: TrainingChannels, history: Sequence[Estimate], step: int
) -> StereoScatter:
    """The scatter with each estimate's directions. Hidden states lie `step` samples apart."""
    if len(history) > _STEPS:
        history = [*history[: _STEPS - 1], history[-1]]
    directions = training.expansion @ np.linalg.inv(loudest_first(history, training))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    values = points.values @ training.expansion.T
    values /= np.percentile(np.linalg.norm(values, axis=1), 99) + 1e-30
    dependent = np.zeros((len(history), len(values)), np.uint8)
    for row, estimate in zip(dependent, history, strict=True):
        if estimate.independent is not None:
            row[:] = 255.5 - 255 * estimate.independent.take(points.frames // step, mode="clip")
    return StereoScatter(
        values.astype(np.float32),
        tuple(estimate.stage for estimate in history),
        directions.astype(np.float32),
        None if history[-1].independent is None else dependent,
    )
