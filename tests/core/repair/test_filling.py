import numpy as np
import pytest
import scipy.linalg
import scipy.signal

from tests.benchmarks.damage import chord, gain_on_clipped, repaired, sdr
from workbench.core.repair import autoregression as ar
from workbench.core.repair.boxes import fill_box
from workbench.core.repair.click_removal import remove_clicks
from workbench.core.repair.holes import fill_holes
from workbench.core.repair.patches import fill
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish

RATE = 16000
MODEL = np.array([1, -1.6, 0.9, -0.2])


def test_burg_recovers_the_model():
    x = scipy.signal.lfilter([1], MODEL, np.random.default_rng(0).standard_normal(50_000))
    np.testing.assert_allclose(ar.burg(x, 3), MODEL, atol=0.02)


@pytest.mark.parametrize("length", [1, 3, 20])
def test_interpolation_is_the_least_squares_solution(length):
    x = np.random.default_rng(length).standard_normal(60)
    hole, filtering = slice(20, 20 + length), scipy.linalg.convolution_matrix(MODEL, 60, "valid")
    step = np.linalg.lstsq(filtering[:, hole], filtering @ x)[0]
    filled = x.copy()
    ar.interpolate(filled, MODEL, hole.start, hole.stop)
    np.testing.assert_allclose(filled[hole], x[hole] - step, atol=1e-8)
    saved = ar.least_squares_correction(MODEL, filtering[:, hole].T @ filtering @ x)[1][-1]
    assert saved == pytest.approx(np.sum((filtering @ x) ** 2 - (filtering @ filled) ** 2))


@pytest.mark.parametrize(
    "holes", [[(8000, 8640)], [(0, 160)], [(15840, 16000)], [(8000, 8160), (8400, 8560)]]
)
def test_holes_are_filled_also_at_the_ends_and_side_by_side(holes):
    clean = chord(channels=1)
    samples = clean.copy()
    for start, stop in holes:
        samples[start:stop] = 0
    filled = finish(fill_holes(samples, np.array([(*hole, 0) for hole in holes]), RATE))
    assert sdr(clean[samples == 0], filled[samples == 0]) > 20


@pytest.mark.parametrize("seed", range(12))
def test_a_filled_hole_is_never_a_burst(seed):
    rng = np.random.default_rng(seed)
    t = np.arange(4000)
    x = np.exp(t * rng.uniform(-0.003, 0.003)) * np.sin(t * rng.uniform(0, 1) + t**2 * seed * 1e-5)
    start = int(rng.integers(0, 3900))
    stop = min(start + int(rng.integers(1, 2000)), 4000)
    x[start:stop] = 0
    filled = finish(fill_holes(x.astype(np.float32)[:, None], np.array([[start, stop, 0]]), 8000))
    assert np.abs(filled).max() <= 1.501 * np.abs(x).max()


def test_clicks_on_noisy_audio_come_out_better_than_holes_and_spare_the_slack_around_them():
    rng = np.random.default_rng(0)
    clean = scipy.signal.lfilter([0.01], MODEL, rng.standard_normal((RATE, 1)), 0).astype("f")
    samples, starts = clean.copy(), np.arange(500, RATE - 500, 500)
    for start in starts:
        samples[start : start + 30, 0] += 0.3 * rng.standard_normal(30) * 0.9 ** np.arange(30)
    runs = np.column_stack([starts - 6, starts + 36, 0 * starts])
    restored = finish(remove_clicks(samples, runs, RATE))
    assert sdr(clean, restored) > sdr(clean, finish(fill_holes(samples, runs, RATE))) + 2
    assert (restored != samples)[samples == clean].sum() < 2 * len(starts)


@pytest.mark.parametrize("level", [0, 1e-20, 1, 1e6])
def test_click_removal_is_never_a_burst_at_any_level_length_or_place(level):
    samples = level * chord()
    samples[3000:3010] += 5 * level + 1e-20
    runs = np.array([(0, 5, 0), (2, 9, 1), (3000, 3010, 0), (5000, 6200, 1), (15990, 16000, 0)])
    restored = finish(remove_clicks(samples, runs, RATE))
    assert np.abs(restored[:, 0]).max() <= 1.5 * level
    assert np.isfinite(restored).all()


@pytest.mark.parametrize(
    ("settings", "least"),
    [({"quality": "fast"}, 25), ({}, 35), ({"quality": "best"}, 35), ({"model": "omp"}, 10)],
)
def test_declipping_rebuilds_peaks_and_only_moves_them_outwards(settings, least):
    clean = chord(0.6)
    samples = clean.clip(-0.4, 0.5)
    restored = repaired("declip", samples, RATE, **settings)
    assert gain_on_clipped(clean, samples, restored) > least
    assert (np.abs(restored) >= np.abs(samples)).all()


def test_a_steady_bass_note_is_not_inflated():
    clean = np.sin(2 * np.pi * 55 * np.arange(RATE) / RATE).astype(np.float32)
    for level in (0.9, 0.5, 0.2):
        restored = repaired("declip", clean.clip(-level, level), RATE)
        assert 0.8 < np.abs(restored[2000:-2000]).max() < 1.2


def test_only_passages_whose_damage_changed_are_filled_again():
    def filler(samples, runs):
        calls.append(len(runs))
        yield 1.0
        return samples + np.arange(1, samples.shape[1] + 1, dtype=np.float32)

    calls, signal = [], ArraySignal(np.zeros((RATE, 3)), RATE)
    runs = np.array([[100, 110, 0], [105, 120, 1], [105, 107, 2], [9000, 9005, 1]])
    first = finish(fill(signal, runs[:3], filler, 0.01))
    assert sorted(calls) == [1, 2]
    second = finish(fill(signal, runs, filler, 0.01, earlier=first))
    assert len(calls) == 3
    samples = np.zeros((8900, 3), np.float32)
    second.apply(samples, 103)
    assert samples.sum(axis=0).tolist() == [7, 2 * (15 + 3), 2]


def test_a_box_takes_a_cough_off_a_chord_and_fills_a_spectral_hole():
    clean = chord(2)
    inside = scipy.signal.butter(6, (700, 1500), "bandpass", fs=RATE, output="sos")
    start, stop, gate = 14000, 17000, np.zeros((len(clean), 1))
    gate[start:stop, 0] = scipy.signal.windows.tukey(stop - start, 0.2)
    noise = np.random.default_rng(0).standard_normal(clean.shape)
    coughed = clean + gate * scipy.signal.sosfiltfilt(inside, noise, axis=0)
    healed = finish(fill_box(coughed.astype(np.float32), RATE, start, stop, 600, 1700))
    assert sdr(clean[start:stop], healed) > sdr(clean[start:stop], coughed[start:stop]) + 10

    def level(x):
        return scipy.signal.sosfiltfilt(inside, x, axis=0)[1000:-1000].std()

    holed = clean - gate * scipy.signal.sosfiltfilt(inside, clean, axis=0)
    healed = finish(fill_box(holed.astype(np.float32), RATE, start, stop, 700, 1500))
    assert level(healed) == pytest.approx(level(clean[start:stop]), rel=0.5)
