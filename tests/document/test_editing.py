import weakref
from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from workbench.document.run import Stem

from tests.scenes import RATE, decibels, run_on, stems_of
from workbench.document import edits
from workbench.document.document import Document
from workbench.document.state import SessionState
from workbench.methods.method import REST


@pytest.mark.parametrize("seed", range(5))
def test_any_edits_keep_the_sum_and_undo_to_the_start(recording, run, seed):
    rng, start = np.random.default_rng(seed), SessionState().adding(recording).adding(run)
    document = Document(start)
    for _ in range(25):
        now = document.work.run
        source = int(rng.choice([REST, *(source.id for source in now.sources)]))
        changed = [
            edits.move(now, {int(rng.integers(3))}, source),
            edits.add_source(now, {int(rng.integers(3))}),
            edits.remove_source(now, source),
            edits.change_source(now, source, muted=True, gain_db=-6.0),
            edits.regroup(now, rng.integers(0, 3, 3).tolist()),
        ][rng.integers(5)]
        document.edit("Edit", document.work.replacing(changed))
    end, samples = document.work, recording.read(0, recording.frames)
    assert decibels(stems_of(end.run).sum(axis=0) - samples, samples) < -100
    assert document.has_unsaved_work
    while document.undo_label:
        document.undo()
    assert document.work is start
    assert not document.has_unsaved_work
    while document.redo_label:
        document.redo()
    assert document.work is end


def test_old_refits_are_joined_when_they_hold_too_much_and_undo_still_reaches_the_start(
    recording, run, monkeypatch
):
    size = sum(array.nbytes for array in run.result.arrays().values())
    monkeypatch.setattr("workbench.document.document._UNDO_BYTES", 12 * size)
    start = SessionState().adding(recording).adding(run)
    document, results = Document(start), weakref.WeakSet()
    for refit in range(40):
        refitted = replace(run, result=copy(run.result))
        results.add(refitted.result)
        document.edit(f"Refit {refit}", document.work.replacing(refitted))
        document.edit("Mute", document.work.replacing(edits.change_source(refitted, 0, muted=True)))
    assert len(results) == 13  # the present one, and twelve to go back to
    labels, end = [], document.work
    while document.undo_label:
        labels.append(document.undo_label)
        document.undo()
    assert labels[:2] + labels[-1:] == ["Mute", "Refit 39", "All earlier edits"]
    assert document.work is start
    while document.redo_label:
        document.redo()
    assert document.work is end


def test_a_gesture_is_one_step(recording, run):
    document, drag = Document(SessionState().adding(recording).adding(run)), object()
    for gain in (-1.0, -2.0):
        document.edit(
            "Gain", document.work.replacing(edits.change_source(run, 0, gain_db=gain)), drag
        )
    document.undo()
    assert document.work.run is run


def test_a_selection_gives_full_length_stems_with_the_outside_in_rest(recording):
    run = run_on(recording, span=(RATE // 2, 2 * RATE), components=3)
    *sources, rest = stems_of(run)
    samples, outside = recording.read(0, recording.frames), np.r_[: RATE // 2, 2 * RATE : 3 * RATE]
    assert np.array_equal(rest[outside], samples[outside])
    assert not np.array(sources)[:, outside].any()
    assert decibels(sum(sources) + rest - samples, samples) < -100
    assert np.abs(sources[0][RATE // 2 :][:8]).max() < 0.01  # the seam fades in


def test_a_child_keeps_the_source_it_was_fitted_on(recording, run):
    child = run_on(Stem(run, 0), components=2)
    before, work = stems_of(child), SessionState().adding(recording).adding(run).adding(child)
    assert decibels(before.sum(axis=0) - stems_of(run)[0], before) < -100
    assert not work.replacing(edits.change_source(run, 0, name="Low")).is_out_of_date(child)
    assert work.replacing(edits.move(run, {0, 1, 2}, 1)).is_out_of_date(child)
    assert np.array_equal(stems_of(child), before)
    assert work.removing(run.id) == SessionState((recording,), (), recording.id)


@pytest.mark.parametrize("change", [{"seed": 5}, {"window": 40}, {"components": 5}])
def test_a_duplicate_sounds_like_its_model(recording, run, change):
    model = edits.change_source(
        edits.move(run, run.members(0), 2), 2, name="Both", colour="#123456"
    )
    duplicate = run_on(recording, like=model, **{"components": 3, "sources": 3} | change)
    assert duplicate.sources == model.sources
    assert decibels(stems_of(duplicate) - stems_of(model), stems_of(model)) < -20
    assert set(model.numbers) <= set(duplicate.numbers)


def test_edits_made_during_a_refit_survive_it(run):
    fitted = replace(run, owners=(1, 1, 1))
    latest = edits.change_source(edits.add_source(run, {2}), 0, name="Kept")
    merged = edits.with_later_edits(fitted, run, latest)
    assert merged.owners == (1, 1, 3)
    assert merged.sources == latest.sources
