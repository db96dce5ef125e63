"""A method with named sources of its own works in the window without a line of window code."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPointF

from tests.methods.test_new_method import scene  # noqa: F401
from tests.scenes import RATE, decibels, si_sdr, stems_of
from workbench.gui.guidance.hint_overlay import HintOverlay
from workbench.gui.separate.export_dialog import ExportDialog
from workbench.gui.widgets import theme
from workbench.methods.hints import Box, Mark

HARMONIC, PERCUSSIVE = 0, 1
TONE_HZ = 0.3 * RATE / (2 * np.pi)


@pytest.fixture
def separated(scene, ui, tmp_path):  # noqa: F811
    ui.open(tmp_path / "a.wav")
    ui.run("hpss", width=21)
    return ui


def level(ui, source, start, stop):
    ui.settle()
    return np.abs(ui.stems()[source, round(start * RATE) : round(stop * RATE)]).max()


def test_its_form_mixer_and_colours(separated, scene):  # noqa: F811
    ui = separated
    assert list(ui.method_panel.form.editors) == ["width"] and ui.app.step.parameters.width == 21
    assert ui.names() == ["Harmonic", "Percussive"]
    assert ui.gains() == [1, 1]
    assert si_sdr(scene[1][1000:RATE], ui.stems()[PERCUSSIVE, 1000:RATE, 0]) > 10
    image = ui.stage.spectrogram.picture().toImage()
    for source, spot in zip(ui.app.sources, ((1.5, TONE_HZ), (1.375, 4000)), strict=True):
        assert abs(image.pixelColor(ui.spot(*spot)).hue() - theme.ink(source.colour).hue()) < 12
    ui.click(ui.card(PERCUSSIVE).solo)
    assert ui.gains() == [0, 1]
    ui.press("Down")
    assert ui.playback.auditioned == {HARMONIC}
    declared = "guide.only", "guide.paint", "guide.import"
    others = "guide.take", "guide.use_sound", "guide.lock", "sources.auto_group"
    assert all(action.isEnabled() for action in ui.commands.some(*declared))
    assert not any(action.isEnabled() for action in ui.commands.some(*others))


def test_marks_paint_and_labels_reach_the_export_and_the_session(separated, scene, tmp_path):  # noqa: F811
    ui = separated
    ui.select(0.1, 0.9)
    ui.press("2", "N")
    assert level(ui, PERCUSSIVE, 0.2, 0.8) < 1e-6

    assert level(ui, PERCUSSIVE, 1.45, 1.55) < 0.005
    ui.press("X")
    ui.drag(ui.stage.spectrogram, ui.spot(1.2, 2 * TONE_HZ), ui.spot(1.8, TONE_HZ / 2))
    assert level(ui, PERCUSSIVE, 1.45, 1.55) > 0.04  # of the tone's 0.1
    mark, box = ui.app.step.hints
    assert (type(mark), type(box)) == (Mark, Box)
    spots = (0.5, 100), (1.5, TONE_HZ), (1.5, 100)
    (overlay,) = (each for each in ui.stage.spectrogram.overlays if isinstance(each, HintOverlay))
    assert [overlay.hint_at(QPointF(ui.spot(*spot))) for spot in spots] == [mark, box, None]

    (tmp_path / "labels.txt").write_text("2\t3\tnot harmonic\n")
    ui.files = [tmp_path / "labels.txt", tmp_path / "a.workbench"]
    ui.commands["guide.import"].trigger()
    assert level(ui, HARMONIC, 2.1, 2.9) < 1e-6

    assert len(ui.run(width=15).hints) == 3
    again = ui.app.version
    ui.commands["file.export"].trigger()
    ui.click(ui.top.findChild(ExportDialog).confirm)
    ui.settle()
    paths = (tmp_path / f"a stems/{name}.wav" for name in ("harmonic", "percussive"))
    written = np.array([soundfile.read(path, dtype="f4")[0] for path in paths])
    assert np.array_equal(written, stems_of(again)[..., 0])
    assert decibels(written.sum(axis=0) - sum(scene), sum(scene)) < -100

    ui.commands["file.save"].trigger()
    ui.settle()
    ui.commands["file.new"].trigger()
    ui.open(tmp_path / "a.workbench")
    assert ui.method_panel.form.parameters().width == 15
    assert np.array_equal(ui.stems(), stems_of(again))
