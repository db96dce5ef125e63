"""The repairs against ffmpeg's filters, which must be on the PATH.

    python -m tests.benchmarks.repairs [declip] [declick] [holes] [band] [hour] [table] [best] [omp]

Without arguments it runs the first five. `table` and `best` are the declipping survey's seven
levels at the default and the best quality; `best` takes some minutes. `omp` is constrained OMP at
the two lightest levels. Times are CPU time.
"""

import csv
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

from tests import corpus
from tests.benchmarks import damage
from tests.benchmarks.damage import repaired
from tests.benchmarks.report import report
from tests.scenes import recording_of, result_of, with_step
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.document.io.opening import open_recording
from workbench.methods.hints import Example

RATE = 44100


def folder(name, seconds=None, rate=RATE):
    paths = sorted(corpus.CORPUS.glob(f"{name}/*.flac"))
    return [corpus.read(f"{name}/{p.stem}", mono=True)[: seconds and seconds * rate] for p in paths]


def mixes():
    """Six seconds of each song, stereo."""
    songs = (corpus.song(path.name) for path in sorted(corpus.CORPUS.glob("stems/*")))
    return [song[max(len(song) - 12 * RATE, 0) :][: 6 * RATE] for song in songs]


def ffmpeg(effect, samples, rate):
    channels = samples.size // len(samples)
    command = f"ffmpeg -v error -f f32le -ar {rate} -ac {channels} -i - -af {effect} -f f32le -"
    output = subprocess.run(
        command.split(), input=samples.tobytes(), capture_output=True, check=True
    )
    return np.frombuffer(output.stdout, np.float32).reshape(samples.shape)


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def through(repair, inputs, rate, effect, **settings):
    """The outputs of `repaired` or `ffmpeg`, and their speed in times real time."""
    if repair is repaired:
        repaired(effect, inputs[0][: 2 * rate], rate, **settings)  # loads the kernels
    began = cpu_seconds()
    outputs = [repair(effect, samples, rate, **settings) for samples in inputs]
    return outputs, sum(map(len, inputs)) / rate / (cpu_seconds() - began)


def declip_gain(clips, level, rate, repair, effect, **settings):
    inputs = [damage.clipped(clean, level) for clean in clips]
    outputs, speed = through(repair, inputs, rate, effect, **settings)
    return np.mean(list(map(damage.gain_on_clipped, clips, inputs, outputs))), speed


def declip():
    stereo = mixes()
    for name, clips, rate in (
        ("solo", folder("solo"), RATE),
        ("speech", folder("speech", 15, 16000), 16000),
        ("mixes", stereo, RATE),
        ("mixes in mono", [mix.mean(axis=1) for mix in stereo], RATE),
    ):
        rivals = {"adeclip": declip_gain(clips, 20, rate, ffmpeg, "adeclip=m=s")}
        for quality in ("fast", "default"):
            rivals[quality] = declip_gain(clips, 20, rate, repaired, "declip", quality=quality)
        figures = (f"{who} {gain:.1f} dB at {speed:.0f}x" for who, (gain, speed) in rivals.items())
        target = "fast 6 dB better, 2x as fast" if name == "solo" else "default 6 dB better"
        report(f"declip at 20 dB, {name}", ", ".join(figures), target)


def published(method):
    """The survey's mean gain at each input level."""
    with (corpus.CORPUS / "solo" / "published_results.csv").open() as file:
        return {int(row[1]): float(row[2]) for row in csv.reader(file) if row[0] == method}


def table(quality="default", rival="A-SPADE"):
    clips, gains, seconds = folder("solo"), [], []
    for level, theirs in published(rival).items():
        gain, speed = declip_gain(clips, level, RATE, repaired, "declip", quality=quality)
        report(f"{quality}, {level} dB", f"{gain:.2f} dB at {speed:.1f}x", f"{rival} {theirs}")
        gains.append(gain)
        seconds.append(1 / speed)
    measured = f"{np.mean(gains):.2f} dB at {1 / np.mean(seconds):.1f}x"
    report(f"{quality}, mean", measured, "18.2 dB" if quality == "best" else "16.3 dB at 10x")


def best():
    table("best", "SS PEW")


def omp():
    for level in (15, 20):
        gain, speed = declip_gain(folder("solo"), level, RATE, repaired, "declip", model="omp")
        theirs = published("C-OMP")[level]
        report(f"constrained OMP, {level} dB", f"{gain:.2f} dB at {speed:.1f}x", f"C-OMP {theirs}")


