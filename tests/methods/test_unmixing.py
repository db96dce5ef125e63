import numpy as np
import pytest

from tests.corpus import needs_corpus, read
from tests.scenes import (
    decibels,
    notices_of,
    recording_of,
    refitted,
    reopened,
    result_of,
    stems_of,
    with_step,
)
from tests.spatial import RATE, babble, echoes, images_of, in_unison, mse, pans, sometimes_dependent
from workbench.core import WorkbenchError, threads
from workbench.document.edits.steps import Request
from workbench.document.fitting import apply
from workbench.document.stem import render
from workbench.document.version import Version
from workbench.methods import method_named
from workbench.methods.pictures import Cost, Factors, Strip
from workbench.methods.unmixing import fit_ica, fit_ilrma
from workbench.methods.unmixing.pictures import StereoScatter

METHODS = ["ica", "latent-ica", "ilrma"]
A, B, C = babble(1), babble(2), babble(3)
PANNED = images_of([A, B], [pans(20).T, 0.7 * pans(70).T])
ROOM = images_of([A, B], [echoes(0), 0.7 * echoes(1)])


def scene_for(method):
    return ROOM if method == "ilrma" else PANNED


def unmixed(x, method, rate=RATE, **more):
    settings = {"window": 64} if method == "ilrma" else {}
    return with_step(recording_of(x, rate), method, **settings | more)


@pytest.mark.parametrize("method", METHODS)
def test_stems_are_the_images_loudest_first_and_sum_to_the_input(method):
    images = scene_for(method)
    version = unmixed(images.sum(axis=0), method)
    stems = stems_of(version)
    assert not notices_of(version)
    assert decibels(stems - images, images) < (-15 if method == "ilrma" else -45)
    assert decibels(stems.sum(axis=0) - images.sum(axis=0), images) < -110
    assert np.array_equal(
        render([version.stem(t.id) for t in version.tracks], 777, 20001), stems[:, 777:20001]
    )
    energies = np.square(images).sum(axis=(1, 2))
    shares = [about.share for about in result_of(version).descriptions]
    assert shares == pytest.approx(energies / energies.sum(), abs=0.03)


@pytest.mark.parametrize("method", METHODS)
def test_neither_level_nor_threads_change_the_result(method, monkeypatch):
    x = scene_for(method).sum(axis=0)
    stems = stems_of(unmixed(x, method))
    for gain in (2.0**-60, 2.0**40):
        assert decibels(stems_of(unmixed(x * gain, method)) / gain - stems, stems) < -100
    monkeypatch.setattr(threads, "THREADS", 1)
    assert np.array_equal(stems_of(unmixed(x, method)), stems)


@pytest.mark.parametrize(
    ("method", "settings"),
    [*((method, {}) for method in METHODS), ("ilrma", {"model": "auxiva"})],
)
def test_a_session_reopens_to_the_same_samples_and_pictures(method, settings, tmp_path):
    before = unmixed(scene_for(method).sum(axis=0), method, **settings)
    after = reopened(before, tmp_path)
    assert np.array_equal(stems_of(after), stems_of(before))
    for kind in (StereoScatter, Strip, Factors, Cost):
        assert len(result_of(after).pictures.all(kind)) == len(result_of(before).pictures.all(kind))
    assert result_of(after).descriptions == result_of(before).descriptions


@pytest.mark.parametrize("method", METHODS)
def test_a_dc_offset_is_shared_evenly_and_changes_nothing_else(method, tmp_path):
    x, offset = 0.1 * scene_for(method).sum(axis=0), np.array([0.5, -0.2], "f4")
    plain, shifted = stems_of(unmixed(x, method)), unmixed(x + offset, method)
    assert decibels(stems_of(shifted) - offset / 2 - plain, plain) < -30
    assert decibels(stems_of(shifted).sum(axis=0) - x - offset, x + offset) < -110
    assert np.array_equal(stems_of(reopened(shifted, tmp_path)), stems_of(shifted))


@pytest.mark.parametrize("method", ["ica", "latent-ica"])
def test_a_source_keeps_its_own_dc_offset(method):
    images = 0.05 * np.array([A + 2, 0.7 * B])[:, :, None] * pans(25, 65).T[:, None]
    stems = stems_of(unmixed(images.sum(axis=0), method))
    assert decibels(stems[1] - images[1], images[1]) < -30


@pytest.mark.parametrize("method", METHODS)
def test_a_small_dc_offset_does_not_grow(method):
    x = 0.05 * np.stack([A, B], axis=1) @ pans(42, 48).T
    offset = np.abs(x).max() * np.array([0.009, -0.009])
    assert np.abs(stems_of(unmixed(x + offset, method)).mean(axis=1)).max() < 2 * offset[0]


