import numpy as np
import pytest
from sklearn.decomposition import PCA

from tests.scenes import (
    RATE,
    decibels,
    last_step,
    recording_of,
    refitted,
    reopened,
    result_of,
    stems_of,
    tones,
    whole,
    with_step,
)
from workbench.core import WorkbenchError
from workbench.core.factorization.subspace import independent_spectra, principal_spectra
from workbench.core.grouping.matching import cosines
from workbench.core.steps import finish
from workbench.methods import training_spectrogram
from workbench.methods.pictures import Factors

METHODS = pytest.mark.parametrize("method", ["spectral-pca", "spectral-ica"])


def test_pca_agrees_with_scikit_learn_and_ica_finds_the_true_spectra():
    rng = np.random.default_rng(0)
    w = rng.random((80, 4)) ** 3
    v = (w @ rng.gamma(0.3, size=(4, 4000)) + 0.01 * rng.random((80, 4000))).astype(np.float32)
    principal = finish(principal_spectra(v, 4))
    expected = PCA(4, svd_solver="full").fit(v.T).components_
    assert np.abs(cosines(principal.T, expected)).diagonal().min() > 0.9999
    independent = finish(independent_spectra(v, principal))
    assert np.abs(cosines(w.T, independent.T)).max(axis=1).min() > 0.99


@METHODS
def test_masks_are_shares_of_the_clipped_parts(method):
    result = result_of(with_step(recording_of(tones(1).sum(axis=0)), method, components=4))
    factors = result.pictures.get(Factors)
    assert max(factors.atoms.min(), factors.activations.min()) < 0
    parts = np.maximum(np.einsum("fk,kn->knf", factors.atoms, factors.activations), 0) + 1e-9
    masks = list(result._masks(np.eye(4, dtype=np.float32), 0, parts.shape[1]))
    np.testing.assert_allclose(masks, parts / parts.sum(axis=0), atol=1e-5)


@METHODS
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("samples", "components"),
    [
        (np.pad(tones(1).sum(axis=0), [(RATE, 0), (0, 0)]) * 1e-6, 20),
        (np.ones(RATE), 20),
        (tones(1)[0, 4000:4100], 1),
    ],
)
def test_stems_sum_to_the_input(method, samples, components):
    version = with_step(recording_of(samples), method, components=components)
    audio = whole(version.recording)
    assert decibels(stems_of(version).sum(axis=0) - audio, audio) < -100
    assert sum(each.share for each in result_of(version).descriptions) == pytest.approx(1)


@METHODS
def test_a_selection_extends_to_long_audio_and_reopens(method, tmp_path, monkeypatch):
    monkeypatch.setattr(training_spectrogram, "_MOST_CELLS", 50_000)
    monkeypatch.setattr(training_spectrogram, "_CELLS_IN_A_STRETCH", 25_000)
    recording = recording_of(tones().sum(axis=0))
    part = with_step(recording, method, span=(0, RATE), components=3)
    version = refitted(part, span=None)
    assert last_step(version).owners == last_step(part).owners
    assert (
        decibels(stems_of(version)[:, :8000] - stems_of(part)[:2, :8000], tones()[:, :8000]) < -60
    )
    np.testing.assert_array_equal(stems_of(reopened(version, tmp_path)), stems_of(version))


def test_too_many_components_are_refused():
    with pytest.raises(WorkbenchError, match="at most 33"):
        with_step(recording_of(tones(1)[0]), "spectral-pca", components=40, window=2.0)
