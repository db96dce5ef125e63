from importlib.resources import files
from types import SimpleNamespace

import numpy as np
import pytest
import soxr

from tests.scenes import si_sdr
from tools.speech_model.voices import synthetic_voice
from workbench.core.speech.features import LOOK_AHEAD, NO_PROFILE, profile_of
from workbench.core.speech.frames import BANDS, EDGES, HOP_SECONDS, Analysis
from workbench.core.speech.stream import VoiceStream, voice_of

RATE = 16000


def stand_in(gains_of):
    """A session without state, whose gains are a function of the features."""
    return SimpleNamespace(
        get_inputs=lambda: [None],
        run=lambda _, feed: [gains_of(feed["features"]).astype(np.float32), None],
    )


@pytest.fixture(scope="module")
def session():
    onnxruntime = pytest.importorskip("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = files("workbench.resources") / "speech_model.onnx"
    return onnxruntime.InferenceSession(model.read_bytes(), options)


@pytest.fixture(scope="module")
def scene():
    rng = np.random.default_rng(0)
    voice = 0.05 * synthetic_voice(rng, 4)[:, None]
    return voice, voice + 0.03 * rng.standard_normal(voice.shape, np.float32)


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 48000, 192000])
def test_each_band_is_at_the_same_frequency_at_every_rate(rate):
    t = np.arange(rate) / rate
    low, high = (
        np.sin(2 * np.pi * hz * t)[:, None] * np.hanning(rate)[:, None] for hz in (1e3, 3e3)
    )
    under_2_khz = EDGES[:-1] / (2 * HOP_SECONDS) < 2000
    low_pass = stand_in(lambda features: np.broadcast_to(under_2_khz, features.shape[:3]))
    assert np.abs(voice_of(low_pass, low + high, rate) - low).max() < 2e-3


def test_gains_fall_on_the_frames_that_their_features_describe():
    rng = np.random.default_rng(0)
    burst = np.zeros((RATE, 1), np.float32)
    burst[8000:8100] = rng.standard_normal((100, 1))
    hiss = 0.01 * rng.standard_normal(burst.shape)
    gate = stand_in(
        lambda features: (features[..., 4].mean(-1, keepdims=True) > 0.7).repeat(BANDS, -1)
    )
    kept = voice_of(gate, burst + hiss, RATE)
    assert si_sdr(burst, kept) > 30
    assert not kept[2000 : 8000 - LOOK_AHEAD * 256].any()


def test_a_sample_tells_nothing_above_its_band_or_if_it_is_silent():
    sample = np.c_[np.random.default_rng(0).standard_normal(8000), np.full(8000, 0.1)]
    heard, silent = map(profile_of, Analysis(128, 2).spectra(sample[:7936].T))
    assert np.array_equal(heard[1] > 0, EDGES[1:] <= 128)
    assert np.array_equal(silent, NO_PROFILE)


def test_blocks_of_any_size_give_the_same_output(session, scene):
    noisy = scene[1]
    cuts = np.sort(np.random.default_rng(1).integers(len(noisy), size=300))
    stream = VoiceStream(session, RATE, 1)
    live = np.concatenate([stream.process(block) for block in np.split(noisy, [0, 1, *cuts])])
    whole = voice_of(session, noisy, RATE)
    np.testing.assert_allclose(live[stream.delay :], whole[: -stream.delay], atol=1e-5)


def test_level_offset_and_other_channels_do_not_matter(session, scene):
    voice, noisy = scene
    alone = voice_of(session, noisy, RATE)
    together = voice_of(session, np.c_[1e-5 * noisy, noisy + 0.3, voice, 0 * voice], RATE)
    np.testing.assert_allclose(together[:, :2] * [1e5, 1], np.c_[alone, alone], atol=1e-4)
    assert si_sdr(voice, together[:, 2]) > 30
    assert not together[:, 3].any()


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 96000])
def test_hiss_is_removed_at_any_rate(session, scene, rate):
    voice, noisy = (soxr.resample(x, RATE, rate) for x in scene)
    assert si_sdr(voice, voice_of(session, noisy, rate)) > si_sdr(voice, noisy) + 5


@pytest.mark.parametrize("length", [0, 1, 300])
def test_a_recording_shorter_than_a_frame_keeps_its_length(session, scene, length):
    cleaned = voice_of(session, scene[1][:length], RATE)
    assert cleaned.shape == (length, 1)
    assert np.isfinite(cleaned).all()
