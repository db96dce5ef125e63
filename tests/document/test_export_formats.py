"""Lossy formats, rates, loudness and dither. libsndfile or PyAV reads the files back."""

import av
import numpy as np
import pytest
import soundfile
import soxr

from tests.media import Sound, write_media
from tests.scenes import RATE, decibels, recording_of, tones
from workbench import Session
from workbench.audio.encodings import FORMATS
from workbench.core.comparing.true_peak import TruePeak
from workbench.core.errors import WorkbenchError
from workbench.document.export_settings import ExportSettings
from workbench.document.io.export_format import file_format
from workbench.document.recording import Recording


def sine(hertz, rate=48000, seconds=1.0, phase=0.0):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate + phase)


def decoded(path):
    if path.suffix != ".m4a":
        return soundfile.read(path, always_2d=True)[0]
    with av.open(str(path)) as container:
        frames = [frame.to_ndarray().T for frame in container.decode(audio=0)]
        return np.concatenate(frames)[: container.streams.audio[0].duration]


def exported(samples, rate, folder, /, **settings):
    return decoded(Session.from_samples(samples, rate).export(folder, **settings)[0])


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("format", ["mp3", "m4a", "opus"])
def test_a_lossy_file_has_the_length_timing_and_level_of_its_sound(tmp_path, format, channels):
    samples = tones(0.6, 48000).sum(axis=0)[:-77, :channels]
    back = exported(samples, 48000, tmp_path, format=format)
    assert back.shape == samples.shape
    assert decibels(back - samples, samples) < -30  # one frame late would be -15


@pytest.mark.parametrize("format", ["m4a", "opus"])
def test_surround_channels_keep_their_speakers(tmp_path, format):
    pitches = [400, 600, 800, 60, 1000, 1200]
    samples = 0.2 * np.stack([sine(hertz, seconds=0.25) for hertz in pitches], axis=1)
    path = write_media(tmp_path / "a.wav", Sound(samples, "pcm_s16le", 48000, "5.1"))
    (path,) = Session.open(path).export(tmp_path, format=format)
    with av.open(str(path)) as container:
        back = np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)])
    assert (4 * np.abs(np.fft.rfft(back[:, :12000])).argmax(axis=1)).tolist() == pitches


def test_a_full_scale_sound_does_not_clip_once_coded(tmp_path, caplog):
    back = exported(np.sign(sine(441, seconds=0.3)), 48000, tmp_path, format="mp3")
    assert 0.8 < np.abs(back).max() < 1
    assert "every file was lowered" in caplog.text


def test_another_rate_keeps_the_timing_and_lets_nothing_alias(tmp_path):
    back = exported(0.4 * (sine(1000) + sine(23000)), 48000, tmp_path, rate=44100)[:, 0]
    assert len(back) == 44100
    assert np.abs(back - 0.4 * sine(1000, 44100))[2000:-2000].max() < 1e-5


def test_the_loudness_is_that_of_the_standards_test_tone(tmp_path):
    """EBU Tech 3341: a stereo tone of 1 kHz at -23 dBFS has -23 LUFS."""
    back = exported(np.outer(sine(1000), [0.9, 0.9]), 48000, tmp_path, loudness=-23)
    assert 20 * np.log10(back.max()) == pytest.approx(-23, abs=0.1)


def test_stems_share_the_gain_that_gives_their_sum_the_loudness(tmp_path):
    parts = tones(1)
    session = Session.from_samples(parts.sum(axis=0), RATE)
    (whole,) = session.export(tmp_path / "whole", loudness=-30)
    session.add("stems", stems={"low": parts[0]})
    stems = session.export(tmp_path, loudness=-30)
    assert np.allclose(sum(map(decoded, stems)), decoded(whole), atol=1e-6)


def test_peaks_between_the_samples_limit_the_loudness(tmp_path, caplog):
    burst = sine(12000, phase=np.pi / 4) * np.hanning(48000) ** 40  # 3 dB above its samples
    back = exported(0.1 * burst, 48000, tmp_path, loudness=0)
    assert 20 * np.log10(back.max()) == pytest.approx(-4.01, abs=0.05)
    assert "would pass -1 dBTP" in caplog.text


@pytest.mark.parametrize("seed", range(3))
def test_the_true_peak_is_that_of_oversampling_in_any_blocks(seed):
    random = np.random.default_rng(seed)
    samples = soxr.resample(np.pad(random.standard_normal((3000, 2)), [(99, 99), (0, 0)]), 4, 5)
    meter = TruePeak()
    for block in np.split(samples.astype(np.float32), np.sort(random.integers(1, 3000, 20))):
        meter.add(block)
    assert meter.finish() == pytest.approx(np.abs(soxr.resample(samples, 1, 32)).max(), rel=0.006)


def test_dither_keeps_a_tone_below_one_step_and_leaves_silence_silent(tmp_path):
    tone = np.concatenate([0.4 * sine(997), np.zeros(1000)]) / 2**15
    assert not exported(tone, 48000, tmp_path / "plain", format="wav16", dither=False).any()
    back = exported(tone, 48000, tmp_path, format="wav16")[:, 0]
    assert back @ tone / (tone @ tone) == pytest.approx(1, abs=0.03)
    assert np.std((back - tone)[:48000]) * 2**15 == pytest.approx(0.5, abs=0.02)
    assert not back[48000:].any()


def test_the_formats_that_cannot_hold_a_recording_say_why():
    reasons = formats_for(recording_of(np.ones((100, 9))))
    assert {name for name, reason in reasons.items() if reason} == {"flac", "flac16", "video"}


def formats_for(recording: Recording) -> dict[str, str]:
    """For each key of FORMATS, why it cannot hold the recording. Empty where it can."""
    reasons = dict.fromkeys(FORMATS, "")
    for name in FORMATS:
        try:
            file_format(recording, ExportSettings(name))
        except WorkbenchError as error:
            reasons[name] = str(error)
    return reasons
