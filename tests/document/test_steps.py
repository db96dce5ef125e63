"""Steps add up, follow each other, and always sum to the recording."""

from dataclasses import replace

import numpy as np
import pytest

from tests.scenes import (
    RATE,
    decibels,
    recording_of,
    reopened,
    si_sdr,
    stems_by_name,
    stems_of,
    tones,
    updated,
    whole,
    with_step,
    write,
)
from workbench.core import WorkbenchError
from workbench.core.steps import finish
from workbench.display.source_shares import source_shares
from workbench.document.edits.routing import send
from workbench.document.edits.sources import add_source, change_source, remove_source, set_span_gain
from workbench.document.edits.steps import (
    Request,
    add_move,
    add_step,
    change_step,
    remove_step,
    reorder_step,
    send_for_a_span,
)
from workbench.document.fitting import fit_step
from workbench.document.flow import Status
from workbench.document.io.export import Export
from workbench.document.io.opening import open_recording
from workbench.document.landing import with_fit
from workbench.document.mixdown import Remix
from workbench.document.session.file import open_session, save_session
from workbench.document.state import SessionState
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.methods import method_named
from workbench.methods.factorization.result import FactorResult
from workbench.methods.hints import Box, Mark

QUICK = {"components": 3, "iterations": 10}


def sum_error(version):
    return decibels(
        stems_of(version).sum(axis=0) - whole(version.recording), whole(version.recording)
    )


def statuses(version):
    return [version.status(step).value for step in version.steps]


