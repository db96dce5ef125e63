"""A method with named sources of its own needs only its algorithm and its declaration."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest
import soundfile
from scipy.ndimage import median_filter

from tests.scenes import RATE, decibels, si_sdr, write
from workbench.cli.main import main
from workbench.core.stft import Stft
from workbench.methods import METHODS
from workbench.methods.method import Family, Method, Takes
from workbench.methods.parameters import Parameters, parameter
from workbench.methods.stored_masks import fit_masks


@dataclass(frozen=True)
class HpssParameters(Parameters):
    width: int = parameter(17, "Width", "Of the median filters.", low=3, high=99, basic=True)


def solve(job):
    def estimate(v):
        width = job.parameters.width
        return np.square([median_filter(v, (1, width)), median_filter(v, (width, 1))])

    return fit_masks(job, Stft(256, 64), estimate, job.parameters.width)


HPSS = Method(
    name="hpss",
    family=Family.STEMS,
    job="Tones and hits",
    algorithm="HPSS",
    summary="Median filters along time and frequency.",
    parameters=HpssParameters,
    solver=solve,
    sources=("Harmonic", "Percussive"),
    takes=frozenset({Takes.MARKS, Takes.PAINT}),
)


@pytest.fixture
def scene(tmp_path, monkeypatch):
    import workbench.cli.run
    import workbench.document.session.names  # noqa: F401

    for name, module in list(sys.modules.items()):
        if name.startswith("workbench") and getattr(module, "METHODS", None) is METHODS:
            monkeypatch.setattr(module, "METHODS", (*METHODS, HPSS))
    monkeypatch.chdir(tmp_path)
    tone, hits = 0.1 * np.sin(0.3 * np.arange(3 * RATE)), np.zeros(3 * RATE)
    hits[2000::4000] = 1
    write(tmp_path / "a.wav", tone + hits)
    return tone, hits


def stems(folder):
    return [soundfile.read(f"{folder}/{name}.wav")[0] for name in ("harmonic", "percussive")]


def test_it_runs_by_command_with_labels_and_its_session_reopens(scene, tmp_path):
    (tmp_path / "labels.txt").write_text("2\t3\tnot percussive\n")
    assert main(["run", "hpss", "a.wav", "--out", "out", "--hints", "labels.txt"]) == 0
    assert main(["export", "out/a/a.workbench", "--out", "again"]) == 0
    harmonic, percussive = stems("out/a")
    assert np.array_equal(stems("again"), [harmonic, percussive])
    assert decibels(harmonic + percussive - sum(scene), sum(scene)) < -100
    assert si_sdr(scene[1][1000:RATE], percussive[1000:RATE]) > 10
    assert not percussive[round(2.1 * RATE) :].any()
