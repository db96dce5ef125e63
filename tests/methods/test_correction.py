"""Hints carry beyond where they are drawn, by gains that are stored with the result."""

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from tests.scenes import (
    RATE,
    changed,
    decibels,
    last_step,
    recording_of,
    refitted,
    reopened,
    result_of,
    stems_of,
    with_step,
)
from workbench.core.correction.agreement import Division, Regions
from workbench.core.correction.cues import power_and_cues
from workbench.core.steps import finish
from workbench.document.components import split, with_rearranged
from workbench.document.edits.routing import send
from workbench.methods.factorization import correcting
from workbench.methods.factorization.result import FactorResult
from workbench.methods.hints import Box, Mark, Stroke
from workbench.methods.song import fit_song

SECONDS = 4
LATE = slice(2 * RATE, None)  # no hint reaches this


class EvenNetwork:
    """It knows nothing."""

    def run(self, outputs, inputs):
        return [np.full((1, 2, 4, *inputs["features"].shape[1:3]), 0.25, np.float32)]


class PanNetwork:
    """It hears the left as vocals, and the right as other."""

    def run(self, outputs, inputs):
        left = np.clip(0.5 + inputs["features"][0, ..., 9] / 3, 0, 1)
        return [np.array([[[left, 0 * left, 0 * left, 1 - left]] * 2])]


@pytest.fixture(autouse=True)
def use(monkeypatch):
    def use(network):
        for module in (correcting, fit_song):
            monkeypatch.setattr(module, "load_network", lambda _: network)

    use(EvenNetwork())
    return use


@pytest.fixture(scope="module")
def sides():
    """Two noises of one colour that take turns on the left and the right. Only pan tells them."""
    noise = sosfilt(butter(2, 0.3, output="sos"), np.random.default_rng(0).normal(size=(2, 64000)))
    is_left = np.arange(SECONDS * RATE) // (RATE // 2) % 2 == 0
    pans = np.array([[[1, 0.2]], [[0.2, 1]]])
    return (0.1 * (noise * [is_left, ~is_left])[..., None] * pans).astype(np.float32)


def blind(audio, rate=RATE, **settings):
    return with_step(recording_of(audio, rate), components=4, iterations=15, **settings)


def boxed(version, band=(0, 4000)):
    left, right = (track.id for track in version.tracks[:2])
    return refitted(version, hints=(Box(left, 0.05, 0.45, *band), Box(right, 0.55, 0.95, *band)))


def late_sdr(version, sides):
    return -decibels(stems_of(version)[0, LATE] - sides[0, LATE], sides[0, LATE])


def test_stereo_position_reaches_the_masks(sides):
    version = blind(sides.sum(axis=0))
    assert late_sdr(boxed(version), sides) > max(late_sdr(version, sides), 3) + 2


def test_boxes_pick_the_network_s_stems_if_those_agree_with_them(sides, use):
    without = late_sdr(boxed(blind(sides.sum(axis=0))), sides)
    use(PanNetwork())
    assert late_sdr(boxed(blind(sides.sum(axis=0))), sides) > without + 4


@pytest.mark.parametrize("is_first_fit", [False, True])
def test_marks_improve_a_song_s_stems_elsewhere(sides, is_first_fit):
    plain = with_step(recording_of(sides.sum(axis=0)), "song")
    vocals = plain.source_called("vocals").id
    marks = Mark(vocals, 0, 0.5), Mark(vocals, 0.5, 1, silent=True)
    version = refitted(plain, hints=marks, **({"fit": None} if is_first_fit else {}))
    assert late_sdr(version, sides) > late_sdr(plain, sides) + 3
    assert decibels(stems_of(version).sum(axis=0) - sides.sum(axis=0), sides) < -100


def test_a_mark_that_is_already_true_changes_nothing_elsewhere(sides, use):
    use(PanNetwork())
    plain = with_step(recording_of(sides.sum(axis=0)), "song")
    version = refitted(plain, hints=(Mark(plain.source_called("vocals").id, 0.1, 0.4),))
    np.testing.assert_allclose(stems_of(version)[:, LATE], stems_of(plain)[:, LATE], atol=1e-6)


@pytest.mark.parametrize("method", ["nmf", "song"])
def test_a_session_sounds_the_same_without_the_network(sides, method, use, tmp_path):
    recording = recording_of(sides.sum(axis=0))
    version = boxed(with_step(recording, "song") if method == "song" else blind(sides.sum(axis=0)))
    assert result_of(version).arrays()["correction_gains"].any()
    use(None)
    np.testing.assert_array_equal(stems_of(reopened(version, tmp_path)), stems_of(version))


