"""Live mode in the real window with its views running. Start it under tests/virtual-desktop.

What the microphone is fed and what the speakers play are both recorded from the sound server, so
the delay and the breaks are measured from outside the program.
"""

import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile
from PySide6.QtCore import QEventLoop, QTimer
from scipy.signal import correlate

from tests.benchmarks.report import report
from tests.scenes import decibels
from tests.speech_scenes import voice_and_birds
from workbench.gui.app.application import create_application
from workbench.gui.app.window import Window
from workbench.gui.denoising.controls import ListenTo
from workbench.gui.denoising.live_window import LiveWindow

RATE = 48000
_PIECE = RATE // 2


def _wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def _running(stack, command, **options):
    process = stack.enter_context(subprocess.Popen(command, **options))
    stack.callback(process.terminate)


def _go_live(window, buffer):
    window.context.commands["file.live"].trigger()
    live = window.findChild(LiveWindow)
    live.panel.start.click()
    while not live.controller.running:
        _wait(0.2)
    live.panel.learn.click()
    while not live.controller.engine.cleaner.has_noise_model:
        _wait(0.2)
    live.stage.listen_to(ListenTo.INPUT)  # all the work is still done, and the output is known
    live.panel.buffer.setCurrentText(buffer)
    live.panel.monitor.click()
    _wait(6)
    return live


def _record(stack, folder, seconds):
    """Both ends, and the moment at which each began."""
    paths = [folder / name for name in ("microphone_feed", "speakers")]
    for path in paths:
        command = f"parec -d {path.name}.monitor --latency-msec=10 --format=float32le --rate={RATE}"
        file = stack.enter_context(path.open("wb"))
        _running(stack, [*command.split(), "--channels=1"], stdout=file)
    starts = []
    for _ in range(200):
        _wait(0.013)
        starts.append([time.monotonic() - path.stat().st_size / 4 / RATE for path in paths])
    _wait(seconds)
    return [np.fromfile(path, np.float32) for path in paths], np.min(starts[50:], axis=0)


def measure(seconds, buffer):
    voice, birds, _ = voice_and_birds(rate=RATE)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["WORKBENCH_HOME"] = str(folder)
        length = (seconds + 60) * RATE
        hiss = 0.01 * np.random.default_rng(0).standard_normal(length, np.float32)
        soundfile.write(folder / "room.wav", np.resize(voice + birds, length) + hiss, RATE)
        create_application()
        window = Window()
        window.showMaximized()
        stack.callback(window.shut_down)
        _running(stack, ["paplay", "-d", "microphone_feed", folder / "room.wav"])
        live = _go_live(window, buffer)
        before, began = live.controller.engine.dropouts, time.process_time()
        (fed, played), starts = _record(stack, folder, seconds)
        busy = (time.process_time() - began) / (len(played) / RATE)
        shown, counted = live.controller.engine.delay, live.controller.engine.dropouts - before

    delays, breaks = [], 0
    for at in range(RATE, min(len(fed), len(played)) - RATE, _PIECE):
        piece, around = played[at : at + _PIECE], fed[at - RATE : at + RATE]
        lag = correlate(np.diff(around), np.diff(piece), "valid").argmax()
        if decibels(piece - around[lag : lag + _PIECE], around[lag : lag + _PIECE]) > -60:
            breaks += 1
        else:
            delays.append(1000 * (1 - lag / RATE + starts[1] - starts[0]))
    low, middle, high = np.percentile(delays, (0, 50, 100))
    figures = f"{middle:.0f} ms ({low:.0f} to {high:.0f}); the window says {1000 * shown:.0f}"
    report(f"microphone to speaker, {buffer.lower()}", figures, "150 ms, steady")
    report(
        f"half seconds with a break, in {seconds} s", f"{breaks}; the window says {counted}", "0"
    )
    report("share of a core, with the views", f"{100 * busy:.0f} %")
