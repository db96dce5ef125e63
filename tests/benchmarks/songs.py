"""The quality and speed of `song`: python -m tests.benchmarks.songs [quality] [speed]"""

import resource
import sys
import time
from collections import defaultdict

import numpy as np
import soundfile

import workbench
from tests.corpus import CORPUS, music
from tests.scenes import decibels
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.methods.method import Job
from workbench.methods.song.song import SONG


def quality():
    """Each song is also split without its vocals, to see how silent that stem stays."""
    for folder in (CORPUS / "songs" / "vocals", CORPUS / "songs" / "bands"):
        scores = defaultdict(list)
        for song in sorted(path for path in folder.iterdir() if path.is_dir()):
            truth = {}
            for path in sorted(song.iterdir()):
                truth[path.stem], rate = soundfile.read(path, dtype="float32", always_2d=True)
            for name, stem in workbench.separate(sum(truth.values()), rate, "song").items():
                if name in truth:
                    scores[f"SDR of {name}"].append(-decibels(truth[name] - stem, truth[name]))
            backing = sum(audio for name, audio in truth.items() if name != "vocals")
            vocals = workbench.separate(backing, rate, "song")["vocals"]
            scores["backing over its vocals stem"].append(min(-decibels(vocals, backing), 60))
        for name, values in scores.items():
            figures = f"mean {np.mean(values):.2f}, median {np.median(values):.1f}"
            print(
                f"{folder.name}, {len(values)} songs: {name}: {figures}, lowest {min(values):.1f}"
            )


def speed():
    audio = music(180)
    began = time.perf_counter()
    result = finish(SONG.solve(Job(ArraySignal(audio, 44100), SONG.parameters()))).result
    result.render(np.eye(4), 60 * 44100, 60 * 44100 + result.block // 2)
    print(f"until the first sound: {time.perf_counter() - began:.2f} s")
    began, cpu = time.perf_counter(), time.process_time()
    workbench.separate(audio, 44100, "song")
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"3 min of stereo: {seconds:.1f} s, {cpu:.1f} CPU s, {peak:.2f} GB")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("quality", "speed"):
        {"quality": quality, "speed": speed}[part]()
