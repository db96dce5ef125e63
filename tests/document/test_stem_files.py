"""A folder of stems opens as a version whose sources they are."""

import numpy as np
import pytest

from tests.scenes import (
    RATE,
    decibels,
    recording_of,
    reopened,
    stems_by_name,
    stems_of,
    tones,
    updated,
    whole,
    write,
)
from workbench.core import WorkbenchError
from workbench.core.steps import finish
from workbench.document.io.stem_files import open_stems

STEMS = dict(zip(("bass", "keys", "voice"), tones(1), strict=True))
MIX = sum(STEMS.values())
HISS = np.random.default_rng(0).normal(0, 0.003, MIX.shape).astype(np.float32)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Song").mkdir()
    for name, stem in STEMS.items():
        write(tmp_path / "Song" / f"song - {name}.wav", stem)
    return tmp_path / "Song"


def opened(folder, shown=None):
    return updated(finish(open_stems(folder, shown)))


def assert_holds_the_stems(version, rest=None):
    stems = stems_by_name(version)
    assert list(stems) == [*STEMS, *["rest"] * (rest is not None)]
    assert all(np.array_equal(stems[name], stem) for name, stem in STEMS.items())
    assert rest is None or decibels(stems["rest"] - rest, rest) < -80
    assert decibels(sum(stems.values()) - whole(version.recording), MIX) < -100


def test_without_a_mix_their_sum_is_the_recording(folder, tmp_path):
    version = opened(folder)
    assert version.recording.name == "Song"
    assert_holds_the_stems(version)
    assert np.array_equal(stems_of(reopened(version, tmp_path)), stems_of(version))


def test_a_file_named_as_the_mix_is_the_recording_whatever_it_holds(folder):
    write(folder / "song - Mixture.wav", MIX + 100 * HISS)
    version = opened(folder)
    assert version.recording.name == "song - Mixture.wav"
    assert_holds_the_stems(version, rest=100 * HISS)


def test_a_file_that_the_others_sum_to_is_the_recording_whatever_its_name(folder):
    write(folder / "bounce 3.wav", MIX + HISS)
    version = opened(folder)
    assert version.recording.name == "bounce 3.wav"
    assert_holds_the_stems(version, rest=HISS)


def test_the_open_recording_is_their_mix_only_if_they_sum_to_it(folder):
    shown = recording_of(MIX + HISS)
    version = opened(folder, shown)
    assert version.recording is shown
    assert_holds_the_stems(version, rest=HISS)
    for other in (recording_of(MIX[::-1]), recording_of(MIX[:4000]), recording_of(MIX, 8000)):
        assert opened(folder, other).recording.name == "Song"


def test_a_mono_stem_goes_to_every_channel(folder):
    write(folder / "song - click.wav", HISS[:, 0])
    assert np.array_equal(stems_by_name(opened(folder))["click"], HISS[:, [0, 0]])


@pytest.mark.parametrize("name", ["a.wav", "z.wav"])
@pytest.mark.parametrize(
    ("samples", "rate", "words"),
    [(MIX[: RATE // 2], RATE, "lasts 0:00.500, not 0:01.000"), (MIX[::2], 8000, "is at 8000 Hz")],
)
def test_the_stem_of_another_length_or_rate_is_named(folder, name, samples, rate, words):
    write(folder / name, samples, rate)
    with pytest.raises(WorkbenchError, match=f"The stem {name} {words}"):
        finish(open_stems(folder))


def test_one_file_is_no_set_of_stems(tmp_path):
    write(tmp_path / "mix.wav", MIX)
    with pytest.raises(WorkbenchError, match="holds 1"):
        finish(open_stems(tmp_path))
