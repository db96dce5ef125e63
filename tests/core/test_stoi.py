import numpy as np
import pystoi
import pytest

from workbench.core.scoring.stoi import RATE, stoi


@pytest.mark.parametrize(("frames", "noise"), [(12_800, 0.02), (15_001, 0.3), (9_000, 2)])
def test_it_equals_pystoi(frames, noise):
    random, t = np.random.default_rng(frames), np.arange(frames) / RATE
    clean = random.normal(0, 0.3, frames) * np.sin(9 * t) ** 4 * (abs(t - 0.5) > 0.1)
    degraded = 0.4 * (clean + random.normal(0, noise, frames))
    ours = stoi(clean.astype("f4"), degraded.astype("f4"))
    assert ours == pytest.approx(pystoi.stoi(clean, degraded, RATE), abs=1e-6)


def test_too_little_speech_has_no_score_and_silence_scores_zero():
    noise = np.random.default_rng(0).normal(size=RATE)
    assert stoi(noise[:3000], noise[:3000]) is None and stoi(0 * noise, noise) is None
    assert stoi(noise, 0 * noise) == 0 and stoi(noise, noise) == pytest.approx(1)
