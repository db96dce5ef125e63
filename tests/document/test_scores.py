import numpy as np
import pytest

from tests.scenes import (
    RATE,
    changed,
    last_step,
    recording_of,
    result_of,
    stems_of,
    tones,
    with_step,
)
from workbench.core import WorkbenchError, score
from workbench.core.steps import finish
from workbench.document import scores
from workbench.document.edits.routing import send
from workbench.document.edits.sources import add_source, change_source
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart
from workbench.document.scores import best_groups, grouped_by_name, score_version

NAMES = ("low", "middle", "high")
PARTS = tones(1.5) + np.random.default_rng(0).normal(0, 1e-3, (3, 24000, 2)).astype(np.float32)


@pytest.fixture
def mixture():
    parts = [
        MixturePart(recording_of(x, name=f"{n}.wav")) for n, x in zip(NAMES, PARTS, strict=True)
    ]
    return finish(mix("mixture", parts))


def names_of(version):
    found = finish(score_version(version))
    return {version.source(key).name: each.reference for key, each in found.items()}


def best_grouping(version):
    step = last_step(version)
    return grouped_by_name(version, step.id, finish(best_groups(step.fit)))


@pytest.mark.parametrize("tabulated", [64, 0])
def test_scores_are_those_of_the_stems_as_components_move(mixture, tabulated, monkeypatch):
    monkeypatch.setattr(scores, "_MOST_TABULATED", tabulated)
    version = with_step(mixture, components=6, sources=3)
    step = last_step(version)
    weakest = int(np.argmin([each.share for each in step.result.descriptions]))
    other = next(track.id for track in version.tracks if track.id != step.owners[weakest])
    for state in (version, send(version, step.id, [weakest], other)):
        found = finish(score_version(state))
        for name, wanted in zip(NAMES, score(PARTS, stems_of(state)), strict=True):
            own = found[state.tracks[wanted.estimate].id]
            assert own.reference == name
            assert (own.sdr, own.sir, own.sar, own.si_sdr) == pytest.approx(
                (wanted.sdr, wanted.sir, wanted.sar, wanted.si_sdr), abs=0.01
            )


def test_a_selection_is_scored_where_it_was_separated(mixture):
    version = with_step(mixture, span=(RATE // 4, RATE), components=3, sources=3)
    found = finish(score_version(version))
    assert set(found) == {track.id for track in version.tracks if not track.is_rest}
    stems = result_of(version).render(np.eye(3), 160, RATE * 3 // 4 - 160)  # less the seams
    wanted = sorted(each.si_sdr for each in score(PARTS[:, RATE // 4 + 160 : RATE - 160], stems))
    assert sorted(each.si_sdr for each in found.values()) == pytest.approx(wanted, abs=0.01)


def test_more_or_fewer_sources_than_references(mixture):
    many, _ = add_source(with_step(mixture, components=5, sources=0))
    assert len(names_of(many)) == 5
    assert set(names_of(many).values()) == set(NAMES)
    assert len(set(names_of(with_step(mixture, components=5, sources=2)).values())) == 2


def test_the_best_grouping_names_its_sources_but_keeps_the_users_names(mixture):
    version = with_step(mixture, components=6, sources=1)
    best = best_grouping(change_source(version, version.tracks[0].id, name="Mine"))
    assert names_of(best) == {"Mine": "low", "middle": "middle", "high": "high"}
    assert min(each.si_sdr for each in finish(score_version(best)).values()) > 15
    a, b = (best.source_called(name).id for name in ("middle", "high"))
    swapped = changed(best, owners=tuple({a: b, b: a}.get(k, k) for k in last_step(best).owners))
    assert last_step(best_grouping(swapped)).owners == last_step(best).owners


def test_a_later_step_is_grouped_by_the_references_that_its_input_holds(mixture):
    version = best_grouping(with_step(mixture, components=3, sources=3))
    first, (high, middle) = last_step(version), map(version.source_called, ("high", "middle"))
    version = send(version, first.id, first.members(high.id), middle.id)
    version = best_grouping(with_step(version, on="middle", components=4))
    assert names_of(version) == {name: name for name in NAMES}


def test_without_references():
    version = with_step(recording_of(PARTS.sum(axis=0)), components=2)
    assert finish(score_version(version)) == {}
    with pytest.raises(WorkbenchError, match="no references"):
        best_grouping(version)
