import os

import numpy as np
import pytest
from PySide6.QtGui import QDrag

from tests.gui.random_user import RandomUser
from tests.scenes import decibels, stems_of
from workbench.core.steps import finish
from workbench.document.session.file import open_session, save_session

ACTIONS = int(os.environ.get("WORKBENCH_ACTIONS", "300"))


@pytest.mark.parametrize("seed", os.environ.get("WORKBENCH_SEEDS", "0").split())
def test_a_random_user_breaks_nothing_and_undo_returns_to_the_start(
    ui, tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(QDrag, "exec", lambda *_: ui.sources.group_chosen())
    user = RandomUser(ui, tmp_path, seed)
    for _ in range(ACTIONS):
        user.act()
    ui.fits.cancel()
    ui.settle()
    assert not [text for text in ui.said if "Something went wrong" in text]
    finish(save_session(ui.studio.work, tmp_path / "all.workbench"))
    reopened = finish(open_session(tmp_path / "all.workbench")).work
    for run, again in zip(ui.studio.work.runs, reopened.runs, strict=True):
        assert np.array_equal(stems_of(run), stems_of(again))
        samples = run.input.read(0, run.input.frames)
        assert not samples.any() or decibels(stems_of(run).sum(axis=0) - samples, samples) < -100
    while ui.studio.document.undo_label:
        ui.studio.document.undo()
    assert ui.studio.work.recordings == ui.studio.work.runs == ()