def test_a_correction_that_does_not_fit_is_refused(sides):
    result = result_of(boxed(blind(sides.sum(axis=0))))
    for name, damage in (("gains", lambda x: x[1:]), ("groups", lambda x: x + 2)):
        arrays = result.arrays()
        arrays[f"correction_{name}"] = damage(arrays[f"correction_{name}"])
        with pytest.raises(ValueError, match="does not fit"):
            FactorResult.from_arrays(result.signal, arrays)


def test_a_moved_component_takes_its_corrected_sound_along(sides):
    version = boxed(blind(sides.sum(axis=0)))
    step, (first, second) = last_step(version), version.tracks
    own, other = sorted((first.id, second.id), key=lambda each: -len(step.members(each)))
    component = step.members(own)[0]
    sound = version.flow.audio_of(step.id, [component]).read(0, SECONDS * RATE)
    moved = send(version, step.id, [component], other)
    gained = moved.stem(other).read(0, len(sound)) - version.stem(other).read(0, len(sound))
    assert last_step(moved).fit is step.fit
    assert decibels(gained[LATE] - sound[LATE], sound[LATE]) < -60


def test_a_split_keeps_the_correction_and_removing_the_hints_drops_it(sides):
    plain = blind(sides.sum(axis=0))
    version = boxed(plain)
    halved = with_rearranged(version, finish(split(last_step(version), 0)))
    assert late_sdr(halved, sides) == pytest.approx(late_sdr(version, sides), abs=0.5)
    cleared = changed(refitted(version, hints=()), owners=last_step(plain).owners)
    np.testing.assert_array_equal(stems_of(cleared), stems_of(plain))


def test_placed_components_keep_their_share(sides, use):
    use(PanNetwork())
    plain = changed(blind(sides.sum(axis=0)), placed=frozenset(range(4)))
    assert decibels((stems_of(boxed(plain)) - stems_of(plain))[:, LATE], sides[:, LATE]) < -50


def test_a_stroke_or_a_box_against_the_masks_holds_in_full(sides, use):
    use(PanNetwork())
    plain = with_step(recording_of(sides.sum(axis=0)), "song")
    drums, inside = plain.source_called("drums").id, slice(RATE // 5, RATE // 3)
    for paint in (Box(drums, 0.05, 0.45, 0, 8000), Stroke(drums, ((0.25, 500),), 0.4, 12)):
        vocals = stems_of(refitted(plain, hints=(paint,)))[0]
        assert decibels(vocals[inside], stems_of(plain)[0, inside]) < -25


@pytest.mark.parametrize(
    ("rate", "channels", "gain", "window"),
    [(8000, 1, 1e-12, 93), (11025, 2, 1e6, 4), (96000, 6, 1, 93), (22050, 2, 1, 500)],
)
def test_any_audio_and_window_keep_the_sum(sides, rate, channels, gain, window):
    audio = np.float32(gain) * np.tile(sides.sum(axis=0), 3)[:, :channels]
    audio[-RATE:] = 0
    version = boxed(blind(audio, rate, window=window))
    assert decibels(stems_of(version).sum(axis=0) - audio, audio) < -100
    times, bands = np.linspace(-1, 9, 21), np.geomspace(20, rate / 2, 9)
    shares = version.flow.components[last_step(version).id].shares(np.eye(4, 5), times, bands)
    np.testing.assert_allclose(shares.sum(axis=0), 1, atol=1e-3)


def test_cues_give_a_panned_partial_its_place_at_any_level():
    spectra = np.full((2, 20, 30), 1e-3, np.complex64)
    spectra[:, :, 5] = [[2], [1]]
    edges = np.array([*range(21), 25, 30])
    power, cues = power_and_cues(spectra, edges)
    assert power[0, [5, 21]] == pytest.approx([5, 1e-5], rel=1e-4)
    assert cues[4:7, 9, 5] == pytest.approx([0.6, 0.6, 0.1**0.5], rel=1e-4)
    assert cues[2, 9].argmax() == 5
    np.testing.assert_allclose(power_and_cues(spectra * 2.0**-50, edges)[1], cues, atol=1e-4)


def test_hints_about_one_source_do_not_give_it_everything():
    regions = Regions(np.array([[True, False]] * 3), np.ones(3, bool), np.ones(3))
    in_regions = np.array([[0.8] * 3, [0.1] * 3, [0.05] * 3, [0.05] * 3])
    in_tiles = np.random.default_rng(0).exponential(size=(4, 10, 5))
    chances, _ = Division(regions, in_regions, in_tiles).likely_grouping(np.ones((2, 4)))
    assert chances[0].round().tolist() == [1, 0, 0, 0]
