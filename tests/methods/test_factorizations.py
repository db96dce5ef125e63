from dataclasses import replace

import numpy as np
import pytest

from tests.corpus import needs_corpus, read
from tests.scenes import (
    RATE,
    decibels,
    last_step,
    recording_of,
    result_of,
    stems_of,
    tones,
    with_step,
)
from workbench.core.errors import WorkbenchError
from workbench.core.factorization import kernel
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish, relay
from workbench.methods import method_named
from workbench.methods.hints import Box, Example, Mark
from workbench.methods.method import Job
from workbench.methods.pictures import Cost, Curve, Factors, Replay, Strip
from workbench.methods.result import Shaping
from workbench.methods.result_kinds import result_class

METHODS = "nmf", "nmd", "group-nmf"
NOISE = np.random.default_rng(0).standard_normal((6 * RATE, 1)).astype(np.float32)


@pytest.mark.parametrize("name", METHODS)
def test_live_pictures_replay_and_stored_arrays(name):
    method, signal, seen = method_named(name), ArraySignal(tones().sum(axis=0), RATE), []
    job = Job(signal, method.parameters(components=3, iterations=10), {0: "a"}, (Mark(0, 0, 0.3),))
    result = finish(relay(method.solve(job), seen.append)).result
    fractions = [progress.fraction for progress in seen]
    assert np.diff([0, *fractions, 1]).min() > -1e-9
    live = [progress.pictures() for progress in seen if progress.pictures][-1]
    factors = result.pictures.get(Factors)
    assert live.get(Factors).activations.shape == factors.activations.shape
    assert factors.atoms.ndim == (3 if name == "nmd" else 2)
    replay = result.pictures.get(Replay)
    assert replay.iterations[-1] == len(result.pictures.get(Cost).y) - 1
    assert replay.factors(0).atoms.shape[1:] == factors.atoms.shape[1:]
    again = result_class(result.kind).from_arrays(signal, result.arrays())
    np.testing.assert_array_equal(*(r.render(np.eye(3), 0, RATE) for r in (result, again)))


@pytest.mark.parametrize("name", METHODS)
def test_threads_change_nothing(name, monkeypatch):
    method, signal = method_named(name), ArraySignal(NOISE[: 2 * RATE], RATE)
    hints = Box(0, 0, 1, 100, 3000), Example(1, "take", ArraySignal(tones(1)[0], RATE))
    job = Job(signal, method.parameters(components=4, iterations=4), {0: "a", 1: "b"}, hints)
    monkeypatch.setattr(kernel, "_WORTH_A_THREAD", 0)
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(kernel, "THREADS", threads)
        results.append(finish(method.solve(job)).result.h)
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("hints", [(), (Mark(0, 0, 0.001), Box(1, 0, 9, 0, 900))])
@pytest.mark.parametrize(
    ("audio", "rate"),
    [
        (NOISE[:900], RATE),
        (1e-12 * NOISE[:4000], 1000),
        (1e6 * NOISE[:40000].repeat(6, axis=1), 96000),
        (np.eye(1, RATE, 5000).T, RATE),
    ],
    ids=["brief", "faint", "loud", "click"],
)
def test_odd_audio_sums_back(name, hints, audio, rate):
    method = method_named(name)
    settings = method.parameters(components=2, iterations=8, sparsity=0.1, smoothness=0.1)
    result = finish(method.solve(Job(ArraySignal(audio, rate), settings, {}, hints))).result
    assert decibels(result.render(np.eye(2), 0, len(audio)).sum(axis=0) - audio, audio) < -100


@pytest.mark.parametrize("divergence", ["kl", "is", "euclidean"])
def test_the_penalties_do_what_they_say(divergence):
    def activations(**settings):
        recording = recording_of(NOISE[: 2 * RATE])
        return result_of(
            with_step(recording, components=6, divergence=divergence, iterations=30, **settings)
        ).h

    def lead(h):
        return (h.max(axis=0) / h.sum(axis=0)).mean()

    def roughness(h):
        return np.abs(np.diff(h)).sum() / h.sum()

    plain = activations()
    assert lead(activations(sparsity=1)) > 1.3 * lead(plain)
    assert roughness(activations(smoothness=5)) < 0.5 * roughness(plain)


