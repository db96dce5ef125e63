import io
import json
import zipfile

import numpy as np
import pyloudnorm
import pytest
import soundfile

from tests.listening.material import items_in, sound
from tests.scenes import RATE, write
from workbench.core.errors import WorkbenchError
from workbench.core.steps import finish
from workbench.listening.archive import open_test
from workbench.listening.building import draft_from_folder
from workbench.listening.formats import MANIFEST
from workbench.listening.merging import merge
from workbench.listening.results_file import read_results, results_of, start_results


def built(folder):
    draft = finish(draft_from_folder(folder))
    finish(draft.write(folder.parent / "t.listening", "t"))
    return draft, finish(open_test(folder.parent / "t.listening"))


@pytest.fixture
def test(tmp_path):
    return built(items_in(tmp_path / "items"))[1]


@pytest.mark.parametrize("rate", [8000, 16000, 96000])
def test_all_stimuli_are_aligned_trimmed_and_matched_alike(tmp_path, rate):
    draft, test = built(items_in(tmp_path / "items", ["a"], rate))
    anchors = ("anchor35",) if rate == 8000 else ("anchor35", "anchor70")
    assert test.items[0].stimuli == ("reference", "fair", "good", *anchors)
    played = np.array([signal.read(0, signal.frames) for signal in test.audio(0)], float)
    assert played.shape[1] == rate - 100
    assert all(np.corrcoef(played[0, :, 0], each[:, 0])[0, 1] > 0.2 for each in played)
    spectra = np.abs(np.fft.rfft(played[..., 0] * np.hanning(played.shape[1]))) ** 2
    hz = np.fft.rfftfreq(played.shape[1], 1 / rate)
    for spectrum, edge in zip(spectra[3:], (3500, 7000), strict=False):
        low, high, stop = (
            10 * np.log10(spectrum[band].sum() / spectra[0, band].sum())
            for band in (hz < 1000, (edge - 300 < hz) & (hz < edge), hz > edge * 8 / 7 - 5)
        )
        assert abs(high - low) < 0.1 and stop < low - 50
    if rate == 96000:
        meter = pyloudnorm.Meter(rate, filter_class="DeMan")
        assert np.ptp([meter.integrated_loudness(each[: rate * 9 // 10]) for each in played]) < 0.1
    log = "\n".join(draft.log())
    assert "100 samples are cut" in log and "moved 37 samples earlier" in log
    assert ("no room for the 7 kHz anchor" in log) == (rate == 8000)


def test_folders_by_method_and_long_items(tmp_path):
    long = sound(0, 20, 8000) * np.where(np.arange(160_000) < 56_000, 0.1, 1)[:, None]
    for method, samples in (("Reference", long), ("nmf", long + sound(1, 20, 8000) / 9)):
        (tmp_path / "in" / method).mkdir(parents=True)
        write(tmp_path / "in" / method / "song.wav", samples, 8000)
    draft, test = built(tmp_path / "in")
    assert (test.items[0].name, test.items[0].frames) == ("song", 12 * 8000)
    assert any("loudest 12 s are used, from 7" in line for line in draft.log())


def test_what_is_missing_or_silent_is_named_before_the_test(tmp_path):
    folder = items_in(tmp_path / "items")
    (folder / "voice/good.wav").unlink()
    write(folder / "drums/fair.wav", np.zeros((RATE // 2, 2)))
    assert finish(draft_from_folder(folder)).warnings() == [
        "drums, fair: silent.",
        "drums, fair: lasts 0.50 s, but the reference 1.00 s.",
        "voice: good missing, so not rated there.",
    ]
    write(folder / "voice/reference.wav", np.zeros((RATE, 2)))
    with pytest.raises(WorkbenchError, match="voice: The reference is silent"):
        built(folder)
    (folder / "voice/reference.wav").unlink()
    with pytest.raises(WorkbenchError, match="no reference for voice"):
        built(folder)


def rewritten(test, change):
    with zipfile.ZipFile(test.path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries[MANIFEST])
    change(manifest, entries)
    with zipfile.ZipFile(test.path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (entries | {MANIFEST: json.dumps(manifest)}).items():
            archive.writestr(name, data)
    return test.path


def wave(value):
    file = io.BytesIO()
    soundfile.write(file, np.full((RATE - 100, 2), value), RATE, "FLOAT", format="WAV")
    return file.getvalue()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda m, e: m.update(version=3), "newer version"),
        (lambda m, e: m["items"][0].update(frames=10**12), "not between"),
        (lambda m, e: m["items"][0].update(stimuli="ab"), "where list should"),
        (lambda m, e: m.update(items=m["items"] * 101), "202 items"),
        (lambda m, e: m.update(log=" " * (9 << 20)), "over 8 MB"),
        (lambda m, e: m["items"][1].update(rate=384_000, frames=4_608_000), "to unpack to 185 MB"),
        (lambda m, e: e.update({"../out.txt": b"x"}), "outside its folder"),
        (lambda m, e: e.update({"/out.txt": b"x"}), "outside its folder"),
        (lambda m, e: e.update({"audio\\..\\..\\out.txt": b"x"}), "outside its folder"),
        (lambda m, e: e.update({"audio/1/4.wav": bytes(20 << 20)}), "larger than"),
        (lambda m, e: e.pop("audio/1/2.wav"), "is missing"),
        (lambda m, e: e.update({"audio/0/1.wav": b"text"}), "damaged"),
        (lambda m, e: e.update({"audio/0/1.wav": wave(np.nan)}), "full scale"),
        (lambda m, e: e.update({"audio/0/1.wav": wave(50.0)}), "full scale"),
    ],
)
def test_a_bad_test_file_is_refused(test, tmp_path, change, words):
    steps, before = open_test(rewritten(test, change)), set(tmp_path.rglob("*"))
    with pytest.raises(WorkbenchError, match=words):
        next(steps)  # sizes and names are refused before any audio is unpacked
        assert words in ("damaged", "full scale")
        finish(steps)
    assert set(tmp_path.rglob("*")) == before and not (tmp_path.parent / "out.txt").exists()


def test_no_name_in_a_test_becomes_a_path(test, tmp_path):
    def change(manifest, entries):
        manifest["items"][0]["name"] = manifest["title"] = "../../out"

    before = set(tmp_path.parent.rglob("out*"))
    sitting = start_results(
        finish(open_test(rewritten(test, change))), "../../out", tmp_path / "results"
    )
    assert sitting.path.parent == tmp_path / "results"
    assert set(tmp_path.parent.rglob("out*")) == before


def test_an_interrupted_build_leaves_the_earlier_test(test, tmp_path):
    before, steps = (
        test.path.read_bytes(),
        finish(draft_from_folder(tmp_path / "items")).write(test.path, "u"),
    )
    next(steps)
    steps.close()
    assert test.path.read_bytes() == before and not list(tmp_path.glob(".*"))


def test_each_listener_gets_a_fresh_logged_order_and_can_resume(test, tmp_path):
    sittings = [start_results(test, "Ann", tmp_path / "results") for _ in range(6)]
    assert len({str(sitting.sheets) for sitting in sittings}) > 4
    assert [read_results(sitting.path) for sitting in sittings] == sittings
    for sheet in sittings[0].sheets:
        sheet.scores, sheet.done = [50] * len(sheet.order), True
    sittings[0].save()
    sittings[1].path.write_text("{")
    going_on = {s.path for s in results_of(test, tmp_path / "results") if s.current}
    assert going_on == {s.path for s in sittings[2:]}


def test_a_results_file_cut_anywhere_keeps_its_whole_items_and_can_be_finished(test, tmp_path):
    sitting = start_results(test, "Ann", tmp_path / "results")
    for sheet in sitting.sheets:
        sheet.scores, sheet.done, sheet.comment = [50] * len(sheet.order), True, "ü\n  }"
    sitting.save()
    data, kept = sitting.path.read_bytes(), []
    for length in range(len(data)):
        sitting.path.write_bytes(data[:length])
        merged = finish(merge([sitting.path]))
        kept.append(len(merged.ratings))
        assert "breaks off" in " ".join([*merged.notes, *merged.left_out])
    assert kept == sorted(kept) and set(kept) == {0, 5, 10}
    sitting.path.write_bytes(data[: kept.index(10) - 1])
    (again,) = results_of(test, tmp_path / "results")
    assert again.sheets[0] == sitting.sheets[0] and again.current.item == sitting.sheets[1].item
    again.save()
    assert read_results(again.path).sheets == again.sheets


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda c: c.update(sheets=c["sheets"] * 500), "1000 items"),
        (lambda c: c["sheets"][0].update(order=["a"] * 9999, scores=[1] * 9999), "9999 stimuli"),
        (lambda c: c.update(name="x" * (9 << 20)), "over 8 MB"),
    ],
)
def test_huge_results_are_refused(test, tmp_path, change, words):
    path = start_results(test, "Ann", tmp_path).path
    change(content := json.loads(path.read_bytes()))
    path.write_text(json.dumps(content))
    with pytest.raises(WorkbenchError, match=words):
        read_results(path)
