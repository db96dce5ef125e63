"""Comparing by ear: accuracy on recorded music, and the window with its sound recorded.

uv run python -m tests.benchmarks.listening [accuracy] [speed] [commands] [switching] [first_sound]
"""

import itertools
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyloudnorm
from PySide6.QtTest import QTest

from tests import corpus
from tests.benchmarks.report import best_times, report, run_sections
from tests.benchmarks.window import seconds_until, window
from tests.e2e.desktop import RATE, Speakers, on_desktop, wait
from tests.e2e.switches import DIP, explain
from tests.listening.material import items_in, panel
from tests.scenes import recording_of, with_step, write
from workbench.core.comparing.loudness import measure_loudness
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.document.state import SessionState
from workbench.listening.entries import Entry
from workbench.listening.lineup import line_up
from workbench.listening.ratings import write_csv
from workbench.listening.statistics import analyse


def lufs(samples, rate=RATE):
    """Over whole blocks: pyloudnorm would pad the last one."""
    whole = samples[: len(samples) // (rate // 10) * (rate // 10)].astype(float)
    return pyloudnorm.Meter(rate, filter_class="DeMan").integrated_loudness(whole)


def lined(*arrays):
    return finish(line_up([Entry("", ArraySignal(samples, RATE)) for samples in arrays]))


def accuracy():
    rng, kinds = np.random.default_rng(0), ("stems/*", "solo", "speech", "noise", "drums/loops")
    paths = sorted(path for kind in kinds for path in corpus.CORPUS.glob(f"{kind}/*.flac"))
    clips = [corpus.read(p.relative_to(corpus.CORPUS).with_suffix(""), RATE) for p in paths]
    clips = [clip[: 8 * RATE] for clip in clips]
    exact, found, moved, gaps = 0, 0, 0, []
    for clip, stranger in zip(clips, clips[1:] + clips[:1], strict=True):
        lag, other = (
            int(rng.integers(-20_000, 40_000)),
            np.resize(stranger[:, 0], len(clip))[:, None],
        )
        noisy = clip + other * (clip.std() / other.std())
        late = [np.pad(x, ((max(lag, 0), 0), (0, 0)))[max(-lag, 0) :] for x in (0.3 * clip, noisy)]
        lineup = lined(clip, *late, other)
        lags = [stimulus.lag for stimulus in lineup.stimuli]
        exact, found, moved = (
            exact + (lags[1] == lag),
            found + (lags[2] == lag),
            moved + bool(lags[3]),
        )
        gaps.append(np.ptp([lufs(signal.read(0, signal.frames)) for signal in lineup.signals]))
    report("delayed copies aligned exactly", f"{exact} of {len(clips)}", "all")
    report("the same under another recording at 0 dB", f"{found} of {len(clips)}")
    report("unrelated recordings moved", f"{moved} of {len(clips)}")
    report("largest gap in loudness, by pyloudnorm", f"{max(gaps):.3f} LU", "0.1 LU")


def speed():
    music = corpus.song("francium")[: 12 * RATE]
    ours, theirs = best_times(
        lambda: finish(measure_loudness(ArraySignal(music, RATE))), lambda: lufs(music)
    )
    report("loudness of 12 s; pyloudnorm", f"{1000 * ours:.0f} ms; {1000 * theirs:.0f} ms")
    copies = [np.pad(music, ((100 * n, 0), (0, 0))) for n in range(12)]
    report(
        "aligning and matching 12 files of 12 s", f"{best_times(lambda: lined(*copies))[0]:.2f} s"
    )
    for count in (10, 20):
        seconds = best_times(lambda count=count: finish(analyse(panel(count, 10))), rounds=1)[0]
        report(f"statistics of {count} listeners, 10 items, 5 conditions", f"{seconds:.2f} s")


def commands():
    def cpu_seconds(words):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = sys.executable, "-m", "workbench", *words.split()
        subprocess.run(command, cwd=home, check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    home = Path(os.environ["WORKBENCH_HOME"])
    items_in(home / "items", ["a"], 44100, 3)
    for count in (20, 200, 2000):
        write_csv(home / f"{count}.csv", panel(count, 10))
    for words in (
        "test build items --out t --overwrite",
        "score --reference items/a/reference.wav --estimate items/a/fair.wav",
        *(f"test report {count}.csv" for count in (20, 200, 2000)),
    ):
        report(words, f"{min(cpu_seconds(words) for _ in range(2)):.1f} s of CPU")


def switching():
    home, stems = Path(os.environ["WORKBENCH_HOME"]), ("drums", "synth")
    mix = corpus.song("francium")[: 4 * RATE]
    versions = [mix, *(0.3 * mix + corpus.read(f"stems/francium/{s}")[: 4 * RATE] for s in stems)]
    paths = [
        write(home / f"{n}.wav", np.pad(v, ((99 * n, 0), (0, 0))), RATE)
        for n, v in enumerate(versions)
    ]
    with window() as context:
        page = context.workspaces.open("Compare")
        page.take_dropped(paths)
        seconds_until(lambda: page.model.lineup and page.lineup.spectrograms.is_rendered)
        speakers, pressed, tracks = Speakers(), [], [0, 0, 1, 1, 2, 2, 0, 2, 1] * 3 + [0]
        for index, track in enumerate(tracks):
            pressed.append(speakers.frames)
            QTest.keyClick(context.window, str(track + 1))
            wait(0.4 if index else 1.5)
        QTest.keyClick(context.window, " ")
        wait(0.3)
        middles, error = explain(speakers.stop(), page.model.signals, tracks)
    report(f"{len(middles)} switches: largest error against the ideal sound", f"{error:.0e}", "0")
    delays = 1000 * (middles + DIP - pressed[1:]) / RATE
    same = np.array([a == b for a, b in itertools.pairwise(tracks)])
    for words, own in (("to another", delays[~same]), ("to itself", delays[same])):
        figures = f"{np.median(own):.0f} ms; {own.max():.0f} ms"
        report(f"key to full level, {words}: median; worst", figures, "150 ms")


def first_sound():
    with window() as context:
        recording, state = recording_of(corpus.song("francium")[: 12 * RATE], RATE), SessionState()
        for seed in range(12):
            state = state.adding(with_step(recording, seed=seed, iterations=10))
        context.app.edit("Alternatives", state)
        wait(1)
        speakers = Speakers()
        asked = speakers.frames
        context.commands["compare.alternatives"].trigger()
        page = context.workspaces.open("Compare")
        seconds_until(lambda: page.model.lineup)
        QTest.keyClick(context.window, "2")
        seconds_until(lambda: page.lineup.spectrograms.is_rendered)
        drawn = speakers.frames
        wait(0.5)
        heard = np.flatnonzero(speakers.stop().any(axis=1))[0]
    report("12 alternatives of 12 s: Compare to sound", f"{(heard - asked) / RATE:.2f} s", "2 s")
    report("and to all 13 spectrograms", f"{(drawn - asked) / RATE:.2f} s")


if __name__ == "__main__":
    if "VD_DIR" in os.environ:
        with tempfile.TemporaryDirectory() as os.environ["WORKBENCH_HOME"]:
            run_sections(first_sound, switching, accuracy, speed, commands)
    else:
        command = sys.executable, "-m", "tests.benchmarks.listening", *sys.argv[1:]
        sys.exit(on_desktop(*command).returncode)
