import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scenes import tones, with_step, write
from workbench.core import WorkbenchError
from workbench.core.steps import finish
from workbench.document.io.export import Export
from workbench.document.io.opening import open_recording
from workbench.document.recording import Recording


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_a_kill_at_any_moment_leaves_whole_files(tmp_path):
    command = [sys.executable, "-m", "tests.document.kills", tmp_path, "30"]
    ended = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert ended.stdout.startswith("30 kills"), ended.stderr


def test_old_drafts_are_swept_and_those_being_written_are_not(version, tmp_path):
    old, fresh = tmp_path / ".workbench-1.partial", tmp_path / ".workbench-2.partial"
    old.touch()
    fresh.touch()
    os.utime(old, (0, 0))
    finish(Export(version, tmp_path).steps())
    assert list(tmp_path.glob(".*")) == [fresh]


@pytest.mark.parametrize("method", ["nmf", "spectral-pca"])
def test_a_job_that_the_memory_cannot_hold_is_refused_before_any_audio_is_read(method):
    class Unread(Recording):
        def _read(self, start, stop):
            raise AssertionError

    recording = Unread("long.wav", 48000, 2, 0)
    recording.frames = 12 * 3600 * 48000
    with pytest.raises(WorkbenchError, match="GB of memory"):
        with_step(recording, method, components=256, window=12, overlap=87.5)


def test_audio_that_the_cache_cannot_hold_is_refused_before_decoding(tmp_path, monkeypatch):
    path = write(tmp_path / "take.wav", tones()[0])
    monkeypatch.setenv("WORKBENCH_CACHE_GB", "0.0001")
    with pytest.raises(WorkbenchError, match="past its limit"):
        next(open_recording(path))
    full = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    with pytest.raises(WorkbenchError, match="the disk has 0 MB free"):
        next(open_recording(path))
