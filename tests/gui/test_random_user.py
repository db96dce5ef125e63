import gc
import os
import weakref

import numpy as np
import psutil
import pytest
from PySide6.QtGui import QDrag
from PySide6.QtWidgets import QApplication

from tests.gui.random_user import RandomUser
from tests.scenes import stems_of
from workbench.core.steps import finish
from workbench.document.session.file import open_session, save_session

ACTIONS = int(os.environ.get("WORKBENCH_ACTIONS", "300"))


def footprint():
    gc.collect()
    process = psutil.Process()
    return f"{process.memory_info().rss / 1e6:.0f} MB, {len(QApplication.allWidgets())} widgets"


@pytest.mark.parametrize("seed", os.environ.get("WORKBENCH_SEEDS", "0").split())
def test_a_random_user_breaks_nothing_and_undo_returns_to_the_start(
    ui, tmp_path, monkeypatch, qtlog, seed
):
    monkeypatch.setattr(QDrag, "exec", lambda *_: ui.sources.group_chosen())
    user = RandomUser(ui, tmp_path, seed)
    for done in range(1, ACTIONS + 1):
        user.act()
        if done == ACTIONS // 3:
            user.close()
        if done % 500 == 0:
            print(f"{done} actions: {footprint()}")
    print(dict(user.done))
    user.finish_fits()
    ui.settle()
    assert not [text for text in ui.said if "Something went wrong" in text]
    finish(save_session(ui.app.state, tmp_path / "all.workbench"))
    reopened = finish(open_session(tmp_path / "all.workbench")).state
    for version, again in zip(ui.app.state.versions, reopened.versions, strict=True):
        assert np.array_equal(stems_of(version), stems_of(again))
        assert list(version.flow.statuses.values()) == list(again.flow.statuses.values())
    assert not [record.message for record in qtlog.records if "QPainter" in record.message]
    user.undo_all(ui.app.document)


def test_a_closed_session_gives_back_its_audio_and_results(opened, tmp_path):
    ui = opened
    ui.run(components=3, iterations=5)
    ui.press("Down", "Esc")
    kept = [weakref.ref(each) for each in (ui.app.recording, ui.app.step.result)]
    ui.answers = ["Don't save"]
    ui.commands["file.new"].trigger()
    ui.focus()
    assert QApplication.focusWidget() is ui.top.welcome
    ui.open(tmp_path / "tones.wav")
    gc.collect()
    assert [each() for each in kept] == [None, None]
