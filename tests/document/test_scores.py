from dataclasses import replace

import numpy as np
import pytest
from workbench.document.run import Stem

from tests.scenes import RATE, recording_of, run_on, stems_of, tones
from workbench.core import WorkbenchError, score
from workbench.core.steps import finish
from workbench.document import edits, scores
from workbench.document.mixture import mix
from workbench.document.recording import Part
from workbench.document.scores import best_grouping, score_run

NAMES = ("low", "middle", "high")
PARTS = tones(1.5) + np.random.default_rng(0).normal(0, 1e-3, (3, 24000, 2)).astype(np.float32)


@pytest.fixture
def mixture():
    parts = [Part(recording_of(x, name=f"{n}.wav")) for n, x in zip(NAMES, PARTS, strict=True)]
    return finish(mix("mixture", parts))


def names_of(run):
    return {run.source(key).name: each.reference for key, each in finish(score_run(run)).items()}


@pytest.mark.parametrize("tabulated", [64, 0])
def test_scores_are_those_of_the_stems_as_components_move(mixture, tabulated, monkeypatch):
    monkeypatch.setattr(scores, "_MOST_TABULATED", tabulated)
    run = run_on(mixture, components=6, sources=3)
    weakest = int(np.argmin([each.share for each in run.result.descriptions]))
    for state in (run, edits.move(run, [weakest], (run.owners[weakest] + 1) % 3)):
        found = finish(score_run(state))
        for name, wanted in zip(NAMES, score(PARTS, stems_of(state)), strict=True):
            own = found[state.tracks[wanted.estimate].id]
            assert own.reference == name
            assert (own.sdr, own.sir, own.sar, own.si_sdr) == pytest.approx(
                (wanted.sdr, wanted.sir, wanted.sar, wanted.si_sdr), abs=0.01
            )


def test_a_selection_is_scored_where_it_was_separated(mixture):
    run = run_on(mixture, span=(RATE // 4, RATE), components=3, sources=3)
    found = finish(score_run(run))
    assert set(found) == {0, 1, 2}
    stems = run.result.render(run.weights([0, 1, 2])[:, :-1], 0, RATE * 3 // 4)
    wanted = sorted(each.si_sdr for each in score(PARTS[:, RATE // 4 : RATE], stems))
    assert sorted(each.si_sdr for each in found.values()) == pytest.approx(wanted, abs=0.01)


def test_more_or_fewer_sources_than_references(mixture):
    many = edits.add_source(run_on(mixture, components=5, sources=0))
    assert len(names_of(many)) == 5
    assert set(names_of(many).values()) == set(NAMES)
    assert len(set(names_of(run_on(mixture, components=5, sources=2)).values())) == 2


def test_the_best_grouping_names_its_sources_but_keeps_the_users_names(mixture):
    run = run_on(mixture, components=6, sources=1)
    best = finish(best_grouping(edits.change_source(run, 0, name="Mine")))
    assert names_of(best) == {"Mine": "low", "middle": "middle", "high": "high"}
    assert min(each.si_sdr for each in finish(score_run(best)).values()) > 15
    swapped = replace(best, owners=tuple({1: 2, 2: 1}.get(k, k) for k in best.owners))
    assert finish(best_grouping(swapped)).owners == best.owners


def test_a_stem_is_grouped_by_the_references_that_it_holds(mixture):
    parent = finish(best_grouping(run_on(mixture, components=3, sources=3)))
    ids = {source.name: source.id for source in parent.sources}
    parent = edits.move(parent, parent.members(ids["high"]), ids["middle"])
    child = finish(best_grouping(run_on(Stem(parent, ids["middle"]), components=4)))
    assert names_of(child) == {"middle": "middle", "high": "high"}


def test_without_references():
    run = run_on(recording_of(PARTS.sum(axis=0)), components=2)
    assert finish(score_run(run)) == {}
    with pytest.raises(WorkbenchError, match="no references"):
        finish(best_grouping(run))