@needs_corpus
@pytest.mark.parametrize("method", ["ica", "latent-ica"])
def test_a_band_is_not_passed_off_as_two_sources(method):
    parts = ("drums", "bass", "other", "vocals")
    x = sum(read(f"songs/bands/rock/{part}", 44100, mono=False) for part in parts)
    assert "(nmf)" in notices_of(unmixed(x, method, 44100))[0]


def test_hiss_is_not_taken_for_something_that_sources_have_in_common():
    time = np.arange(len(A)) / RATE
    sources = [np.sin(2 * np.pi * hz * time) * np.sin(hz / 100 * time) for hz in (440, 700)]
    hiss = 0.03 * np.random.default_rng(0).standard_normal((len(A), 2))
    x = 0.1 * (np.transpose(sources) * [1, 0.2] @ pans(30, 60).T + hiss)
    assert not notices_of(unmixed(x, "ica"))


@pytest.mark.parametrize("method", METHODS)
def test_colours_follow_the_sources_at_any_zoom(method):
    images = scene_for(method).copy()
    images[0, 48000:] = images[1, :16000] = 0
    images[1] /= 2
    result = result_of(unmixed(images.sum(axis=0), method))
    for start, stop, columns in [(0, 4, 3000), (-1, 5, 12), (0.5, 0.501, 800), (3.5, 3.6, 1)]:
        times = np.linspace(start, stop, columns + 1)
        levels = result.levels(np.eye(2, dtype="f4"), times, np.geomspace(100, 8000, 20))
        assert levels.shape == (2, 19, columns)
        middles, strongest = (times[1:] + times[:-1]) / 2, levels.sum(axis=1).argmax(axis=0)
        assert (strongest[(middles > 0.1) & (middles < 0.9)] == 0).all()
        assert (strongest[(middles > 3.1) & (middles < 3.9)] == 1).all()


def test_unison_shows_on_the_strip_and_in_the_scatter():
    x = 0.1 * in_unison(babble(1, 8), babble(2, 8), 0.4)[0] @ pans(20, 70).T
    assert "latent-ica" in notices_of(unmixed(x, "ica"))[0]
    version = unmixed(x, "latent-ica")
    assert not notices_of(version)
    regions = result_of(version).pictures.get(Strip).regions
    assert all(2.2 < r.start < r.stop < 4.2 or r.start > 6.2 for r in regions)
    assert sum(r.stop - r.start for r in regions) > 2
    scatter = result_of(version).pictures.get(StereoScatter)
    assert sorted(np.degrees(scatter.bearings(-1, 0, 1))) == pytest.approx([-25, 25], abs=0.3)
    across, _ = scatter.folded(0, 1)[scatter.dependent[-1] > 127].T
    assert len(across) > 500
    assert np.percentile(np.abs(across), 95) < 0.01  # the phantom in the centre
    assert {about.label for about in result_of(version).descriptions} == {"56% left", "56% right"}


@pytest.mark.parametrize(("model", "most"), [("refined", 0.002), ("published", 0.1)])
def test_the_sample_wise_models_run_on_the_published_signals(model, most):
    sources, x, _ = sometimes_dependent("cross", 0.6, 3)
    result = result_of(unmixed(0.1 * x, "latent-ica", model=model, state="iid"))
    assert mse(sources, x @ result.unmixing.T) < most


@pytest.mark.parametrize("method", METHODS)
def test_pictures_come_while_it_runs(method):
    kind = method_named(method)
    steps = list(
        apply(Version(recording_of(scene_for(method).sum(0))), Request(kind, kind.parameters()))
    )
    fractions = [step.fraction for step in steps]
    assert fractions == sorted(fractions)
    assert fractions[-1] <= 1
    pictures = [step.pictures() for step in steps if step.pictures]
    if method == "ilrma":
        assert pictures[-1].get(Factors).owners.tolist() == [0] * 8 + [1] * 8
        costs = pictures[-1].get(Cost).y
        assert costs[-1] < costs[9] < costs[0]
    else:
        first, last = (pictures[k].get(StereoScatter) for k in (0, -1))
        assert len(first.stages) == 1 < len(last.stages)


