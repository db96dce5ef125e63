import csv
import json
import os
import subprocess
import sys
from argparse import Namespace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QImage

from tests.scenes import write
from workbench.cli.lesson import _set_up
from workbench.cli.main import main
from workbench.lessons import NAMES
from workbench.lessons.wave_plate import Locate


def test_listing_loads_no_solver():
    code = (
        "import sys; from workbench.cli.main import main; main(['lesson']); "
        "assert not {'numba', 'scipy', 'PySide6'} & set(sys.modules)"
    )
    listed = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert [line.split()[0] for line in listed.decode().splitlines()] == list(NAMES)


def test_figures_and_results_are_written_without_a_display(tmp_path):
    hidden = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    command = [
        "-m",
        "workbench",
        "lesson",
        "l1-landscape",
        "--svg",
        "--csv",
        "--set",
        "samples=100",
    ]
    subprocess.run([sys.executable, *command, "--out", tmp_path], env=environment, check=True)
    result = json.loads((tmp_path / "results.json").read_text("utf-8"))["experiments"]["landscape"]
    assert (result["controls"]["samples"], result["local_minimum"]) == (100, True)
    picture = QImage(str(tmp_path / "landscape.png"))
    assert len({picture.pixel(x, x // 2) for x in range(0, picture.width(), 9)}) > 10
    words = map(str.strip, ElementTree.parse(tmp_path / "landscape.svg").getroot().itertext())
    assert "first atom (degrees)" in words
    with (tmp_path / "landscape.csv").open(encoding="utf-8") as file:
        cells = [row for row in csv.DictReader(file) if row["value"]]
    best = max(cells, key=lambda row: float(row["value"]))
    assert (len(cells), sorted(int(best[axis]) for axis in "xy")) == (180 * 180, result["truth"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("nonesuch --out {}", "must be one of piano-notes"),
        ("phase-diagram", "--out DIR"),
        ("phase-diagram --out {} --set colour=1", "Try draws, samples"),
        ("phase-diagram --out {} --set draws=7", "Draws must be one of"),
        ("phase-diagram --out {}", "--overwrite"),
    ],
)
def test_mistakes_are_named(arguments, words, tmp_path, capsys):
    (tmp_path / "results.json").write_text("mine")
    assert main(["lesson", *(each.format(tmp_path) for each in arguments.split())]) == 2
    assert words in capsys.readouterr().err
    assert (tmp_path / "results.json").read_text() == "mine"


@pytest.mark.parametrize("word", ["true", "false", "on", "off", "True"])
def test_a_switch_takes_what_the_results_write(word):
    options = Namespace(set=[f"counts={word}"])
    assert _set_up({"": Locate()}, options)[""].counts is (word in ("true", "on", "True"))


@pytest.mark.parametrize(
    ("samples", "words"), [(np.zeros(40_000), "is silent"), (np.full(900, 0.1), "too short")]
)
def test_a_useless_recording_is_refused_before_any_figure(samples, words, tmp_path, capsys):
    take, out = str(write(tmp_path / "take.wav", samples)), tmp_path / "out"
    assert main(["lesson", "dictionary-recovery", "--out", str(out), "--recording", take]) == 2
    assert words in capsys.readouterr().err
    assert not out.exists()
