from dataclasses import replace

import numpy as np
import pytest

from tests.scenes import decibels, recording_of, run_on, si_sdr, tones
from workbench.core.errors import WorkbenchError
from workbench.core.steps import finish
from workbench.document.components import merge, split
from workbench.document.fitting import refit

METHODS = {"nmf": {}, "nmd": {"length": 50}, "group-nmf": {}}
TONES = tones()


def heard(run):
    return run.result.render(np.eye(run.result.components), 0, run.input.frames)


@pytest.mark.parametrize("method", METHODS)
def test_a_split_parts_two_sounds_that_shared_a_component(method):
    run = run_on(recording_of(TONES[:2].sum(axis=0)), method, components=1, **METHODS[method])
    assert run.method.editable
    run = finish(split(replace(run, placed=frozenset([0])), 0))
    assert (run.owners, run.numbers, run.placed) == ((0, 0), (1, 2), {0, 1})
    assert min(si_sdr(*pair) for pair in zip(TONES, heard(run), strict=False)) > 20
    assert finish(refit(run)).result.components == 2


def test_steady_noise_is_split_into_low_and_high():
    noise = np.random.default_rng(0).standard_normal(32000)
    first, second = heard(finish(split(run_on(recording_of(noise), components=1), 0)))
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.2
    assert abs(decibels(first, second)) < 2


@pytest.mark.parametrize("method", METHODS)
def test_a_merge_keeps_the_others_and_their_marks(method):
    run = run_on(recording_of(TONES.sum(axis=0)), method, components=4, **METHODS[method])
    run = replace(run, locked=frozenset([3]), placed=frozenset([1, 3]))
    strong, weak = sorted([0, 2], key=lambda k: -run.result.descriptions[k].share)
    merged = finish(merge(run, [0, 2]))
    kept = [k for k in range(4) if k != weak]
    assert merged.numbers == tuple(run.numbers[k] for k in kept)
    assert merged.owners == tuple(run.owners[k] for k in kept)
    assert (merged.locked, merged.placed) == ({2}, {kept.index(1), 2})
    np.testing.assert_array_equal(merged.result.h[2], run.result.h[3])
    assert si_sdr(heard(run)[[0, 2]].sum(axis=0), heard(merged)[kept.index(strong)]) > 8
    assert len(merged.result.descriptions) == 3


def test_refusals():
    run = run_on(recording_of(TONES[0]), components=2, iterations=5)
    with pytest.raises(WorkbenchError, match="at least two"):
        finish(merge(run, [1, 1]))
    with pytest.raises(WorkbenchError, match="index 2"):
        finish(split(run, 2))
    assert not run_on(run.input, "spectral-pca", components=2).method.editable
