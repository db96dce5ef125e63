"""Damage that is hard to find is repaired, and clean sound that looks like damage is left."""

from functools import partial

import numpy as np
import pytest
import scipy.signal
import soxr

from tests import corpus
from tests.benchmarks import sounds
from tests.benchmarks.damage import chord, clicked, low_passed, repaired, sdr
from tests.scenes import (
    last_step,
    notices_of,
    recording_of,
    refitted,
    reopened,
    result_of,
    stems_of,
    with_step,
)
from workbench.core.repair.dropouts import find_dropouts
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.document.repair_review import with_level
from workbench.methods.hints import Mark
from workbench.methods.repair.family import RESTORED
from workbench.methods.repair.pictures import ClipHistogram
from workbench.methods.repair.result import RepairResult

RATE = 16000
CLEAN = chord(1.5, channels=1)[:, 0] / 2 * scipy.signal.windows.tukey(24000, 0.1).astype("f")
CLIPPED = CLEAN.clip(-0.25, 0.25)
LOUDER = chord(1, channels=1, seed=1)[:, 0]
T = np.linspace(0, 1, len(CLEAN))
declipped = partial(repaired, "declip", quality="fast")


def gain(repair, clean, damaged, rate=RATE):
    damaged = damaged.astype(np.float32)
    return sdr(clean, repair(damaged, rate)) - sdr(clean, damaged)


@pytest.fixture(scope="module")
def plain_gain():
    return gain(declipped, CLEAN, CLIPPED)


@pytest.mark.parametrize(
    "louder",
    [LOUDER, 0.5 * np.sin(0.3931 * np.arange(RATE)), sounds.melody("square", 90, RATE, seconds=1)],
    ids=["music", "test tone", "square wave"],
)
@pytest.mark.parametrize("stored", [np.asarray, sounds.dithered])
def test_clipping_between_louder_sounds_is_repaired_and_they_are_kept(louder, stored, plain_gain):
    samples = stored(np.r_[louder, CLIPPED, louder]).astype(np.float32)
    before, middle, after = np.split(declipped(samples, RATE), [RATE, -RATE])
    assert sdr(CLEAN, middle) - sdr(CLEAN, CLIPPED) > plain_gain - 5
    np.testing.assert_array_equal(np.r_[before, after], np.r_[samples[:RATE], samples[-RATE:]])


@pytest.mark.parametrize(
    "gains",
    [np.where(T < 0.5, 1, 0.4), np.where(T < 0.5, 1, 1.1), 1 - 0.9 * T, 10 ** (T - 1)],
    ids=["two takes", "a gain change", "fade out", "fade in"],
)
def test_the_level_may_change_after_the_clipping(gains):
    assert gain(declipped, gains * CLEAN, sounds.quantized(gains * CLIPPED)) > 25


@pytest.mark.parametrize("offset", [-0.6, 0.3])
def test_a_dc_offset_costs_nothing(offset, plain_gain):
    assert gain(declipped, CLEAN + offset, CLIPPED + offset) == pytest.approx(plain_gain, abs=0.5)


@pytest.mark.parametrize(
    ("rate", "hertz", "order"), [(16000, 20, 1), (16000, 150, 2), (44100, 150, 1), (96000, 30, 2)]
)
def test_clipping_is_repaired_behind_a_low_cut(rate, hertz, order):
    clean = chord(0.8, rate, 1)[:, 0] / 2
    clean, tilted = (
        sounds.low_cut(x, rate, hertz, order) for x in (clean, clean.clip(-0.25, 0.25))
    )
    version = with_step(recording_of(sounds.quantized(tilted), rate), "declip", quality="fast")
    assert sdr(clean, stems_of(version)[RESTORED, :, 0]) > sdr(clean, tilted) + 15
    assert result_of(version).pictures.get(ClipHistogram).low_cuts == [
        pytest.approx(hertz, rel=0.05)
    ]
    assert "before a low cut at" in result_of(version).summary()[0]


