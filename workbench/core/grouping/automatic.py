"""Grouping components into sources by how they sound and when they play."""

import numpy as np
from scipy.fft import dct
from scipy.ndimage import convolve1d, median_filter

from workbench.core.arrays import Floats, Integers
from workbench.core.grouping.kmeans import weighted_kmeans

_LONGEST = 20_000  # frames that the cues look at


def group_components(
    w: Floats, h: Floats, frequencies: Floats, frame_seconds: float, sources: int
) -> Integers:
    """The source of each component, with source 0 the loudest. W and H are magnitudes."""
    w, h = np.abs(w, dtype=float) + 1e-30, np.abs(h, dtype=float) + 1e-30
    energies = (w**2).sum(axis=0) * (h**2).sum(axis=1)
    weights = energies / energies.sum()
    h = h[:, max(h.shape[1] - _LONGEST, 0) // 2 :][:, :_LONGEST]
    blocks = _timbre(w, frequencies), _percussiveness(w, h), _slow_activity(h, frame_seconds)
    points = np.hstack([_standardised(block, weights) for block in blocks])
    labels = weighted_kmeans(points, weights, sources)
    return np.argsort(np.argsort(-np.bincount(labels, weights)))[labels]


def _standardised(block: Floats, weights: Floats) -> Floats:
    centred = block - weights @ block
    return centred / np.sqrt(weights @ (centred**2).sum(axis=1) + 1e-12)


def _timbre(w: Floats, frequencies: Floats) -> Floats:
    mels = np.log1p(frequencies / 700)
    edges = np.linspace(0, np.log1p(min(frequencies[-1], 11025) / 700), 22)
    bands = np.maximum(1 - np.abs(mels - edges[1:-1, None]) / edges[1], 0) @ w**2
    return dct(np.log1p(1000 * bands / bands.max(axis=0)), axis=0, norm="ortho")[1:10].T


def _percussiveness(w: Floats, h: Floats) -> Floats:
    smooth_w = np.stack([median_filter(atom, 17) for atom in w.T])
    smooth_h = np.stack([median_filter(row, 17) for row in h])
    change = np.diff(h, axis=1, prepend=h[:, :1])

    def energy(x: Floats) -> Floats:
        return (x**2).sum(axis=1) + 1e-90

    cues = np.column_stack(
        [
            np.log(energy(smooth_w) / energy(w.T) + 1e-3),
            1 - energy(np.minimum(h, smooth_h)) / energy(h),
            np.log(energy(change) / energy(h)),
            np.log(energy(np.maximum(change, 0)) / energy(np.minimum(change, 0))),
        ]
    )
    return (cues - cues.mean(axis=0)) / (cues.std(axis=0) + 1e-9)


def _slow_activity(h: Floats, frame_seconds: float) -> Floats:
    curves = np.sqrt(convolve1d(h, np.hanning(round(1 / frame_seconds) + 3), axis=1))
    curves -= curves.mean(axis=1, keepdims=True)
    curves /= np.linalg.norm(curves, axis=1, keepdims=True) + 1e-30
    return curves @ curves.T
