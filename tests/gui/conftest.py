import pytest

from tests.gui.driver import Driver


@pytest.fixture
def ui(qtbot, monkeypatch):
    """The real window at 1280 x 720, with a user's hands. Questions get `ui.answers` in turn."""
    driver = Driver(qtbot, monkeypatch)
    yield driver
    driver.close()
