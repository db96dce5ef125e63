"""Comparing by ear with real keys and sound. test_desktop.py runs it on the virtual desktop."""

import subprocess
import sys
import time

import numpy as np

from tests.e2e.desktop import RATE, Speakers, wait, xdotool
from tests.e2e.switches import explain
from tests.gui.conftest import ui  # noqa: F401
from tests.listening.material import items_in
from workbench.cli.main import main
from workbench.gui.app.workspaces import Workspace
from workbench.listening.results_file import read_results


def test_digits_switch_in_place_through_one_fade(ui, tmp_path):  # noqa: F811
    page = ui.workspaces.open(Workspace.COMPARE)
    page.take_dropped(sorted(items_in(tmp_path, ["a"], RATE, 1.5).glob("a/*")))
    ui.settle()
    ui.focus()
    speakers, tracks = Speakers(), [0, 1, 1, 2, 0, 0]
    for track in tracks:
        xdotool("key", track + 1)
        wait(0.5)
    xdotool("key", "space")
    wait(0.3)
    assert explain(speakers.stop(), page.model.signals, tracks)[1] < 1e-5


def test_a_killed_program_resumes_with_every_answer(tmp_path):
    path = tmp_path / "t.listening"
    main(["test", "build", str(items_in(tmp_path / "items", rate=RATE)), "--out", str(path)])

    def sheets_after(keys, condition):
        program = subprocess.Popen([sys.executable, "-m", "workbench", path])
        try:
            # A search fails if any window vanishes during it, so it is tried again.
            find = ["xdotool", "search", "--name", "Blind test", "windowactivate", "--sync"]
            while subprocess.run(find, timeout=60).returncode:
                assert program.poll() is None
                time.sleep(0.3)
            time.sleep(1.5)
            for group in keys:
                subprocess.run(["xdotool", "key", "--delay", "60", *group.split()], check=True)
                time.sleep(1)
            deadline = time.monotonic() + 20
            while time.monotonic() < deadline:
                (saved,) = map(read_results, tmp_path.glob("t results/*.ratings"))
                if condition(saved.sheets):
                    break
                time.sleep(0.1)
            return saved.sheets
        finally:
            program.kill()
            program.wait()

    page = "1 Up 2 Up 3 Up 4 Up 5 Up ctrl+Return"
    first = sheets_after(
        ["a Return", "ctrl+Return", page, "2 Up Prior"], lambda s: s[1].scores[1] == 60
    )
    assert [sheet.scores for sheet in first] == [[50] * 5, [None, 60, None, None, None]]
    second = sheets_after(["a Return", "Return", page], lambda sheets: sheets[1].done)
    assert second[0] == first[0] and second[1].order == first[1].order
    assert np.array_equal(second[1].scores, [50, 61, 50, 50, 50])
