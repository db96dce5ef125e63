"""Every method at its defaults, through each interface and at each length.

    uv run python -m tests.benchmarks.methods [short] [interfaces] [hour] [hour_in_window]

The audio is music with a clipped peak, a click and a dropout in every minute. For `extend-band` it
ends at a quarter of the rate instead. WORKBENCH_METHODS can name a few methods.
"""

import json
import logging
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
from tests.benchmarks.report import best_times, report, run_sections
from tests.e2e.desktop import on_desktop
from workbench import separate
from workbench.methods import METHODS

logging.disable()  # the methods' notes

NAMES = os.environ.get("WORKBENCH_METHODS", "").split() or [
    m.name for m in METHODS if not m.is_outside and m.name not in ("stems", "debleed")
]


def write_damaged(path, seconds, rate, channels, dull=False):
    minute = soxr.resample(corpus.music(160)[25 * 44100 :], 44100, rate)[: 60 * rate]
    minute = 0.5 * minute / np.abs(minute).max()
    minute = np.column_stack([minute, np.roll(minute, 7 * rate, axis=0)])[:, :channels]
    if dull:
        minute = soxr.resample(soxr.resample(minute, 2, 1), 1, 2)
    else:
        loud = slice(2 * rate, 2 * rate + rate // 20)
        minute[loud] = np.clip(minute[loud] * 0.9 / np.abs(minute[loud]).max(axis=0), -0.6, 0.6)
        minute[3 * rate : 3 * rate + 8] += 0.05 * np.cos(np.arange(8) * 2)[:, None]
        minute[4 * rate : 4 * rate + rate // 100] = 0
    with soundfile.SoundFile(path, "w", rate, channels, "PCM_16") as file:
        for start in range(0, seconds * rate, len(minute)):
            file.write(minute[: seconds * rate - start])
    return path


def by_command(method, path):
    """Seconds from start-up to saved session, and the peak memory in GB."""
    out, began = path.parent / "out", time.perf_counter()
    command = [sys.executable, "-m", "workbench", "run", method, path, "--out", out]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    shutil.rmtree(out, ignore_errors=True)
    return np.nan if status else seconds, usage.ru_maxrss / 1e6


def by_call(method, path):
    samples, rate = soundfile.read(path, dtype="float32")
    return best_times(lambda: separate(samples, rate, method), rounds=2)[0]


def by_window(method, path):
    command = sys.executable, "-m", "tests.benchmarks.method_in_window", method, path
    ended = on_desktop(*command, screen="1920x1080", stdout=subprocess.PIPE, check=True)
    return json.loads(ended.stdout)


def table(heading, row, *shapes):
    """`shapes` are (seconds, rate, channels), and `row` gets a method and their files."""
    report("method", heading)
    with tempfile.TemporaryDirectory() as folder:
        for method in NAMES:
            dull = method == "extend-band"
            paths = [Path(folder, f"{number}{dull}.wav") for number in range(len(shapes))]
            for path, shape in zip(paths, shapes, strict=True):
                if not path.exists():
                    write_damaged(path, *shape, dull)
            report(f"`{method}`", " | ".join(row(method, *paths)))


def short():
    def row(method, *paths):
        return [f"{min(by_command(method, path)[0] for _ in 'ab'):.1f} s" for path in paths]

    shapes = (5, 96000, 3), (5, 44100, 2), (600, 22050, 2), (600, 44100, 1)
    table(" | ".join(map(str, shapes)), row, *shapes)


def interfaces():
    def row(method, path):
        window = by_window(method, path)
        times = by_command(method, path)[0], by_call(method, path), window["run"]
        return [*(f"{each:.1f} s" for each in times), f"{window['stall']:.0f} ms"]

    table("command | `separate` | Run in the window | its longest stall", row, (180, 44100, 2))


def hour():
    def row(method, tenth, whole):
        short, (long, memory) = by_command(method, tenth)[0], by_command(method, whole)
        return f"{long:.0f} s", f"{long / short:.1f}", f"{memory:.2f} GB"

    table("an hour | times 6 min | memory", row, (360, 48000, 2), (3600, 48000, 2))


def hour_in_window():
    layout = "{picture:.1f} s|{run:.0f} s|{stall:.0f} ms|{frame}|{export:.0f} s|{memory:.2f} GB"
    heading = "first picture | Run | longest stall | a frame | export | memory"
    table(heading, lambda *job: layout.format(**by_window(*job)).split("|"), (3600, 48000, 2))


if __name__ == "__main__":
    run_sections(short, interfaces, hour, hour_in_window)
