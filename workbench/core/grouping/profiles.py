"""A summary of each component as one spectrum and one activation of bounded length."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.sampling import evenly_spaced

_FRAME_SECONDS = 0.0232  # finer activations are pooled to about this
_MOST_CELLS = 400_000  # components x frames: 7.7 minutes of 20 components
_STRETCH = 1000  # frames


@dataclass(frozen=True, eq=False)
class Profiles:
    """The components' summaries.

    Each row is non-negative and has unit norm, or is zero if silent.
    """

    spectra: Floats  # (components, rows)
    frequencies: Floats
    activations: Floats  # (components, frames); for long audio, excerpts joined end to end
    frame_seconds: float
    times: Floats  # (frames,) in seconds
    energies: Floats  # (components,) which sum to one

    @property
    def weights(self) -> Floats:
        """Each component's weight in clustering: the cube root of its energy, scaled to sum to one.

        Weighting by energy would split a loud source in two, and equal weights would give hiss a
        source.
        """
        weights = np.cbrt(self.energies)
        return weights / weights.sum()


def unit_rows(rows: Floats) -> Floats:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30)


def centred(rows: Floats) -> Floats:
    """Rows with zero mean and unit norm, whose dot products are correlations.

    A constant row becomes nearly zero, rather than its rounding errors being scaled up.
    """
    deviations = rows - rows.mean(axis=1, keepdims=True)
    floor = 1e-3 * np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30
    return deviations / np.maximum(np.linalg.norm(deviations, axis=1, keepdims=True), floor)


def profiles_of(
    atoms: Floats,
    frequencies: Floats,
    activations: Floats,
    frame_seconds: float,
    owners: Integers,
    components: int,
) -> Profiles:
    """`atoms` is (rows, atoms) or (rows, atoms, lags), and `owners` each atom's component."""
    patches = np.abs(atoms).reshape(len(atoms), len(owners), -1)
    powers = np.einsum("rkl,rkl->kr", patches, patches, dtype=float)
    envelopes = np.sqrt(np.einsum("rkl,rkl->kl", patches, patches, dtype=float))
    strengths = np.einsum("kn,kn->k", activations, activations).astype(float)
    pooled = max(min(round(_FRAME_SECONDS / frame_seconds), activations.shape[1]), 1)
    frames = _chosen_frames(activations, powers.sum(axis=1), pooled)
    levels = np.abs(activations[:, frames], dtype=float)
    for row, envelope in zip(levels, envelopes, strict=True):
        row[:] = np.convolve(row, envelope)[: len(row)]
    members = (np.arange(components)[:, None] == owners).astype(float)
    power = (members * strengths) @ powers
    energies = power.sum(axis=1) + 1e-300
    return Profiles(
        unit_rows(np.sqrt(power)),
        frequencies,
        unit_rows(members @ levels.reshape(len(levels), -1, pooled).mean(axis=2)),
        frame_seconds * pooled,
        frames.reshape(-1, pooled).mean(axis=1) * frame_seconds,
        energies / energies.sum(),
    )


def _chosen_frames(activations: Floats, powers: Floats, pooled: int) -> Integers:
    """The frames to use: all of short audio, or evenly spread, audible stretches of long audio."""
    length, most = _STRETCH * pooled, max(_MOST_CELLS // (len(activations) * _STRETCH), 2)
    if activations.shape[1] <= most * length:
        return np.arange(activations.shape[1] // pooled * pooled)
    starts = np.linspace(0, activations.shape[1] - length, -(-activations.shape[1] // length))
    parts = (activations[:, start : start + length] for start in starts.astype(int))
    levels = np.array([powers @ np.einsum("kn,kn->k", part, part) for part in parts])
    audible = starts[levels >= 1e-4 * levels.max()].astype(int)
    return (evenly_spaced(audible, most)[:, None] + np.arange(length)).ravel()
