"""The method `song`: with networks whose masks are known, and with the real one."""

import numpy as np
import pytest

import workbench
from tests.corpus import needs_corpus, read
from tests.scenes import decibels, recording_of, stems_of, updated, with_step
from workbench.core.signal import ArraySignal
from workbench.core.song import features
from workbench.core.song.splitter import CHUNK_FRAMES
from workbench.core.steps import finish
from workbench.document.edits.steps import change_step
from workbench.document.session.file import open_session, save_session
from workbench.document.state import SessionState
from workbench.methods.hints import Mark
from workbench.methods.method import Job
from workbench.methods.song import fit_song
from workbench.methods.song.song import SONG

EACH = np.eye(4, dtype=np.float32)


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


def split(audio, rate, network, monkeypatch):
    monkeypatch.setattr(fit_song, "load_network", lambda _: network)
    return finish(SONG.solve(Job(ArraySignal(audio, rate), SONG.parameters()))).result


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
    stems = workbench.separate(audio, rate, "song")
    assert list(stems) == ["vocals", "drums", "bass", "other"]
    np.testing.assert_allclose(sum(stems.values()), audio, atol=1e-5 * gain)


@pytest.mark.parametrize("rate", [16000, 44100, 96000])
def test_masks_reach_the_frequencies_and_places_that_they_name(rate, monkeypatch):
    time = np.arange(rate)[:, None] / rate
    low, high, wide = (np.sin(2 * np.pi * hz * time) for hz in (430, 570, 5000))
    truth = np.array([high * [1, 1], wide * [1, -1], low * [1, 1], 0 * low * [1, 1]])
    stems = split(truth.sum(axis=0), rate, PlaceNetwork(), monkeypatch).render(EACH, 0, rate)
    middle = slice(rate // 4, -rate // 4)
    np.testing.assert_allclose(stems[:, middle], truth[:, middle], atol=0.01)


def test_only_what_is_heard_is_computed_and_it_sounds_as_in_the_whole(monkeypatch):
    audio, network = noise(8000 * 37, 2), LevelNetwork()
    whole = split(audio, 8000, LevelNetwork(), monkeypatch).render(EACH, 0, len(audio))
    result, chunk = (
        split(audio, 8000, network, monkeypatch),
        CHUNK_FRAMES * features.song_stft(8000).hop,
    )
    start = 2 * chunk + chunk // 2
    assert network.runs == 0
    assert np.array_equal(result.render(EACH, start, start + 99), whole[:, start : start + 99])
    assert (network.runs, result.is_complete) == (1, False)
    completion = result.completion(lambda: start)
    next(completion)
    assert result.masks.cells[3 * CHUNK_FRAMES].any()  # what follows the playhead comes first
    finish(completion)
    assert (network.runs, result.is_complete) == (5, True)
    assert np.array_equal(result.render(EACH, 0, len(audio)), whole)


def test_a_session_holds_the_masks_and_needs_no_network(tmp_path, monkeypatch):
    version = with_step(recording_of(noise(16000, 2)), "song")
    finish(save_session(SessionState().adding(version), tmp_path / "song.workbench"))
    monkeypatch.delattr(fit_song, "load_network")
    again = finish(open_session(tmp_path / "song.workbench")).state.shown
    assert np.array_equal(stems_of(again), stems_of(version))


def test_a_mark_silences_a_stem_and_keeps_the_sum():
    audio = noise(32000, 2)
    version = with_step(recording_of(audio), "song")
    other = version.source_called("other").id
    version = updated(change_step(version, version.steps[0].id, hints=(Mark(other, 0, 1, True),)))
    stems = stems_of(version)
    assert not stems[3, :12000].any() or decibels(stems[3, :12000], audio[:12000]) < -100
    assert decibels(stems.sum(axis=0) - audio, audio) < -100


@needs_corpus
def test_a_real_song_is_split_and_its_backing_has_no_vocals():
    truth = {
        name: read(f"songs/bands/beatles/{name}") for name in ("vocals", "drums", "bass", "other")
    }
    stems = workbench.separate(sum(truth.values()), 44100, "song")
    assert np.mean([-decibels(stems[name] - own, own) for name, own in truth.items()]) > 3
    backing = truth["drums"] + truth["bass"] + truth["other"]
    assert decibels(workbench.separate(backing, 44100, "song")["vocals"], backing) < -15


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
