from dataclasses import replace

import numpy as np
import pytest

from tests.benchmarks.hinted import guided_score, score, solved
from tests.benchmarks.mixtures import HELD_OUT_SONGS, Mixture, mixture
from tests.corpus import needs_corpus
from tests.scenes import (
    PITCHES,
    RATE,
    changed,
    decibels,
    last_step,
    notices_of,
    recording_of,
    refitted,
    result_of,
    si_sdr,
    stems_of,
    tones,
    with_step,
)
from workbench.core.errors import WorkbenchError
from workbench.core.signal import ArraySignal
from workbench.document.edits.sources import add_source
from workbench.document.source import Source
from workbench.methods import training_spectrogram
from workbench.methods.hints import Box, Example, Mark, Sound, Stroke

METHODS = "nmf", "nmd", "group-nmf"
TONES = tones()
SETTINGS = {"nmd": {"length": 50, "starts": 1}, "group-nmf": {"penalty": 0.1}}


def guided(hints=(), method="nmf", audio=None, span=None, **settings):
    ids = sorted({hint.source for hint in hints} - {None})
    named = tuple(Source(index, f"tone {index}") for index in ids)
    settings = {"components": 6, "iterations": 30, **SETTINGS.get(method, {}), **settings}
    recording = recording_of(TONES.sum(axis=0) if audio is None else audio)
    return with_step(recording, method, span=span, hints=tuple(hints), named=named, **settings)


def source(version, place):
    """The id of the source at this place in the mixer."""
    return version.mixer_sources(last_step(version))[place].id


def members(version, place):
    return last_step(version).members(source(version, place))


def hinted(version, *hints):
    """Refitted with more hints, which give their sources by their places in the mixer."""
    more = (replace(hint, source=source(version, hint.source)) for hint in hints)
    return refitted(version, hints=(*last_step(version).hints, *more))


def box(source, tone):
    return Box(source, 0.1, 1.4, PITCHES[tone] * 0.8, PITCHES[tone] * 1.2)


def assert_separates(version, references, least=18):
    stems, audio = stems_of(version), version.recording.read(0, version.recording.frames)
    assert decibels(stems.sum(axis=0) - audio, audio) < -100
    assert min(si_sdr(*pair) for pair in zip(references, stems, strict=True)) > least


def alone(tone, parts=TONES):
    return [parts[tone], parts.sum(axis=0) - parts[tone]]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("tone", range(3))
@pytest.mark.parametrize("cold", [True, False])
def test_paint_on_a_part_of_each_tone_sorts_all_of_it(method, tone, cold):
    hints = [box(int(each != tone), each) for each in range(3)]
    if method == "group-nmf":  # its components are tied to passages, so paint spreads less far
        hints = [replace(hint, start=0, stop=3) for hint in hints]
    version = guided(hints, method) if cold else hinted(guided((), method), *hints)
    assert_separates(version, alone(tone))


@pytest.mark.parametrize("divergence", ["kl", "is", "euclidean"])
def test_strokes_guide_every_fit(divergence):
    hints = [Stroke(k, ((0.2, hz), (1.3, hz)), 0.1, 0.3) for k, hz in enumerate(PITCHES)]
    assert_separates(guided(hints, divergence=divergence), TONES)


