"""The contracts that hold for all methods, at their defaults, on audio of many shapes."""

import numpy as np
import pytest

from tests.scenes import decibels, recording_of, run_on, stems_of, tones
from workbench.core import WorkbenchError
from workbench.core.steps import finish
from workbench.document.session.file import open_session, save_session
from workbench.document.state import SessionState
from workbench.methods import METHODS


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
@pytest.mark.parametrize("method", [method.name for method in METHODS])
def test_stems_sum_to_the_input_and_come_back_from_a_session(method, name, tmp_path):
    recording = scene(name)
    try:
        run = run_on(recording, method)
    except WorkbenchError:
        assert name == "of 100 samples"  # a refusal that names the limit will do
        return
    stems, samples = stems_of(run), recording.read(0, recording.frames)
    assert decibels(stems.sum(axis=0) - samples, samples) < -100
    finish(save_session(SessionState().adding(recording).adding(run), tmp_path / "run.workbench"))
    assert np.array_equal(
        stems_of(finish(open_session(tmp_path / "run.workbench")).work.run), stems
    )
