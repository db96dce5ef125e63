"""Hints in a stem that is opened to mend its bleed act only where they lie."""

import numpy as np
import pytest

from tests.scenes import RATE, decibels, tones
from workbench import Session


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
