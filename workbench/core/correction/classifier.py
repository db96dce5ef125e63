"""A linear classifier that moves masks only as far as hints contradict them.

With the present shares p and the standardised cues x of a cell, source s gets

    q_s ∝ p_s exp(θ_s · x)

A rough box also holds cells of other sources, so single cells have no labels. Only the proportion
is known (learning from label proportions, Quadrianto et al. 2009). θ minimises

    Σ_r weight_r max(log(wanted_r / m_r), 0)²  +  _ANCHOR mean KL(p || q)  +  _RIDGE |θ|² / 2

m_r is the share of region r's energy that q gives to the sources which its hint allows, and the
mean runs over cells from all of the audio. Hints that the masks already satisfy leave θ at zero.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import softmax

from workbench.core.arrays import Floats
from workbench.core.correction.agreement import Regions

# Tuned on the development mixtures of tests/benchmarks/hinted_songs.py.
_WANTED_IN_PAINT = 0.7
_WANTED_IN_MARKS = 0.9
_ANCHOR = 0.1
_RIDGE = 0.02
_BIAS = 0.3  # the size of the constant cue, against a standard deviation of one for the others
_STEP = 0.7  # the share of the fitted weights that is used
_LEAST_SHARE = 0.03  # added to p while fitting, so that a source can be found where it has nothing


@dataclass(frozen=True, eq=False)
class CellSample:
    """Cells that were drawn from the audio."""

    shares: Floats  # (sources, cells)
    cues: Floats  # (cues, cells)


@dataclass(frozen=True, eq=False)
class Classifier:
    weights: Floats  # (sources, cues), for cues that are not standardised
    biases: Floats  # (sources, 1)

    def applied(self, shares: Floats, cues: Floats) -> Floats:
        """The corrected `shares` (sources, cells)."""
        weighted = shares * softmax(self.weights @ cues + self.biases, axis=0) + np.float32(1e-30)
        return weighted / weighted.sum(axis=0)


def fit_classifier(
    regions: Regions, pooling: csr_array, hinted: CellSample, anywhere: CellSample
) -> Classifier | None:
    """None if the shares already satisfy the hints.

    `pooling` (regions, hinted cells) is each cell's share of the energy of its one region.
    """
    mean = anywhere.cues.mean(axis=1, keepdims=True)
    spread = anywhere.cues.std(axis=1, keepdims=True) + 0.05

    def prepared(sample: CellSample) -> tuple[Floats, Floats]:
        constant = np.full_like(sample.cues[:1], _BIAS)
        cues = np.vstack([(sample.cues - mean) / spread, constant])
        return np.log(sample.shares + _LEAST_SHARE), cues

    (hinted_logs, hinted_cues), (other_logs, other_cues) = prepared(hinted), prepared(anywhere)
    present, allowed = softmax(other_logs, axis=0), (pooling.T @ regions.allowed).T > 0
    wanted = np.where(regions.is_painted, _WANTED_IN_PAINT, _WANTED_IN_MARKS)
    weights, shape = _balanced(regions), (len(present), len(other_cues))

    def cost_and_gradient(flat: Floats) -> tuple[float, Floats]:
        theta = flat.reshape(shape).astype(np.float32)
        shares = softmax(hinted_logs + theta @ hinted_cues, axis=0)
        right = (shares * allowed).sum(axis=0)
        found = pooling @ right + 1e-6
        missing = np.maximum(np.log(wanted / found), 0)
        slopes = pooling.T @ (-2 * weights * missing / found)
        gradient = (slopes * shares * (allowed - right)) @ hinted_cues.T

        others, anchor = (
            softmax(other_logs + theta @ other_cues, axis=0),
            _ANCHOR / present.shape[1],
        )
        drift = (present * np.log(present / (others + 1e-20))).sum(dtype=float)
        gradient += anchor * (others - present) @ other_cues.T
        cost = weights @ missing**2 + anchor * drift + _RIDGE / 2 * flat @ flat
        return float(cost), gradient.ravel() + _RIDGE * flat

    start = np.zeros(shape).ravel()
    fit = minimize(cost_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 20})
    if np.abs(fit.x).max() < 1e-3:
        return None
    theta = (_STEP * fit.x).reshape(shape).astype(np.float32)
    slopes = theta[:, :-1] / spread.T
    return Classifier(slopes, _BIAS * theta[:, -1:] - slopes @ mean)


def _balanced(regions: Regions) -> Floats:
    """The regions' weights, scaled so that much paint for one source does not drown the others."""
    kinds = np.unique(regions.allowed, axis=0, return_inverse=True)[1].ravel()
    sums = np.bincount(kinds, regions.weights)
    return regions.weights / np.maximum(sums[kinds], 1) / len(sums)
