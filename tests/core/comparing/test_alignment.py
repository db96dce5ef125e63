import numpy as np
import pytest
from scipy.signal import freqz

from tests.scenes import RATE, tones
from workbench.core.comparing.alignment import find_lag
from workbench.core.comparing.filters import can_low_pass, low_passed
from workbench.core.signal import ArraySignal
from workbench.core.synthesis.pieces import groove


def delayed(samples, lag):
    return np.pad(samples, ((max(lag, 0), 0), (0, 0)))[max(-lag, 0) :]


def noise(seed, frames=RATE):
    return np.random.default_rng(seed).standard_normal((frames, 2)).astype("f4")


SOUNDS = {
    "noise": lambda: noise(0),
    "tones": lambda: tones().sum(axis=0),
    "loop": lambda: np.tile(noise(1, 4000), (8, 1)),
    "opposed channels": lambda: noise(2)[:, :1] * np.float32([1, -1]),
    "groove": lambda: sum(groove().values())[:100_000],
}


@pytest.mark.parametrize("name", SOUNDS)
def test_a_delayed_copy_is_found_exactly(name):
    samples = SOUNDS[name]()
    for lag, gain in ((0, 1), (1, 1e-5), (-1, 1), (1105, -0.3), (-700, 30)):
        assert find_lag(samples, gain * delayed(samples, lag), 6000) == (lag, gain < 0)


def test_a_source_is_found_in_its_mixture_and_a_stranger_is_not():
    assert find_lag(noise(0), delayed(noise(0) + 2 * noise(1), 321), 4000) == (321, False)
    assert find_lag(noise(0), noise(1), 4000) is None
    assert find_lag(noise(0), 0 * noise(0), 4000) is None


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 96000])
@pytest.mark.parametrize("hz", [3500, 7000])
def test_anchors_are_designed_for_the_rate_and_have_no_delay(rate, hz):
    assert can_low_pass(rate, hz) == ((rate, hz) != (8000, 7000))
    if can_low_pass(rate, hz):
        click = np.zeros(20_001)
        click[10_000] = 1
        taps = low_passed(ArraySignal(click, rate), hz).read(0, len(click))[:, 0]
        assert np.allclose(taps, taps[::-1], atol=1e-6)
        frequencies, response = freqz(taps, worN=1 << 15, fs=rate, include_nyquist=True)
        gains = 20 * np.log10(np.abs(response) + 1e-12)
        assert np.abs(gains[frequencies <= hz]).max() < 0.1
        assert gains[frequencies >= hz * 8 / 7 - 0.01].max() < -50