@pytest.fixture
def clicking():
    """Tones in hiss that sounds alone at first, and the frames of four clicks."""
    samples = tones().sum(axis=0)
    samples[: RATE // 2] = 0
    samples += 0.003 * np.random.default_rng(0).standard_normal(samples.shape, np.float32)
    places = np.array([12000, 21000, 30000, 41000])
    samples[places] += 0.6
    return recording_of(samples), places


def test_a_second_step_works_on_what_the_first_one_kept(clicking):
    recording, places = clicking
    version = with_step(with_step(recording, "declick"), "plca", hints=(Mark(1, 0, 0.5),))
    stems = stems_by_name(version)
    assert list(stems) == ["restored", "removed", "noise"]
    assert [track.name for track in version.tracks] == ["Cleaned", "Removed", "Removed 2"]
    assert np.abs(stems["restored"][places] - tones().sum(axis=0)[places]).max() < 0.1
    assert stems["restored"][1000:6000].std() < 0.001
    assert np.allclose(whole(Remix(version)), stems["restored"], atol=1e-6)


def test_steps_on_selections_add_up_and_leave_all_else_bit_for_bit(clicking):
    recording, places = clicking
    version = with_step(recording, "declick", span=(10000, 14000))
    version = with_step(version, "declick", span=(28000, 32000), channels=(1,))
    changed = stems_by_name(version)["restored"] != whole(recording)
    assert changed[places].tolist() == [[True, True], [False] * 2, [False, True], [False] * 2]
    assert changed.sum() < 200
    assert list(stems_by_name(version)) == ["restored", "removed", "removed-2"]
    assert (
        version.next_to_fit
        is None
        is change_step(version, version.steps[0].id, bypassed=True).next_to_fit
    )


def test_dividing_a_source_further_keeps_the_others_and_uses_new_numbers(version):
    before = stems_by_name(version)
    after = stems_by_name(with_step(version, on="source-2", **QUICK))
    assert list(after) == ["source-1", "source-4", "source-5", "source-3"]
    assert np.array_equal(after["source-1"], before["source-1"])
    assert (
        decibels(after["source-4"] + after["source-5"] - before["source-2"], before["source-2"])
        < -100
    )
    with pytest.raises(WorkbenchError, match="source-1, source-2, source-3"):
        with_step(version, **QUICK)


def test_with_one_source_components_stay_until_they_are_sent(recording):
    version = with_step(recording, components=3, sources=2, iterations=30)
    pair = max(version.tracks, key=lambda track: len(version.steps[0].members(track.id)))
    other = next(track for track in version.tracks if track is not pair)
    opened = with_step(version, on=pair.stem_name, components=2, sources=1)
    assert np.array_equal(stems_of(opened), stems_of(version))
    moved = send(opened, opened.steps[1].id, [0], other.id)
    assert max(si_sdr(tone, whole(moved.stem(pair.id))) for tone in tones()) > 15
    assert sum_error(moved) < -100


def test_a_stale_step_plays_on_and_then_follows_with_its_dictionary_and_routing(version, tmp_path):
    version = with_step(version, on="source-1", **QUICK)
    first, second = version.steps
    stale = send(
        version, first.id, first.members(version.source_called("source-2").id), second.source
    )
    assert statuses(stale) == ["current", "stale"]
    assert np.array_equal(stems_by_name(stale)["source-4"], stems_by_name(version)["source-4"])
    assert sum_error(stale) < -100
    again = reopened(stale, tmp_path)
    assert statuses(again) == ["current", "stale"]
    assert np.array_equal(stems_of(again), stems_of(stale))
    with pytest.raises(WorkbenchError, match="out of date"):
        finish(Export(stale, tmp_path).steps())
    current = updated(stale)
    assert list(stems_by_name(current)) == ["source-4", "source-5", "source-3"]
    assert np.array_equal(current.steps[1].result.w, second.result.w)
    assert current.steps[1].owners == second.owners
    assert send(stale, first.id, [], 0).steps[1] is second


def test_regrouping_leaves_steps_on_other_sources_alone(version):
    version = with_step(version, on="source-1", **QUICK)
    first, (two, three) = (
        version.steps[0],
        (version.source_called(f"source-{n}").id for n in (2, 3)),
    )
    assert send(version, first.id, first.members(two), three).next_to_fit is None


def test_new_settings_keep_the_grouping_and_the_names(version):
    low = max(version.tracks, key=lambda track: si_sdr(tones()[0], whole(version.stem(track.id))))
    version, step = change_source(version, low.id, name="Low"), version.steps[0]
    parameters = replace(step.parameters, components=6, seed=5)
    changed = updated(change_step(version, step.id, parameters=parameters))
    assert len(changed.steps[0].owners) == 6
    assert si_sdr(tones()[0], stems_by_name(changed)["Low"]) > 15


def test_an_instant_setting_needs_no_fit_but_later_steps_follow_it(clicking):
    version = with_step(with_step(clicking[0], "plca", hints=(Mark(1, 0, 0.5),)), "declick")
    first = version.steps[0]
    changed = change_step(version, first.id, parameters=replace(first.parameters, reduction=3))
    assert statuses(changed) == ["current", "stale"]


def test_what_has_lost_its_source_or_destination_waits_for_it(version):
    version = with_step(with_step(version, on="source-1", **QUICK), "declick", on="source-4")
    first, second, _ = version.steps
    component = first.members(version.source_called("source-2").id)
    version = send(version, first.id, component, version.source_called("source-5").id)
    bypassed = change_step(version, second.id, bypassed=True)
    assert statuses(bypassed) == ["current", "bypassed", "inactive"]
    assert list(stems_by_name(bypassed)) == ["source-1", "source-3", "rest"]
    assert change_step(bypassed, second.id, bypassed=False) == version
    assert statuses(remove_step(version, second.id)) == ["current", "inactive"]
    assert statuses(reorder_step(version, first.id, 2)) == ["inactive", "inactive", "current"]


def test_a_box_or_a_component_moves_for_a_while_with_no_fit(recording, version):
    plain, middle = add_source(Version(recording), "Middle")
    moved = add_move(plain, 0, middle, (RATE, 2 * RATE), (700, 1800))
    assert moved.next_to_fit is None
    stems = stems_by_name(moved)
    assert (
        si_sdr(
            tones()[1, RATE + 200 : 2 * RATE - 200], stems["Middle"][RATE + 200 : 2 * RATE - 200]
        )
        > 40
    )
    assert np.array_equal(stems["rest"][:RATE], whole(recording)[:RATE])

    step, (one, two, _) = version.steps[0], version.tracks
    before = stems_of(version)
    after = stems_of(
        send_for_a_span(version, step.id, step.members(one.id), two.id, (RATE, 2 * RATE))
    )
    assert not after[0, RATE + 200 : 2 * RATE - 200].any()
    assert np.array_equal(after[:, :RATE], before[:, :RATE])
    assert decibels(after[:2].sum(axis=0) - before[:2].sum(axis=0), before) < -100


def test_gains_reach_the_remix_and_not_the_stems(version):
    one = version.tracks[0].id
    mixed = set_span_gain(change_source(version, one, gain_db=-6), one, (RATE, 2 * RATE), -60)
    mixed = set_span_gain(mixed, one, (0, RATE + 4000), 0)
    stems, remix = stems_of(version), whole(Remix(mixed))
    assert np.array_equal(stems_of(mixed), stems)
    own = remix - stems[1:].sum(axis=0)
    assert np.allclose(own[: RATE + 4000], 10 ** (-6 / 20) * stems[0, : RATE + 4000], atol=1e-6)
    assert np.abs(own[RATE + 5000 : 2 * RATE - 500]).max() < 1e-6


def test_a_fit_lands_beside_what_was_edited_meanwhile(version):
    step, (one, two, _) = version.steps[0], version.tracks
    hinted = change_step(version, step.id, hints=(Mark(one.id, 0.0, 0.1, True),))
    fitted = finish(fit_step(hinted, hinted.steps[0]))
    landed = with_fit(send(hinted, step.id, step.members(one.id), two.id), fitted)
    assert landed.next_to_fit is None
    assert one.id not in landed.steps[0].owners
    assert with_fit(remove_step(hinted, step.id), fitted).steps == ()


def test_each_step_is_rendered_a_bounded_number_of_times(recording, tmp_path, monkeypatch):
    version = with_step(recording, **QUICK)
    for _ in range(7):
        version = with_step(version, on=version.tracks[0].stem_name, **QUICK)
    version, calls, render = reopened(version, tmp_path), [], FactorResult._render_block
    monkeypatch.setattr(FactorResult, "_render_block", lambda *a: calls.append(a[0]) or render(*a))
    assert sum_error(version) < -100
    assert len(calls) <= 2 * 8 * -(-recording.frames // version.steps[0].result.block)


def test_colours_follow_the_sound_through_the_steps(version):
    version = with_step(version, on="source-1", span=(RATE, 2 * RATE), **QUICK)
    stems = [version.stem(track.id) for track in version.tracks]
    shares = source_shares(stems, np.linspace(0, 3, 31), np.array([200, 400, 1000, 1200.0]))
    assert np.allclose(shares.sum(axis=0), 1, atol=1e-4)
    new = [track.step == version.steps[1].id for track in version.tracks]
    assert shares[new][:, :, 10:20].any()
    assert not shares[new][:, :, :10].any()


def random_edit(version, rng):
    def pick(items):
        return items[rng.integers(len(items))]

    def span():
        start = int(rng.integers(0, version.recording.frames - 9000))
        return pick([None, (start, start + 9000)])

    source, other = pick(version.tracks).id, pick(version.mixer_sources()).id
    action = pick(
        [
            "add",
            "move",
            "source",
            "bypass",
            "order",
            "remove",
            "unsource",
            *["send", "hint", "change", "span"] * 2,
        ]
    )
    fitted = [step for step in version.steps if isinstance(step, Step) and step.fit]
    if action == "add" or not fitted:
        method = method_named(pick(["nmf", "nmf", "declick", "fill-gaps"]))
        settings = QUICK | {"sources": int(rng.integers(1, 3))} if method.name == "nmf" else {}
        return add_step(
            version,
            Request(method, method.parameters(**settings), source, span(), pick([(), (), (0,)])),
        )
    step, any_step = pick(fitted), pick(version.steps)
    component = [int(rng.integers(len(step.owners)))]
    if action == "move":
        return pick(
            [
                add_move(version, source, other, span(), pick([None, (500.0, 2000.0)])),
                send_for_a_span(version, step.id, component, other, (3000, 9000)),
            ]
        )
    if action == "hint":
        about = 1 if step.method.family.cleans else pick(step.owners)
        hint = pick([Mark(about, 0.5, 0.52), Box(about, 0.4, 0.7, 200.0, 900.0)])
        return change_step(version, step.id, hints=(*step.hints, hint))
    if action == "change" and step.method.name == "nmf":
        parameters = replace(
            step.parameters, components=int(rng.integers(4, 6)), sources=int(rng.integers(1, 4))
        )
        return change_step(version, step.id, parameters=parameters, sharpness=pick([1.0, 2.0]))
    return {
        "source": lambda: add_source(version)[0],
        "unsource": lambda: (
            remove_source(version, other) if other and not version.source(other).muted else version
        ),
        "bypass": lambda: change_step(version, any_step.id, bypassed=not any_step.bypassed),
        "order": lambda: reorder_step(version, any_step.id, int(rng.integers(len(version.steps)))),
        "remove": lambda: remove_step(version, any_step.id),
        "span": lambda: change_step(version, step.id, span=span()),
    }.get(action, lambda: send(version, step.id, component, other))()


@pytest.mark.parametrize("seed", range(4))
def test_any_edits_keep_the_sum_and_survive_saving(seed, tmp_path):
    rng = np.random.default_rng(seed)
    noise = 0.01 * rng.standard_normal((RATE, 2))
    version = Version(recording_of(tones(1).sum(axis=0) + noise))
    for turn in range(60):
        version = random_edit(version, rng)
        assert sum_error(version) < -100
        while (step := version.next_to_fit) and rng.random() < 0.7:
            try:
                version = with_fit(version, finish(fit_step(version, step)))
            except WorkbenchError:  # such as on a source that is silent there
                version = remove_step(version, step.id)
            else:
                fitted = version.step(step.id)
                assert version.status(fitted) is Status.CURRENT
                assert (fitted.fit.basis.parameters, fitted.fit.basis.hints) == (
                    step.parameters,
                    step.hints,
                )
            assert sum_error(version) < -100
        if turn % 10 == 9:
            again = reopened(version, tmp_path)
            assert statuses(again) == statuses(version)
            assert np.array_equal(stems_of(again), stems_of(version))
            assert [track.name for track in again.tracks] == [
                track.name for track in version.tracks
            ]


def test_steps_on_a_file_that_was_replaced_are_out_of_date_until_they_are_refitted(tmp_path):
    path, session = write(tmp_path / "take.wav", tones().sum(axis=0)), tmp_path / "take.workbench"
    version = with_step(finish(open_recording(path)), components=3, iterations=5)
    finish(save_session(SessionState().adding(version), session))
    write(path, tones().sum(axis=0)[::-1])
    for _ in range(2):  # also once it has been saved with the new file
        state = finish(open_session(session)).state
        assert state.shown.next_to_fit
        finish(save_session(state, session))
    finish(save_session(state.replacing(updated(state.shown)), session))
    assert finish(open_session(session)).state.shown.next_to_fit is None
