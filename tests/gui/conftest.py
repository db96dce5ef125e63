import threading

import pytest

from tests.gui.driver import Driver
from tests.scenes import tones, write
from workbench.gui.separate import fits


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


@pytest.fixture
def gate(monkeypatch):
    """While this event is cleared, each fit that starts waits, and can be cancelled."""
    is_open, fit_step = threading.Event(), fits.fit_step

    def gated(*arguments, **options):
        while not is_open.wait(0.005):
            yield 0.0
        return (yield from fit_step(*arguments, **options))

    monkeypatch.setattr(fits, "fit_step", gated)
    is_open.set()
    return is_open
