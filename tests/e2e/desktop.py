"""A real pointer, keyboard and sound card. For use inside tests/virtual-desktop."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from scipy.signal import correlate

RATE = 44100
ROOT = Path(__file__).parents[2]


def on_desktop(*command, screen="1280x800", **options):
    """Run a command on a private desktop whose sound card passes 44.1 kHz bit for bit."""
    settings = {"VD_RATE": str(RATE), "VD_SCREEN": screen}
    wrapped = [ROOT / "tests/virtual-desktop", *command]
    return subprocess.run(wrapped, cwd=ROOT, env=os.environ | settings, **options)


def wait(seconds):
    """Let the window run. QTest.qWait would keep other Python threads from running."""
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def xdotool(*arguments):
    process = subprocess.Popen(["xdotool", *map(str, arguments)])
    while process.poll() is None:
        wait(0.01)
    wait(0.05)


def pointer_at(widget, point=None):
    place = widget.mapToGlobal(point or widget.rect().center())
    return "mousemove", place.x(), place.y()


def click(widget, point=None):
    xdotool(*pointer_at(widget, point), "click", 1)


def drag(source, point, target, end=None):
    (_, x0, y0), (_, x1, y1) = pointer_at(source, point), pointer_at(target, end)
    path = [
        ("mousemove", x0 + (x1 - x0) * n // 6, y0 + (y1 - y0) * n // 6, "sleep", 0.04)
        for n in range(1, 7)
    ]
    xdotool("mousemove", x0, y0, "mousedown", 1, *sum(path, ()), "sleep", 0.1, "mouseup", 1)


class Speakers:
    """Records what is played."""

    def __init__(self):
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        options = f"--latency-msec=10 --format=float32le --rate={RATE} --channels=2 --raw"
        command = ["parecord", "-d", "speakers.monitor", *options.split()]
        self._recorder = subprocess.Popen(command, stdout=self._file)
        deadline = time.monotonic() + 10
        while not self.frames and time.monotonic() < deadline:
            wait(0.02)

    @property
    def frames(self):
        """How much has been heard so far."""
        return os.fstat(self._file.fileno()).st_size // 8

    def stop(self):
        self._recorder.terminate()
        self._recorder.wait()
        with self._file as file:
            file.seek(0)
            return np.frombuffer(file.read(self.frames * 8), np.float32).reshape(-1, 2)


def identify(heard, candidates, block=256):
    """Which candidate each block of the recording is, if playback began at their start.

    Returns the frame at which it began, and for each block a name: "fade" for a blend of two
    candidates, and "wrong" for anything else, such as a gap or a jump.
    """
    first = next(iter(candidates.values()))[: RATE // 4, 0]
    sounding = np.flatnonzero(heard.any(axis=1))
    lead = max(sounding[0] - RATE // 4, 0)
    began = lead + int(correlate(heard[lead : sounding[0] + RATE // 2, 0], first, "valid").argmax())
    names, last, stack = [], 0, np.array(list(candidates.values()))
    for start in range(0, min(sounding[-1] - began - 4 * block, stack.shape[1] - block), block):
        played, options = heard[began + start :][:block], stack[:, start : start + block]
        errors = np.abs(options - played).max(axis=(1, 2))
        between = (options.min(axis=0) - 1e-5 <= played) & (played <= options.max(axis=0) + 1e-5)
        # Two candidates are the same while the sound in which they differ is silent.
        matches = errors < 1e-5
        if matches.any() and not matches[last]:
            last = errors.argmin()
        exact = list(candidates)[last] if matches[last] else None
        names.append(exact or ("fade" if between.all() and played.any() else "wrong"))
    return began, names
