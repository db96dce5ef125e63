import csv
import json
import threading
from pathlib import Path

import av
import mir_eval
import numpy as np
import pystoi
import pytest
import soundfile
from scipy import stats

import workbench
from tests.data_sets import BANDS, RATE, data_set, install, sources, write_item
from tests.scenes import si_sdr, write
from workbench import WorkbenchError, evaluate
from workbench.cli.main import main
from workbench.core.steps import finish
from workbench.evaluation.evaluator import Evaluator
from workbench.evaluation.items import find_items, open_item
from workbench.evaluation.notes import notes_of
from workbench.evaluation.reports import write_reports
from workbench.evaluation.results import Results, ScoreRow
from workbench.evaluation.statistics import compare
from workbench.listening import folders
from workbench.listening.building import draft_from_folder

FIGURES = "sdr", "sir", "sar"


@pytest.fixture(autouse=True)
def bands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return install("bands", BANDS)


def rows_of(rows, method, item="a"):
    return {row["source"]: row for row in rows if (row["method"], row["item"]) == (method, item)}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("channels", [1, 2])
def test_the_command_gives_mir_evals_figures(channels, tmp_path, capsys):
    data_set(tmp_path / "set", "a", channels)
    assert main(["evaluate", "set", "--method", "bands --hertz 900", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert list(rows[0]) == ["item", "method", "source", *FIGURES, "si_sdr", "seconds"]
    truth = np.array(list(sources(0, channels=channels).values()), float)
    stems = np.array(list(workbench.separate(truth.sum(0), RATE, "bands", hertz=900).values()))
    if channels == 1:
        expected = mir_eval.separation.bss_eval_sources(truth[..., 0], stems[..., 0], False)[:3]
    else:
        sdr, _, sir, sar, _ = mir_eval.separation.bss_eval_images(truth, stems, False)
        expected = sdr, sir, sar
    own, mixed, ideal = (rows_of(rows, m) for m in ("bands --hertz 900", "mixture", "ideal mask"))
    for index, name in enumerate(("low", "high")):
        assert [own[name][f] for f in FIGURES] == pytest.approx(np.array(expected)[:, index], 1e-4)
        assert mixed[name]["si_sdr"] == pytest.approx(si_sdr(truth[index], truth.sum(0)), abs=1e-4)
        assert mixed[name]["sdr"] < own[name]["sdr"] < ideal[name]["sdr"]


def test_pairing_by_name_by_sum_and_by_assignment(tmp_path):
    low, high = sources(0).values()
    write_item(tmp_path / "set/named", {"low": high, "High": low})  # names win over sound
    write_item(tmp_path / "set/summed", {"low": low, "backing": high})
    write_item(tmp_path / "set/unnamed", {"x": high, "y": low})
    write_item(tmp_path / "set/lone", {"clean": high, "noisy": low + high})

    @workbench.stems_method("low", "high", "hum")
    def oracle(samples):
        return low + 0.01 * high, 0.9 * high, 0.09 * high - 0.01 * low + 0.01 * low[::-1]

    evaluate("set", oracle, "out")
    table = csv.DictReader(Path("out/scores.csv").read_text().splitlines())
    paired = {(r["item"], r["source"]): r["stems"] for r in table if r["method"] == "oracle"}
    assert paired == {
        ("lone", "clean"): "high",
        ("named", "high"): "high",
        ("named", "low"): "low",
        ("summed", "backing"): "high + hum + rest",
        ("summed", "low"): "low",
        ("unnamed", "x"): "high",
        ("unnamed", "y"): "low",
    }
    summed = soundfile.read("out/stems/oracle/summed/backing.wav", always_2d=True)[0]
    assert np.allclose(summed, 0.99 * high, atol=1e-6)


def test_bad_items_are_named_and_the_rest_goes_on(tmp_path, capsys):
    data_set(tmp_path / "set", "abc")
    low, high = sources(9, 4100).values()
    write_item(tmp_path / "set/lacks", {"low": low, "mixture": low + high})
    write_item(tmp_path / "set/short", {"low": low, "high": high[:2000]})
    write_item(tmp_path / "set/silent", {"low": low, "high": 0 * high})
    for name in ("rates", "broken"):
        write_item(tmp_path / "set" / name, {"low": low})
    write("set/rates/high.wav", high, 16000)
    Path("set/broken/high.wav").write_text("no audio")
    methods = "--method", "bands", "--method", "bands --fails-on 4001"
    assert main(["evaluate", "set", *methods, "--out", "out", "--no-audio"]) == 1
    text = capsys.readouterr().out
    for words in (
        "no reference of high in lacks",
        "No score on short. low.wav is 0.5125 s long and high.wav 0.25 s",
        "No score on rates. low.wav is at 8000 Hz",
        "No score on silent (high). The reference is silent",
        "No score on broken.",
        "No score for bands --fails-on 4001 on b. The plug-in bands failed. AssertionError: not",
        "No score for mixture, ideal mask on silent (low). The mix is this source alone.",
        "leaves out what any of them lacks on b, silent.",
    ):
        assert words in text
    assert "chatter" not in text and not list(Path("out").rglob("*.wav"))
    means = list(csv.DictReader(Path("out/means.csv").read_text().splitlines()))
    low = {m["method"]: m for m in means if (m["figure"], m["source"]) == ("sdr", "low")}
    assert {m["n"] for m in low.values()} == {"3"}
    assert low["bands"]["mean"] == low["bands --fails-on 4001"]["mean"]
    assert "ideal mask" in Path("out/box-plot.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("set", "nope"), "no method 'nope'"),
        (("set", "bands --hurts 3"), "unrecognized arguments: --hurts"),
        (("set", "nmf --components 0"), "Components must be"),
        (("set", []), "Give a method"),
        (("set", "gone.workbench"), "Cannot open gone.workbench"),
        (("nowhere", "bands"), "Cannot read nowhere"),
        (("set", "bands", "set"), "mix the results with the inputs"),
        (("set", "bands", "mine"), "is not from an evaluation"),
    ],
)
def test_mistakes_are_refused_at_the_start(arguments, words, tmp_path):
    data_set(tmp_path / "set", "a")
    (tmp_path / "mine/stems").mkdir(parents=True)
    with pytest.raises(WorkbenchError, match=words):
        evaluate(*arguments)


def test_it_resumes_and_reuses_nothing_that_has_changed(tmp_path, bands):
    folder = data_set(tmp_path / "set", "ab")

    def reused(method="bands", **options):
        evaluator = Evaluator(folder, [method], folder / "out", **options)
        rows = finish(evaluator.steps()).rows
        assert all((folder / "out" / row.file).is_file() and row.figures for row in rows)
        return evaluator.counts[1]

    assert [reused(), reused()] == [0, 2]
    write(folder / "a/low.wav", sources(7)["low"], RATE)
    assert reused() == 1
    (folder / "out/stems/bands/b/low.wav").write_bytes(b"cut")
    assert reused() == 1
    bands.write_text(BANDS.replace("0.9", "0.8"))
    assert reused() == 0
    for hertz in (500, 600):  # a recipe that keeps its name
        session = workbench.Session.open(folder / "a/low.wav")
        session.add("bands", hertz=hertz)
        session.save("recipe.workbench")
        assert reused("recipe.workbench") == 0
    assert [reused("recipe.workbench"), reused(overwrite=True)] == [2, 0]


def test_a_stopped_evaluation_keeps_what_is_done(tmp_path):
    reached = threading.Event()

    @workbench.stems_method("low")
    def endless(samples):
        while True:
            reached.set()
            yield 0

    folder = data_set(tmp_path / "set", "ab")
    steps = Evaluator(folder, ["bands", endless], Path("out"), jobs=1).steps()
    next(step for step in steps if reached.is_set())
    steps.close()
    assert "It has not been run yet" in Path("out/tables.md").read_text("utf-8")
    again = Evaluator(folder, ["bands"], Path("out"))
    finish(again.steps())
    assert again.counts == (2, 1, 0)


def test_speech_gets_stoi(tmp_path):
    speech, noise = sources(0, 20_000).values()
    speech = speech * np.sin(np.arange(20_000) / 900)[:, None] ** 2
    write_item(tmp_path / "set/a", {"speech": speech, "noise": 3 * noise}, 16000)
    rows = rows_of(evaluate("set", "bands"), "mixture")
    expected = pystoi.stoi(speech[:, 0], (speech + 3 * noise)[:, 0], 16000)
    assert rows["speech"]["stoi"] == pytest.approx(expected, abs=1e-3)
    assert rows["noise"]["stoi"] is None


def test_musdb_as_folders_and_as_stem_files(tmp_path):
    names = "mixture", "drums", "bass", "other", "vocals"
    write_item(tmp_path / "db/train/A - B", dict.fromkeys([*names, "accompaniment"], np.ones(9)))
    (tmp_path / "db/test").mkdir()
    with av.open("db/test/C - D.stem.mp4", "w") as file:
        streams = [file.add_stream("aac", RATE, layout="mono") for _ in names]
        for number, stream in enumerate(streams, 1):
            tone = 0.3 * np.sin(2 * np.pi * 300 * number * np.arange(4096) / RATE)
            frame = av.AudioFrame.from_ndarray(tone[None].astype("f4"), "fltp", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])
    (packed, plain), _ = find_items(tmp_path / "db")
    assert (packed.name, plain.name) == ("test/C - D", "train/A - B")
    assert sorted(plain.source_names) == sorted(names[1:]) and plain.mixture
    audio = finish(open_item(packed))
    signals = audio.mix, *(audio.sources[name] for name in names[1:])
    peaks = [abs(np.fft.rfft(each.read(0, RATE)[:, 0])).argmax() for each in signals]
    assert peaks == pytest.approx([300, 600, 900, 1200, 1500], abs=2)


