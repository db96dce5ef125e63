import numpy as np
import pytest
from scipy.signal import convolve

from workbench.core import WorkbenchError, nmd, nmf
from workbench.core.grouping.matching import cosines

STARTS = [5, 60, 101, 170, 215], [30, 66, 140, 190, 240]


def glides(lags):
    """A rising and a falling line, which have the same mean spectrum: (2, bins, frames)."""
    rising = np.eye(lags).repeat(2, axis=0)
    onsets = [np.isin(range(280), each)[None] * 1.0 for each in STARTS]
    pairs = zip((rising, rising[::-1]), onsets, strict=True)
    return np.array([convolve(patch, each, method="direct")[:, :280] for patch, each in pairs])


@pytest.mark.parametrize("updates", ["joint", "plain", "published"])
def test_it_tells_apart_what_differs_only_in_time(updates):
    parts = glides(8)
    fit = nmd(parts.sum(axis=0), 2, 12, updates=updates)
    found = [convolve(fit.w[:, k], fit.h[k, None])[:, :280].ravel() for k in range(2)]
    assert cosines(parts.reshape(2, -1), np.array(found)).max(axis=1).min() > 0.95
    np.testing.assert_allclose(fit.model.ravel(), sum(found), atol=1e-4)
    np.testing.assert_allclose(fit.w.sum(axis=(0, 2)), 1, rtol=1e-4)


@pytest.mark.parametrize(("length", "chosen"), [(3, 4), (12, 16)])
def test_the_length_follows_the_events(length, chosen):
    v = glides(length).sum(axis=0)
    v += 0.05 * np.random.default_rng(0).random(v.shape)
    assert nmd(v, 2, (2, 4, 16, 32)).w.shape[2] == chosen


def test_one_frame_long_it_is_nmf():
    v = np.random.default_rng(0).random((30, 90))
    patches, plain = nmd(v, 4, 1, 30, seed=3), nmf(v, 4, "kl", 30, seed=3)
    np.testing.assert_array_equal(patches.w[..., 0], plain.w)
    np.testing.assert_array_equal(patches.h, plain.h)


@pytest.mark.parametrize("v", [np.zeros((5, 9)), np.ones((1, 1)), 1e-20 * np.ones((3, 2))])
def test_degenerate_matrices(v):
    np.testing.assert_allclose(nmd(v, 2, 4).model, v, atol=0.05 * v.max())


@pytest.mark.parametrize("wrong", [{"lags": 0}, {"lags": []}, {"updates": "x"}, {"reuse": -1}])
def test_bad_arguments_are_named(wrong):
    with pytest.raises(WorkbenchError, match=next(iter(wrong))):
        nmd(np.ones((4, 9)), **wrong)
