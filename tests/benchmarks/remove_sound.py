"""Quality, speed and memory of `remove-sound`, with one of five unlike occurrences marked.

    python -m tests.benchmarks.remove_sound [speech] [backgrounds] [examples] [loose]
                                            [speed] [hour] [development]

Its constants were tuned on scenes like those of `development`. The other sections use readers,
music and sounds that neither this tuning nor the speech network has met.
"""

import resource
import time

import numpy as np
import soxr

from tests.benchmarks.recurring_sounds import (
    RATE,
    SECONDS,
    at_level,
    clips,
    load,
    loose_scene_of,
    pieces_of,
    scene_of,
)
from tests.benchmarks.report import report, run_sections
from tests.corpus import CORPUS
from tests.scenes import recording_of, whole, with_step
from workbench.audio.cache import allocate
from workbench.core.signal import Signal
from workbench.core.steps import finish
from workbench.core.threads import spans
from workbench.methods.hints import Example, Mark
from workbench.methods.method import Job
from workbench.methods.repair.family import REMOVED
from workbench.methods.repair.remove_sound import REMOVE_SOUND


def _restored(samples, hint):
    version = with_step(recording_of(samples, RATE), "remove-sound", hints=(hint,))
    return whole(version.stem(version.steps[0].source))[:, 0]


def _measure(title, scenes, target="", margin=0):
    rows = []
    for scene in scenes:
        mark = Mark(REMOVED, *(scene.spans[0] / RATE + [-margin, margin]).tolist())
        rows.append(scene.scores(_restored(scene.mix, mark)))
        report(f"  {scene.name}", "{:+.1f} dB; {:.1%} touched; {} of 5".format(*rows[-1]))
    gain, touched, count = np.mean(rows, axis=0)
    report(title, f"{gain:+.1f} dB; {touched:.1%} touched; {count / 5:.0%} found", target)


def _readers():
    return [load(path) for path in sorted(CORPUS.glob("speech/*.flac"))]


def speech():
    others = [(name, load(f"noise/{name}.flac")) for name in ("birds", "keyboard", "jungle")]
    readers = _readers()
    for title, sounds in (("ESC-10, fold 5", clips("5", 2)), ("birds, keys, insects", others)):
        scenes = (scene_of(name, readers[n % 6], x, n) for n, (name, x) in enumerate(sounds))
        _measure(f"speech with {title}", scenes, "+7 dB; 3%")


def backgrounds():
    songs = [sum(map(load, CORPUS.glob(f"stems/{name}/*"))) for name in ("lithium", "chaos_god")]
    solos = np.concatenate([at_level(load(p)) for p in sorted(CORPUS.glob("solo/*.flac"))[4:]])
    wanted = [*songs, solos, *(load(f"noise/{name}.flac") for name in ("ocean", "forest", "frogs"))]
    pairs = enumerate(zip(wanted, clips("5", 1), strict=True))
    _measure("music or ambience", (scene_of(name, bed, x, n) for n, (bed, (name, x)) in pairs))


def examples():
    """Nothing is marked. The example is the first occurrence, alone."""
    readers, gains, is_same = _readers(), [], []
    for n, (name, x) in enumerate(clips("5", 2)):
        scene = scene_of(name, readers[n % 6], x, n)
        example = Example(REMOVED, name, recording_of(pieces_of(x)[0], RATE))
        gains.append(scene.scores(_restored(scene.mix, example))[0])
        is_same.append(np.array_equal(_restored(scene.wanted, example), scene.wanted))
        report(f"  {name}", f"{gains[-1]:+.1f} dB; without it, unchanged: {is_same[-1]}")
    report("speech with the sound, from an example", f"{np.mean(gains):+.1f} dB")
    report("speech without it, bit for bit", f"{sum(is_same)} of {len(is_same)}", "all")


def loose():
    readers = _readers()
    sounds = [
        clip for clip in clips("5", 2) if clip[0] in ("dog_bark", "baby_cry", "person_sneeze")
    ]
    scenes = (loose_scene_of(name, readers[n], x, n) for n, (name, x) in enumerate(sounds))
    _measure("marked loosely over the loudest speech", scenes, "none under 0 dB", margin=0.35)


def development():
    paths = sorted(CORPUS.glob("training/speech/*.ogg"))

    def readers(n):
        return np.concatenate([at_level(load(path)) for path in paths[3 * n : 3 * n + 3]])

    sounds = (clip for fold in "234" for clip in clips(fold, 1))
    _measure("development", (scene_of(k, readers(n), x, n) for n, (k, x) in enumerate(sounds)))


class _Looped(Signal):
    def __init__(self, samples, rate, seconds):
        self._samples, self.rate = samples, rate
        self.channels, self.frames = samples.shape[1], seconds * rate

    def _read(self, start, stop):
        return self._samples.take(np.arange(start, stop), axis=0, mode="wrap")


def _timed(seconds):
    """48 kHz stereo, with five occurrences in every 24 s. Fitting and then rendering all of it."""
    scene = scene_of("", _readers()[0], next(clips("5", 1))[1], 0)
    samples = soxr.resample(np.outer(scene.mix, [1, 0.7]).astype(np.float32), RATE, 48000)
    marks = (Mark(REMOVED, *(scene.spans[0] / RATE).tolist()),)
    for length in (SECONDS, seconds):  # the first loads the network
        signal, began = _Looped(samples, 48000, length), time.process_time()
        job = Job(signal, REMOVE_SOUND.parameters(), hints=marks, allocate=allocate)
        result = finish(REMOVE_SOUND.solve(job)).result
        for span in spans(0, signal.frames, result.block):
            result.render(np.eye(2), *span)
    report(f"{seconds} s, on one core", f"{seconds / (time.process_time() - began):.0f}x", "40x")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    report("peak memory of the process", f"{peak:.2f} GB", "1.5 GB for an hour")


def speed():
    _timed(600)


def hour():
    _timed(3600)


if __name__ == "__main__":
    run_sections(speech, backgrounds, examples, loose, speed, hour, development)