def test_statistics_equal_scipys_on_the_shared_items(tmp_path):
    values = np.random.default_rng(0).normal([[3], [1], [0]], 1, (3, 9))
    names = "=a_b & --c", "<b>|*", "rare"
    rows = [
        ScoreRow(f"item{i}", name, "x", {"sdr": value}, 1.0, channels=1)
        for name, own, count in zip(names, values, (9, 8, 4), strict=True)
        for i, value in enumerate(own[:count].tolist())
    ]
    results, (a, b) = Results("", (), tuple(rows)), values[:2, :8]
    comparison = compare(results, "sdr")
    (test,), own = comparison.differences(), comparison.summaries()[names[0]]
    assert (own.ci_low, own.ci_high) == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())
    assert (test.p_t, test.p_wilcoxon) == pytest.approx(
        (stats.ttest_rel(a, b).pvalue, stats.wilcoxon(a, b).pvalue)
    )
    assert "item8" in notes_of(results)[0] and "too few scores" in notes_of(results)[1]
    write_reports(results, tmp_path)
    assert ",'=a_b & --c," in Path("scores.csv").read_text()
    assert r"=a\_b \& -{}-c & \textbf{" in Path("tables.tex").read_text()
    assert r"| \<b\>\|\* |" in Path("tables.md").read_text("utf-8")


