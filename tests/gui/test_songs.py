"""A song is split in one click, mended by hand and exported."""

import numpy as np
import soundfile
from PySide6.QtWidgets import QApplication

from tests.scenes import decibels, stems_of, tones, write


def test_one_click_gives_four_stems_and_another_opens_one_to_move_its_bleed(ui, tmp_path):
    mix = tones(9).sum(axis=0)
    ui.open(write(tmp_path / "song.wav", mix))
    ui.click(ui.method_panel.jobs.buttons["song"])
    ui.settle()
    assert [track.name for track in ui.app.version.tracks] == ["Vocals", "Drums", "Bass", "Other"]
    assert ui.app.fitted.result.is_complete
    before = stems_of(ui.app.version)
    loudest = int(np.square(before).sum(axis=(1, 2)).argmax())
    target = 1 if loudest != 1 else 2

    ui.click(ui.sources.cards[ui.app.version.tracks[loudest].id].opener)
    ui.settle()
    ui.press("Down", str(target + 1), "Esc")
    after = stems_of(ui.app.version)
    moved = before[loudest] - after[loudest]
    assert decibels(moved, mix) > -30
    assert decibels(after[target] - before[target] - moved, mix) < -100

    ui.commands["file.export"].trigger()
    ui.click(QApplication.activeModalWidget().confirm)
    ui.settle()
    files = sorted((tmp_path / "song stems").glob("*.wav"))
    assert [file.stem for file in files] == ["bass", "drums", "other", "vocals"]
    assert decibels(sum(soundfile.read(file)[0] for file in files) - mix, mix) < -100
