import numpy as np
import pytest
import soundfile
import soxr

import workbench
from tests.ringing import RINGS, frames, ring, voice_and_rings
from tests.scenes import (
    RATE,
    changed,
    decibels,
    last_step,
    notices_of,
    recording_of,
    reopened,
    stems_of,
    updated,
    with_step,
    write,
)
from workbench.cli.main import main
from workbench.core.steps import finish
from workbench.document.batch.recipe import recipe_of
from workbench.document.io import sounds
from workbench.document.repair_review import repairs_of, toggled
from workbench.methods.hints import Mark, Sound
from workbench.methods.repair import fit_remove_sound
from workbench.methods.repair.family import REMOVED
from workbench.methods.repair.pictures import State
from workbench.methods.repair.remove_sound import RemoveSoundParameters

VOICE, SOUND = voice_and_rings()
MIX = VOICE + SOUND


@pytest.fixture(scope="module")
def removed():
    """The bell reaches only the first of two microphones."""
    recording = recording_of(np.column_stack([MIX, VOICE]))
    return with_step(recording, "remove-sound", hints=(Mark(REMOVED, *RINGS[0]),))


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.delattr(fit_remove_sound, "OccurrenceSearch")


def test_one_mark_removes_every_ring_and_leaves_the_rest_bit_for_bit(removed):
    restored, taken = stems_of(removed)
    assert repairs_of(last_step(removed)).states.tolist() == [State.ADDED] + 3 * [State.FOUND]
    far = np.ones(len(MIX), bool)
    for start, stop in RINGS:
        own = frames((start, stop))
        assert decibels(restored[own, 0] - VOICE[own], SOUND[own]) < -6
        far[frames((start - 0.3, stop + 0.3))] = False
    assert np.array_equal(restored[far, 0], MIX[far])
    assert not taken[far].any()
    assert np.array_equal(restored[:, 1], VOICE)


def test_amount_sensitivity_and_rejection_need_no_search(removed, no_search, tmp_path):
    taken = stems_of(removed)[1]
    half = updated(changed(removed, parameters=RemoveSoundParameters(amount=50)))
    assert last_step(half).fit is last_step(removed).fit
    np.testing.assert_allclose(stems_of(half)[1], taken / 2, atol=1e-7)
    only = updated(changed(removed, parameters=RemoveSoundParameters(sensitivity=0)))
    assert len(repairs_of(last_step(only))) == 1
    assert not stems_of(only)[1][2 * RATE :].any()

    again = reopened(half, tmp_path)
    assert np.array_equal(stems_of(again), stems_of(half))
    rejected = updated(changed(again, hints=toggled(last_step(again), 1)))
    expected = stems_of(half)[1]
    expected[frames((2, 3.6))] = 0
    assert np.array_equal(stems_of(rejected)[1], expected)


def test_a_recipe_carries_the_marked_sound_to_a_file_of_another_rate(removed, tmp_path):
    voice, sound = (soxr.resample(x, RATE, 22050) for x in (VOICE[::-1].copy(), SOUND / 2))
    recipe = recipe_of(reopened(removed, tmp_path))
    version = finish(recipe.apply(recording_of(voice + sound, 22050)))
    assert decibels(stems_of(version)[0][:, 0] - voice, sound) < -4
    assert last_step(reopened(version, tmp_path)).hints[0].in_order is True


def test_a_saved_sound_leaves_a_file_without_it_alone(removed, tmp_path):
    reopened(removed, tmp_path)
    assert main(["sounds", "save", "bell", str(tmp_path / "a.workbench")]) == 0
    assert sounds.load_sound("bell", 0).in_order
    path = str(write(tmp_path / "talk.wav", VOICE))
    assert main(["run", "remove-sound", path, "--sound", "bell", "--out", str(tmp_path)]) == 0
    restored, _ = soundfile.read(tmp_path / "talk" / "restored.wav", dtype="float32")
    assert np.array_equal(restored, VOICE)


def test_an_example_in_python():
    session = workbench.Session.from_samples(MIX, RATE)
    step = session.add("remove-sound", examples={"bell": 5 * np.pad(ring(), RATE)})
    np.testing.assert_allclose(step.repairs, RINGS, atol=0.3)
    step.mark("restored", RINGS[2])
    assert len(step.repairs) == 3
    assert np.array_equal(session.stems()["restored"][frames(RINGS[2]), 0], MIX[frames(RINGS[2])])


@pytest.mark.parametrize(
    ("samples", "hint", "words"),
    [
        (MIX * (np.arange(len(MIX)) > 2 * RATE), Mark(REMOVED, 0.5, 1), "Nothing stands out"),
        (np.random.default_rng(0).normal(0, 0.01, 4 * RATE), Mark(REMOVED, 1, 2), "Nothing stands"),
        (MIX, Mark(REMOVED, 0, 7.9), "unmarked audio"),
        (MIX, Mark(REMOVED, 9, 10), "outside"),
        (0 * MIX, Sound(REMOVED, "hum", np.eye(513, 2, -9, np.float32), 15.625), "Nothing found"),
    ],
)
def test_with_nothing_to_learn_from_it_says_why_and_changes_nothing(samples, hint, words):
    version = with_step(recording_of(samples), "remove-sound", hints=(hint,))
    assert words in " ".join(notices_of(version))
    assert notices_of(version)[-1].endswith("The audio is unchanged.")
    assert np.array_equal(stems_of(version)[0][:, 0], samples.astype(np.float32))
