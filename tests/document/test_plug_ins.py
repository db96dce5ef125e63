import argparse
import inspect
import json
import sys
from zipfile import ZipFile

import numpy as np
import pytest
import soundfile

import workbench
from tests.data_sets import BANDS, EXAMPLE, RATE, install, sources
from tests.scenes import decibels, write
from workbench import Session, WorkbenchError
from workbench.cli import run
from workbench.cli.main import main
from workbench.document.plug_ins.methods import find_method, plug_in_methods
from workbench.document.session.file import read_manifest
from workbench.methods.plug_ins.declaration import RESERVED_NAMES

PARTS = sources(0, channels=2)
MIX = sum(PARTS.values())
MASKS = """
import numpy as np
from workbench import masks_method, setting

@masks_method("low", "high", window=32)
def halves(v, share=setting(0.25, "Of the bins.", low=0, high=1), *, eps=1e-9, init=None):
    low = np.arange(len(v))[:, None] + 0 * v < share * len(v)
    return {"high": ~low, "low": low}
"""


@pytest.fixture(autouse=True)
def take(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("a.wav", MIX, RATE)


@pytest.mark.parametrize(
    ("code", "settings"),
    [(BANDS, {"hertz": 900}), (MASKS, {"share": 0.3}), (EXAMPLE, {"iterations": 3})],
    ids=["stems", "masks", "factors"],
)
def test_a_session_is_whole_without_its_plug_in(code, settings, tmp_path):
    path, session = install("My_own", code), Session.open("a.wav")
    session.add("my-own", **settings)
    stems = session.stems()
    assert len(stems) == 2 and decibels(sum(stems.values()) - MIX, MIX) < -100
    session.save("one.workbench")

    path.write_text("open('loaded', 'w')")
    Session.open("one.workbench").save("two.workbench")
    assert main(["export", "two.workbench", "--out", "out"]) == 0
    assert not (tmp_path / "loaded").exists()
    path.unlink()
    again = Session.open("two.workbench")
    for name, stem in stems.items():
        assert np.array_equal(soundfile.read(f"out/{name}.wav", dtype="f4")[0], stem)
    assert again.steps[0].settings == session.steps[0].settings
    others = {name: type(value)(value * 2) for name, value in settings.items()}
    with pytest.raises(WorkbenchError, match="needs the plug-in my-own, which is not installed"):
        again.steps[0].change(**others)
    install("my-own", code)
    again.steps[0].change(**others)
    assert not np.array_equal(*(next(iter(s.values())) for s in (again.stems(), stems)))


def test_stems_and_factors_come_back_as_they_were_returned():
    @workbench.stems_method("quiet")
    def quiet(samples, gain=workbench.setting(0.25, low=0)):  # noqa: B008
        samples *= gain  # its own copy
        return samples

    stems = workbench.separate(MIX, RATE, quiet)
    assert list(stems) == ["quiet", "rest"] and np.allclose(stems["quiet"], MIX / 4, atol=1e-7)
    assert np.allclose(stems["rest"], 0.75 * MIX, atol=1e-7) and quiet(np.ones(1)) == 0.25

    @workbench.factors_method(power=2)
    def two(v):
        return np.stack([v.mean(axis=1), 0 * v[:, 0], v[:, 1]], axis=1), np.ones((3, v.shape[1]))

    step = Session.from_samples(MIX, RATE).add(two, sources=0)
    assert step.w.shape[1] == len(set(step.routing)) == 3 and (step.h == 1).all()


def test_factors_keep_their_routing_when_their_input_changes():
    install("bands", BANDS)
    install("nmf2", EXAMPLE)
    session = Session.open("a.wav")
    first, step = session.add("bands"), session.add("nmf2", on="low", components=3, iterations=5)
    step.send([1], "mine")
    before, w = step.routing, step.w
    first.change(hertz=1010)
    assert step.routing == before and not np.array_equal(step.w, w)


def test_run_has_its_flags_and_notices_changed_code(capsys):
    path, line = install("bands", BANDS), ["run", "bands", "a.wav", "--out", "o", "--hertz", "500"]
    assert main(line) == main(line) == 0 and "skipped" in capsys.readouterr().err
    assert main(["run", "--recipe", "o/a/a.workbench", "a.wav", "--out", "again"]) == 0
    assert np.array_equal(*(soundfile.read(f"{each}/a/low.wav")[0] for each in ("o", "again")))
    path.write_text(BANDS.replace("0.9", "0.8"))
    assert main(line) == 2 and "another job's output" in capsys.readouterr().err


def test_help_and_other_methods_run_no_plug_in(capsys, tmp_path):
    install("slow", "open('loaded', 'w')")
    for line in (["run"], ["run", "nmf"], ["evaluate"], ["methods"]):
        with pytest.raises(SystemExit):
            main([*line, "--help"])
    assert "slow" in capsys.readouterr().out and not (tmp_path / "loaded").exists()


def test_broken_ones_are_named_and_skipped(capsys):
    broken = {
        "syntax": ("def f(:\n", "SyntaxError: invalid syntax (line 1 of syntax.py)"),
        "raises": ("\nimport no_such_thing", "'no_such_thing' (line 2 of raises.py)"),
        "exits": ("raise SystemExit(0)", "tried to end the program"),
        "empty": ("", "needs one function"),
        "nmf": (BANDS, "has its own 'nmf'"),
        "flag": (BANDS.replace("hertz", "out"), "uses the name 'out'"),
        "bare": (BANDS.replace('("low", "high")', ""), "Give the sources' names"),
        "twins": (BANDS.replace('"high"', '"Low"'), "different names"),
        "needy": (BANDS.replace("=1000.0", ""), "'hertz' needs a default"),
        "range": (MASKS.replace("0.25", "2.0"), "from 0 to 1, not 2.0"),
    }
    for name, (code, _) in broken.items():
        install(name, code)
    assert main(["methods", "--add-example"]) == main(["methods"]) == 0
    out, errors = capsys.readouterr()
    assert "textbook-nmf  Textbook NMF (plug-in)" in out and not find_method("nmf").plug_in
    for name, (_, words) in broken.items():
        assert any(f"{name}.py" in line and words in line for line in errors.splitlines()), name
    assert main(["run", "exits", "a.wav", "--out", "o"]) == main(["methods", "--add-example"]) == 2


@pytest.mark.parametrize(
    ("kind", "body", "words"),
    [
        ("stems", "return x.T, x.T", "is (2, 4000), and must be (4000, 2)"),
        ("stems", "return x, x * np.nan", "The stem b holds NaN"),
        ("stems", "return {'a': x}", "a stem for each of a, b, not the keys a"),
        ("stems", "yield 0.5", "not None"),
        ("stems", "yield x", "must yield the fraction done"),
        ("stems", "raise SystemExit", "tried to end the program"),
        ("masks", "return x, -x", "The mask b has negative values"),
        ("masks", "return x, 1j * x", "must hold real numbers"),
        ("masks", "return 1 / 0", "ZeroDivisionError: division by zero (line 4 of bad.py)"),
        ("factors", "return x[:, :2].T, x[:2]", "They must be (385, components)"),
        ("factors", "return 0 * x[:, :2], x[:2]", "zero everywhere"),
        ("factors", "return x[:, :2], x[:2] * 1e30", "beyond 1e+15"),
    ],
)
def test_a_bad_output_fails_plainly(kind, body, words):
    names = "" if kind == "factors" else "'a', 'b'"
    head = f"import numpy as np, workbench\n@workbench.{kind}_method({names})"
    install("bad", f"{head}\ndef f(x):\n    {body}")
    with pytest.raises(WorkbenchError, match="The plug-in bad failed") as failure:
        workbench.separate(MIX, RATE, "bad")
    assert words in str(failure.value)


def test_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "my_lab.py").write_text(BANDS)
    (info := tmp_path / "my_lab-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-lab\nVersion: 1\n")
    points = "[workbench.methods]\nlab = my_lab:bands\ngone = my_lab:other\nmine = my_lab\n"
    (info / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    install("mine", MASKS)
    methods, notices = plug_in_methods()
    assert [method.name for method in methods] == ["mine", "lab"]
    assert "has that name too" in notices[0] and "gone (my_lab:other)" in notices[1]
    assert list(workbench.separate(MIX, RATE, "lab")) == ["low", "high"]
    del sys.modules["my_lab"]


def test_a_damaged_declaration_is_refused(tmp_path):
    install("bands", BANDS)
    session = Session.open("a.wav")
    session.add("bands")
    session.save("good.workbench")
    text = json.dumps(read_manifest(tmp_path / "good.workbench"))
    for old, new in (("hertz", "no name"), ('"stems"', '"other"'), ("1000.0,", "[],")):
        with ZipFile("good.workbench") as good, ZipFile("bad.workbench", "w") as bad:
            for name in good.namelist():
                bad.writestr(name, text.replace(old, new) if ".json" in name else good.read(name))
        with pytest.raises(WorkbenchError, match="damaged"):
            Session.open("bad.workbench")


def test_no_setting_can_clash_with_a_flag_or_a_keyword():
    install("masks", MASKS)
    run._add_options_of("masks", parser := argparse.ArgumentParser())
    own = (each for each in parser._actions if not each.dest.startswith("setting_"))
    flags = {
        each.option_strings[-1 if each.dest == "help" else 0] for each in own if each.option_strings
    }
    keywords = {*inspect.signature(Session.add).parameters} - {"self", "settings"}
    assert {flag[2:].replace("-", "_") for flag in flags} | keywords <= RESERVED_NAMES
