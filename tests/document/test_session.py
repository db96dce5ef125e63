import io
import json
import os
from dataclasses import replace
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pytest
from workbench.document.run import Stem

from tests.scenes import RATE, recording_of, run_on, stems_of, tones, write
from workbench.core import WorkbenchError
from workbench.core.steps import finish
from workbench.document import edits
from workbench.document.io.export import Export
from workbench.document.mixture import mix
from workbench.document.recording import Part
from workbench.document.session.autosave import Autosave
from workbench.document.session.file import open_session, save_session, with_located
from workbench.document.state import SessionState


@pytest.fixture
def work(recording, run):
    """A parent that has been regrouped since its child was fitted, and a run on a mixture."""
    child = run_on(Stem(run, 0), span=(4000, 40000), components=2, iterations=5)
    parent = edits.change_source(edits.move(run, {0, 1, 2}, 1), 1, name="=Ø 絆", gain_db=-3.0)
    mixture = finish(mix("Echo", [Part(recording), Part(recording, -6, 0.25, 0.5, 2.0)]))
    runs = replace(parent, notes="Two\nlines"), child, run_on(mixture, components=2, iterations=5)
    return SessionState((recording, mixture), runs, child.id)


@pytest.fixture
def saved(work, tmp_path):
    finish(save_session(work, tmp_path / "take.workbench"))
    return tmp_path / "take.workbench"


def assert_same(opened, work):
    assert [r.name for r in opened.recordings] == [r.name for r in work.recordings]
    assert opened.run is opened.runs[1]
    assert opened.is_out_of_date(opened.run)
    assert len(opened.recordings[1].references) == 2
    for new, old in zip(opened.runs, work.runs, strict=True):
        for name in ("sources", "owners", "numbers", "parameters", "notes", "span", "placed"):
            assert getattr(new, name) == getattr(old, name)
        assert np.array_equal(stems_of(new), stems_of(old))


def rewritten(path, change, packing=ZIP_STORED):
    with ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["manifest.json"])
    change(manifest, entries)
    with ZipFile(path, "w", packing, compresslevel=1) as archive:
        for name, data in (entries | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)
    return path


def test_a_session_reopens_to_the_same_samples_after_its_folder_moves(work, saved, tmp_path):
    moved = tmp_path.rename(tmp_path.with_name(tmp_path.name + "-moved"))
    opened = finish(open_session(moved / saved.name))
    assert_same(opened.work, work)
    assert not opened.notices


@pytest.mark.parametrize("embed", [True, False])
def test_audio_is_embedded_for_sharing_or_if_its_file_has_gone(work, tmp_path, embed):
    if not embed:
        (tmp_path / "tones.wav").unlink()
    finish(save_session(work, tmp_path / "shared.workbench", embed=embed))
    (tmp_path / "tones.wav").unlink(missing_ok=True)
    assert_same(finish(open_session(tmp_path / "shared.workbench")).work, work)


def test_a_session_opens_and_saves_without_a_recording_which_is_located_later(
    work, saved, tmp_path
):
    elsewhere = (tmp_path / "tones.wav").rename(tmp_path / "renamed.wav")
    partial = finish(open_session(saved)).work
    finish(save_session(partial, saved))
    partial = finish(open_session(saved)).work
    (missing,) = partial.missing_recordings()
    assert len(partial.runs) == len(work.runs)
    with pytest.raises(WorkbenchError, match=r"tones\.wav is missing"):
        Export(partial.runs[0], tmp_path / "out").check([], overwrite=False)
    with pytest.raises(WorkbenchError, match=r"tones\.wav is missing"):
        run_on(missing)
    assert_same(finish(with_located(partial, {missing.file.sha256: elsewhere})).work, work)


def test_a_changed_recording_is_noticed(saved, tmp_path):
    write(tmp_path / "tones.wav", tones()[0])
    assert "has changed" in finish(open_session(saved)).notices[0]
    write(tmp_path / "tones.wav", tones(1)[0])
    (missing,) = finish(open_session(saved)).work.missing_recordings()
    assert "another length" in missing.notices[0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda run: run["parameters"].update(magic=3), "the setting 'magic' of nmf"),
        (lambda run: run["parameters"].update(divergence="new"), "the choice 'new'"),
        (lambda run: run.update(method="new"), "the method 'new'"),
    ],
)
def test_what_this_version_lacks_is_named_and_not_called_damage(saved, change, words):
    with pytest.raises(WorkbenchError, match=words) as refusal:
        finish(open_session(rewritten(saved, lambda manifest, _: change(manifest["runs"][0]))))
    assert "damaged" not in str(refusal.value)


