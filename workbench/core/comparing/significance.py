"""Student's t-test, the Wilcoxon (1945) signed-rank test and Holm's (1979) correction.

The results equal those of scipy.stats, which takes longer to import than a report takes to make.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from workbench.core.arrays import Floats

_MOST_EXACT, _MOST_EXACT_WITH_TIES = 50, 13


def confidence_half_width(values: Floats) -> float:
    """Half the width of the 95 % interval of the mean."""
    return float(stdtrit(len(values) - 1, 0.975) * _standard_error(values))


def t_test(differences: Floats) -> float:
    """The two-sided p-value for a mean of zero."""
    if np.ptp(differences) <= 1e-9:
        return float(not differences.any())
    t = differences.mean() / _standard_error(differences)
    return float(2 * stdtr(len(differences) - 1, -abs(t)))


def wilcoxon(differences: Floats) -> float:
    """The two-sided p-value, with zero differences dropped.

    It is exact for small samples, and otherwise uses the normal approximation.
    """
    kept = differences[differences != 0]
    if not len(kept):
        return 1.0
    sizes, indices, ties = np.unique(np.abs(kept), return_inverse=True, return_counts=True)
    doubled = (2 * ties.cumsum() - ties + 1)[indices]  # twice the mean ranks, which are integers
    smaller = min(doubled[kept > 0].sum(), doubled[kept < 0].sum())
    is_untied = len(sizes) == len(differences)
    if len(differences) > (_MOST_EXACT if is_untied else _MOST_EXACT_WITH_TIES):
        spread = math.sqrt(np.square(doubled, dtype=float).sum() / 2)
        return math.erfc((doubled.sum() / 2 - smaller) / spread)
    ways = np.zeros(doubled.sum() + 1)  # for each sum, how many choices of signs give it
    ways[0] = 1
    for rank in doubled:
        ways[rank:] = ways[rank:] + ways[:-rank]
    return min(float(2 * ways[: smaller + 1].sum() / ways.sum()), 1.0)


def holm(p_values: Sequence[float]) -> list[float]:
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    steps = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return corrected.tolist()


def _standard_error(values: Floats) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values))
