import subprocess
import sys

import numpy as np
import pytest
from scipy.signal.windows import tukey

from tests.scenes import RATE, decibels, recording_of, result_of, si_sdr, stems_of, tones, with_step
from workbench.core import WorkbenchError
from workbench.methods import method_named, training_spectrogram


@pytest.mark.parametrize("divergence", ["euclidean", "kl", "is"])
def test_three_tones_come_apart_and_sum_to_the_input(divergence):
    parts = tones() * tukey(3 * RATE, 0.1)[:, None]  # a cut-off end would be a fourth sound
    stems = stems_of(
        with_step(recording_of(parts.sum(axis=0)), components=3, sources=3, divergence=divergence)
    )
    assert decibels(stems.sum(axis=0) - parts.sum(axis=0), parts) < -100
    for stem, part in zip(stems, parts, strict=True):  # both are loudest first
        assert si_sdr(part, stem) > 25


@pytest.mark.parametrize("seed", range(8))
def test_rendering_is_linear_and_ignores_where_spans_are_cut(seed):
    rng = np.random.default_rng(seed)
    frames, channels = int(rng.integers(100, 9000)), int(rng.integers(1, 7))
    noise = rng.standard_normal((frames, channels)) * 10 ** rng.uniform(-7, 3)
    noise[frames // 3 : frames // 2] = 0
    overlap = float(rng.choice([50, 75, 87.5]))
    result = result_of(
        with_step(recording_of(noise, 8000), components=3, window=8, overlap=overlap, iterations=5)
    )
    weights, cut = rng.standard_normal((2, 3)), int(rng.integers(frames))
    whole = result.render(weights, 0, frames)
    pieces = [result.render(weights, 0, cut), result.render(weights, cut, frames)]
    assert np.array_equal(np.concatenate(pieces, axis=1), whole)
    components = result.render(np.eye(3), 0, frames)
    assert decibels(np.tensordot(weights, components, 1) - whole, whole) < -100
    assert decibels(components.sum(axis=0) - noise, noise) < -100


def test_the_stems_of_a_seamless_loop_are_seamless():
    t = np.arange(2 * RATE) / RATE
    loop = sum(
        np.sin(2 * np.pi * (hz * t + hz / 7)) * (1.2 + np.cos(np.pi * n * t))
        for n, hz in enumerate((50, 61, 83), 1)
    )
    stems = stems_of(with_step(recording_of(loop / 8), components=8, sources=0))
    assert np.abs(stems[:, 0] - stems[:, -1]).max() <= abs(loop[0] - loop[-1]) / 8


def test_a_clip_that_starts_in_mid_note_keeps_its_stems_ends():
    t = np.arange(2 * RATE) / RATE
    kick, hiss = 0.4 * np.cos(400 * t) * np.exp(-20 * (t % 0.5)), 0.04 * np.sin(9000 * t)
    stems = stems_of(with_step(recording_of(kick + hiss), components=4))
    assert np.abs(stems[:, -200:]).max() < 0.06


def test_the_level_does_not_change_the_stems():
    mix = tones().sum(axis=0)
    loud, quiet = (
        stems_of(with_step(recording_of(mix * gain), components=3)) for gain in (1, 1e-4)
    )
    assert decibels(quiet * 1e4 - loud, loud) < -50


def test_digital_silence_stays_silent():
    mix = np.concatenate([tones(1).sum(axis=0), np.zeros((RATE, 2)), tones(1).sum(axis=0)])
    stems = stems_of(with_step(recording_of(mix), components=4, divergence="is"))
    assert np.isfinite(stems).all()
    assert not stems[:, RATE + 2000 : 2 * RATE - 2000].any()


def test_long_audio_learns_on_a_sample_that_finds_the_sound(monkeypatch):
    monkeypatch.setattr(training_spectrogram, "_MOST_CELLS", 150_000)
    monkeypatch.setattr(training_spectrogram, "_CELLS_IN_A_STRETCH", 25_000)
    parts = np.zeros((3, 40 * RATE, 2), np.float32)
    parts[:, 17 * RATE : 25 * RATE] = tones(8)
    stems = stems_of(with_step(recording_of(parts.sum(axis=0)), components=3, sources=3))
    assert min(map(si_sdr, parts, stems)) > 25


@pytest.mark.parametrize(
    ("samples", "settings", "words"),
    [
        (np.zeros(RATE), {}, "silent"),
        (np.ones(100), {}, "too few for 20 components"),
        (np.ones(RATE), {"components": 10**9}, "Components must be a whole number from 1 to 256"),
        (np.ones(RATE), {"window": float("nan")}, "Window must be a number from 2 to 1000 ms"),
        (np.ones(RATE), {"overlap": 99}, "Overlap must be one of"),
    ],
)
def test_refusals_name_the_limit(samples, settings, words):
    with pytest.raises(WorkbenchError, match=words):
        with_step(recording_of(samples), **settings)


def test_an_unknown_method_lists_the_known_ones():
    with pytest.raises(WorkbenchError, match="has: song, nmf"):
        method_named("magic")


def test_listing_methods_loads_no_heavy_library():
    code = (
        "import sys; from workbench.cli.main import main; main(['methods']);"
        "assert not {'numba', 'scipy', 'PySide6', 'av'} & set(sys.modules)"
    )
    assert (
        b"nmf"
        in subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout
    )
