"""Kill a program at random moments of fitting, exporting and saving, and check what it leaves.

python -m tests.document.kills FOLDER COUNT
"""

import os
import random
import signal
import sys
import time
from itertools import count
from pathlib import Path

import soundfile

from tests.scenes import decibels, stems_of, tones, with_step, write
from workbench.core.steps import finish
from workbench.document.io.export import Export
from workbench.document.io.opening import open_recording
from workbench.document.session.autosave import Autosave
from workbench.document.session.file import open_session, save_session
from workbench.document.state import SessionState


def work_once(folder, autosave, seed):
    recording = finish(open_recording(folder / "take.wav"))
    version = with_step(recording, components=3, iterations=4, seed=seed)
    finish(Export(version, folder).steps())
    state = SessionState().adding(version)
    finish(save_session(state, folder / "take.workbench", embed=seed % 2 == 0))
    finish(autosave.save(state, None))


def check(folder, samples):
    for path in (folder / "take.workbench", *(m.parent for m in folder.glob("*/manifest.json"))):
        stems = stems_of(finish(open_session(path)).state.shown)
        assert decibels(stems.sum(axis=0) - samples, samples) < -100
    for path in folder.glob("*.wav"):
        assert len(soundfile.read(path)[0]) == len(samples), path


def main(folder, kills):
    samples = tones(6).sum(axis=0)
    write(folder / "take.wav", samples)
    for turn in range(2):  # the second round is timed, without the imports
        began = time.perf_counter()
        work_once(folder, Autosave(folder / f"autosave{turn}"), 0)
    round_seconds, moments = time.perf_counter() - began, random.Random(0)
    for kill in range(kills):
        autosave = Autosave(folder / "killed")
        autosave.discard()
        if (child := os.fork()) == 0:
            for seed in count(kill):
                work_once(folder, autosave, seed)
        time.sleep(moments.uniform(0, 2.5 * round_seconds))
        os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        check(folder, samples)
    print(f"{kills} kills, {len(list(folder.glob('.*.partial')))} hidden drafts")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