def test_the_strip_shows_who_sounds_when_and_the_curve_the_chosen_penalty():
    dull = np.convolve(NOISE[:, 0], np.hanning(12), "same")
    audio = np.where(np.arange(6 * RATE) < 3 * RATE, dull, np.diff(NOISE[:, 0], prepend=0))
    version = with_step(recording_of(audio), "group-nmf", components=4)
    regions = result_of(version).pictures.get(Strip).regions
    assert [version.source_of(last_step(version), r.component) for r in regions] == [
        *version.tracks
    ]
    np.testing.assert_allclose([(r.start, r.stop) for r in regions], [(0, 3), (3, 6)], atol=0.3)
    assert decibels(stems_of(version)[0, 4 * RATE :], audio[4 * RATE :]) < -30
    assert len(result_of(version).pictures.all(Curve)) == 1
    chosen = result_of(with_step(version.recording, "group-nmf", components=4, choose_penalty=True))
    curve = chosen.pictures.all(Curve)[1]
    assert curve.y.min() < 0.05 < curve.y[-1]


def test_patches_too_large_to_fit_are_refused():
    method = method_named("nmd")
    settings = replace(method.parameters(), components=100, length=2000)
    with pytest.raises(WorkbenchError, match="at most 2"):
        finish(method.solve(Job(ArraySignal(NOISE, RATE), settings)))


def test_nmd_sharpens_the_masks_of_exact_repeats_and_stored_fits_keep_theirs():
    hits, decay = np.zeros((2, 4 * RATE, 1), np.float32), np.exp(-np.arange(2000) / 400)[:, None]
    sounds = NOISE[:2000] * decay, (NOISE[2000:4000] + NOISE[2001:4001]) * decay
    for source, sound, starts in zip(hits, sounds, ((1, 9, 17, 30), (5, 9, 22, 30)), strict=True):
        for start in starts:
            source[start * RATE // 10 :][:2000] = sound
    version = with_step(recording_of(hits.sum(axis=0)), "nmd", components=2)
    result, shaping = result_of(version), Shaping(last_step(version).owners)
    assert result.sharpness == 2
    assert np.allclose(stems_of(version).sum(axis=0), hits.sum(axis=0), atol=1e-4)

    arrays, weights = result.arrays(), np.eye(2, dtype=np.float32)
    squares = np.array([*result._masks(weights, 5, 15)]) ** 2
    opened = type(result).from_arrays(result.signal, arrays)
    masks = [*opened.shaped(shaping)._masks(weights, 5, 15)]
    assert np.allclose(masks, squares / squares.sum(axis=0), atol=1e-4)
    assert opened.with_factors(opened.w, opened.h, range(2)).sharpness == 2
    del arrays["sharpness"]
    plain = type(result).from_arrays(result.signal, arrays)
    assert plain.shaped(shaping) is plain

    loose = with_step(recording_of(NOISE[:RATE] * NOISE[RATE : 2 * RATE]), "nmd", components=1)
    assert result_of(loose).sharpness < 1.5


@needs_corpus
@pytest.mark.parametrize(("method", "settings"), [("group-nmf", {}), ("nmf", {"divergence": "is"})])
def test_itakura_saito_shares_and_order_are_those_of_the_stems(method, settings):
    talk = np.zeros(160_000, np.float32)
    talk[:96_000] = read("speech/f3080", mono=True)[:96_000]
    talk[64_000:] += read("speech/m2033", mono=True)[:96_000]
    version = with_step(recording_of(talk), method, **settings)
    first, second = (np.square(stem).sum() for stem in stems_of(version))
    assert first > second
    parts = np.square(
        result_of(version).render(np.eye(len(last_step(version).owners)), 0, len(talk))
    ).sum(axis=(1, 2))
    assert np.allclose(
        [d.share for d in result_of(version).descriptions], parts / parts.sum(), atol=0.06
    )
