from dataclasses import replace

import mir_eval
import numpy as np
import pyloudnorm
import pytest
import soxr

from tests.listening.material import sound
from tests.scenes import (
    RATE,
    changed,
    decibels,
    last_step,
    recording_of,
    si_sdr,
    tones,
    updated,
    with_step,
)
from workbench.core.errors import WorkbenchError
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.document.alternatives import with_step_replaced
from workbench.document.edits.sources import change_source
from workbench.document.edits.steps import Request
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart
from workbench.listening import sweep
from workbench.listening.entries import Entry, joined, source_entry
from workbench.listening.lineup import LineupOptions, line_up
from workbench.listening.scores import score_lineup
from workbench.listening.source_picking import matching_entries
from workbench.methods import method_named


def entry(samples, rate=RATE, name="x"):
    return Entry(name, ArraySignal(samples, rate))


def lined(*entries, **treatment):
    lineup = finish(line_up(entries, LineupOptions(**treatment)))
    return lineup, [signal.read(0, signal.frames) for signal in lineup.signals]


def test_copies_come_out_equal_and_every_correction_is_named():
    x = sound(0, 2)
    late, early = np.pad(-0.25 * x, ((300, 0), (0, 0))), 2 * x[50:-100]
    lineup, (a, b, c) = lined(entry(x), entry(late), entry(early, name="early"))
    assert np.array_equal(a, x[50:-100])
    assert np.allclose(a, b, atol=1e-6) and np.allclose(a, c, atol=1e-6)
    assert [", ".join(s.corrections) for s in lineup.stimuli] == [
        "",
        "+12.0 dB, moved 300 samples earlier (18.75 ms), polarity inverted",
        "−6.0 dB, moved 50 samples later (3.125 ms)",
    ]
    assert "50 samples" in lineup.notes[0] and "“early” ends: up to 100 samples" in lineup.notes[1]
    assert np.abs(lineup.differences[1].read(0, len(a))).max() < 1e-6


def test_unequal_rates_and_channels_are_matched_as_they_are_played():
    x, meter = sound(0, 2, 48000), pyloudnorm.Meter(48000, filter_class="DeMan")
    others = entry(soxr.resample(x, 48000, 16000), 16000), entry(x[:, 0], 48000)
    lineup, played = lined(entry(x, 48000), *others, entry(np.tile(x, 3), 48000))
    assert {each.shape for each in played} == {x.shape}
    assert np.ptp([meter.integrated_loudness(each.astype(float)) for each in played]) < 0.02
    assert [s.corrections[-1] for s in lineup.stimuli[1:]] == [
        "resampled from 16 kHz", "mono on both channels", "6 channels folded to stereo",
    ]  # fmt: skip


def test_nothing_clips_and_silence_is_named_and_not_raised():
    clicks = np.zeros((RATE, 2), "f4")
    clicks[::4000] = 0.5
    lineup, played = lined(*map(entry, (3 * sound(0), clicks, 0 * clicks, 1e-6 * sound(0))))
    assert 0.9 < np.abs(played).max() <= 1 and "no peak clips" in lineup.notes[0]
    assert [s.warnings for s in lineup.stimuli[2:]] == [
        ("silent",),
        ("nearly silent, so not raised",),
    ]
    assert np.abs(played[3]).max() < 1e-6
    assert not np.any(lined(entry(0 * clicks), entry(0 * clicks))[1])


def test_an_excerpt_and_corrections_turned_off():
    x = sound(0, 6)
    pair = entry(x), entry(np.pad(0.5 * x, ((9, 0), (0, 0))))
    lineup, (a, b) = lined(*pair, span=(2.5, 3.5))
    assert np.array_equal(a, x[40_000:56_000]) and np.allclose(a, b, atol=1e-6)
    assert (lineup.start, lineup.notes) == (2.5, ())
    assert np.array_equal(lined(*pair, align=False, match=False)[1][1][9:], 0.5 * x[:-9])


