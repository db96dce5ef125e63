import pytest

from tests.scenes import tones, with_step, write
from workbench.core.steps import finish
from workbench.document.io.opening import open_recording


@pytest.fixture
def recording(tmp_path):
    return finish(open_recording(write(tmp_path / "tones.wav", tones().sum(axis=0))))


@pytest.fixture
def version(recording):
    """Three tones, each in a source of its own."""
    return with_step(recording, components=3, sources=3, iterations=30)
