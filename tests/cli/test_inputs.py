import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.scenes import RATE, si_sdr, tones, write
from workbench.cli.main import main
from workbench.methods.factorization.nmf import NMF
from workbench.methods.hints import Example, Mark, Sound
from workbench.methods.method import Family, Job, Takes

PARTS = tones(1)


@pytest.fixture(autouse=True)
def jobs(tmp_path, monkeypatch):
    """The jobs that reach two methods which take everything, in a folder with some files."""
    seen = []

    def solve(job):
        seen.append(job)
        count = len(job.sources) or 2
        outcome = yield from NMF.solve(Job(job.signal, NMF.parameters(components=count)))
        return replace(outcome, owners=tuple(job.sources) or outcome.owners)

    free = replace(NMF, solver=solve, takes=frozenset(Takes) - {Takes.NOISE})
    fixed = replace(
        free,
        name="denoise",
        family=Family.DENOISING,
        sources=("Target", "Noise"),
        takes=frozenset(Takes),
    )
    for module in ("workbench.cli.run", "workbench.methods"):  # the first imports from the second
        monkeypatch.setattr(f"{module}.METHODS", (free, fixed))
    monkeypatch.chdir(tmp_path)
    for name, samples in {"mix": PARTS.sum(axis=0), "low": PARTS[0], "high": PARTS[2]}.items():
        write(f"{name}.wav", samples)
    write("silent.wav", PARTS[0] * 0)
    Path("labels.txt").write_text("0\t0.5\tvoice\n0.5\t1\tnot Low\n")
    return seen


def run(arguments, method="nmf"):
    return main(["run", method, "mix.wav", *arguments.split(), "--out", "out"])


def owners(job):
    return [(type(hint), job.sources[hint.source]) for hint in job.hints]


def test_sources_are_named_after_labels_and_examples(jobs):
    assert run("--hints labels.txt --example low.wav --example high.wav") == 0
    assert owners(jobs[0]) == [(Example, "Low"), (Example, "high"), (Mark, "voice"), (Mark, "Low")]
    assert {path.stem for path in Path("out/mix").glob("*.wav")} == {"voice", "Low", "high"}


def test_noise_and_examples_of_fixed_sources(jobs):
    assert run("--noise high.wav --noise-span 0 0.25 --example low.wav", "denoise") == 0
    assert owners(jobs[0]) == [(Example, "Target"), (Example, "Noise"), (Mark, "Noise")]
    assert jobs[0].hints[2] == Mark(1, 0, 0.25)


def test_a_job_is_skipped_only_while_its_inputs_stay_the_same(jobs):
    arguments = "--hints labels.txt --example low.wav"
    assert run(arguments) == run(arguments) == 0
    write("low.wav", PARTS[1])
    assert (run(arguments), run(f"{arguments} --overwrite"), run(arguments)) == (2, 0, 0)
    Path("labels.txt").write_text("0\t0.6\tvoice\n")
    assert (run(arguments), len(jobs)) == (2, 2)


@pytest.mark.parametrize(
    ("method", "arguments", "words"),
    [
        ("nmf", "low.wav --example silent.wav", "silent.wav is silent"),
        ("nmf", "low.wav --hints missing.txt", "missing.txt"),
        ("nmf", "low.wav --sound kick", "no learned sound 'kick'"),
        ("denoise", "low.wav --hints labels.txt", "line 1"),
        ("denoise", "--noise-span 2 1", "must rise"),
        ("denoise", "--noise-span 5 6", "holds no audio"),
    ],
)
def test_bad_inputs_stop_before_any_work(jobs, capsys, method, arguments, words):
    assert run(arguments, method) == 2
    assert capsys.readouterr().err.count(words) == 1
    assert not jobs
    assert not Path("out").exists()


def test_an_input_is_never_overwritten(capsys):
    Path("out/mix").mkdir(parents=True)
    before = Path("low.wav").rename("out/mix/low.wav").read_bytes()
    assert run("--example out/mix/low.wav --overwrite") == 2
    assert "never overwritten" in capsys.readouterr().err
    assert Path("out/mix/low.wav").read_bytes() == before


def test_sounds_are_saved_listed_used_and_deleted(jobs, capsys):
    run("")
    save = ["sounds", "save", "hum", "out/mix/mix.workbench"]
    assert [main(save), *(main([*save, "--source", "source-1"]) for _ in range(2))] == [2, 0, 2]
    assert run("--sound hum --overwrite") == 0
    assert owners(jobs[1]) == [(Sound, "hum")]
    capsys.readouterr()
    assert main(["sounds"]) == main(["sounds", "delete", "hum"]) == main(["sounds", "list"]) == 0
    assert capsys.readouterr().out == "hum\n"


def test_score_pairs_the_files(capsys):
    estimate = PARTS[0] + 0.1 * PARTS[2]
    write("estimate.wav", np.pad(estimate, [(0, 200), (0, 0)]))
    command = [
        "score",
        "--reference",
        "low.wav",
        "high.wav",
        "--estimate",
        "high.wav",
        "estimate.wav",
    ]
    assert main([*command, "--json"]) == 0
    output = capsys.readouterr()
    low, high = json.loads(output.out)
    assert list(low) == ["reference", "estimate", "sdr", "sir", "sar", "si_sdr"]
    assert (low["estimate"], high["estimate"], high["si_sdr"]) == ("estimate.wav", "high.wav", 200)
    assert low["si_sdr"] == pytest.approx(si_sdr(PARTS[0], estimate), abs=0.01)
    assert "bss_eval_images" in output.err
    assert "last 200 samples of estimate.wav" in output.err
    assert main(command) == 0
    assert "BSS Eval v3 (bss_eval_images)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("samples", "rate", "words"),
    [
        (PARTS[0], 8000, "8000 Hz"),
        (PARTS[0, :, 0], RATE, "channels"),
        (PARTS[0, :8000], RATE, "0.5 s"),
        (PARTS[0] * 0, RATE, "is silent"),
    ],
)
def test_score_names_the_file_that_does_not_fit(capsys, samples, rate, words):
    write("odd.wav", samples, rate)
    assert main(["score", "--reference", "odd.wav", "--estimate", "low.wav"]) == 2
    error = capsys.readouterr().err
    assert words in error
    assert "odd.wav" in error
