"""The process that fills the kernel cache, and the runs with which it does so."""

import sqlite3
import subprocess
import sys
import time

import psutil
import pytest

from workbench.audio.kernel_cache import kernels_folder
from workbench.document.precompiling import __main__ as compiler
from workbench.document.precompiling import process, trial_runs


class Memory(dict):
    read, write = dict.get, dict.__setitem__


@pytest.fixture
def empty_cache(monkeypatch):
    storage = Memory()
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.delenv("WORKBENCH_PRECOMPILE")
    monkeypatch.setattr(process.compiling, "storage", lambda: storage)


@pytest.mark.parametrize("name", process.TRIALS)
def test_no_trial_is_refused(name, monkeypatch):
    """A refusal would raise, and leave that method's kernels to its first run."""
    monkeypatch.setattr(trial_runs, "_CHANNELS", (2,))
    trial_runs.run_trial(name)


def test_it_goes_on_where_it_stopped_and_is_not_started_once_done(empty_cache, monkeypatch):
    ran = []
    monkeypatch.setattr(trial_runs, "run_trial", ran.append)
    process.note_compiled("nmf")
    compiler.compile_missing()
    assert ["nmf", *ran] == list(process.TRIALS)
    assert process.start_compiling() is None


def test_a_second_process_waits_at_low_priority_and_ends_with_its_parent(empty_cache):
    kernels_folder().mkdir()
    first = sqlite3.connect(kernels_folder() / "lock")
    first.execute("BEGIN EXCLUSIVE")
    with process.start_compiling() as second:
        watched = psutil.Process(second.pid)
        while not any(file.path.endswith("lock") for file in watched.open_files()):
            assert second.poll() is None
            time.sleep(0.02)
        assert watched.nice() != psutil.Process().nice()
        with pytest.raises(subprocess.TimeoutExpired):
            second.wait(0.1)
        second.stdin.close()  # as the system does when the parent dies
        assert second.wait(60) == 0
    first.close()
    assert [path.name for path in kernels_folder().iterdir()] == ["lock"]


def test_it_can_be_turned_off(empty_cache, monkeypatch):
    monkeypatch.setenv("WORKBENCH_PRECOMPILE", "0")
    assert process.start_compiling() is None
    subprocess.run([sys.executable, "-m", compiler.__package__], check=True)
    assert not kernels_folder().exists()