def test_very_short_clips_and_empty_excerpts_are_refused_by_name():
    with pytest.raises(WorkbenchError, match=r"“blip” lasts 6\.25 ms"):
        lined(entry(sound(0)), entry(sound(0)[:100], name="blip"))
    with pytest.raises(WorkbenchError, match="starts at 5 s, but the audio ends at 1 s"):
        lined(entry(sound(0)), span=(5, 6))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_scores_are_those_of_mir_eval_after_alignment():
    a, b, noise = (sound(seed)[:, 0] for seed in range(3))
    estimates = np.array([a + 0.2 * b + 0.1 * noise, b + 0.3 * a + 0.1 * noise])
    truths = [entry(a, name="a"), entry(b, name="b")]
    lineup, _ = lined(truths[0], entry(np.pad(estimates[0], (700, 0))))
    (score,) = finish(score_lineup(lineup, truths)).values()
    theirs = np.array(mir_eval.separation.bss_eval_sources(np.array([a, b]), estimates))[:3, 0]
    assert [score.sdr, score.sir, score.sar] == pytest.approx(theirs, abs=0.01)
    assert score.si_sdr == pytest.approx(si_sdr(a, estimates[0]), abs=0.01)


def test_a_stereo_entry_is_scored_at_the_level_that_it_came_with():
    true, noise = np.random.default_rng(0).normal(0, 0.05, (2, 16000, 2))
    estimate, truths = 0.5 * true + 0.1 * noise, [entry(true, name="true")]
    lineup, _ = lined(truths[0], entry(estimate))
    assert lineup.stimuli[1].gain_db > 5
    (score,) = finish(score_lineup(lineup, truths)).values()
    assert score.sdr == pytest.approx(decibels(true, estimate - true), abs=0.01)
    assert score.variant == "bss_eval_images"


def test_each_version_brings_the_source_that_is_most_like_the_chosen_one():
    parts = [MixturePart(recording_of(tone, name=f"{i}.wav")) for i, tone in enumerate(tones())]
    mixture = finish(mix("m", parts))
    one = with_step(mixture, components=3, sources=0)
    other = replace(
        changed(one, owners=last_step(one).owners[1:] + last_step(one).owners[:1]), id=-5
    )
    for track in one.tracks:
        found = finish(matching_entries(one, track.id, [(one, "one"), (other, "other")]))
        truth, *stems = (each.signal.read(0, mixture.frames) for each in found)
        assert found[0].is_truth and all(decibels(s - truth, truth) < -15 for s in stems)
    one, other = (change_source(each, 1, name="Low tone") for each in (one, other))
    twice = joined([source_entry(one, 1)], [source_entry(one, 1), source_entry(other, 1)])
    assert [e.name[-12:] for e in twice] == [twice[0].name[-12:], twice[0].name[-8:] + " (2)"]


def test_the_values_of_a_sweep():
    fields = {field.name: field for field in method_named("nmf").parameters.fields()}
    count, sparsity = fields["components"], fields["sparsity"]
    assert sweep.parse_values(count, "5,10; 20 20") == [5, 10, 20]
    assert sweep.parse_values(count, "10 to 40 by 10") == [10, 20, 30, 40]
    assert sweep.parse_values(sparsity, "0,1, 0.5") == [0.1, 0.5]
    assert sweep.parse_values(sparsity, "0..1") == [0, 0.25, 0.5, 0.75, 1]
    for bad in ("", "few", "0", "2.5", "1 to 200 by 1", "1 to 9 by 0", "9 to 1 by 2", "nan"):
        with pytest.raises(WorkbenchError):
            sweep.parse_values(count, bad)


def test_a_trial_of_a_sweep_does_not_collapse_into_one_source_of_its_model():
    model = with_step(recording_of(tones().sum(axis=0)), components=3, sources=2)
    step, (one, two) = last_step(model), model.tracks
    field = next(field for field in step.parameters.fields() if field.name == "components")
    (trial,) = sweep.over_setting(Request(step.method, step.parameters), field, [2])
    for lone in range(3):  # one of the three is nearest to neither of two components
        grouped = changed(model, owners=tuple((two if k == lone else one).id for k in range(3)))
        version, _ = with_step_replaced(grouped, step, trial.request)
        assert len(updated(version).tracks) == 2
