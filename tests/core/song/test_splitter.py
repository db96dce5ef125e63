"""The song network's features and the splitter around it, with networks whose masks are known."""

import numpy as np
import pytest

from workbench.core.signal import ArraySignal
from workbench.core.song import features
from workbench.core.song.splitter import CHUNK_FRAMES, SongSplitter


class LevelNetwork:
    """Masks that depend on every frame of the input, as the real network's do."""

    def __init__(self):
        self.runs = 0

    def run(self, outputs, inputs):
        self.runs += 1
        cues = inputs["features"]
        assert cues.dtype == np.float32 and cues.shape[1] % 4 == 0 and np.isfinite(cues).all()
        odds = np.exp(np.moveaxis(cues[..., :8].cumsum(axis=1) % 1, 3, 1)).reshape(1, 2, 4, -1, 384)
        return [odds / odds.sum(axis=2, keepdims=True) if outputs == ["masks"] else cues]


class PlaceNetwork:
    """Bass under 500 Hz and vocals above it in the mid; drums in the side."""

    def run(self, outputs, inputs):
        masks = np.zeros((1, 2, 4, *inputs["features"].shape[1:3]), np.float32)
        masks[0, 0, 2, :, :46] = masks[0, 0, 0, :, 46:] = masks[0, 1, 1] = 1
        return [masks]


def noise(samples, channels):
    return np.random.default_rng(0).standard_normal((samples, channels), np.float32)


def cues_of(audio, rate):
    spectra = features.song_stft(rate).spectra(ArraySignal(audio, rate), 4, 36)
    return features.song_features(features.mid_and_side(spectra))


@pytest.mark.parametrize(
    ("rate", "samples", "channels", "gain"),
    [
        (44100, 13230, 2, 1e-12),
        (8000, 70000, 1, 1e6),
        (96000, 9000, 6, 1),
        (48000, 1, 2, 1),
        (22050, 999, 2, 0),
    ],
)
def test_any_audio_gives_stems_that_sum_to_it(rate, samples, channels, gain):
    audio = noise(samples, channels) * np.float32(gain)
    splitter = SongSplitter(ArraySignal(audio, rate), LevelNetwork())
    np.testing.assert_allclose(splitter.stems(0, samples).sum(axis=0), audio, atol=1e-5 * gain)
    np.testing.assert_allclose(splitter.shares(0, splitter.frame_count).sum(axis=0), 1, atol=1e-5)


@pytest.mark.parametrize("rate", [16000, 44100, 96000])
def test_masks_reach_the_frequencies_and_places_that_they_name(rate):
    time = np.arange(rate)[:, None] / rate
    low, high, wide = (np.sin(2 * np.pi * hz * time) for hz in (430, 570, 5000))
    truth = np.array([high * [1, 1], wide * [1, -1], low * [1, 1], 0 * low * [1, 1]])
    stems = SongSplitter(ArraySignal(truth.sum(axis=0), rate), PlaceNetwork()).stems(0, rate)
    middle = slice(rate // 4, -rate // 4)
    np.testing.assert_allclose(stems[:, middle], truth[:, middle], atol=0.01)


def test_a_span_computed_first_sounds_as_it_does_in_the_whole():
    signal = ArraySignal(noise(8000 * 25, 2), 8000)
    whole = SongSplitter(signal, LevelNetwork()).stems(0, signal.frames)
    network = LevelNetwork()
    splitter = SongSplitter(signal, network)
    start, stop = splitter.chunk_span(2)
    start += 3 * splitter.stft.hop
    np.testing.assert_allclose(splitter.stems(start, stop), whole[:, start:stop], atol=1e-5)
    assert network.runs == 1
    spans = [splitter.chunk_span(chunk) for chunk in range(splitter.chunk_count)]
    np.testing.assert_allclose(np.hstack([splitter.stems(*s) for s in spans]), whole, atol=1e-5)
    assert splitter.chunk_cues(1).shape[:2] == (CHUNK_FRAMES, features.ROWS)


def test_features_ignore_the_level_and_take_doubled_mono_for_mono():
    audio = noise(44100, 1)
    expected = cues_of(audio, 44100)
    np.testing.assert_allclose(cues_of(audio * 2.0**-40, 44100), expected, atol=1e-3)
    np.testing.assert_allclose(cues_of(audio.repeat(2, axis=1), 44100), expected, atol=0.02)


def test_features_give_a_gliding_tone_its_frequency_slope_and_pan():
    time = np.arange(44100)[:, None] / 44100
    cues = cues_of(np.sin(2 * np.pi * (1000 * time + 10 * time**2)) * [1, 0], 44100)
    bins = (1000 + 20 * 20 * features.HOP_SECONDS) / features.BIN_HZ  # in frame 20
    cue = cues[16, round(bins)]
    assert cue[3] == pytest.approx((bins - round(bins)) * np.pi / 4, abs=0.01)
    assert cue[4] ** 2 == pytest.approx(2 * np.pi * 20 * features.HOP_SECONDS**2, rel=0.05)
    assert cue[9] == pytest.approx(2, abs=0.01)
