import numpy as np
import pytest
import scipy.signal
import soundfile

from tests.benchmarks.damage import band_distance, chord, clicked, low_passed, repaired, sdr
from tests.scenes import (
    decibels,
    last_step,
    notices_of,
    recording_of,
    refitted,
    reopened,
    result_of,
    stems_of,
    whole,
    with_step,
    write,
)
from workbench.cli.main import main
from workbench.core import threads
from workbench.core.errors import WorkbenchError
from workbench.core.repair import patches
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.display.outlines import Outliner
from workbench.document.io.labels import read_labels
from workbench.document.mixdown import Remix
from workbench.document.repair_review import toggled, with_level, write_repairs
from workbench.document.source import ROOT
from workbench.methods.hints import Box, Example, Mark
from workbench.methods.repair.family import REMOVED, RESTORED
from workbench.methods.repair.pictures import ClipHistogram, State

RATE = 16000
METHODS = pytest.mark.parametrize("method", ["declip", "declick", "fill-gaps", "extend-band"])
CLEAN = chord(1.5)


def damaged(method, clean=CLEAN, rate=RATE):
    if method == "declip":
        return clean.clip(-0.5, 0.6)
    if method == "fill-gaps":
        samples = clean.copy()
        samples[rate // 5 : rate // 5 + rate // 100] = 0
        return samples
    if method == "declick":
        return np.column_stack([clicked(x, rate, seed) for seed, x in enumerate(clean.T)])
    return np.column_stack([low_passed(x, rate, 2500) for x in clean.T])


def changed_by(version):
    return stems_of(version)[REMOVED].any(axis=1)


@METHODS
@pytest.mark.parametrize("span", [None, (2000, 15000)])
def test_stems_sum_and_all_outside_the_repairs_is_exact_also_after_reopening(
    method, span, tmp_path
):
    samples = damaged(method)
    version = with_step(recording_of(samples), method, span=span)
    restored, removed = stems_of(version)
    outside = np.ones(len(samples), bool)
    for start, stop in result_of(version).repairs.spans + (span[0] if span else 0):
        outside[start:stop] = False
    assert removed.any()
    assert decibels(restored + removed - samples, samples) < -120
    assert restored[outside].tobytes() == samples[outside].tobytes()
    assert not removed[outside].any()
    if method in ("declip", "fill-gaps"):
        assert (restored == samples)[samples == CLEAN].all()
    assert list(version.gains().values()) == [1, 0]
    np.testing.assert_array_equal(version.stem(ROOT).read(3207, 9001), restored[3207:9001])

    again = reopened(version, tmp_path)
    np.testing.assert_array_equal(stems_of(again), [restored, removed])


@METHODS
@pytest.mark.parametrize(
    "samples",
    [CLEAN, 0 * CLEAN, CLEAN[:100], CLEAN[:1], 0 * CLEAN + 0.25],
    ids=["clean", "silent", "short", "one sample", "constant"],
)
def test_what_needs_no_repair_comes_back_identical_with_a_notice(method, samples):
    if method == "extend-band" and samples is CLEAN:  # which has little but its partials
        samples = CLEAN + 0.02 * np.random.default_rng(0).standard_normal(CLEAN.shape, np.float32)
    version = with_step(recording_of(samples), method)
    np.testing.assert_array_equal(stems_of(version)[RESTORED], samples)
    assert (
        notices_of(version)[0].startswith("Nothing found")
        or "stayed unchanged" in notices_of(version)[0]
    )


@METHODS
def test_neither_level_nor_threads_change_the_result(method, monkeypatch):
    samples = damaged(method, chord(0.7, channels=3))
    expected = repaired(method, samples, RATE)
    for gain in (2.0**-20, 2.0**12):
        assert sdr(expected, repaired(method, samples * gain, RATE) / gain) > 70
    for module in (threads, patches):
        monkeypatch.setattr(module, "THREADS", 1)
    np.testing.assert_array_equal(repaired(method, samples, RATE), expected)


@pytest.mark.parametrize("method", ["declip", "declick", "fill-gaps"])
@pytest.mark.parametrize("rate", [8000, 96000])
def test_other_rates(method, rate):
    clean = chord(0.6, rate, 1)
    samples = damaged(method, clean, rate)
    assert sdr(clean, repaired(method, samples, rate)) > sdr(clean, samples) + 12


def test_a_square_wave_and_nearly_total_clipping_are_left_with_a_message():
    square = 0.5 * scipy.signal.square(2 * np.pi * 220 * np.arange(RATE) / RATE)
    for samples in (square, CLEAN.clip(-0.004, 0.004)):
        version = with_step(recording_of(samples), "declip")
        assert "nearly every sample is clipped" in notices_of(version)[0]
        assert not changed_by(version).any()


@pytest.mark.parametrize("method", ["declick", "fill-gaps", "extend-band"])
@pytest.mark.parametrize("wave", [scipy.signal.square, scipy.signal.sawtooth])
def test_the_edges_of_a_synthetic_wave_are_no_damage(method, wave):
    samples = (0.5 * wave(2 * np.pi * 220 * np.arange(RATE) / RATE)).astype(np.float32)
    assert np.mean(repaired(method, samples, RATE) != samples) < 0.01


def test_a_hole_that_is_too_long_is_left_with_a_message():
    samples = CLEAN.copy()
    samples[5000:13000] = 0
    version = with_step(recording_of(samples), "fill-gaps")
    assert "too long to fill" in notices_of(version)[0]
    assert "500 ms" in notices_of(version)[0]
    assert "at 0:00.312" in notices_of(version)[0]
    assert not changed_by(version).any()


def test_rejecting_adding_and_taking_back_touch_nothing_else(tmp_path):
    version = with_step(recording_of(damaged("declick")), "declick", span=(1000, 23000))
    before, (start, stop) = stems_of(version), result_of(version).repairs.spans[2] + 1000
    rejected = refitted(version, hints=toggled(last_step(version), 2))
    assert result_of(rejected).layers.found is result_of(version).layers.found
    assert result_of(rejected).repairs.states[2] == State.REJECTED
    assert not changed_by(rejected)[start:stop].any()
    differing = np.flatnonzero((stems_of(rejected) != before).any(axis=(0, 2)))
    assert start <= differing.min() <= differing.max() < stop

    added = rejected
    for hint in (Mark(REMOVED, 0.1, 0.102), Box(REMOVED, 1.0, 1.1, 2000, 4000)):
        added = refitted(added, hints=(*last_step(added).hints, hint))
    assert changed_by(added)[1600:1632].all()
    count = write_repairs(tmp_path / "list.txt", last_step(added))
    labels = read_labels(tmp_path / "list.txt")
    assert len(labels) == count == len(result_of(version).repairs) + 1
    assert [(x.start, x.stop, x.band) for x in labels if x.band] == [(1.0, 1.1, (2000, 4000))]

    while others := np.flatnonzero(result_of(added).repairs.states != State.FOUND).tolist():
        added = refitted(added, hints=toggled(last_step(added), others[0]))
    np.testing.assert_array_equal(stems_of(added), before)


def test_a_set_level_is_used_and_saved(tmp_path):
    samples = damaged("declip")
    version = with_step(recording_of(samples), "declip")
    version = refitted(version, hints=with_level(last_step(version), 1, 1, 2.0))
    restored = stems_of(version)[RESTORED]
    assert restored[:, 1].max() == samples.max() < restored[:, 0].max()
    again = reopened(version, tmp_path)
    assert last_step(again).hints == last_step(version).hints
    automatic = refitted(again, hints=with_level(last_step(again), 1, 1, None))
    assert result_of(automatic).pictures.get(ClipHistogram).levels[1, 1] == samples.max()


def test_a_marked_span_is_declipped_at_its_own_level():
    samples = CLEAN.copy()
    samples[8000:12000] = samples[8000:12000].clip(-0.3, 0.3)
    restored = repaired("declip", samples, RATE, [Mark(REMOVED, 0.5, 0.75)])
    assert sdr(CLEAN, restored) > sdr(CLEAN, samples) + 15


def test_the_band_is_closer_than_none_and_closer_again_with_an_example_or_an_intact_part():
    t = np.arange(4 * RATE) / RATE
    noise = np.random.default_rng(0).standard_normal(len(t))
    bright = scipy.signal.lfilter([1, -0.7], [1], noise) * (1.1 + np.sin(9 * t))
    clean, example = np.split(bright.astype(np.float32) / 20, 2)
    cut = low_passed(clean, RATE, 3000)
    take = ArraySignal(scipy.signal.resample_poly(example, 3, 2) * 5, 24000)
    partly = np.r_[cut, example]
    outputs = [
        cut,
        repaired("extend-band", cut, RATE),
        repaired("extend-band", cut, RATE, [Example(RESTORED, "take", take)]),
        repaired("extend-band", partly, RATE, [Mark(REMOVED, 0, 2)]),
    ]
    none, alone, taught, own = (band_distance(clean, x[: len(cut)], RATE, 3000) for x in outputs)
    assert none > alone > max(taught, own) + 3
    np.testing.assert_array_equal(outputs[3][len(cut) :], example)
    with pytest.raises(WorkbenchError, match="cut-off must be from"):
        repaired("extend-band", cut, RATE, cutoff=9000.0)


def test_repairs_chain_with_each_other_and_with_separation():
    samples = damaged("fill-gaps", damaged("declip"))
    declipped = with_step(recording_of(samples), "declip")
    filled = with_step(declipped, "fill-gaps")
    separated = with_step(filled, "nmf", components=2, iterations=3)
    assert sdr(CLEAN, whole(Remix(separated))) > sdr(CLEAN, samples) + 8


def test_the_command_line_keeps_restored_peaks_and_good_samples(tmp_path):
    samples = np.round(np.clip(1.6 * CLEAN, -1, 1 - 2**-15) * 2**15) / 2**15
    path = write(tmp_path / "side.wav", samples, subtype="PCM_16")
    assert main(["run", "declip", str(path), "--out", str(tmp_path), "--quality", "fast"]) == 0
    restored, _ = soundfile.read(tmp_path / "side" / "restored.wav", dtype="float32")
    assert restored.max() == pytest.approx(1.6 * CLEAN.max(), rel=0.03)
    assert (restored == samples)[np.abs(samples) < 0.999].all()

    (tmp_path / "marks.txt").write_text("0.5\t0.51\tscratch\n")
    flags = ["--hints", str(tmp_path / "marks.txt"), "--out", str(tmp_path / "marked")]
    assert main(["run", "fill-gaps", str(path), *flags]) == 0
    removed, _ = soundfile.read(tmp_path / "marked" / "side" / "removed.wav")
    assert np.flatnonzero(removed.any(axis=1))[[0, -1]].tolist() == [8000, 8159]


@pytest.mark.parametrize("seconds", [0.01, 2, 40])
def test_one_click_shows_in_an_outline_at_any_zoom(seconds):
    samples = np.zeros((60 * RATE, 2), np.float32)
    samples[30 * RATE, 1] = -1
    outliner = Outliner(ArraySignal(samples, RATE))
    outline = finish(outliner.outline(30 - seconds / 4, 30 + seconds * 3 / 4, 400))
    assert outline.lows.min(axis=1).tolist() == [0, -1]
    assert outline.lows[1].argmin() / outline.lows.shape[1] == pytest.approx(0.25, abs=0.01)


def test_declipping_makes_no_click_louder():
    samples = damaged("declip")
    top = int(CLEAN[:, 0].argmax())
    quiet = int(np.abs(CLEAN[5000:6000]).max(axis=1).argmin()) + 5000
    samples[top, 0] = samples[quiet : quiet + 4] = 0.95
    restored = repaired("declip", samples, RATE)
    np.testing.assert_array_equal(restored[quiet : quiet + 4], samples[quiet : quiet + 4])
    assert restored.max() == np.float32(0.95)


def test_peaks_far_past_full_scale_come_with_their_figure():
    version = with_step(recording_of((10 * CLEAN).clip(-1, 1)), "declip")
    assert (
        f"{np.abs(stems_of(version)[RESTORED]).max():.1f} times full scale"
        in notices_of(version)[0]
    )
    assert not notices_of(with_step(recording_of((2 * CLEAN).clip(-1, 1)), "declip"))


@pytest.mark.parametrize(("rate", "advice"), [(8000, "resample"), (48000, "does not end early")])
def test_a_full_band_at_a_low_rate_must_be_resampled_first(rate, advice, tmp_path, capsys):
    path = tmp_path / "phone.wav"
    soundfile.write(path, np.random.default_rng(0).standard_normal(rate) / 10, rate)
    assert main(["run", "extend-band", str(path), "--out", str(tmp_path)]) == 0
    assert advice in capsys.readouterr().err


def test_the_command_line_counts_repairs_and_gives_levels_but_the_step_has_no_notice(
    tmp_path, capsys
):
    def said(method, samples):
        path = write(tmp_path / "side.wav", samples)
        assert main(["run", method, str(path), "--out", str(tmp_path), "--overwrite"]) == 0
        return capsys.readouterr().err

    assert "side.wav: Made 1 repair." in said("fill-gaps", damaged("fill-gaps"))
    assert not notices_of(with_step(recording_of(damaged("fill-gaps")), "fill-gaps"))
    assert "Clip levels: -0.5 and +0.6." in said("declip", damaged("declip"))
    uneven = CLEAN.clip([-1, -1], [0.6, 1]).astype(np.float32)
    assert "+0.6 in channel 1; none in channel 2." in said("declip", uneven)


def test_the_edges_of_declipped_peaks_are_no_clicks_under_an_empty_top_band():
    clean = scipy.signal.resample_poly(chord(0.6, 24000, 1), 4, 1, window=("kaiser", 14))
    declipped = repaired("declip", clean.clip(-0.6, 0.6), 96000)
    np.testing.assert_array_equal(repaired("declick", declipped, 96000), declipped)
