"""The contracts that hold for all methods, at their defaults, on audio of many shapes."""

import numpy as np
import pytest

from tests.scenes import decibels, recording_of, reopened, stems_of, tones, with_step
from workbench.core import WorkbenchError
from workbench.methods import METHODS
from workbench.methods.external.stems import STEMS
from workbench.methods.subtraction.debleed import DEBLEED

NEED_FILES = STEMS, DEBLEED


def scene(name):
    rate = {"clipped on one side": 22050, "with digital silence": 8000}.get(name, 16000)
    samples = tones(2.5, rate).sum(axis=0)
    samples += 0.01 * np.random.default_rng(0).laplace(size=samples.shape)
    if name == "clipped on one side":
        samples = np.minimum(samples, 0.35)
    elif name == "with digital silence":
        samples[rate // 2 : 3 * rate // 2] = 0
    elif name == "of 100 samples":
        samples = samples[5000:5100]
    return recording_of(samples, rate)


@pytest.mark.parametrize("name", ["clipped on one side", "with digital silence", "of 100 samples"])
@pytest.mark.parametrize(
    "method", [m.name for m in METHODS if m not in NEED_FILES and not m.is_outside]
)
def test_stems_sum_to_the_input_and_come_back_from_a_session(method, name, tmp_path):
    recording = scene(name)
    try:
        version = with_step(recording, method)
    except WorkbenchError:
        assert name == "of 100 samples"  # a refusal that names the limit will do
        return
    stems, samples = stems_of(version), recording.read(0, recording.frames)
    assert decibels(stems.sum(axis=0) - samples, samples) < -100
    assert np.array_equal(stems_of(reopened(version, tmp_path)), stems)
