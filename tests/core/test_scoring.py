from dataclasses import astuple
from itertools import product

import mir_eval
import numpy as np
import pytest
from scipy.signal import lfilter

from tests.scenes import si_sdr, tones
from workbench.core import WorkbenchError, score
from workbench.core.scoring.si_sdr import best_owners

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def coloured(rng, *shape):
    return lfilter([1], [1, -0.9], rng.standard_normal(shape), axis=1).astype(np.float32)


@pytest.mark.parametrize(
    ("sources", "frames", "noise"),
    [(1, 3585, 0.3), (2, 140_000, 0.3), (3, 7171, 1.0), (2, 5000, 1e-5), (2, 5000, 0)],
)
def test_agrees_with_mir_eval(sources, frames, noise):
    rng = np.random.default_rng(frames)
    references = coloured(rng, sources, frames)
    mixed = (np.eye(sources) + 0.3 * rng.random((sources, sources))) @ references
    estimates = (mixed + noise * coloured(rng, sources, frames)).astype(np.float32)[::-1]
    *expected, order = mir_eval.separation.bss_eval_sources(
        *np.array([references, estimates], float)
    )
    scores = score(references, estimates)
    assert [each.estimate for each in scores] == order.tolist()
    figures = np.array([astuple(each)[1:4] for each in scores]).T
    np.testing.assert_allclose(figures, np.minimum(expected, 200), atol=0.01)
    for reference, each in zip(references, scores, strict=True):
        assert each.si_sdr == pytest.approx(si_sdr(reference, estimates[each.estimate]), abs=0.01)


def test_channels_are_averaged_unless_the_reference_is_silent_there():
    rng = np.random.default_rng(0)
    references = coloured(rng, 2, 6000, 2)
    references[1, :, 0] = 0
    estimates = references + coloured(rng, 2, 6000, 2) * [0.1, 0.5]
    first, second = score(references, estimates)
    left = score(references[:1, :, 0], estimates[:1, :, 0])
    right = score(references[..., 1], estimates[..., 1])
    assert first.sdr == pytest.approx((left[0].sdr + right[0].sdr) / 2)
    assert astuple(second) == pytest.approx(astuple(right[1]))


def test_exact_and_silent_estimates_are_capped():
    references = coloured(np.random.default_rng(0), 2, 4000) * 1e-12
    exact, silent = score(references, references * [[1], [0]])
    assert astuple(exact) == (0, 200, 200, 200, 200)
    assert astuple(silent) == (1, -200, -200, -200, -200)


@pytest.mark.parametrize("frames", [100, 16000])
def test_singular_references_give_finite_scores(frames):
    references = tones(1)[[0, 0, 1], :frames, 0]
    scores = score(references, references + 0.1 * references[::-1])
    assert np.isfinite([astuple(each) for each in scores]).all()
    assert max(each.sdr for each in scores) > 60


@pytest.mark.parametrize(
    ("references", "estimates", "words"),
    [
        (np.ones((2, 9)), np.ones((2, 8)), "one shape"),
        (np.ones((900, 2)), np.ones((900, 2)), "Transpose"),
        (np.zeros((1, 9)), np.ones((1, 9)), "silent"),
        (np.ones((1, 9)), np.full((1, 9), np.nan), "NaN"),
    ],
)
def test_bad_arrays_are_refused(references, estimates, words):
    with pytest.raises(WorkbenchError, match=words):
        score(references, estimates)


@pytest.mark.parametrize("seed", range(5))
def test_best_owners_match_an_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    pieces = rng.standard_normal((2, 7, 200)) * rng.random((2, 7, 1)) ** 2
    references, parts = pieces.sum(axis=1), pieces.sum(axis=0)

    def quality(owners):
        return sum(si_sdr(references[j], np.equal(owners, j) @ parts) for j in range(2))

    products = parts @ parts.T, references @ parts.T, (references**2).sum(axis=1)
    best = max(quality(owners) for owners in product(range(2), repeat=7) if len(set(owners)) == 2)
    assert quality(best_owners(*(each[None] for each in products))) == pytest.approx(best)
