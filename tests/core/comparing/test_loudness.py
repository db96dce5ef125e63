import numpy as np
import pyloudnorm
import pytest

from workbench.core.comparing.loudness import loudest_span, measure_loudness
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish


def level(samples, rate):
    return finish(measure_loudness(ArraySignal(samples, rate)))


def sine(dbfs, seconds, rate=48000):
    wave = 10 ** (dbfs / 20) * np.sin(2 * np.pi * 1000 * np.arange(seconds * rate) / rate)
    return np.outer(wave, [1, 1])


@pytest.mark.parametrize("rate", [8000, 44100, 96000])
def test_the_calibration_tone_of_ebu_tech_3341(rate):
    assert level(sine(-23, 3, rate), rate).lufs() == pytest.approx(-23, abs=0.02)


def test_quiet_passages_are_gated_out():
    parts = [sine(-72, 2), sine(-36, 2), sine(-23, 20), sine(-36, 2), sine(-72, 2)]
    assert level(np.concatenate(parts), 48000).lufs() == pytest.approx(-23, abs=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_pyloudnorm(seed):
    rng, rate = np.random.default_rng(seed), (44100, 48000)[seed % 2]
    noise = rng.standard_normal((4 * rate, 1 + seed // 2))
    samples = (noise + 0.01 * noise.cumsum(axis=0)) * rng.random(8).repeat(rate // 2)[:, None] ** 3
    theirs = pyloudnorm.Meter(rate, filter_class="DeMan").integrated_loudness(0.05 * samples)
    assert level(0.05 * samples, rate).lufs() == pytest.approx(theirs, abs=0.02)


def test_a_gain_is_right_even_across_the_absolute_gate():
    samples = np.concatenate([sine(-67, 3), sine(-73, 3)])
    gain_db = level(samples, 48000).gain_for(-20)
    assert level(samples * 10 ** (gain_db / 20), 48000).lufs() == pytest.approx(-20, abs=0.01)


def test_short_faint_and_silent_clips():
    assert level(sine(-23, 0.1), 48000).lufs() == pytest.approx(-23, abs=0.05)
    assert level(sine(-120, 1), 48000).lufs() == pytest.approx(-120, abs=0.05)
    assert level(np.zeros(5000), 8000).lufs() == -np.inf


def test_the_loudest_span_is_found():
    samples = np.full(80_000, 0.01)
    samples[48_000:64_000] = 0.5
    assert finish(loudest_span(ArraySignal(samples, 8000), 16_000)) == (48_000, 64_000)