def test_several_levels_are_told_and_saved_and_one_can_be_set_in_their_place(tmp_path):
    version = with_step(recording_of(np.r_[CLIPPED, 2 * CLIPPED]), "declip", quality="fast")
    assert "Clip levels: -0.25 to -0.5 and +0.25 to +0.5." in result_of(version).summary()[0]
    version = reopened(version, tmp_path)
    first, second = result_of(version).pictures.get(ClipHistogram).own_lines(0, 1)
    assert (first[4], second[4]) == (0.25, 0.5)
    assert first[1] - 256 <= len(CLIPPED) <= second[0] + 256
    hints = with_level(last_step(version), 0, 1, 0.5)
    histogram = result_of(refitted(version, hints=hints)).pictures.get(ClipHistogram)
    assert (histogram.extent(0, 0), histogram.extent(0, 1)) == ((-0.25, -0.5), (0.5,))


def test_a_clipped_sawtooth_is_not_overshot():
    clean = sounds.melody("saw", 40, RATE, beat=1, held=1, decay=0.6, seconds=1)
    assert gain(declipped, clean, clean.clip(-0.25, 0.25)) > 6


@pytest.mark.parametrize(
    ("change", "loss"),
    [
        (sounds.dithered, 1),
        (partial(sounds.dithered, shaped=True), 2),
        (lambda x: sounds.dithered(x + 0.1), 1),
        (lambda x: sounds.quantized(sounds.low_cut(x, 44100, 80, 2)), 3),
        (lambda x: sounds.quantized(sounds.low_cut(x, 44100, 30, 1)), 6),
        (partial(scipy.signal.lfilter, *scipy.signal.butter(4, 5000, fs=44100)), 6),
        (lambda x: soxr.resample(soxr.resample(x, 44100, 32000), 32000, 44100), 6),
        (lambda x: x + 0.003 * np.random.default_rng(0).standard_normal(len(x)), 30),
    ],
    ids=["dither", "shaped", "offset", "low cut", "low cut 1", "low-pass", "resampled", "noise"],
)
def test_dropouts_are_filled_after_other_processing(change, loss):
    clean = chord(1, 44100, 1)[:, 0].astype(float) / 2
    holed = clean.copy()
    for start in (9000, 20500, 33000):
        holed[start : start + 256] = 0
    filled = partial(repaired, "fill-gaps")
    exact = gain(filled, clean, holed, 44100)
    assert gain(filled, change(clean), change(holed), 44100) > max(exact - loss, 15)


