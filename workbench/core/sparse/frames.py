"""Dictionaries of short waveforms: training frames, sparse coding and inpainting of audio."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Booleans, Floats
from workbench.core.errors import WorkbenchError
from workbench.core.sparse.coding import masked_omp, omp
from workbench.core.sparse.learning import unit_columns
from workbench.core.threads import serial_blas

SIZE = 128  # samples in an atom
_HOP = 32


def dct_atoms(count: int) -> Floats:
    """The overcomplete DCT dictionary (SIZE, count): the baseline for learned ones."""
    return unit_columns(
        np.cos(np.pi * np.outer(np.arange(SIZE) + 0.5, np.arange(count) + 0.5) / count)
    )


def training_frames(samples: Floats, count: int, seed: int = 0) -> Floats:
    """Up to `count` frames (SIZE, frames) from the audible parts, each with unit norm."""
    energies = np.cumsum(np.square(samples, dtype=float))
    energies = energies[SIZE:] - energies[:-SIZE]
    if len(energies) < 16 * SIZE:
        raise WorkbenchError("The recording is too short to learn from. Use half a second or more.")
    if not energies.any():
        raise WorkbenchError("The recording is silent, so there is nothing to learn from.")
    audible = np.flatnonzero(energies > 0.01 * energies.mean()) + 1
    starts = np.random.default_rng(seed).choice(audible, min(count, len(audible)), replace=False)
    return unit_columns(sliding_window_view(samples, SIZE)[starts].T.astype(float))


def approximated(samples: Floats, atoms: Floats, sparsity: int) -> Floats:
    """The audio from `sparsity` atoms in each frame. Frames do not overlap."""
    frames = np.pad(samples, (0, -len(samples) % SIZE)).reshape(-1, SIZE).T
    with serial_blas():
        return (atoms @ omp(frames, atoms, sparsity)).T.ravel()[: len(samples)]


def inpainted(samples: Floats, known: Booleans, atoms: Floats, sparsity: int) -> Floats:
    """The audio with its unknown samples taken from sparse fits to the known ones."""
    padded, mask = np.pad(samples * known, SIZE), np.pad(known, SIZE, constant_values=True)
    indices = np.arange(SIZE)[:, None] + np.arange(0, len(padded) - SIZE, _HOP)
    indices = indices[:, ~mask[indices].all(axis=0)]
    with serial_blas():
        fits = atoms @ masked_omp(padded[indices], mask[indices], atoms, sparsity)
    window = np.sin(np.pi * (np.arange(SIZE)[:, None] + 0.5) / SIZE) ** 2 * np.ones(indices.shape)
    total, weights = (
        np.bincount(indices.ravel(), x.ravel(), len(padded)) for x in (fits * window, window)
    )
    return np.where(known, samples, (total / np.maximum(weights, 1e-12))[SIZE:-SIZE])