def test_a_test_is_built_from_what_evaluate_writes(tmp_path):
    data_set(tmp_path / "set", "a")
    evaluate("set", "bands --hertz 300", "out")
    evaluate("set", "bands", "out")
    (item,) = finish(draft_from_folder(Path("out"), without=["high", "ideal mask"])).items
    assert item.name == "a (low)"
    assert [check.name for check in item.checks][:3] == ["reference", "mixture", "bands"]
    assert si_sdr(sources(0)["low"], item.signals[0].read(0, 4000)) > 100


def test_a_test_is_built_from_what_run_writes(tmp_path):
    parts = sources(0)
    write("a.wav", sum(parts.values()), RATE)
    install("unnamed", BANDS.replace('"low", "high"', '"z", "y"'))
    for method in ("bands", "unnamed"):
        assert main(["run", method, "a.wav", "--out", f"runs/{method}"]) == 0

    def found(folder):
        items = finish(folders.find_items(Path(folder))).items
        return {i: {c: [p.stem for p in ps] for c, ps in own.items()} for i, own in items.items()}

    assert found("runs/bands") == {"a": {"reference": ["a"], "high": ["high"], "low": ["low"]}}
    assert found("runs")["a (low)"] == {"reference": ["a"], "bands": ["low"], "unnamed": ["z"]}
    write_item(tmp_path / "runs/reference/a", {"low": parts["low"], "hiss": parts["high"]})
    wanted = {"reference": ["hiss"], "mixture": ["a"], "bands": ["high"], "unnamed": ["y"]}
    assert found("runs")["a (hiss)"] == wanted
    assert main(["test", "build", "runs", "--out", "t.listening", "--without", "low"]) == 0
