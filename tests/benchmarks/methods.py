"""Every method at its defaults through the command line, from start-up to saved session.

    uv run python -m tests.benchmarks.methods [short] [hour]

The audio is music with a clipped peak, a click and a dropout in every minute.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

from tests import corpus
from tests.benchmarks.report import report, run_sections
from workbench.methods import METHODS


def write_damaged(path, seconds, rate, channels):
    minute = soxr.resample(corpus.music(160)[25 * 44100 :], 44100, rate)[: 60 * rate]
    minute = 0.5 * minute / np.abs(minute).max()
    minute = np.column_stack([minute, np.roll(minute, 7 * rate, axis=0)])[:, :channels]
    loud = slice(2 * rate, 2 * rate + rate // 20)
    minute[loud] = np.clip(minute[loud] * 0.9 / np.abs(minute[loud]).max(axis=0), -0.6, 0.6)
    minute[3 * rate : 3 * rate + 8] += 0.05 * np.cos(np.arange(8) * 2)[:, None]
    minute[4 * rate : 4 * rate + rate // 100] = 0
    with soundfile.SoundFile(path, "w", rate, channels, "PCM_16") as file:
        for start in range(0, seconds * rate, len(minute)):
            file.write(minute[: seconds * rate - start])
    return path


def measure(method, path):
    """Seconds and peak memory, which reads no lower than this script's own, as text."""
    out, began = path.parent / "out", time.perf_counter()
    command = [sys.executable, "-m", "workbench", "run", method, path, "--out", out]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    shutil.rmtree(out, ignore_errors=True)
    return "refused" if status else f"{seconds:.1f} s, {usage.ru_maxrss / 1e6:.2f} GB"


def table(*shapes):
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_damaged(Path(folder, f"{n}.wav"), *each) for n, each in enumerate(shapes)]
        report("seconds, rate, channels", " | ".join(map(str, shapes)))
        for method in METHODS:
            report(f"`{method.name}`", " | ".join(measure(method.name, path) for path in paths))


def short():
    table((5, 96000, 3), (600, 22050, 2))


def hour():
    table((3600, 48000, 2))


if __name__ == "__main__":
    run_sections(short, hour)
