from dataclasses import astuple
from itertools import product

import mir_eval
import numpy as np
import pytest
from scipy.linalg import convolution_matrix
from scipy.signal import lfilter

from tests.scenes import decibels, si_sdr, tones
from workbench.core import WorkbenchError, score
from workbench.core.scoring.si_sdr import best_owners

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def coloured(rng, *shape):
    return lfilter([1], [1, -0.9], rng.standard_normal(shape), axis=1).astype(np.float32)


def figures_of(scores):
    return np.array([astuple(each)[1:4] for each in scores]).T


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
    np.testing.assert_allclose(figures_of(scores), np.minimum(expected, 200), atol=0.01)
    for reference, each in zip(references, scores, strict=True):
        assert each.si_sdr == pytest.approx(si_sdr(reference, estimates[each.estimate]), abs=0.01)


@pytest.mark.parametrize(("sources", "channels", "noise"), [(2, 2, 0.3), (1, 3, 0.3), (2, 2, 0)])
def test_images_agree_with_mir_eval(sources, channels, noise):
    rng = np.random.default_rng(channels)
    references = coloured(rng, sources, 9000, channels)
    mixing = np.eye(sources) + 0.3 * rng.random((sources, sources))
    estimates = np.tensordot(mixing, references + 0.2 * references[..., ::-1], 1)
    estimates = (estimates + noise * coloured(rng, *references.shape)).astype(np.float32)
    sdr, _, sir, sar, _ = mir_eval.separation.bss_eval_images(
        *np.array([references, estimates], float), compute_permutation=False
    )
    scores = score(references, estimates[::-1])
    assert [each.estimate for each in scores] == list(range(sources))[::-1]
    np.testing.assert_allclose(figures_of(scores), np.minimum([sdr, sir, sar], 200), atol=0.01)
    for reference, estimate, each in zip(references, estimates, scores, strict=True):
        assert each.si_sdr == pytest.approx(si_sdr(reference, estimate), abs=0.01)


def projected(signals, estimate):
    """By least squares on the samples themselves, since mir_eval cannot take singular images."""
    delays = np.hstack([convolution_matrix(signal, 512) for signal in signals]).astype(float)
    return delays @ np.linalg.solve(delays.T @ delays, delays.T @ estimate)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "pans",
    [
        ([1, 0], [0, 1]),  # hard-panned
        ([1, 0], [0.5, 0]),  # a channel that is silent in all
        ([1, 1], [1, -1]),  # dual mono, also out of phase
        ([0.83, 0.31], [0.2, 0.7]),  # copies but for rounding
    ],
)
def test_images_of_one_signal_each(pans):
    rng = np.random.default_rng(0)
    signals = coloured(rng, 2, 3000)
    references = signals[:, :, None] * np.float32(pans)[:, None]
    estimates = references + 0.2 * references[::-1] + 0.1 * coloured(rng, 2, 3000, 2)
    true, given = (np.pad(x[0], ((0, 511), (0, 0))) for x in (references, estimates))
    own, joint = projected(signals[:1], given), projected(signals, given)
    expected = (
        0,
        decibels(true, given - true),
        decibels(own, joint - own),
        decibels(joint, given - joint),
        si_sdr(true, given),
    )
    assert astuple(score(references, estimates)[0]) == pytest.approx(expected, abs=0.01)


def test_an_untouched_mix_scores_nothing_where_one_source_is_hard_left():
    references = coloured(np.random.default_rng(0), 2, 40000, 2)
    references[0] *= [np.sqrt(2), 0]
    for each in score(references, [references.sum(axis=0)] * 2):
        assert (each.sdr, each.si_sdr) == pytest.approx((0, 0), abs=0.5)


def test_exact_and_silent_images():
    references = coloured(np.random.default_rng(0), 2, 4000, 2) * [[[1, 1]], [[0, 1]]]
    exact, silent = score(references, references * [[[1]], [[0]]])
    assert astuple(exact) == (0, 200, 200, 200, 200)
    assert astuple(silent) == pytest.approx((1, 0, -200, -200, -200))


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
        (np.ones((3, 9, 32)), np.ones((3, 9, 32)), "72 channels"),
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
    assert quality(best_owners(*products)) == pytest.approx(best)