def declick():
    for name, clips, rate in (
        ("solo", folder("solo"), RATE),
        ("speech", folder("speech", 30, 16000), 16000),
        ("mixes", [mix.mean(axis=1) for mix in mixes()], RATE),
        ("drum loops", folder("drums/loops"), RATE),
    ):
        inputs = [damage.clicked(clean, rate, 100 + seed) for seed, clean in enumerate(clips)]
        for repair, effect in ((ffmpeg, "adeclick=m=s"), (repaired, "declick")):
            outputs, speed = through(repair, inputs, rate, effect)
            gain = np.mean(list(map(damage.sdr, clips, outputs)))
            beside = [
                np.mean((z != y)[x == y]) for x, y, z in zip(clips, inputs, outputs, strict=True)
            ]
            clean = [np.mean(repair(effect, x, rate) != x) for x in clips]
            changed = f"{np.mean(beside):.3%} beside clicks, {np.mean(clean):.3%} of clean audio"
            target = "6 dB better, 2x as fast, 0.1%" if repair is repaired else ""
            report(f"{effect}, {name}", f"{gain:.1f} dB at {speed:.0f}x; changes {changed}", target)


def holes():
    clips = folder("solo")
    for milliseconds, target in ((10, 21), (20, 17), (40, 13.5)):
        length = RATE * milliseconds // 1000
        places = [(x, int(at * len(x))) for x in clips for at in (0.25, 0.45, 0.65)]
        wholes = [x[at - RATE // 2 : at + RATE // 2] for x, at in places]
        hole = slice(RATE // 2, RATE // 2 + length)
        inputs = [x.copy() for x in wholes]
        for x in inputs:
            x[hole] = 0
        outputs, speed = through(repaired, inputs, RATE, "fill-gaps")
        gain = np.mean([damage.sdr(x[hole], z[hole]) for x, z in zip(wholes, outputs, strict=True)])
        measured = f"{gain:.1f} dB in {1000 / speed:.0f} ms, found unaided"
        report(f"holes of {milliseconds} ms", measured, f"{target} dB in 50 ms")


def band():
    """Each excerpt's first half is cut, and its second half is the example."""
    for name, clips in (("solo", folder("solo")), ("mixes", [m.mean(axis=1) for m in mixes()])):
        halves = [np.array_split(clean, 2) for clean in clips]
        for cutoff in (4000, 8000):
            distances, seconds = [], 0
            for clean, example in halves:
                cut = damage.low_passed(clean, RATE, cutoff)
                hints = [Example(0, "example", ArraySignal(example, RATE))]
                outputs = [cut, ffmpeg(f"aexciter=freq={cutoff}", cut, RATE)]
                outputs.append(repaired("extend-band", cut, RATE))
                began = cpu_seconds()
                outputs.append(repaired("extend-band", cut, RATE, hints))
                seconds += cpu_seconds() - began
                distances.append([damage.band_distance(clean, z, RATE, cutoff) for z in outputs])
            words = "cut {:.1f}, aexciter {:.1f}, alone {:.1f}, with an example {:.1f} dB"
            speed = sum(len(clean) for clean, _ in halves) / RATE / seconds
            measured = f"{words.format(*np.mean(distances, axis=0))} at {speed:.0f}x"
            report(f"band above {cutoff} Hz, {name}", measured, "falling; 20x")


def hour():
    """Sixty minutes at 48 kHz in stereo, with a clipped peak every six."""
    minute = corpus.music(70)[: 60 * 48000]
    minute *= 0.4 / np.abs(minute).max()

    def with_a_peak(second):
        loud = minute.copy()
        peak = second * 48000 + 100 + loud[second * 48000 + 100 :][:40000].max(axis=1).argmax()
        loud[peak - 50 : peak + 50] *= 1 + (0.9 / loud[peak].max() - 1) * np.hanning(100)[:, None]
        return loud.clip(-0.5, 0.5)

    for method in ("declip", "declick"):  # loads the kernels
        with_step(recording_of(with_a_peak(0)[:48000], 48000), method)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "hour.wav"
        with soundfile.SoundFile(path, "w", 48000, 2, "PCM_16") as file:
            for index in range(60):
                file.write(with_a_peak(index) if index % 6 == 0 else minute)
        began = cpu_seconds()
        recording = finish(open_recording(path))
        report("opening an hour of 16-bit WAV", f"{cpu_seconds() - began:.1f} s")
    for method in ("declip", "declick", "fill-gaps"):
        began = cpu_seconds()
        count = len(result_of(with_step(recording, method)).repairs)
        report(f"{method} on it", f"{cpu_seconds() - began:.1f} s for {count} repairs")
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    report("peak memory", f"{peak_bytes / 1e9:.2f} GB", "1.5 GB")


if __name__ == "__main__":
    for section in sys.argv[1:] or ("declip", "declick", "holes", "band", "hour"):
        {f.__name__: f for f in (declip, declick, holes, band, hour, table, best, omp)}[section]()
