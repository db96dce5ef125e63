import numpy as np
import pytest

from workbench.core.formatting import clock_text, parse_clock


@pytest.mark.parametrize("text", ["62.5", " 62,5\n", "1:02.5", "1:2,5", "0:01:02.500", "0:62.5"])
def test_a_time_as_people_type_it(text):
    assert parse_clock(text) == 62.5


@pytest.mark.parametrize(
    "text", ["", ".", "-1", "1:", ":5", "1.5:20", "1:2:3:4", "1.2.3", "1e3", "nan", "inf", "²"]
)
def test_what_is_no_time(text):
    assert parse_clock(text) is None


def test_a_time_that_is_shown_can_be_typed_back():
    for seconds in (0, 59.9996, 3599.9996, *np.random.default_rng(0).uniform(0, 12 * 3600, 50)):
        assert parse_clock(clock_text(seconds)) == pytest.approx(seconds, abs=0.00051)
