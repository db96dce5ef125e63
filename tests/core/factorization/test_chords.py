import numpy as np

from workbench.core.factorization.chords import without_chords
from workbench.core.factorization.nmf import Factorization

RNG = np.random.default_rng(0)


def fit_of(spectra):
    w = np.transpose(spectra).astype("f4") + 1e-9
    return Factorization(w / w.sum(axis=0), RNG.random((len(spectra), 50), "f4"), np.zeros(1))


def test_a_tone_that_never_sounds_alone_gets_its_own_spectrum():
    a, b, c = (np.exp(-((np.arange(200) - peak) ** 2) / 2) for peak in (30, 70, 120))
    before = fit_of([a, a + b, b + 2 * c, c])
    after = without_chords(before)
    tones = fit_of([a, b, c]).w
    misses = np.abs(after.w[:, :, None] - tones[:, None]).sum(axis=0)
    assert max(misses.min(axis=0).max(), misses.min(axis=1).max()) < 1e-4
    assert np.allclose(after.w @ after.h, before.w @ before.h, atol=1e-5)


def test_broad_spectra_stay_as_they_are():
    before = fit_of(RNG.random((6, 200)))
    assert np.array_equal(without_chords(before).w, before.w)
