import weakref
from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from tests.scenes import (
    RATE,
    changed,
    decibels,
    last_step,
    result_of,
    stems_of,
    updated,
    whole,
    with_step,
)
from workbench.document.document import Document
from workbench.document.edits.routing import regroup, send
from workbench.document.edits.sources import (
    add_source,
    can_remove_source,
    change_source,
    remove_source,
)
from workbench.document.state import SessionState


@pytest.mark.parametrize("seed", range(5))
def test_any_edits_keep_the_sum_and_undo_to_the_start(recording, version, seed):
    rng, start = np.random.default_rng(seed), SessionState().adding(version)
    document, step_id = Document(start), last_step(version).id
    for _ in range(25):
        now = document.state.shown
        source = int(rng.choice([source.id for source in now.sources]))
        more, new = add_source(now)
        edited = [
            send(now, step_id, {int(rng.integers(3))}, source),
            send(more, step_id, {int(rng.integers(3))}, new),
            remove_source(now, source) if can_remove_source(now, source) else now,
            change_source(now, source, muted=True, gain_db=-6.0),
            regroup(now, step_id, rng.integers(0, 3, 3).tolist()),
        ][rng.integers(5)]
        document.edit("Edit", document.state.replacing(edited))
    end, samples = document.state, whole(recording)
    assert decibels(stems_of(end.shown).sum(axis=0) - samples, samples) < -100
    assert document.has_unsaved_work
    while document.undo_label:
        document.undo()
    assert document.state is start
    assert not document.has_unsaved_work
    while document.redo_label:
        document.redo()
    assert document.state is end


def test_old_refits_are_joined_when_they_hold_too_much_and_undo_still_reaches_the_start(
    version, monkeypatch
):
    size = sum(array.nbytes for array in result_of(version).arrays().values())
    monkeypatch.setattr("workbench.document.document._UNDO_BYTES", 12 * size)
    start = SessionState().adding(version)
    document, results = Document(start), weakref.WeakSet()
    for refit in range(40):
        again = changed(
            version, fit=replace(last_step(version).fit, result=copy(result_of(version)))
        )
        results.add(result_of(again))
        document.edit(f"Refit {refit}", document.state.replacing(again))
        document.edit("Mute", document.state.replacing(change_source(again, 1, muted=True)))
    assert len(results) == 13  # the present one, and twelve to go back to
    labels, end = [], document.state
    while document.undo_label:
        labels.append(document.undo_label)
        document.undo()
    assert labels[:2] + labels[-1:] == ["Mute", "Refit 39", "All earlier edits"]
    assert document.state is start
    while document.redo_label:
        document.redo()
    assert document.state is end


def test_a_gesture_is_undone_as_one(version):
    document, drag = Document(SessionState().adding(version)), object()
    for gain in (-1.0, -2.0):
        document.edit(
            "Gain", document.state.replacing(change_source(version, 1, gain_db=gain)), drag
        )
    document.undo()
    assert document.state.shown is version


def test_a_selection_gives_full_length_stems_with_the_outside_in_rest(recording):
    version = with_step(recording, span=(RATE // 2, 2 * RATE), components=3)
    *sources, rest = stems_of(version)
    samples, outside = recording.read(0, recording.frames), np.r_[: RATE // 2, 2 * RATE : 3 * RATE]
    assert np.array_equal(rest[outside], samples[outside])
    assert not np.array(sources)[:, outside].any()
    assert decibels(sum(sources) + rest - samples, samples) < -100
    assert np.abs(sources[0][RATE // 2 :][:8]).max() < 0.01  # the seam fades in


@pytest.mark.parametrize("change", [{"seed": 5}, {"window": 40}, {"components": 5}])
def test_other_settings_sound_like_the_grouping_that_was_made(version, change):
    step, (first, _, third) = last_step(version), version.tracks
    model = send(version, step.id, step.members(first.id), third.id)
    model = change_source(model, third.id, name="Both", colour="#123456")
    twin = updated(changed(model, parameters=replace(step.parameters, **change)))
    assert twin.sources == model.sources
    assert decibels(stems_of(twin) - stems_of(model), stems_of(model)) < -20
    assert set(step.numbers) <= set(last_step(twin).numbers)
