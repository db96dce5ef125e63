from itertools import combinations

import numpy as np
import pytest
from scipy.stats import kstest

from workbench.core import WorkbenchError, group_nmf
from workbench.core.factorization.group_sparse import best_permutation, kolmogorov_smirnov
from workbench.core.steps import finish


def turns():
    """Two sources of two spectra each; the first has the first half of the frames."""
    rng = np.random.default_rng(0)
    w, h = rng.gamma(0.3, size=(80, 4)) + 0.01, rng.exponential(size=(4, 400))
    h[:2, 200:] = h[2:, :200] = 0
    h[:2] *= 3
    return (w @ h) * rng.exponential(size=(80, 400))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"penalty": None},
        {"start": "permute"},
        {"start": "published", "penalty": 10, "memory": 0},
    ],
)
def test_sources_that_take_turns_come_out_grouped_loudest_first(options):
    fit = group_nmf(turns(), 4, 2, 150, **options)
    shares = fit.h[fit.groups == 0].sum(axis=0) / fit.h.sum(axis=0)
    assert shares[:180].mean() > 0.9
    assert shares[220:].mean() < 0.1
    if options == {"penalty": None}:
        penalties, statistics = fit.statistics
        assert fit.penalty == penalties[statistics.argmin()] < penalties.max()


def test_the_statistic_is_scipy_s():
    rng = np.random.default_rng(0)
    v, model = rng.gamma(1.3, size=(40, 50)), rng.uniform(0.5, 2, (40, 50))
    expected = kstest((v / model).ravel(), "expon").statistic
    assert kolmogorov_smirnov(v, model) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_swapping_finds_the_best_of_all_partitions(seed):
    h = np.random.default_rng(seed).gamma(0.2, 50, (8, 60))

    def penalty(first):
        return np.log1p([h[first].sum(axis=0), h[~first].sum(axis=0)]).sum()

    best = min(penalty(np.isin(range(8), each)) for each in combinations(range(8), 4))
    groups = finish(best_permutation(h, np.arange(8) // 4, seed))
    assert penalty(groups == 0) == pytest.approx(best)


@pytest.mark.parametrize("v", [np.zeros((5, 9)), np.ones((1, 1)), 1e-20 * np.ones((3, 2))])
def test_degenerate_matrices(v):
    fit = group_nmf(v, 2, penalty=0)
    np.testing.assert_allclose(fit.w @ fit.h, v, atol=0.05 * v.max())


@pytest.mark.parametrize("wrong", [{"sources": 11}, {"penalty": -1}, {"start": "x"}, {"knee": 0}])
def test_bad_arguments_are_named(wrong):
    with pytest.raises(WorkbenchError, match=next(iter(wrong))):
        group_nmf(np.ones((4, 9)), **wrong)
