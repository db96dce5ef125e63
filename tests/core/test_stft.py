import numpy as np
import pytest
from scipy.signal import ShortTimeFFT, get_window

from workbench.core import WorkbenchError
from workbench.core.signal import ArraySignal
from workbench.core.stft import Stft, window_size


def noise(frames, channels=2, seed=0):
    return ArraySignal(np.random.default_rng(seed).standard_normal((frames, channels)), 8000)


def test_magnitudes_equal_scipys():
    signal, stft = noise(3000), Stft(256, 64)
    count = stft.frame_count(3000)
    theirs = ShortTimeFFT(get_window("hann", 256), 64, 8000).stft(
        signal.read(0, 3000).T, p0=0, p1=count
    )
    expected = np.sqrt((np.abs(theirs) ** 2).mean(axis=0))
    assert np.allclose(stft.magnitudes(signal, 0, count), expected, atol=1e-4)
    assert np.allclose(
        stft.magnitudes_at(signal, np.array([64, 640])), expected[:, [1, 10]], atol=1e-4
    )


@pytest.mark.parametrize("seed", range(20))
def test_any_span_of_any_length_comes_back(seed):
    rng = np.random.default_rng(seed)
    frames, stft = int(rng.integers(1, 900)), Stft(64, int(rng.choice([8, 16, 32])))
    signal, start = noise(frames, seed=seed), int(rng.integers(frames))
    stop = frames if seed % 2 else int(rng.integers(start, frames)) + 1
    first, last = stft.frames_touching(start, stop, frames)
    samples = stft.samples(stft.spectra(signal, first, last), first, start, stop)
    assert np.allclose(samples, signal.read(start, stop), atol=1e-5)


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000, 96000, 384000])
def test_a_window_has_about_its_length_at_every_rate(rate):
    assert window_size(93, rate) / rate == pytest.approx(0.093, rel=0.12)


def test_channels_first_is_refused():
    with pytest.raises(WorkbenchError, match="Transpose"):
        ArraySignal(np.zeros((2, 44100)), 44100)
