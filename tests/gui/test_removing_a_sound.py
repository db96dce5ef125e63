from PySide6.QtCore import Qt

from tests.ringing import RINGS, frames, voice_and_rings
from tests.scenes import write
from workbench.gui.repair.occurrence_panel import OccurrencePanel
from workbench.methods.hints import Box, Mark


def test_a_right_click_offers_to_remove_a_healed_box_everywhere(ui, tmp_path):
    ui.open(write(tmp_path / "talk.wav", sum(voice_and_rings())[: frames((0, 3.5)).stop]))
    ui.press("H")
    ui.drag(ui.stage.spectrogram, ui.spot(0.95, 5000), ui.spot(1.45, 1500))
    ui.settle()
    ui.stage.spectrogram.customContextMenuRequested.emit(ui.spot(1.2, 3000))
    menu = ui.shown()
    ui.choose_from(menu, "Remove this everywhere")
    menu.close()
    assert ui.top.findChild(OccurrencePanel).list.count() == 2


def test_job_then_box_then_review_and_teach(ui, tmp_path):
    ui.open(write(tmp_path / "talk.wav", sum(voice_and_rings())))
    ui.click(ui.method_panel.jobs.buttons["remove-sound"])
    ui.drag(ui.stage.spectrogram, ui.spot(0.95, 5000), ui.spot(1.45, 1500))
    ui.settle()
    panel = ui.top.findChild(OccurrencePanel)
    assert panel.isVisible()
    assert panel.list.count() == 4

    panel.list.item(2).setCheckState(Qt.CheckState.Unchecked)
    ui.settle()
    assert ui.app.timeline.view.start < RINGS[2][0] < ui.app.timeline.view.stop < 6
    assert [ui.stems()[1][frames(ring)].any() for ring in RINGS] == [True, True, False, True]
    ui.press("Ctrl+Z", "D")
    assert panel.list.item(2).checkState() == Qt.CheckState.Checked
    assert ui.gains() == [0, 1]

    fit = ui.app.step.fit
    panel.sliders["sensitivity"].moved.emit(0)
    ui.settle()
    assert (panel.list.count(), ui.app.step.fit) == (1, fit)
    ui.app.timeline.select(RINGS[3])
    ui.press("Shift+R")
    ui.settle()
    (step,) = ui.app.version.steps
    assert [type(hint) for hint in step.hints] == [Box, Mark]
    assert [ui.stems()[1][frames(ring)].any() for ring in RINGS] == [True, False, False, True]
