"""An initialisation for group-sparse NMF, from k-means clustering of the frames' MFCCs."""

import numpy as np
from scipy.fft import dct
from scipy.ndimage import uniform_filter1d

from workbench.core.arrays import Floats, Integers
from workbench.core.factorization.starts import shaped_start
from workbench.core.grouping.kmeans import weighted_kmeans

_BANDS = 40
_POINTS = 300  # frames that are clustered; the others join the nearest
_OUTSIDE = 0.01  # a group's initial activation outside its own cluster, relative to inside


def timbre_start(
    v: Floats, groups: Integers, rng: np.random.Generator, frame_seconds: float, top_hz: float
) -> tuple[Floats, Floats]:
    """Start each group with the mean spectrum of one cluster of frames, active mainly in those."""
    clusters = _clusters(v, int(groups.max()) + 1, rng, frame_seconds, top_hz)
    members = np.equal.outer(groups, clusters)
    atoms, activations = shaped_start(v, len(groups), rng)
    spectra = (members.astype(np.float32) @ v.T) / np.maximum(members.sum(axis=1), 1)[:, None]
    overall = v.mean(axis=1) + 1e-12
    atoms *= (spectra / overall + 1e-6).astype(np.float32)
    atoms /= atoms.sum(axis=1, keepdims=True)
    return atoms, activations * np.where(members, np.float32(1), np.float32(_OUTSIDE))


def _clusters(
    v: Floats, count: int, rng: np.random.Generator, frame_seconds: float, top_hz: float
) -> Integers:
    mels = np.log1p(np.linspace(0, top_hz, len(v)) / 700)
    edges = np.linspace(0, np.log1p(min(top_hz, 11025) / 700), _BANDS + 2)
    bands = np.maximum(1 - np.abs(mels - edges[1:-1, None]) / edges[1], 0).astype(np.float32) @ v
    cepstra = dct(np.log(bands / (bands.mean() + 1e-12) + 1e-6), axis=0, norm="ortho")[1:14]
    points = uniform_filter1d(cepstra.astype(float), max(round(1 / frame_seconds), 1)).T
    # Silent frames get little weight, so that they do not form a cluster.
    weights = np.minimum(v.mean(axis=0) / (1e-3 * v.mean()), 1) + 1e-9
    some = np.unique(np.linspace(0, len(points) - 1, max(_POINTS, count)).astype(int))
    labels = weighted_kmeans(points[some], weights[some], count, int(rng.integers(2**31)), 8)
    members = np.equal.outer(range(labels.max() + 1), labels) * weights[some]
    centres = members @ points[some] / members.sum(axis=1, keepdims=True)
    return ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