def test_a_newer_format_is_refused(saved):
    with pytest.raises(WorkbenchError, match="newer version"):
        finish(open_session(rewritten(saved, lambda manifest, _: manifest.update(version=99))))


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest, _: manifest.pop("runs"),
        lambda manifest, _: manifest["runs"][0].update(owners=[0]),
        lambda manifest, _: manifest["runs"][0].update(span=[0, 10**12]),
        lambda manifest, _: manifest["runs"][0]["sources"][0].update(gain_db=float("nan")),
        lambda manifest, _: manifest["results"][0]["arrays"].update(w="../tones.wav"),
        lambda manifest, _: manifest["results"][0]["arrays"].update(w="0-h.npy"),
        lambda _, entries: entries.update({"0-w.npy": entries["0-w.npy"][:500]}),
        lambda _, entries: entries.update({"0-w.npy": entries["0-w.npy"].replace(b"}", b"(", 1)}),
    ],
)
def test_a_session_that_makes_no_sense_is_called_damaged(saved, change):
    with pytest.raises(WorkbenchError, match=r"take\.workbench is damaged"):
        finish(open_session(rewritten(saved, change)))


def zeros(count):
    file = io.BytesIO()
    np.save(file, np.zeros(count, np.uint8))
    return file.getvalue()


def endless(manifest, _):
    manifest["recordings"][0] |= {"samples": "0-w.npy", "frames": 13 * 3600 * RATE}


@pytest.mark.parametrize(
    ("change", "packing", "words"),
    [
        (lambda _, e: e.update({"0-costs.npy": zeros(100_000_000)}), ZIP_DEFLATED, "claims 100 MB"),
        (lambda m, _: m.update(padding=" " * 60_000_000), ZIP_DEFLATED, "manifest unpacks to 60"),
        (lambda m, _: m["recordings"][0].update(frames=10**15), ZIP_STORED, "lasts over 12 hours"),
        (endless, ZIP_STORED, "over 12 hours"),
        (lambda *_: None, ZIP_BZIP2, "not packed by deflate"),
    ],
)
def test_a_session_that_claims_huge_sizes_is_refused_unread(saved, change, packing, words):
    with pytest.raises(WorkbenchError, match=words):
        finish(open_session(rewritten(saved, change, packing)))


def test_a_session_runs_no_code_and_writes_no_file(saved, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    pickled = io.BytesIO()
    np.save(pickled, np.array([Trap()]))
    entries = {"0-w.npy": pickled.getvalue(), "../outside.npy": zeros(1)}
    with pytest.raises(WorkbenchError, match="not plain numbers"):
        finish(open_session(rewritten(saved, lambda _, stored: stored.update(entries))))
    assert not (tmp_path / "ran").exists()
    assert not (tmp_path.parent / "outside.npy").exists()


def test_the_largest_and_emptiest_results_are_not_taken_for_huge_claims(tmp_path):
    samples = np.zeros(60 * 8000)
    samples[:800] = tones(0.1, 8000)[0, :, 0]
    recording = recording_of(samples, 8000)
    run = run_on(recording, components=256, window=2, overlap=87.5, iterations=1, sources=1)
    finish(save_session(SessionState().adding(recording).adding(run), tmp_path / "empty.workbench"))
    reopened = finish(open_session(tmp_path / "empty.workbench")).work.run
    assert run.result.h.nbytes > 50e6
    assert np.array_equal(reopened.result.h, run.result.h)


def test_damaged_bytes_never_open_as_other_work(work, saved):
    data, rng = saved.read_bytes(), np.random.default_rng(0)
    for at in rng.integers(len(data), size=24):
        saved.write_bytes(
            data[:at] + bytes([data[at] ^ 0xFF]) + (data[at + 1 :] if at % 3 else b"")
        )
        try:
            opened = finish(open_session(saved))
        except WorkbenchError:
            continue
        assert_same(opened.work, work)


def test_an_interrupted_save_keeps_the_earlier_file(work, saved):
    before, steps = saved.read_bytes(), save_session(work, saved, embed=True)
    next(steps)
    steps.close()
    assert saved.read_bytes() == before
    assert not list(saved.parent.glob(".*"))


def test_autosave_writes_each_array_once(work, tmp_path):
    autosave, folder = Autosave(tmp_path / "auto"), tmp_path / "auto"
    finish(autosave.save(work, None))
    assert not list(autosave.save(work.replacing(replace(work.runs[0])), None))
    assert_same(finish(open_session(folder)).work, work)
    finish(autosave.save(work.removing(work.runs[0].id).removing(work.runs[2].id), None))
    assert [path.name for path in folder.iterdir()] == ["manifest.json"]
