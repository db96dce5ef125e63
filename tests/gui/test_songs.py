"""A song is split in one click, mended by hand and exported."""

import numpy as np
import soundfile
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from tests.scenes import RATE, decibels, stems_of, tones, write


def test_one_click_gives_four_stems_and_another_opens_one_to_move_its_bleed(ui, tmp_path):
    mix = tones(9).sum(axis=0)
    ui.open(write(tmp_path / "song.wav", mix))
    ui.click(ui.method_panel.jobs.buttons["song"])
    ui.settle()
    assert [track.name for track in ui.app.version.tracks] == ["Vocals", "Drums", "Bass", "Other"]
    assert ui.app.fitted.result.is_complete
    assert ui.method_panel.step_button.isHidden()  # a network has no iterations to watch
    before = stems_of(ui.app.version)
    loudest = int(np.square(before).sum(axis=(1, 2)).argmax())
    target = 1 if loudest != 1 else 2

    ui.click(ui.sources.cards[ui.app.version.tracks[loudest].id].opener)
    ui.settle()
    assert ui.commands["edit.undo"].text() == "Undo: Open into components"
    assert ui.app.source == ui.app.version.tracks[loudest]
    ui.press("Down", str(target + 1), "Esc")
    after = stems_of(ui.app.version)
    moved = before[loudest] - after[loudest]
    assert decibels(moved, mix) > -30
    assert decibels(after[target] - before[target] - moved, mix) < -100

    ui.click(ui.card(loudest), QPoint(3, 3))
    ui.select(1, 2)
    ui.press("N")  # the opened stem is selected, but the mark is about the split
    ui.settle()
    assert [len(step.hints) for step in ui.app.version.steps] == [1, 0]
    assert ui.app.step is ui.app.version.steps[0]
    assert np.abs(ui.stems()[loudest, round(1.2 * RATE) : round(1.8 * RATE)]).max() < 1e-4

    ui.commands["file.export"].trigger()
    ui.click(QApplication.activeModalWidget().confirm)
    ui.settle()
    files = sorted((tmp_path / "song stems").glob("*.wav"))
    assert [file.stem for file in files] == ["bass", "drums", "other", "vocals"]
    assert decibels(sum(soundfile.read(file)[0] for file in files) - mix, mix) < -100
