import io
import json
import os
from dataclasses import replace
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pytest

from tests.scenes import (
    RATE,
    last_step,
    recording_of,
    reopened,
    result_of,
    stems_of,
    tones,
    with_step,
    write,
)
from workbench.core import WorkbenchError
from workbench.core.steps import finish
from workbench.document.edits.routing import send
from workbench.document.edits.sources import change_source
from workbench.document.io.export import Export
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart
from workbench.document.session.autosave import Autosave
from workbench.document.session.file import open_session, save_session, with_located
from workbench.document.state import SessionState
from workbench.document.version import Version


@pytest.fixture
def state(recording, version):
    """Two steps, of which the second is out of date, and a version of a mixture."""
    first, (one, two, _) = last_step(version), version.tracks
    version = with_step(version, on="source-1", span=(4000, 40000), components=2, iterations=5)
    version = send(version, first.id, first.members(two.id), one.id)
    version = replace(
        change_source(version, one.id, name="=Ø 絆", gain_db=-3.0), notes="Two\nlines"
    )
    mixture = finish(
        mix("Echo", [MixturePart(recording), MixturePart(recording, -6, 0.25, 0.5, 2.0)])
    )
    return SessionState((with_step(mixture, components=2, iterations=5), version), version.id)


@pytest.fixture
def saved(state, tmp_path):
    finish(save_session(state, tmp_path / "take.workbench"))
    return tmp_path / "take.workbench"


def assert_same(opened, state):
    assert [r.name for r in opened.recordings] == [r.name for r in state.recordings]
    assert opened.shown is opened.versions[1]
    assert opened.shown.next_to_fit is opened.shown.steps[1]
    assert len(opened.recordings[0].references) == 2
    for new, old in zip(opened.versions, state.versions, strict=True):
        assert new.notes == old.notes
        assert [replace(s, step=0) for s in new.sources] == [
            replace(s, step=0) for s in old.sources
        ]
        assert [replace(s, id=0, fit=None) for s in new.steps] == [
            replace(s, id=0, fit=None) for s in old.steps
        ]
        assert np.array_equal(stems_of(new), stems_of(old))


def row(manifest, kind):
    return next(part for part in manifest["parts"] if part["type"] == kind)


def first_step(manifest):
    return row(manifest, "version")["steps"][0]


def rewritten(path, change, packing=ZIP_STORED):
    with ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["manifest.json"])
    change(manifest, entries)
    with ZipFile(path, "w", packing, compresslevel=1) as archive:
        for name, data in (entries | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)
    return path


def test_a_session_reopens_to_the_same_samples_after_its_folder_moves(state, saved, tmp_path):
    moved = tmp_path.rename(tmp_path.with_name(tmp_path.name + "-moved"))
    opened = finish(open_session(moved / saved.name))
    assert_same(opened.state, state)
    assert not opened.notices


@pytest.mark.parametrize("embed", [True, False])
def test_audio_is_embedded_for_sharing_or_if_its_file_has_gone(state, tmp_path, embed):
    if not embed:
        (tmp_path / "tones.wav").unlink()
    finish(save_session(state, tmp_path / "shared.workbench", embed=embed))
    (tmp_path / "tones.wav").unlink(missing_ok=True)
    assert_same(finish(open_session(tmp_path / "shared.workbench")).state, state)


def test_a_session_opens_and_saves_without_a_recording_which_is_located_later(
    state, saved, tmp_path
):
    elsewhere = (tmp_path / "tones.wav").rename(tmp_path / "renamed.wav")
    partial = finish(open_session(saved)).state
    finish(save_session(partial, saved))
    partial = finish(open_session(saved)).state
    (missing,) = partial.missing_recordings()
    assert len(partial.versions) == len(state.versions)
    with pytest.raises(WorkbenchError, match=r"tones\.wav is missing"):
        Export(partial.versions[0], tmp_path / "out").check([], overwrite=False)
    with pytest.raises(WorkbenchError, match=r"tones\.wav is missing"):
        with_step(missing)
    assert_same(finish(with_located(partial, {missing.file.sha256: elsewhere})).state, state)


def test_a_changed_recording_is_noticed(saved, tmp_path):
    write(tmp_path / "tones.wav", tones()[0])
    assert "has changed" in finish(open_session(saved)).notices[0]
    write(tmp_path / "tones.wav", tones(1)[0])
    (missing,) = finish(open_session(saved)).state.missing_recordings()
    assert "another length" in missing.notices[0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda row: row["parameters"].update(magic=3), "the setting 'magic' of nmf"),
        (lambda row: row["parameters"].update(divergence="new"), "the choice 'new'"),
        (lambda row: row.update(method="new"), "the method 'new'"),
    ],
)
@pytest.mark.parametrize("holder", [first_step, lambda manifest: row(manifest, "fit")])
def test_what_this_version_lacks_is_named_and_not_called_damage(saved, holder, change, words):
    with pytest.raises(WorkbenchError, match=words) as refusal:
        finish(open_session(rewritten(saved, lambda manifest, _: change(holder(manifest)))))
    assert "damaged" not in str(refusal.value)


def test_a_newer_format_is_refused(saved):
    with pytest.raises(WorkbenchError, match="newer version"):
        finish(open_session(rewritten(saved, lambda manifest, _: manifest.update(version=99))))


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest, _: manifest.pop("parts"),
        lambda manifest, _: first_step(manifest).update(owners=[0]),
        lambda manifest, _: first_step(manifest).update(span=[0, 10**12]),
        lambda manifest, _: row(manifest, "version")["sources"][0].update(gain_db=float("nan")),
        lambda manifest, _: first_step(manifest).update(channels=[7]),
        lambda manifest, _: first_step(manifest).update(fit={"recording": 0}),
        lambda manifest, _: row(manifest, "stem")["terms"][0][1].pop(),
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
    version = with_step(recording, components=256, window=2, overlap=87.5, iterations=1, sources=1)
    assert result_of(version).h.nbytes > 50e6
    assert np.array_equal(result_of(reopened(version, tmp_path)).h, result_of(version).h)


def test_damaged_bytes_never_open_as_other_work(state, saved):
    data, rng = saved.read_bytes(), np.random.default_rng(0)
    for at in rng.integers(len(data), size=24):
        saved.write_bytes(
            data[:at] + bytes([data[at] ^ 0xFF]) + (data[at + 1 :] if at % 3 else b"")
        )
        try:
            opened = finish(open_session(saved))
        except WorkbenchError:
            continue
        assert_same(opened.state, state)


def test_an_interrupted_save_keeps_the_earlier_file(state, saved):
    before, steps = saved.read_bytes(), save_session(state, saved, embed=True)
    next(steps)
    steps.close()
    assert saved.read_bytes() == before
    assert not list(saved.parent.glob(".*"))


def test_autosave_writes_each_array_once(state, tmp_path):
    autosave, folder = Autosave(tmp_path / "auto"), tmp_path / "auto"
    finish(autosave.save(state, None))
    assert not list(autosave.save(state.replacing(replace(state.versions[0])), None))
    assert_same(finish(open_session(folder)).state, state)
    finish(autosave.save(SessionState((Version(state.shown.recording),)), None))
    assert [path.name for path in folder.iterdir()] == ["manifest.json"]
