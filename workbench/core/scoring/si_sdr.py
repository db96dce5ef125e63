"""Scale-invariant SDR (SI-SDR; Le Roux et al. 2019), and the pairing and grouping that maximise it.

    SI-SDR = |α s|² / |ŝ - α s|², with α = <ŝ, s> / |s|², for a reference s and an estimate ŝ

Everything here needs only inner products, which add up block by block over audio of any length.
"""

import numpy as np

from workbench.core.arrays import Floats, Integers

CAP_DB = 200.0
_TINY = 1e-300


def ratio_db(wanted: Floats, unwanted: Floats) -> Floats:
    """The ratio of two energies in dB, within ±CAP_DB. If `wanted` is zero it is -CAP_DB."""
    ratio = np.log10(np.maximum(wanted, _TINY)) - np.log10(np.maximum(unwanted, _TINY))
    return np.where(wanted > 0, np.clip(10 * ratio, -CAP_DB, CAP_DB), -CAP_DB)


def si_sdr_of(products: Floats, reference_energy: Floats, estimate_energy: Floats) -> Floats:
    """SI-SDR in dB, from the inner products of references with estimates and their energies."""
    target = products**2 / np.maximum(reference_energy, _TINY)
    return ratio_db(target, estimate_energy - target)


def best_pairs(scores: Floats) -> dict[int, int]:
    """The pairs {reference: estimate} with the best total of `scores` (references, estimates)."""
    favourites = scores.argmax(axis=1).tolist()
    if len(set(favourites)) == len(favourites):
        return dict(enumerate(favourites))
    from scipy.optimize import linear_sum_assignment  # slow to load, and seldom needed

    rows, columns = linear_sum_assignment(scores, maximize=True)
    return dict(zip(rows.tolist(), columns.tolist(), strict=True))


def best_owners(gram: Floats, products: Floats, energies: Floats) -> Integers:
    """Oracle grouping: the reference for each component that gives the highest mean SI-SDR.

    `gram` is (components, components), `products` (references, components) and `energies`
    (references,). Each component starts with its most similar reference, and the best single move
    is made until none helps.
    """
    energies, own = energies[:, None], gram.diagonal()
    owners = (products**2 / np.maximum(energies, _TINY)).argmax(axis=0)
    components = np.arange(len(owners))
    while True:
        members = owners == np.arange(len(products))[:, None]
        overlaps = members @ gram
        product, energy = ((x * members).sum(axis=1, keepdims=True) for x in (products, overlaps))
        # Each reference's change if a member left it or another component joined it.
        sign = np.where(members, -1, 1)
        after = si_sdr_of(product + sign * products, energies, energy + 2 * sign * overlaps + own)
        after[members.sum(axis=1, keepdims=True) + sign == 0] = -CAP_DB
        change = after - si_sdr_of(product, energies, energy)
        gains = np.where(members, 0, change + change[owners, components])
        reference, component = np.unravel_index(gains.argmax(), gains.shape)
        if gains[reference, component] < 1e-6:
            return owners
        owners[component] = reference
