import pytest

from tests.gui.driver import Driver
from tests.scenes import tones, write


@pytest.fixture
def ui(qtbot, monkeypatch):
    """The real window at 1280 x 720, with a user's hands. Questions get `ui.answers` in turn."""
    driver = Driver(qtbot, monkeypatch)
    yield driver
    driver.close()


@pytest.fixture
def opened(ui, tmp_path):
    ui.open(write(tmp_path / "tones.wav", tones().sum(axis=0)))
    return ui
