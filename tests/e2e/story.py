"""A first separation from start to end. test_desktop.py runs it on the virtual desktop."""

from itertools import groupby

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint

from tests import corpus
from tests.e2e.desktop import RATE, Speakers, click, drag, identify, wait, xdotool
from tests.gui.conftest import ui  # noqa: F401
from tests.scenes import decibels, stems_of, write
from workbench.core.synthesis.pieces import groove
from workbench.gui.separate.export_dialog import ExportDialog


@pytest.mark.parametrize("music", ["francium", "groove"])
def test_separate_regroup_by_ear_export_save_and_reopen(ui, tmp_path, music):  # noqa: F811
    mix = corpus.song(music) if music == "francium" else np.tile(sum(groove().values()), (3, 1))
    ui.open(write(tmp_path / "mix.wav", mix, RATE))
    click(ui.method_panel.jobs.buttons["nmf"])
    click(ui.method_panel.run_button)
    ui.until(lambda: ui.app.fitted)
    ui.settle()
    cards = ui.card(0), ui.card(1)
    assert ui.app.step.parameters.updates == "accelerated"
    expected = {"mix": mix, "solo": ui.stems()[0]}

    speakers = Speakers()
    xdotool("key", "space")
    wait(1)
    click(cards[0].solo)
    wait(0.7)
    strongest, other = ui.members(0)[0], ui.members(1)[0]
    drag(cards[1].chips, cards[1].chips.boxes()[other].center().toPoint(), cards[0])
    dragged = ui.app.version
    assert other in ui.members(0)
    wait(0.7)
    click(cards[0].chips, cards[0].chips.boxes()[strongest].center().toPoint())
    xdotool("key", "2")
    keyed = ui.app.version
    assert strongest in ui.members(1)
    wait(0.7)
    assert cards[0].fader.level_db > -60 == cards[1].fader.level_db
    xdotool("key", "b")
    wait(0.7)
    xdotool("key", "space")
    wait(0.4)
    expected |= {"dragged": stems_of(dragged)[0], "keyed": stems_of(keyed)[0]}
    _, names = identify(speakers.stop(), {k: np.clip(v, -1, 1) for k, v in expected.items()})
    assert "wrong" not in names  # so no gap, click or restart
    lasting = [name for name, blocks in groupby(names) if len(list(blocks)) > 10]
    assert [name for name, _ in groupby(lasting)] == ["mix", "solo", "dragged", "keyed", "mix"]

    xdotool("key", "ctrl+shift+e")
    ui.until(lambda: ui.top.findChild(ExportDialog))
    wait(0.3)
    click(ui.top.findChild(ExportDialog).confirm)
    ui.until(lambda: any("Exported" in text for text in ui.said))
    paths = (tmp_path / f"mix stems/{name}.wav" for name in ui.names())
    stems = np.array([soundfile.read(path, dtype="f4")[0] for path in paths])
    assert np.array_equal(stems, stems_of(keyed))
    assert decibels(stems.sum(axis=0) - mix, mix) < -100

    ui.files = [tmp_path / "mix.workbench"]
    ui.focus()
    xdotool("key", "ctrl+s")
    ui.until(lambda: ui.app.document.path)
    xdotool("key", "ctrl+n")
    assert ui.app.version is None
    ui.open(tmp_path / "mix.workbench")
    assert [(s.name, s.colour, s.solo) for s in ui.app.sources] == [
        (s.name, s.colour, s.solo) for s in keyed.tracks
    ]
    assert np.array_equal(ui.stems(), stems)

    ui.add_step("declick")
    ui.focus()
    tree, order = ui.steps.tree, [step.id for step in ui.app.version.steps]
    first, second = map(tree.visualItemRect, ui.rows())
    drag(tree.viewport(), second.center(), tree.viewport(), QPoint(90, first.top()))
    ui.settle()
    assert [step.id for step in ui.app.version.steps] == order[::-1] and len(ui.rows()) == 2
