"""The organiser's own texts, the web page's limits, and results with answers or ABX trials."""

import base64
import io
import json
import re

import numpy as np
import pytest
import soundfile

from tests.listening.material import items_in
from workbench.cli.main import main
from workbench.core.steps import finish
from workbench.listening import web_page
from workbench.listening.archive import open_test
from workbench.listening.briefing import Briefing, Question
from workbench.listening.ratings import Rating, read_csv, write_csv
from workbench.listening.results_file import start_results


@pytest.fixture
def build(tmp_path):
    folder = items_in(tmp_path / "items", ["a"], 8000, 0.6)

    def run(name, *options):
        out = "--out", str(tmp_path / name), "--title", "T", "--overwrite"
        return main(["test", "build", str(folder), *out, *options])

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_texts_come_from_the_command_line_or_a_file(build, tmp_path, encoding):
    (tmp_path / "consent").write_bytes("Grüße\r\n\r\nIch stimme zu.\r\n".encode(encoding))
    options = "--instructions", "Sit.", "--consent", str(tmp_path / "consent"), "--question", "Age*"
    assert build("t", *options, "--attribute", "Rate the treble", "--scale", "Dull|Bright") == 0
    assert finish(open_test(tmp_path / "t")).briefing == Briefing(
        "Sit.", "Grüße\n\nIch stimme zu.", (Question("Age", (), True),), "Rate the treble",
        ("Dull", "", "", "", "Bright"),
    )  # fmt: skip


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--consent", "mistyped.txt"], "Cannot read mistyped.txt"),
        (["--instructions", "x" * 20_001], "The limit is 20,000"),
        (["--question", "Age", "--question", "age *"], "asked twice"),
        (["--question", "| a | b"], "has no text"),
        (["--scale", "a|b|c"], "five labels"),
        (["--trials", "9"], "goes with --abx"),
        (["--abx", "good", "best"], "a has no best"),
        (["--abx", "good", "good"], "two different"),
        (["--abx", "good", "fair", "--trials", "0"], "5 to 100 trials"),
    ],
)
def test_a_bad_option_is_named_and_writes_nothing(build, tmp_path, capsys, options, words):
    assert build("t.html", *options) == 2 and words in capsys.readouterr().err
    assert not (tmp_path / "t.html").exists()


def test_the_page_holds_the_same_test_to_24_bits_and_any_change_makes_another(build, tmp_path):
    assert build("t.HTML") == build("t") == build("u", "--consent", "Yes") == 0
    page, test = (tmp_path / "t.HTML").read_text("utf-8"), finish(open_test(tmp_path / "t"))
    plan, *sounds = map(base64.b64decode, re.findall(r'type="text/plain">([^<]*)', page))
    assert json.loads(plan)["id"] == test.id != finish(open_test(tmp_path / "u")).id
    for data, signal in zip(sounds, test.audio(0), strict=True):
        samples, rate = soundfile.read(io.BytesIO(data))
        assert rate == 8000 and np.abs(samples - signal.read(0, signal.frames)).max() <= 2**-24


def test_a_page_past_its_limits_is_refused(build, tmp_path, capsys, monkeypatch):
    (tmp_path / "t.html").write_text("earlier")
    monkeypatch.setattr(web_page, "LARGEST_BYTES", 80_000)
    assert build("t.html") == 2 and "The page would take about" in capsys.readouterr().err
    items_in(tmp_path / "items", ["b"], 192_000, 0.1)
    assert build("t.html") == 2 and "b is at 192 kHz" in capsys.readouterr().err
    assert (tmp_path / "t.html").read_text() == "earlier" and not list(tmp_path.glob(".*"))
    assert main(["test", "report", str(tmp_path / "t.html")]) == 2
    assert "Save my answers" in capsys.readouterr().err


def test_answers_stay_text_in_csv_and_come_back(tmp_path):
    answers = ("=name", "=1+1"), ('a, "b"; rating_score', "-3"), ("Größe", "x")
    ratings = [
        Rating("t", "", who, "a", "x", 50, "7", "", "@own (a to b)", own)
        for who, own in (("L1", answers), ("L2", answers[1:2]), ("L3", ()))
    ]
    write_csv(tmp_path / "r.csv", ratings)
    assert ",'=1+1,'-3,x" in (tmp_path / "r.csv").read_text("utf-8")
    assert read_csv(tmp_path / "r.csv") == (ratings, [])


def test_abx_is_reported_by_item_and_by_listener(build, tmp_path, capsys):
    build("t", "--abx", "reference", "good", "--trials", "8", "--question", "Age")
    test, folder = finish(open_test(tmp_path / "t")), tmp_path / "results"
    for name, correct in (("Ann", 8), ("Bo", 4), ("Cy", 0)):
        results = start_results(test, name, folder, [("Age", f"{correct}\x1b[2J")])
        (sheet,) = results.sheets
        sheet.trials, sheet.done = [(1, int(trial < correct)) for trial in range(8)], True
        results.save()
    capsys.readouterr()
    table = tmp_path / "abx.csv"
    assert main(["test", "report", str(folder), "--exclude", "cy", "--csv", str(table)]) == 0
    out = capsys.readouterr().out
    assert re.search(r"a +good / reference +2 +12 of 16 +0.0384", out) and "\x1b" not in out
    assert ",a,good,reference,8,8,0.00390625,0,8" in table.read_text()