@pytest.mark.parametrize("stored", [np.asarray, sounds.dithered])
@pytest.mark.parametrize("holes", [[(0.96, 0.08)], [(0.3, 0.12), (0.96, 0.08), (2.2, 0.1)]])
def test_long_dropouts_are_found_also_where_the_note_changes(holes, stored):
    samples = np.r_[LOUDER, chord(1, 3 * RATE // 2, 1)[:, 0], LOUDER]
    spans = np.round(np.cumsum(holes, axis=1) * RATE).astype(int)
    for start, stop in spans:
        samples[start:stop] = 0
    found = finish(find_dropouts(ArraySignal(stored(samples), RATE), 0.0005))
    np.testing.assert_allclose(np.r_[found.exact, found.blurred][:, :2], spans, atol=RATE // 400)


@corpus.needs_corpus
def test_the_hush_before_a_plosive_or_between_two_songs_is_no_dropout():
    first, second = (corpus.song(name).mean(axis=1) for name in ("chaos_god", "falcon69"))
    songs = np.r_[first[-88200:], second[:88200]]
    for samples, rate in ((corpus.read("pairs/p232_012/clean"), RATE), (songs, 44100)):
        np.testing.assert_array_equal(repaired("fill-gaps", samples, rate), samples)


def spoken():
    """Syllables of a buzzing voice over room noise."""
    rng, t = np.random.default_rng(0), np.arange(3 * RATE) / RATE
    voice = sum(np.sin(2 * np.pi * k * (120 * t + np.sin(5 * t))) / k for k in range(1, 20))
    loudness = np.maximum(np.sin(2 * np.pi * 3.1 * t) + 0.7 * np.sin(2 * np.pi * 1.3 * t), 0) ** 2
    return 0.1 * loudness * voice + 0.002 * rng.standard_normal(len(t))


melody = partial(sounds.melody, seconds=1.0)
LOOKALIKES = {
    "naive square": lambda: melody("square", 220),
    "band-limited square": lambda: melody("square", 220, drawing="additive"),
    "saw bass": lambda: melody("saw", 31, drawing="polyblep", vibrato=0.3, beat=0.5),
    "band-limited saw bass": lambda: melody("saw", 55, drawing="additive", fade=0),
    "narrow pulse": lambda: melody("pulse", 65, shape=0.125, decay=6),
    "trapezoid": lambda: melody("trapezoid", 330, fade=0),
    "filtered square": lambda: scipy.signal.lfilter([0.2], [1, -0.8], melody("square", 82)),
    "square behind a low cut": lambda: sounds.low_cut(melody("square", 110), 44100, 40, 1),
    "staccato": lambda: melody("triangle", 440, fade=0, beat=0.125, held=0.93),
    "bass with long rests": lambda: sounds.synthesizer(339)[1],
    "squares in unison": lambda: sum(
        melody("square", hertz, drawing="additive", held=0.93, steps=steps) / 2
        for hertz, steps in ((674, (7, 2, 9, 4)), (678, (0, 3, 5, 7)))
    ),
    "chiptune": lambda: sounds.chiptune(4)[:66150],
    "drum machine": lambda: sounds.drum_machine(2)[:66150],
    "rhythmic gate": lambda: sounds.chopped(chord(1, 44100, 1)[:, 0], 44100, 0.125, 0.7),
    "limited": lambda: sounds.limited(chord(1, 44100, 1)[:, 0], 44100, 9, 0.001, 0.01),
    "gated speech": lambda: sounds.gated(soxr.resample(spoken(), RATE, 44100), 44100, 14),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_clean_sound_that_looks_like_damage_is_left(name):
    samples = sounds.quantized(LOOKALIKES[name]()).astype(np.float32)
    for method in ("declip", "fill-gaps"):
        np.testing.assert_array_equal(repaired(method, samples, 44100), samples, method)
    assert sdr(samples, repaired("declick", samples, 44100)) > 45


def test_real_damage_in_a_saw_bass_is_repaired():
    clean = melody("saw", 55, drawing="polyblep", beat=0.5, held=1)
    assert gain(partial(repaired, "declick"), clean, clicked(clean, 44100, 0), 44100) > 5
    holed = clean.copy()
    holed[10000:10200] = 0
    assert gain(partial(repaired, "fill-gaps"), clean, holed, 44100) > 8


def test_good_samples_between_two_clicks_are_kept():
    samples = CLEAN.copy()
    samples[[5000, 5001, 5045]] += 0.5, -0.4, 0.6
    changed = np.flatnonzero(repaired("declick", samples, RATE) != samples)
    assert {5000, 5001, 5045} <= set(changed) and len(changed) <= 6


@pytest.mark.parametrize(
    ("method", "name"),
    [("declip", "trapezoid"), ("declick", "saw bass"), ("fill-gaps", "rhythmic gate")],
)
def test_what_is_seen_and_left_is_not_called_nothing_even_after_reopening(method, name, tmp_path):
    version = with_step(recording_of(LOOKALIKES[name](), 44100), method)
    again = reopened(version, tmp_path)
    for each in (version, refitted(again, hints=(Mark(RESTORED, 0.1, 0.2),))):
        (notice,) = notices_of(each)
        assert "stayed unchanged" in notice


@pytest.mark.parametrize("rate", [44100, 96000])
def test_the_added_band_raises_no_peak_and_ends_below_20_khz(rate):
    noise = np.random.default_rng(0).standard_normal(rate // 2)
    samples = np.column_stack([low_passed(x, rate, 3000) for x in (noise / 4, np.sign(noise) / 16)])
    extended = repaired("extend-band", samples, rate)
    assert (np.abs(extended).max(axis=0) <= np.abs(samples).max(axis=0)).all()
    hertz, power = scipy.signal.welch(extended - samples, rate, nperseg=2048, axis=0)
    assert power[hertz > 20_000].sum() < 1e-6 * power.sum()
    assert sdr(samples, extended) < 15


def test_results_without_the_newer_arrays_still_open():
    version = with_step(recording_of(CLIPPED), "declip", quality="fast")
    arrays = {
        name: array for name, array in result_of(version).arrays().items() if name != "clip_lines"
    }
    histogram = RepairResult.from_arrays(result_of(version).signal, arrays).pictures.get(
        ClipHistogram
    )
    assert histogram.own_lines(0, 1).tolist() == [[0, len(CLIPPED), 0, 1, 0.25, 0.25, 0]]
