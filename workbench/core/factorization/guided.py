"""Carrying a factorization on under hints: components first go to the source that the hints
show them to be part of, and then all are refitted with that knowledge.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.factorization.constrained import Guidance
from workbench.core.factorization.lags import as_rows, delayed, folded, lags_of
from workbench.core.threads import spans

LOYALTY = 0.3  # the evidence that it takes to move a component, where 1 is an average presence
KAPPA = 0
NEAR = 2
MASS = 0.5
LIFT = 0.02
_FRAMES_AT_ONCE = 128


def revived(
    w: Floats, h: Floats, v: Floats, fixed: Booleans, lift: float = LIFT
) -> tuple[Floats, Floats]:
    """Factors without the zeros from which multiplicative updates never recover."""
    h = h + v.sum(axis=0) * np.float32(lift / len(h))
    spectrum = v.mean(axis=1, keepdims=True) + np.float32(1e-20)
    added = spectrum * ~fixed * (lift / spectrum.sum() / lags_of(w))
    return w + (added if w.ndim == 2 else added[..., None]), h


def silenced(h: Floats, allowed: Booleans, lags: int) -> Floats:
    """H with exact zeros where a component's whole patch would fall into time not `allowed`."""
    return h * (folded(allowed.repeat(lags, axis=0).astype(np.float32), lags) > 0)


def mark_objections(w: Floats, h: Floats, guidance: Guidance) -> Floats:
    """(components, sources): how much each component sounds where marks rule the source out."""
    masses = _by_component(delayed(h, lags_of(w)) * as_rows(w).sum(axis=1, keepdims=True), len(h))
    patterns, kinds = np.unique(guidance.allowed, axis=1, return_inverse=True)
    found = np.array([np.bincount(kinds.ravel(), row) for row in masses])
    return _presence(found, h) @ ~patterns.T


def paint_objections(v: Floats, w: Floats, h: Floats, guidance: Guidance) -> Floats:
    """(components, sources): how much each component sounds under other sources' paint."""
    atoms, stack = as_rows(w), delayed(h, lags_of(w))
    found = np.zeros((len(atoms), len(guidance.allowed)))
    for first, last in spans(0, v.shape[1], _FRAMES_AT_ONCE):
        if guidance.paint is not None and (labels := guidance.paint[:, first:last].T).any():
            gains = stack[:, first:last]
            ratio = v[:, first:last].T / (gains.T @ atoms + np.float32(1e-12))
            for source in range(labels.max()):
                if (mine := labels == source + 1).any():
                    found[:, source] += np.vecdot(atoms @ (ratio * mine).T, gains)
    presence = _presence(_by_component(found, len(h)), h)
    return presence.sum(axis=1, keepdims=True) - presence


def _by_component(rows: Floats, components: int) -> Floats:
    return rows.reshape(components, -1, rows.shape[1]).sum(axis=1)


def _presence(found: Floats, h: Floats) -> Floats:
    """Each component's share of what is `found` under each kind of hint, over its share at large.

    So every kind counts alike, however much of the audio it covers.
    """
    masses = h.sum(axis=1, keepdims=True, dtype=float)
    return found / (found.sum(axis=0) + 1e-20) / (masses / masses.sum())


def shared(objections: Floats, apartness: Floats, masses: Floats) -> Floats:
    """The objections, and what a component's neighbours have against each source."""
    verdicts = np.tanh(objections - objections.min(axis=1, keepdims=True))
    likeness = (1 - apartness) ** NEAR * (masses / masses.sum()) ** MASS
    np.fill_diagonal(likeness, 0)
    return objections + KAPPA * likeness @ verdicts / (likeness.sum(axis=1, keepdims=True) + 1e-12)


def matched(groups: Integers, objections: Floats, shares: Floats) -> Integers:
    """Owners from unnamed groups: each group becomes the source that the hints object to least."""
    members = np.equal.outer(range(objections.shape[1]), groups)
    return linear_sum_assignment((members * shares) @ objections)[1][groups]


@dataclass(frozen=True, eq=False)
class Roster:
    """The limits within which hints move components."""

    movable: Booleans  # (components,)
    open: Booleans  # (sources,) that may gain components
    least: Integers  # (sources,) how many components each should end with

    def reassigned(self, owners: Integers, objections: Floats) -> Integers:
        stays = np.equal.outer(owners, range(objections.shape[1]))
        costs = objections + LOYALTY * ~stays
        costs[~stays & ~np.outer(self.movable, self.open)] = np.inf
        owners = costs.argmin(axis=1)
        # Every source gets one before any gets a second.
        for wanted in range(1, int(self.least.max()) + 1):
            for source in np.flatnonzero(self.least >= wanted):
                counts = np.bincount(owners, minlength=len(self.least))
                spare = self.movable & (counts > np.minimum(self.least, wanted))[owners]
                spare &= owners != source
                if counts[source] < wanted and spare.any():
                    regrets = objections[:, source] - objections[range(len(owners)), owners]
                    owners[np.where(spare, regrets, np.inf).argmin()] = source
        return owners
