"""Basis pursuit: recovering a signal x from a few measurements y = M x by linear programming.

Nam, Davies, Elad and Gribonval (2013) compare the two priors:

    synthesis (sparse)      minimise |z|₁ subject to M D z = y, then x = D z
    analysis (cosparse)     minimise |Ω x|₁ subject to M x = y
"""

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import linprog

from workbench.core.arrays import Floats


def by_synthesis(measurement: Floats, y: Floats, dictionary: Floats) -> Floats:
    """x (samples,) by the synthesis prior. M is (measurements, samples), D (samples, atoms)."""
    return dictionary @ _least_l1(measurement @ dictionary, y)


def by_analysis(measurement: Floats, y: Floats, operator: Floats) -> Floats:
    """x (samples,) by the analysis prior.

    The `operator` Ω is (rows, samples), of full column rank.
    """
    inverse, outside = np.linalg.pinv(operator), null_space(operator.T).T
    # It is synthesis with the pseudo-inverse, for coefficients that stay in the range of Ω.
    system = np.vstack([measurement @ inverse, outside])
    return inverse @ _least_l1(system, np.r_[y, np.zeros(len(outside))])


def _least_l1(system: Floats, wanted: Floats) -> Floats:
    both = np.hstack([system, -system])
    parts = linprog(np.ones(both.shape[1]), A_eq=both, b_eq=wanted, options={"presolve": False}).x
    assert parts is not None  # the system has no more rows than its rank
    return np.subtract(*np.split(parts, 2))
