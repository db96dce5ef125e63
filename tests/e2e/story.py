"""A first separation from start to end. test_desktop.py runs it on the virtual desktop."""

from itertools import groupby

import numpy as np
import pytest
import soundfile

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
    click(ui.method_panel.run_button)
    ui.until(lambda: ui.app.run)
    ui.settle()
    run, cards = ui.app.run, ui.sources.cards
    assert run.parameters.updates == "accelerated"
    expected = {"mix": mix, "solo": stems_of(run)[0]}

    speakers = Speakers()
    xdotool("key", "space")
    wait(1)
    click(cards[0].solo)
    wait(0.7)
    strongest, other = run.members(0)[0], run.members(1)[0]
    drag(cards[1].chips, cards[1].chips.boxes()[other].center().toPoint(), cards[0])
    dragged = ui.app.run
    assert dragged.owners[other] == 0
    wait(0.7)
    click(cards[0].chips, cards[0].chips.boxes()[strongest].center().toPoint())
    xdotool("key", "2")
    keyed = ui.app.run
    assert keyed.owners[strongest] == 1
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
    stems = np.array(
        [soundfile.read(p, dtype="f4")[0] for p in sorted(tmp_path.glob("mix stems/*"))]
    )
    assert np.array_equal(stems, stems_of(keyed))
    assert decibels(stems.sum(axis=0) - mix, mix) < -100

    ui.files = [tmp_path / "mix.workbench"]
    ui.focus()
    xdotool("key", "ctrl+s")
    ui.until(lambda: ui.app.document.path)
    xdotool("key", "ctrl+n")
    assert ui.app.run is None
    ui.open(tmp_path / "mix.workbench")
    assert ui.app.run.sources == keyed.sources
    assert np.array_equal(stems_of(ui.app.run), stems)