@pytest.mark.parametrize("method", METHODS)
def test_marks_teach_the_sources_and_hold_exactly(method):
    parts = np.array(alone(1))
    parts[0, :RATE] = parts[1, RATE : 2 * RATE] = 0
    version = guided([Mark(0, 0, 1, silent=True), Mark(0, 1, 2)], method, parts.sum(axis=0))
    assert [track.name for track in version.tracks] == ["tone 0", "Other"]
    assert_separates(version, parts, 15)
    assert not stems_of(version)[0, : RATE * 8 // 10].any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("rate", "gain"), [(RATE, 1), (8000, 1e-4), (44100, 30)])
def test_one_example_at_any_rate_and_level(method, rate, gain):
    take = ArraySignal(gain * tones(1.5, rate)[1, :, 0], rate)
    version = guided([Example(0, "take", take)], method)
    assert [track.name for track in version.tracks] == ["tone 0", "Other"]
    assert result_of(version).components == 6
    assert_separates(version, alone(1))


@pytest.mark.parametrize("tone", range(3))
@pytest.mark.parametrize(("method", "settings"), [("nmd", {}), ("nmf", {"divergence": "is"})])
def test_one_example_takes_its_own_tone_whole_and_no_other(method, settings, tone):
    """One seed may end in a local minimum. Which does depends on the processor's rounding."""
    hints = [Example(0, "t", ArraySignal(tones(1.5)[tone, :, 0], RATE))]
    fits = (stems_of(guided(hints, method, seed=seed, **settings)) for seed in range(4))
    scores = sorted(min(map(si_sdr, alone(tone), stems)) for stems in fits)
    assert scores[0] > 3 and scores[1] > 20


@needs_corpus
@pytest.mark.parametrize("known", [0, 1])
def test_an_example_of_one_source_keeps_a_good_blind_fit(known):
    drums_and_voice = mixture(HELD_OUT_SONGS["lithium drums+vocals"], seconds=24)
    first, second = np.split(drums_and_voice.sources, 2, axis=1)
    later, take = Mixture(second, 22050), Example(known, "take", ArraySignal(first[known], 22050))
    assert guided_score(later, [take], 0) > score(later, solved(later)) - 1.5


@pytest.mark.parametrize("method", METHODS)
def test_a_learned_sound_from_another_rate(method):
    window = np.hanning(4096) * np.sin(2 * np.pi * PITCHES[2] * np.arange(4096) / 48000)
    sound = Sound(0, "high", np.abs(np.fft.rfft(window))[:, None].astype("f"), 48000 / 4096)
    assert_separates(guided([sound], method), alone(2))


def test_further_sources_are_others():
    version = guided([box(4, 0)], sources=3)
    assert [track.name for track in version.tracks] == ["tone 4", "Other", "Other 2"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("everything_placed", [False, True])
def test_a_new_source_gets_what_is_painted_for_it(method, everything_placed):
    version = guided((), method, sources=1)
    version, _ = add_source(changed(version, placed=frozenset(range(6 * everything_placed))))
    version = hinted(
        version, replace(box(1, 1), start=0, stop=3) if everything_placed else box(1, 1)
    )
    assert (result_of(version).components > 6) == everything_placed
    assert_separates(version, alone(1)[::-1], least=15)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("example", [False, True])
def test_locked_and_placed_components_defy_hints(method, example):
    version = guided([box(0, 0), box(1, 1), box(1, 2)], method)
    locked, placed = members(version, 0)[0], members(version, 1)[0]
    version = changed(version, hints=(), locked=frozenset([locked]), placed=frozenset([placed]))
    first = Example(1, "take", ArraySignal(TONES[0], RATE)) if example else box(1, 0)
    after = hinted(version, first, box(0, 1), box(0, 2))
    assert (last_step(after).owners[locked], last_step(after).owners[placed]) == (
        source(version, 0),
        source(version, 1),
    )
    assert last_step(after).owners != last_step(version).owners
    np.testing.assert_array_equal(result_of(after).w[:, locked], result_of(version).w[:, locked])


@pytest.mark.parametrize("method", METHODS)
def test_paint_takes_a_piece_out_of_a_component_that_stays(method):
    version = guided([box(0, 0), box(1, 1), box(1, 2)], method)
    version = hinted(changed(version, placed=frozenset(range(6))), Box(0, 1.8, 2.3, 900, 1300))
    inside, outside = (slice(round(t * RATE), round((t + 0.3) * RATE)) for t in (1.9, 0.7))
    stem = stems_of(version)[1]
    assert decibels(stem[inside] - TONES[2, inside], TONES[1, inside]) < -15
    assert decibels(stem[outside] - TONES[1:, outside].sum(axis=0), TONES[1, outside]) < -15


def test_removing_a_mark_lets_the_source_sound_again():
    boxes = box(0, 0), box(1, 1), box(1, 2)
    version = hinted(guided(boxes), Mark(0, 2, 2.6, silent=True))
    assert not result_of(version).h[members(version, 0), 88:104].any()
    span = slice(round(2.1 * RATE), round(2.5 * RATE))
    assert (
        decibels(
            stems_of(refitted(version, hints=last_step(version).hints[:-1]))[0, span],
            TONES[0, span],
        )
        > -15
    )


def test_a_refit_without_hints_keeps_the_grouping():
    version = guided()
    assert last_step(hinted(version)).owners == last_step(version).owners


@pytest.mark.parametrize(
    ("hints", "words"),
    [
        ([Mark(0, 5, 6), Box(1, 0, 1, 9000, 9500)], "2 hints lie outside"),
        ([Mark(0, 0, 2), Mark(0, 1, 2, True)], "From 1 to 2 s tone 0 is marked both"),
        ([Mark(0, 0, 3, True), Mark(1, 0, 3, True)], "From 0 to 3 s every source"),
        ([Mark(0, 0, 3, True)], "tone 0 is marked as silent throughout"),
    ],
)
@pytest.mark.parametrize("method", METHODS)
def test_hints_that_cannot_be_followed_are_reported(hints, words, method):
    version = guided(hints, method)
    assert words in " ".join(notices_of(version))
    assert decibels(stems_of(version).sum(axis=0) - TONES.sum(axis=0), TONES.sum(axis=0)) < -100


def test_refusals():
    with pytest.raises(WorkbenchError, match="'hush' is silent"):
        guided([Example(0, "hush", ArraySignal(np.zeros(9000), RATE))])
    with pytest.raises(WorkbenchError, match="3 sources need at least as many components"):
        guided([box(k, k) for k in range(3)], components=2)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("example", [False, True])
def test_long_audio_follows_hints_throughout(method, example, monkeypatch):
    monkeypatch.setattr(training_spectrogram, "_CELLS_IN_A_STRETCH", 25_000)
    monkeypatch.setattr(training_spectrogram, "_MOST_CELLS", 200_000)
    parts = np.array(alone(1, tones(12)))
    parts[0, 9 * RATE : 10 * RATE] = 0
    first = Example(0, "take", ArraySignal(TONES[1], RATE)) if example else box(0, 1)
    hints = first, box(1, 0), box(1, 2), Mark(0, 9, 10, silent=True)
    version = guided(hints, method, parts.sum(axis=0))
    assert_separates(version, parts)
    step = result_of(version).stft.hop / RATE
    assert (
        not result_of(version).h[members(version, 0), round(9.1 / step) : round(9.8 / step)].any()
    )
    assert_separates(hinted(version), parts)


@pytest.mark.parametrize("method", METHODS)
def test_applying_to_the_whole_keeps_dictionary_and_grouping(method):
    version = guided([box(0, 1), box(1, 0), box(1, 2)], method, span=(1000, 2 * RATE))
    extended = refitted(version, span=None)
    assert last_step(extended).owners == last_step(version).owners
    np.testing.assert_array_equal(result_of(extended).w, result_of(version).w)
    assert_separates(extended, alone(1))
