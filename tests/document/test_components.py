import numpy as np
import pytest

from tests.scenes import (
    changed,
    decibels,
    last_step,
    recording_of,
    refitted,
    result_of,
    si_sdr,
    tones,
    with_step,
)
from workbench.core.errors import WorkbenchError
from workbench.core.steps import finish
from workbench.document import components

METHODS = {"nmf": {}, "nmd": {"length": 50}, "group-nmf": {}}
TONES = tones()


def split(version, component):
    change = finish(components.split(last_step(version), component))
    return components.with_rearranged(version, change)


def merge(version, chosen):
    return components.with_rearranged(version, finish(components.merge(last_step(version), chosen)))


def heard(version):
    return result_of(version).render(
        np.eye(result_of(version).components), 0, version.recording.frames
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_split_parts_two_sounds_that_shared_a_component(method):
    version = with_step(
        recording_of(TONES[:2].sum(axis=0)), method, components=1, **METHODS[method]
    )
    assert last_step(version).method.editable
    version = split(changed(version, placed=frozenset([0])), 0)
    assert (last_step(version).owners, last_step(version).numbers, last_step(version).placed) == (
        (version.tracks[0].id,) * 2,
        (1, 2),
        {0, 1},
    )
    assert min(si_sdr(*pair) for pair in zip(TONES, heard(version), strict=False)) > 20
    assert result_of(refitted(version)).components == 2


def test_steady_noise_is_split_into_low_and_high():
    noise = np.random.default_rng(0).standard_normal(32000)
    first, second = heard(split(with_step(recording_of(noise), components=1), 0))
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.2
    assert abs(decibels(first, second)) < 2


@pytest.mark.parametrize("method", METHODS)
def test_a_merge_keeps_the_others_and_their_marks(method):
    version = with_step(recording_of(TONES.sum(axis=0)), method, components=4, **METHODS[method])
    version = changed(version, locked=frozenset([3]), placed=frozenset([1, 3]))
    strong, weak = sorted([0, 2], key=lambda k: -result_of(version).descriptions[k].share)
    merged = merge(version, [0, 2])
    kept = [k for k in range(4) if k != weak]
    assert last_step(merged).numbers == tuple(last_step(version).numbers[k] for k in kept)
    assert last_step(merged).owners == tuple(last_step(version).owners[k] for k in kept)
    assert (last_step(merged).locked, last_step(merged).placed) == ({2}, {kept.index(1), 2})
    np.testing.assert_array_equal(result_of(merged).h[2], result_of(version).h[3])
    assert si_sdr(heard(version)[[0, 2]].sum(axis=0), heard(merged)[kept.index(strong)]) > 8
    assert len(result_of(merged).descriptions) == 3


def test_refusals():
    version = with_step(recording_of(TONES[0]), components=2, iterations=5)
    with pytest.raises(WorkbenchError, match="at least two"):
        merge(version, [1, 1])
    with pytest.raises(WorkbenchError, match="index 2"):
        split(version, 2)
    assert not last_step(with_step(version.recording, "spectral-pca", components=2)).method.editable
