"""The cache of compiled kernels, on a copy of the package, and the vector types."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from numba.core.errors import TypingError

import workbench
from workbench import core
from workbench.audio.kernel_cache import KernelCache
from workbench.core.jit import simd
from workbench.core.jit.kernels import kernel

PROBE = """
from workbench.core.jit.kernels import kernel
from workbench.core.probe_constant import GAIN

@kernel
def amplified(x):
    return GAIN * x
"""
SCRIPT = """
import numba
from workbench.core.probe import amplified
print(amplified(10), len(amplified.stats.cache_hits), repr(numba.config.CACHE_DIR))
"""


@pytest.fixture
def kernels(private_home, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    return private_home / "cache" / "workbench-kernels"


@pytest.fixture
def source(tmp_path, monkeypatch):
    """The one file of a core that can be edited."""
    path = tmp_path / "__init__.py"
    path.write_text("GAIN = 2")
    monkeypatch.setattr(core, "__file__", str(path))
    return path


def restarted():
    return KernelCache(time.time())


def test_a_constant_in_another_file_gives_new_machine_code(tmp_path, kernels):
    package = tmp_path / "workbench"
    shutil.copytree(
        Path(workbench.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "core/probe.py").write_text(PROBE)

    def run(gain):
        (package / "core/probe_constant.py").write_text(f"GAIN = {gain}")
        command = sys.executable, "-B", "-c", SCRIPT
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    assert run(2) == ["20", "0", "''"]
    assert run(2) == ["20", "1", "''"]
    assert run(3) == ["30", "0", "''"]
    assert len(list(kernels.glob("*/*"))) == 1
    assert not list(package.rglob("__pycache__"))


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-1] + b"?", lambda b: bytes(len(b))]
)
def test_a_damaged_file_is_not_used_and_is_replaced(kernels, damage):
    restarted().write("key", b"machine code")
    (path,) = kernels.glob("*/*")
    path.write_bytes(damage(path.read_bytes()))
    assert restarted().read("key") is None
    restarted().write("key", b"machine code")
    assert restarted().read("key") == b"machine code"


def test_a_full_disk_or_a_home_that_cannot_be_made_only_costs_the_cache(
    kernels, source, monkeypatch
):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(Path, "write_bytes", refuse)
        restarted().write("key", b"machine code")
    assert restarted().read("key") is None
    monkeypatch.setenv("WORKBENCH_HOME", str(source / "under a file"))
    restarted().write("key", b"machine code")
    assert restarted().read("key") is None


def test_a_program_that_was_updated_while_it_ran_leaves_the_cache_alone(kernels, source):
    running = KernelCache(time.time() - 10)
    source.write_text("GAIN = 3")
    running.write("key", b"old code")
    assert restarted().read("key") is None
    restarted().write("key", b"new code")
    assert running.read("key") is None


def test_kernels_of_other_installations_go_only_when_long_unused(kernels):
    for name, days in (("other-recent", 2), ("other-forgotten", 40)):
        (kernels / name).mkdir(parents=True)
        os.utime(kernels / name, (time.time() - days * 86400,) * 2)
    restarted().read("key")
    assert [path.name for path in kernels.iterdir()] == ["other-recent"]


def test_vectors_refuse_arrays_that_are_not_contiguous_float32():
    @kernel
    def copy(source, target):
        simd.store(target, 0, simd.load(source, 0))

    ramp = np.arange(2 * simd.LANES, dtype=np.float32)
    target = np.zeros(simd.LANES, np.float32)
    copy(ramp, target)
    assert np.array_equal(target, ramp[: simd.LANES])
    for arrays in ((ramp.astype(float), target), (ramp[::2], target), (ramp, np.zeros(32, "i4"))):
        with pytest.raises(TypingError, match="contiguous float32"):
            copy(*arrays)
