import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog

from tests.scenes import write
from tests.spatial import babble, echoes, in_unison, pans
from workbench.gui.app.snapshots import views
from workbench.gui.separate.mixture_dialog import MixtureDialog
from workbench.gui.unmixing.channels_dialog import ChannelsDialog
from workbench.gui.unmixing.scatter_panel import ScatterPanel
from workbench.gui.viewers.strips import Strips

A, B, C = (0.1 * babble(seed) for seed in (1, 2, 3))


@pytest.fixture
def panel(ui):
    return ui.top.findChild(ScatterPanel)


def points_at(panel, *degrees):
    return np.allclose(sorted(np.degrees(panel.view.bearings)), degrees, atol=0.5)


def test_directions_turn_step_by_step_and_again_in_the_replay(ui, panel, tmp_path):
    ui.open(write(tmp_path / "duo.wav", np.stack([A, B], axis=1) @ pans(25, 75).T))
    assert not panel.isVisible()
    ui.fill("ica")
    ui.click(ui.method_panel.step_button)
    ui.until(panel.isVisible)
    assert points_at(panel, -45, 45)
    assert not panel.scrubber.play.isEnabled()
    for stage in ("Whitened", "JADE"):
        ui.press(".")
        ui.until(lambda stage=stage: panel.stage.text() == stage)
    ui.click(ui.method_panel.pause_button)
    ui.settle()
    ui.until(lambda: points_at(panel, -20, 30))
    assert "44% left" in panel.key.text()
    assert "Stereo scatter" in views(ui.top.context)
    ui.click(panel.scrubber.play)
    ui.until(lambda: points_at(panel, -45, 45))
    ui.until(lambda: points_at(panel, -20, 30))
    ui.press("Ctrl+Z")
    assert not panel.isVisible()


def test_unison_gets_a_strip_and_points_of_its_own(ui, panel, tmp_path):
    ui.open(write(tmp_path / "choir.wav", in_unison(A, B, 0.5)[0] @ pans(20, 70).T))
    ui.run("ica")
    assert "latent-ica" in ui.said[-1]
    assert not ui.top.findChild(Strips).isVisible()
    assert "Dependent" not in panel.key.text()
    ui.fill("latent-ica")
    ui.click(ui.method_panel.alternative_button)
    ui.settle()
    assert ui.top.findChild(Strips).isVisible()
    assert "Dependent" in panel.key.text()
    ui.until(lambda: points_at(panel, -25, 25))
    with_state = panel.view.picture().toImage()
    panel.scrubber.slider.setValue(0)
    assert panel.stage.text() == "Plain ICA"
    assert panel.view.picture().toImage() != with_state


def test_mono_files_become_channels_to_hear_and_to_choose_from(ui, panel, tmp_path, monkeypatch):
    mics = {10: C + 0.2 * A, 8: A + 0.5 * B, 9: B - 0.4 * A}
    names = [str(write(tmp_path / f"take {k}.wav", x)) for k, x in mics.items()]
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (names, ""))
    ui.commands["file.open_channels"].trigger()
    ui.settle()
    x = np.stack([mics[8], mics[9], mics[10]], axis=1)
    assert np.allclose(ui.app.recording.read(0, len(A)), x)
    ui.run("ica")
    assert len(ui.app.sources) == 3
    assert panel.pair.count() == 3

    menu = "play.channels"
    for text, heard in [("take 9", [1]), ("take 8", [0, 1])]:
        ui.choose_from(menu, text)
        played = ui.playback._transport.playback.render(0, 1000)
        assert np.allclose(played[:3].sum(axis=0), x[:1000, heard], atol=1e-6)

    ui.commands["file.choose_channels"].trigger()
    dialog = ui.top.findChild(ChannelsDialog)
    assert [box.isChecked() for box in dialog.boxes] == [True, True, False]
    ui.click(dialog.confirm)
    ui.settle()
    assert ui.app.recording.name == "take, channels 1, 2"
    assert np.allclose(ui.app.recording.read(0, len(A)), x[:, :2])
    assert not ui.playback.channels


def choose(choice, value):
    choice.set_value(value)
    choice.activated.emit(choice.currentIndex())


@pytest.fixture
def builder(ui, tmp_path):
    ui.commands["file.mixture"].trigger()
    dialog = ui.top.findChild(MixtureDialog)
    dialog.add_files([write(tmp_path / "a.wav", A), write(tmp_path / "b.wav", B)])
    ui.settle()
    return dialog


def test_a_panned_scene_is_built_and_its_pans_are_found_again(ui, panel, builder):
    for row, pan in zip(builder.rows, (-60, 20), strict=True):
        choose(row.place, "pan")
        row.pan.setValue(pan)
    ui.click(builder.confirm)
    ui.settle()
    ui.run("ica")
    assert panel.view.frame.truths == [-0.6, 0.2]
    assert "60% left" in panel.key.text()
    assert "20% right" in panel.key.text()


def test_a_room_is_built_and_unmixed_with_its_spectra_on_show(ui, panel, builder, tmp_path):
    ui.files += [write(tmp_path / "left.wav", echoes(0)), "", write(tmp_path / "r.wav", echoes(1))]
    for row in builder.rows:
        choose(row.place, "room")
        ui.settle()
    ui.click(builder.confirm)
    assert "Choose an impulse response" in builder.message.text()
    ui.click(builder.rows[1].choose_response)
    ui.settle()
    ui.click(builder.confirm)
    ui.settle()
    ui.run("ica")
    assert "(ilrma)" in ui.said[-1]
    ui.commands["edit.undo"].trigger()
    ui.run("ilrma", window=64, spectra=3)
    assert ui.stage.dictionary.isVisible()
    assert not panel.isVisible()
    lanes = [(lane.number, lane.label) for lane in ui.stage.lanes.all]
    assert lanes == [(source, f"spectrum {k}") for source in "12" for k in (1, 2, 3)]
