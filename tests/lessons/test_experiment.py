from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from workbench.core.errors import WorkbenchError
from workbench.core.steps import finish
from workbench.lessons import NAMES
from workbench.lessons.catalogue import lesson_named
from workbench.lessons.computing import resumable
from workbench.lessons.experiment import Drag
from workbench.lessons.session_templates import open_template


@pytest.mark.parametrize("name", NAMES)
def test_texts_and_experiments_belong_together(name):
    lesson = lesson_named(name)
    module = import_module(f"workbench.lessons.{name.replace('-', '_')}")
    assert list(lesson.pages) == list(module.EXPERIMENTS)
    assert all(2 <= len(lesson.experiment(key).fields()) <= 4 for key in lesson.pages)


def test_a_remembered_generator_goes_on_where_it_was_left():
    made = []

    @resumable
    def count(limit):
        for n in range(limit):
            made.append(n)
            yield n
        if limit == 1:
            raise WorkbenchError("one")

    first = count(4)
    assert [next(first) for _ in range(3)] == [None, 0, 1]
    first.close()
    assert (list(count(4)), list(count(4)), made) == ([1, 2, 3], [3], [0, 1, 2, 3])
    for _ in range(2):
        with pytest.raises(WorkbenchError):
            list(count(1))


def stroke(experiment, tool, *points, handle=None):
    for start, end in zip((points[0], *points), points, strict=False):
        experiment = experiment.dragged(Drag(tool, start, end, handle))
    return experiment


def first_output(experiment):
    return next(filter(None, experiment.outputs()))


@pytest.mark.parametrize("key", ["locate", "field"])
def test_the_plate_says_what_is_wrong_and_recovers(key):
    plate = lesson_named("wave-plate").experiment(key)
    moved = stroke(plate, "Move", (1, 1), (0.6, 0.6), handle=("sources", 0))
    sealed = stroke(moved, "Wall", (0.45, 0.8), (0.45, 0.4), (0.8, 0.4), (0.8, 0.8), (0.45, 0.8))
    deaf = replace(plate, scene=replace(plate.scene, microphones=()))
    for broken, words in (
        (sealed, "Source 1 is sealed off"),
        (stroke(plate, "Move", (1, 1), (3.5, 0.3), handle=("sources", 1)), "Source 2 is inside"),
        (deaf, "no microphones"),
        (stroke(deaf, "Mic", (2, 2)), "at least 3 microphones"),
    ):
        output = first_output(broken)
        assert (output.is_error, words in output.finding) == (True, True)
        assert output.layout
    assert not first_output(stroke(sealed, "Erase", (0.8, 0.5), (0.8, 0.7))).is_error


@pytest.mark.parametrize(
    "page",
    [
        "piano-notes/window",
        "nmf-pca-ica/parts",
        "sound-objects/objects",
        "group-sparsity/segmentation",
        "online-dictionary/learning",
        "hidden-dependence/unison",
        "inpainting/clipping",
        "inpainting/clicks",
        "inpainting/holes",
        "inpainting/band",
    ],
)
def test_audio_goes_to_separate_with_its_fits(page):
    name, key = page.split("/")
    template = next(
        b.template for b in lesson_named(name).experiment(key).outputs() if b and b.template
    )
    versions = finish(open_template(template))
    recording, steps = versions[0].recording, [step for each in versions for step in each.steps]
    expected = np.sum(list(template.parts.values()), axis=0).reshape(recording.frames, -1)
    assert np.allclose(recording.read(0, recording.frames), expected, atol=1e-6)
    assert all(sum(about.share > 0 for about in step.result.descriptions) > 1 for step in steps)
    assert [step.method.name for step in steps] == [method for method, _ in template.runs]
