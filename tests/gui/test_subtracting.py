"""Bleed is removed in the window: references, listening, the amount and undo."""

import numpy as np
from PySide6.QtWidgets import QFileDialog, QLabel

from tests.dialogue_scenes import bursts, snr
from tests.scenes import write
from workbench.gui.denoising.controls import ListenTo
from workbench.gui.denoising.step_views import StepControls
from workbench.gui.subtraction.references import ReferencePanel

RATE = 4000
VOICE, DRUMS, GUEST = (bursts(6, RATE, seed) for seed in range(3))


def test_references_come_from_a_file_and_from_another_recording(ui, tmp_path, monkeypatch):
    drums = write(tmp_path / "<b>drums & co.wav", DRUMS, RATE)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(drums)], ""))
    ui.open(write(tmp_path / "guest.wav", GUEST, RATE))
    ui.open(write(tmp_path / "host.wav", VOICE + 0.4 * DRUMS + 0.3 * GUEST, RATE))
    panel, controls = ui.top.findChild(ReferencePanel), ui.top.findChild(StepControls)
    assert not panel.isVisible()
    ui.click(ui.method_panel.jobs.buttons["debleed"])  # which asks for the files
    ui.settle()
    step = ui.app.step
    assert [each.text() for each in panel.findChildren(QLabel)] == [drums.name]
    one = snr(VOICE, ui.heard()[:, 0])
    ui.choose_from(panel.menu, "guest.wav")
    assert ui.app.step.id == step.id and snr(VOICE, ui.heard()[:, 0]) > max(one + 10, 25)

    fit, removed = ui.app.step.fit, ui.stems()[1]
    ui.click(controls.listen.buttons[ListenTo.REMOVED])
    controls.reduction.slider.setValue(20)
    ui.settle()
    assert ui.app.step.fit is fit and np.allclose(ui.heard(), 0.9 * removed, atol=1e-6)
    ui.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    ui.settle()
    assert len(ui.app.step.hints) == 1 and snr(VOICE, ui.heard()[:, 0]) == one
