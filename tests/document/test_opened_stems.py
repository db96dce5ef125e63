"""Hints in a stem that is opened to mend its bleed act only where they lie."""

import numpy as np
import pytest

from tests.scenes import RATE, decibels, tones
from workbench import Session
from workbench.cli.main import main


@pytest.mark.parametrize("hint", ["mark", "box"])
def test_a_hint_takes_nothing_from_the_rest_of_an_opened_stem(hint):
    low, middle, high = tones()
    session = Session.from_samples(low + middle + high, RATE)
    session.add("stems", stems={"vocals": middle + high, "drums": low})
    step = session.add("nmf", on="vocals", components=6, sources=1)
    step.send([int((step.w.sum(axis=0) * step.h.sum(axis=1)).argmin())], "drums")
    routing, before = step.routing, session.stems()["vocals"]
    if hint == "mark":
        step.mark("vocals", (0.2, 1.2), silent=True)
    else:
        step.box("drums", (0.2, 1.2), (50, 7000))
    after = session.stems()["vocals"]
    inside, outside = np.s_[RATE // 2 : RATE], np.s_[3 * RATE // 2 :]
    assert step.routing == routing
    assert decibels(after[inside], before[inside]) < -10
    assert abs(decibels(after[outside], before[outside])) < 1


@pytest.mark.parametrize("way", ["mark", "labels", "command line"])
def test_a_mark_about_the_stems_goes_to_the_step_that_split_them(way, tmp_path):
    session, labels = Session.from_samples(tones().sum(axis=0), RATE), tmp_path / "labels.txt"
    session.add("nmf", components=3, sources=2, iterations=20)
    first, second = session.stems()
    labels.write_text(f"0.2\t1.2\t{second}\n")
    if way == "command line":
        session.save(tmp_path / "a.workbench")
        flags = "--on", first, "--sources", 1, "--components", 2, "--hints", labels
        run = "run", "nmf", tmp_path / "a.workbench", *flags, "--out", tmp_path / "out"
        assert main(list(map(str, run))) == 0
        session = Session.open(next(tmp_path.glob("out/**/*.workbench")))
    else:
        step = session.add("nmf", on=first, components=2, sources=1)
        step.mark(second, (0.2, 1.2)) if way == "mark" else step.import_labels(labels)
    for number, step in enumerate(session.steps):
        step.export_labels(tmp_path / f"{number}.txt")
    assert [(tmp_path / f"{number}.txt").read_text().count("\n") for number in (0, 1)] == [1, 0]
    assert np.abs(session.stems()[first][RATE // 2 : RATE]).max() < 1e-4
