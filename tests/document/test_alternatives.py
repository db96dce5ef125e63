from dataclasses import replace

import numpy as np

from tests.scenes import changed, last_step, stems_of, updated, with_step
from workbench.document.alternatives import title_among_alternatives, with_step_replaced
from workbench.document.edits.sources import change_source
from workbench.document.edits.steps import Request, change_step
from workbench.document.flow import Status
from workbench.document.state import SessionState
from workbench.document.version import Version
from workbench.methods import method_named
from workbench.methods.hints import Mark


def request(name, **settings):
    method = method_named(name)
    return Request(method, method.parameters(**settings))


def test_an_alternative_shares_its_results_and_is_edited_alone(version):
    state = SessionState().adding(version).adding_alternative(version)
    copy = state.shown
    assert copy.id != version.id
    assert last_step(copy).fit is last_step(version).fit
    state = state.replacing(change_source(copy, copy.tracks[0].id, name="Mine"))
    assert state.versions[0] is version
    assert state.removing(copy.id).shown is version


def test_with_no_step_to_replace_one_is_added(recording):
    version, step_id = with_step_replaced(Version(recording), None, request("declick"))
    assert version.next_to_fit.id == step_id


def test_the_same_method_keeps_the_step_its_sources_and_the_later_steps(version):
    version = with_step(version, "declick", on="source-2")
    first = version.steps[0]
    version = change_step(version, first.id, bypassed=True)
    other, step_id = with_step_replaced(version, first, request("nmf", components=4, sources=3))
    assert step_id == first.id
    other = updated(other)
    assert [other.status(step) for step in other.steps] == [Status.CURRENT] * 2
    assert (other.sources, other.steps[0].result.components) == (version.sources, 4)


def test_another_method_takes_the_steps_place_and_source(recording):
    version = with_step(with_step(recording, "declick"), components=2, iterations=5)
    other, step_id = with_step_replaced(version, version.steps[0], request("fill-gaps"))
    assert [step.method.name for step in other.steps] == ["fill-gaps", "nmf"]
    assert other.steps[0].id == step_id
    assert np.allclose(
        stems_of(updated(other)).sum(axis=0), stems_of(version).sum(axis=0), atol=1e-6
    )


def test_another_method_gets_the_hints_if_it_can_use_them(version):
    low = version.tracks[0].id
    version = changed(change_source(version, low, name="Low"), hints=(Mark(low, 0.2, 0.4),))
    other, _ = with_step_replaced(version, last_step(version), request("group-nmf"))
    (mark,) = last_step(other).hints
    assert (other.source(mark.source).name, mark.extent) == ("Low", (0.2, 0.4))
    for name in ("ica", "denoise"):
        assert not last_step(
            with_step_replaced(version, last_step(version), request(name))[0]
        ).hints


def test_titles_tell_alternatives_apart(version):
    seeded = changed(version, parameters=replace(last_step(version).parameters, seed=7))
    state = SessionState().adding(version).adding_alternative(seeded).adding_alternative(version)
    state = state.adding(replace(seeded, id=-1, name="Mine"))
    titles = [title_among_alternatives(state, each) for each in state.versions]
    assert titles == [version.title, f"{version.title}, seed 7", f"{version.title} (2)", "Mine"]
