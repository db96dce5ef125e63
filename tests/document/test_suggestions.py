"""The jobs that a quick look at a recording suggests."""

import numpy as np
import pytest

from tests import corpus
from tests.benchmarks.damage import chord, clicked, low_passed
from tests.scenes import RATE
from workbench.core.signal import ArraySignal
from workbench.core.speech_detection import speech_and_noise
from workbench.core.steps import finish
from workbench.document.suggestions import suggest

HISS = np.random.default_rng(0).standard_normal(30 * RATE, np.float32)
CLEAN = chord(3, channels=1)[:, 0] / 2 + 0.003 * HISS[: 3 * RATE]


def reasons(samples, rate=RATE):
    return {each.method.name: each.reason for each in finish(suggest(ArraySignal(samples, rate)))}


def with_a_hole(samples):
    samples = samples.copy()
    samples[20000:20200] = 0
    return samples


def test_clean_music_gets_only_a_start_for_taking_it_apart():
    assert list(reasons(CLEAN)) == ["song", "nmf"]


def test_each_kind_of_damage_gets_its_repair():
    assert reasons(CLEAN.clip(-0.25, 0.25))["declip"] == "It looks clipped at −12.0 dBFS"
    assert list(reasons(clicked(CLEAN, RATE, 0))) == ["declick", "song", "nmf"]
    assert list(reasons(with_a_hole(CLEAN))) == ["fill-gaps", "song", "nmf"]
    assert "kHz" in reasons(low_passed(HISS[: 3 * RATE] / 10, RATE, 3000))["extend-band"]


def test_repairs_come_in_the_order_in_which_they_are_best_done():
    damaged = with_a_hole(clicked(CLEAN.clip(-0.3, 0.3), RATE, 0))
    assert list(reasons(damaged)) == ["declip", "declick", "fill-gaps", "song", "nmf"]


def test_clipping_is_found_outside_the_excerpts_of_a_long_recording():
    samples = chord(30, channels=1)[:, 0] / 4
    samples[:RATE] = (3 * samples[:RATE]).clip(-0.4, 0.4)
    assert "declip" in reasons(samples)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rate", [1000, RATE, 384000])
@pytest.mark.parametrize(
    "samples",
    [CLEAN[:1], CLEAN[:100], 0 * CLEAN, 0 * CLEAN + 0.25, np.c_[CLEAN, -CLEAN] * 1e-9],
    ids=["one sample", "short", "silent", "constant", "faint and cancelling"],
)
def test_tiny_and_silent_input_is_neither_damaged_nor_speech(samples, rate):
    assert list(reasons(samples, rate)) == ["song", "nmf"]


@corpus.needs_corpus
def test_speech_is_told_from_music():
    def share_taken_for_speech(pattern):
        names = [p.relative_to(corpus.CORPUS).with_suffix("") for p in corpus.CORPUS.glob(pattern)]
        clips = (corpus.read(name, RATE)[: 18 * RATE] for name in sorted(names)[:12])
        return np.mean([speech_and_noise([clip], RATE)[0] for clip in clips])

    assert share_taken_for_speech("speech/*.flac") >= 0.8
    assert share_taken_for_speech("solo/*.flac") <= 0.2
    songs = [corpus.song(path.name) for path in corpus.CORPUS.glob("stems/*")]
    assert np.mean([speech_and_noise([song], 44100)[0] for song in songs]) <= 0.25


@corpus.needs_corpus
def test_speech_needs_denoising_only_in_noise_and_at_any_level():
    speech = corpus.read("speech/f3080", mono=True)[: 10 * RATE]
    noisy = speech + 0.1 * speech.std() * HISS[: len(speech)]
    assert not {"denoise", "nmf"} & set(reasons(speech))
    assert list(reasons(noisy)) == list(reasons(noisy / 1000)) == ["denoise"]


@corpus.needs_corpus
def test_a_song_that_passes_for_speech_is_still_offered_its_split():
    song = corpus.song("francium")[: 18 * 44100]
    assert speech_and_noise([song], 44100)[0]
    assert list(reasons(song, 44100))[-3:] == ["song", "nmf", "denoise"]
