"""What `remove-sound` must leave in: speech that resembles the sound, and other channels."""

import numpy as np
import pytest

from tests.benchmarks.recurring_sounds import RATE, at_level, clips, load, loose_scene_of, pieces_of
from tests.corpus import CORPUS, needs_corpus
from tests.ringing import RINGS, frames, voice_and_rings
from tests.scenes import decibels, notices_of, recording_of, stems_of, with_step
from workbench.methods.hints import Example, Mark
from workbench.methods.repair.family import REMOVED


def _speech(n, seconds):
    paths = sorted(CORPUS.glob("training/speech/*.ogg"))[3 * n : 3 * n + 2]
    return np.concatenate([at_level(load(path)) for path in paths])[: seconds * RATE]


def _removing(samples, hint):
    return with_step(recording_of(samples, RATE), "remove-sound", hints=(hint,))


@needs_corpus
def test_speech_that_lacks_the_examples_bark_comes_back_bit_for_bit():
    speech, bark = _speech(6, 10), pieces_of(dict(clips("2", 1))["dog_bark"])[0]
    version = _removing(speech, Example(REMOVED, "bark", recording_of(bark, RATE)))
    assert np.array_equal(stems_of(version)[0][:, 0], speech)


@needs_corpus
@pytest.mark.parametrize(("kind", "n", "least"), [("dog_bark", 0, -0.5), ("baby_cry", 1, 1)])
def test_a_loose_mark_over_loud_speech_does_no_harm(kind, n, least):
    scene = loose_scene_of(kind, _speech(30 + n, 12), dict(clips("1", 1))[kind], n)
    version = _removing(scene.mix, Mark(REMOVED, *(scene.spans[0] / RATE + [-0.35, 0.35]).tolist()))
    assert scene.scores(stems_of(version)[0][:, 0])[0] > least


@needs_corpus
def test_a_mark_on_speech_alone_is_refused_unless_it_lies_in_a_pause():
    speech, mark = _speech(30, 5), Mark(REMOVED, 2, 2.5)
    version = _removing(speech, mark)
    assert "cannot be told from the speech" in notices_of(version)[0]
    assert not stems_of(version)[1].any()
    speech[frames((1.6, 2))] = speech[frames((2.5, 2.9))] = 0
    assert (
        decibels(
            stems_of(_removing(speech, mark))[0][frames((2, 2.5)), 0], speech[frames((2, 2.5))]
        )
        < -3
    )


def test_a_sound_is_removed_where_it_is_faint_or_has_moved_to():
    voice, rings = voice_and_rings()
    moved = np.zeros_like(rings)
    moved[frames(RINGS[2])] = rings[frames(RINGS[2])]
    sound = np.column_stack([rings - moved, moved, 0.2 * (rings - moved)])
    kept = stems_of(_removing(voice[:, None] + sound, Mark(REMOVED, *RINGS[0])))[0]
    for channel, ring in enumerate((RINGS[1], RINGS[2], RINGS[1])):
        own = frames(ring)
        assert decibels(kept[own, channel] - voice[own], sound[own, channel]) < -3