@pytest.mark.parametrize("method", METHODS)
def test_long_audio_is_learned_from_a_sample(method, monkeypatch):
    monkeypatch.setattr(fit_ica, "_MOST_VALUES", 1)
    monkeypatch.setattr(fit_ilrma, "_MOST_CELLS", 1)
    images = np.concatenate([np.zeros((2, 200_000, 2), "f4"), *[scene_for(method)] * 4], axis=1)
    version = unmixed(images.sum(axis=0), method)
    assert decibels(stems_of(version) - images, images) < (-13 if method == "ilrma" else -40)
    if method == "ilrma":
        factors = result_of(version).pictures.get(Factors)
        loudness = np.square(factors.activations[:8]).sum(axis=0)
        power = np.square(images[0]).sum(axis=1)
        truth = np.convolve(power, np.hanning(1024) ** 2, "same")[::256]
        assert np.corrcoef(loudness[: len(truth)], truth)[0, 1] > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_sources_keep_their_places_when_a_selection_is_applied_to_the_whole(method):
    images = np.concatenate([scene_for(method), scene_for(method) * [[[1]], [[3]]]], axis=1)
    part = unmixed(images.sum(axis=0), method, span=(0, len(A)))
    assert decibels(stems_of(refitted(part, span=None)) - images, images) < -13


def test_a_source_can_be_separated_further():
    parent = unmixed(PANNED.sum(axis=0), "ica")
    child = with_step(parent, on="source-1", components=3, iterations=5)
    assert decibels(stems_of(child)[:2].sum(axis=0) - PANNED[0], PANNED[0]) < -45
    with pytest.raises(WorkbenchError, match="in effect mono"):
        with_step(parent, "ica", on="source-1")


@pytest.mark.parametrize(
    ("method", "x", "advice"),
    [
        ("ica", ROOM.sum(axis=0), "(ilrma)"),
        ("latent-ica", ROOM.sum(axis=0), "(ilrma)"),
        ("ica", np.stack([A + np.roll(B, 3), B + np.roll(A, 5)], axis=1), "(ilrma)"),
        ("ica", np.stack([A, B, C], axis=1) @ pans(5, 45, 85).T, "(nmf)"),
        ("ica", np.stack([A, A + 0.003 * B], axis=1), "almost silent"),
        ("ilrma", PANNED.sum(axis=0), "(ica)"),
    ],
    ids=range(6),
)
def test_a_recording_that_does_not_suit_names_a_method_that_does(method, x, advice):
    (notice,) = notices_of(unmixed(x, method))
    assert advice in notice


@pytest.mark.parametrize("method", METHODS)
def test_refusals_say_what_the_method_needs(method):
    click = np.zeros((RATE * 5, 2))
    click[9000, 0] = click[9100, 1] = 1
    for x, cause in [
        (A, "is mono.*two or more channels"),
        (np.stack([A, -0.5 * A], axis=1), "Channel 2 is identical to channel 1"),
        (np.stack([0 * A, A], axis=1), "Channel 1 is silent"),
        (np.ones((RATE, 2)), "0 s of sound"),
        (np.zeros((RATE, 2)), "is silent"),
        (PANNED.sum(axis=0)[:100], "too little.*needs"),
        (PANNED.sum(axis=0)[:1], "too little.*needs"),
        (click, "too little.*needs"),
        (np.random.default_rng(0).standard_normal((RATE, 9)), "9 channels.*--channels"),
    ]:
        with pytest.raises(WorkbenchError, match=cause):
            unmixed(x, method)


@pytest.mark.parametrize("method", METHODS)
def test_silent_and_copied_channels_are_set_aside(method):
    images = scene_for(method) @ np.array([[1, 0, 0.5, 0], [0, 0, 0, 1]], "f4")
    version = unmixed(images.sum(axis=0), method)
    assert "Channel 2 is silent, and channel 3 is only a mix" in notices_of(version)[0]
    assert decibels(stems_of(version) - images, images) < -15


def awkward(seed):
    rng = np.random.default_rng(seed)
    rate = int(rng.choice([1000, 8000, 22050, 96000]))
    t = np.arange(int(rate * rng.uniform(1.1, 2)))
    kinds = [
        np.sin(0.3 * t),
        np.sign(np.sin(0.05 * t)),
        rng.standard_normal(len(t)),
        rng.standard_normal(len(t)) * (t > len(t) / 2),
        np.sin(0.3 * t + 1) + 5,
        (t % 97 == 0) + 0.01 * np.sin(t),
    ]
    sources = np.array(kinds)[rng.choice(len(kinds), 2, replace=False)].T
    mixing = np.eye(2) if seed % 3 == 0 else rng.standard_normal((2, 2))
    return (sources @ mixing).astype(np.float32), rate


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_signals_give_no_nan_and_no_burst(method):
    for seed in range(14):
        x, rate = awkward(seed)
        stems = stems_of(unmixed(x, method, rate))
        assert decibels(stems.sum(axis=0) - x, x) < -100
        assert np.abs(stems).max() < 5 * np.abs(x).max()
