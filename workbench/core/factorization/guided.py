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
LIFT_H = 0.02
LIFT_W = 0.02
_FRAMES_AT_ONCE = 128


def revived(w: Floats, h: Floats, v: Floats, fixed: Booleans) -> tuple[Floats, Floats]:
    """Factors without the zeros from which multiplicative updates never recover.

    `v` may go on past `h`, whose further frames start evenly.
    """
    even = v.sum(axis=0) / np.float32(len(h))
    h = np.hstack([h + LIFT_H * even[: h.shape[1]], np.tile(even[h.shape[1] :], (len(h), 1))])
    spectrum = v.mean(axis=1, keepdims=True)
    lift = spectrum * ~fixed * (LIFT_W / spectrum.sum() / lags_of(w))
    return w + (lift if w.ndim == 2 else lift[..., None]), h


def silenced(h: Floats, allowed: Booleans, lags: int) -> Floats:
    """H with exact zeros where a component's whole patch would fall into time not `allowed`."""
    return h * (folded(allowed.repeat(lags, axis=0).astype(np.float32), lags) > 0)


def objections(v: Floats, w: Floats, h: Floats, guidance: Guidance) -> Floats:
    """(components, sources): how much each component sounds where hints rule the source out.

    Each kind of hint counts alike, however much of the audio it covers. One is as much as
    the component sounds in the audio at large.
    """
    atoms, stack = as_rows(w), delayed(h, lags_of(w))
    sources = len(guidance.allowed)

    def by_component(rows: Floats) -> Floats:
        return rows.reshape(len(h), -1, rows.shape[1]).sum(axis=1)

    masses = by_component(stack * atoms.sum(axis=1, keepdims=True))
    patterns, kinds = np.unique(guidance.allowed, axis=1, return_inverse=True)
    found = masses @ np.equal.outer(kinds.ravel(), range(patterns.shape[1])).astype(np.float32)
    if guidance.paint is not None:
        painted = by_component(_painted_masses(v, atoms, stack, guidance.paint, sources))
        found, patterns = np.hstack([found, painted]), np.hstack([patterns, np.eye(sources) > 0])
    presence = found / (found.sum(axis=0) + 1e-20) / (masses.sum(axis=1) / masses.sum())[:, None]
    return presence @ ~patterns.T


def _painted_masses(
    v: Floats, atoms: Floats, stack: Floats, paint: Integers, sources: int
) -> Floats:
    """(rows, sources): how much of V under each source's paint each row accounts for."""
    masses = np.zeros((len(atoms), sources))
    for first, last in spans(0, v.shape[1], _FRAMES_AT_ONCE):
        labels, gains = paint[:, first:last].T, stack[:, first:last]
        if labels.any():
            ratio = v[:, first:last].T / (gains.T @ atoms + np.float32(1e-12))
            for source in np.flatnonzero(np.bincount(labels.ravel())[1:]):
                mine = ratio * (labels == source + 1)
                masses[:, source] += np.vecdot(atoms @ mine.T, gains)
    return masses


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
