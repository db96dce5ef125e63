"""W, H, masks and costs in files, read back by numpy, scipy and the csv module."""

import csv

import numpy as np
import pytest
from scipy.io import loadmat
from scipy.signal import ShortTimeFFT, get_window

import workbench
from tests.scenes import tones
from workbench.cli.main import main
from workbench.document import step_arrays
from workbench.document.io import array_export
from workbench.lessons.clips import load_clip

RATE = 8000
SAMPLES = tones(2, RATE).sum(axis=0)[:, 0]


@pytest.fixture
def session(monkeypatch):
    monkeypatch.setattr(step_arrays, "_CELLS_AT_ONCE", 5000)  # so that masks come in pieces
    return workbench.Session.from_samples(SAMPLES, RATE)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    return header, np.array(rows, float)


def test_the_masks_give_the_stems_and_the_factors_model_the_spectrogram(session, tmp_path):
    step = session.add("nmf", components=4, divergence="is", iterations=20)
    step.shape(sharpness=2)
    arrays = np.load(step.export_arrays(tmp_path / "fit.npz")[0])
    size, hop, frames = arrays["window_samples"], arrays["hop_samples"], len(arrays["times_s"])
    stft = ShortTimeFFT(get_window("hann", int(size)), int(hop), RATE)
    spectra = stft.stft(SAMPLES)
    own = slice(-stft.p_min, frames - stft.p_min)
    assert np.allclose(stft.f, arrays["frequencies_hz"])
    assert np.allclose(stft.t(len(SAMPLES))[own], arrays["mask_times_s"])
    for mask, stem in zip(arrays["masks"], session.stems().values(), strict=True):
        masked = spectra.copy()
        masked[:, own] *= mask
        assert np.allclose(stft.istft(masked)[size:15000], stem[size:15000, 0], atol=1e-4)
    model = arrays["scale"] * (arrays["W"] @ arrays["H"]) ** (1 / arrays["power"])
    assert 0.7 < model.sum() / np.abs(spectra[:, own]).sum() < 1.4
    assert np.array_equal(arrays["costs"], step.costs)


def test_the_three_formats_agree_on_a_span_of_patches(session, tmp_path):
    step = session.add("nmd", components=2, iterations=3, length=60, span=(0.5, 2))
    step.send([0], '=Grüße, "x"')
    npz, mat, tables = (
        step.export_arrays(tmp_path / f"fit.{kind}", span=(1, 1.3))
        for kind in ("npz", "mat", "csv")
    )
    arrays, matlab = np.load(npz[0]), loadmat(mat[0], simplify_cells=True)
    for name in arrays:
        assert np.array_equal(matlab[name], arrays[name]), name
    assert 1 <= arrays["times_s"][0] < 1.05 and 1.25 < arrays["times_s"][-1] < 1.3
    (w_names, w), (_, h), (names, masks), (_, costs) = map(table, tables)
    assert w_names[:3] == [
        "lag_s",
        "frequency_hz",
        f'component {arrays["components"][0]} (=Grüße, "x")',
    ]
    assert np.allclose(w[w[:, 0] == w[-1, 0], 2:], arrays["W"][:, :, -1])
    assert np.allclose(h, np.c_[arrays["times_s"], arrays["H"].T])
    assert names[2:] == [f"mask of {name}" for name in arrays["mask_sources"]]
    last = masks[np.isclose(masks[:, 0], arrays["mask_times_s"][-1]), 1:]
    assert np.allclose(last, np.c_[arrays["mask_frequencies_hz"], arrays["masks"][:, :, -1].T])
    assert np.allclose(costs[:, 1], step.costs)


def test_denoise_has_masks_for_each_channel_that_follow_its_reduction(tmp_path):
    voice, hiss = load_clip("voice")[:16000], np.random.default_rng(0).normal(0, 0.01, (16000, 2))
    step = workbench.Session.from_samples(voice[:, None] + hiss, 16000).add("denoise", reduction=6)
    masks = np.load(step.export_arrays(tmp_path / "masks.npz")[0])["masks"]
    assert len(masks) == 4 and np.allclose(masks[::2] + masks[1::2], 1)
    assert masks[::2].min() == pytest.approx(0.5, abs=0.02) and masks[::2].max() > 0.9


def test_the_command_finds_the_step_and_names_mistakes(session, tmp_path, capsys, monkeypatch):
    step = session.add("nmf", components=2, iterations=3)
    session.save(tmp_path / "s.workbench")

    def run(name, *flags):
        return main(
            ["arrays", str(tmp_path / "s.workbench"), "--out", str(tmp_path / name), *flags]
        )

    assert run("w.csv", "--only", "W") == 0
    assert np.allclose(table(tmp_path / "w.csv")[1][:, 1:], step.w)
    monkeypatch.setattr(array_export, "MOST_CSV_VALUES", 5000)
    for words, *arguments in (
        ("--overwrite", "w.csv", "--only", "w"),
        ("Use NPZ", "all.csv"),
        (".npz, .mat, .csv", "a.txt"),
        ("no step 2", "a.npz", "--step", "2"),
        ("w, h, masks, costs", "a.npz", "--only", "v"),
    ):
        assert run(*arguments) == 2
        assert words in capsys.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == {"s.workbench", "w.csv"}
