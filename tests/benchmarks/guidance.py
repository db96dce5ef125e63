"""Guided, convolutive and group-sparse factorization against their targets.

    python -m tests.benchmarks.guidance [songs development hints groups patches speed peer memory]

`peer` needs torchnmf: `uv run --with torchnmf --with torch python -m tests.benchmarks.guidance`.
Quality is in dB with default settings: plain SDR for `songs` and `development`, else mean SI-SDR.
Tune on `development`, never on `songs`.
"""

import resource
import sys
import time
from dataclasses import replace

import numpy as np

from tests.benchmarks import hinted, hinted_songs, mixtures, objects
from tests.benchmarks.report import best_times, report
from tests.corpus import music, read
from tests.scenes import last_step, recording_of, refitted, with_step
from workbench.audio.cache import allocate
from workbench.core.factorization.constraints import Constraints
from workbench.core.factorization.kernel import Beta
from workbench.core.factorization.penalties import GroupSparsity, Reuse
from workbench.core.factorization.tiled_descent import TiledDescent, TiledSpectrogram
from workbench.core.signal import ArraySignal, Signal
from workbench.core.steps import finish
from workbench.core.threads import serial_blas
from workbench.methods import method_named
from workbench.methods.hints import Box, Example, Mark
from workbench.methods.method import Job


def _blind(mixture, method="nmf", **settings):
    return hinted.score(mixture, hinted.solved(mixture, (), method, **settings))


def _gains(sets):
    hinted_songs.report_gains(sets, "nmf")
    hinted_songs.report_gains(sets, "song", ["ten boxes", "a silent mark", "a solo mark"])


def songs():
    _gains(hinted_songs.held_out())


def development():
    _gains(hinted_songs.development())


def hints():
    sets = {"pairs": mixtures.table(mixtures.PAIRS), "others": mixtures.held_out()}

    def given(make, **options):
        return lambda mixture: hinted.guided_score(*make(mixture, **options))

    for what, score, goal in (
        ("no hints", _blind, ""),
        ("paint, 30% of tiles", given(hinted.painted_tiles), 6.5),
        ("ten boxes on plain places", given(hinted.ten_boxes), "no hints + 2"),
        ("ten boxes on mistakes", hinted.corrected, "no hints + 2"),
        ("time marks", given(hinted.time_marks), 6),
        ("solo takes", given(hinted.solo_takes), 10),
        ("solo takes, last source unknown", given(hinted.solo_takes, unknown=1), ""),
    ):
        means = (f"{n} {np.mean([*map(score, each.values())]):.1f}" for n, each in sets.items())
        report(what, ", ".join(means), goal)


def groups():
    for overlap, goal in ((0, 18), (0.33, 8), (0.66, ""), (1, "")):
        means = [
            np.mean([_blind(objects.overlapping(pair, overlap), "group-nmf") for pair in pairs])
            for pairs in (objects.PAIRS, objects.OTHER_PAIRS)
        ]
        report(f"group-nmf, {overlap:.0%} overlap", "{:.1f}, others {:.1f}".format(*means), goal)


def patches():
    def median(mixture):
        count = len(mixture.sources)
        return np.median([_blind(mixture, "nmd", components=count, seed=s) for s in range(3)])

    other_sweeps = median(objects.sweeps(0.2, 300, 6000))
    report("nmd, sweeps", f"{median(objects.sweeps()):.1f}, other {other_sweeps:.1f}", 18)
    others = [median(mixture) for mixture in objects.other_drums()]
    report("nmd, drums", f"{median(objects.drums()):.1f}, others {np.mean(others):.1f}", 12.5)
    for kit, beats in objects.held_out_drums().items():
        report(f"nmd, held-out kit {kit}", f"{np.mean([*map(median, beats)]):.1f}", 12)


def _iterating(v, components, lags, beta, penalties=(), count=10):
    rng = np.random.default_rng(0)
    shapes = (components * lags, len(v)), (components, v.shape[1])
    start = [rng.uniform(0.1, 1, shape).astype(np.float32) for shape in shapes]
    descent = TiledDescent(TiledSpectrogram(v, 1, 1e-6), *start, beta, True, Constraints(penalties))

    def iterate():
        with serial_blas():
            for _ in range(count):
                descent.iterate()

    return iterate


def _noise(bins, frames):
    return np.random.default_rng(0).exponential(size=(bins, frames)).astype(np.float32)


def speed():
    recording, take = recording_of(music(180), 44100), read("stems/francium/vocals")
    hints = {
        "the first box": Box(0, 3, 5, 200, 2000),
        "a further box": Box(1, 100, 101, 50, 200),
        "a further mark": Mark(0, 30, 35, silent=True),
        "a further example of 25 s": Example(0, "take", ArraySignal(take, 44100)),
    }
    for method in ("nmf", "song"):
        version = with_step(recording, method)
        for what, hint in list(hints.items())[: 3 if method == "song" else 4]:
            given = (
                *last_step(version).hints,
                replace(hint, source=version.tracks[hint.source].id),
            )
            began = time.process_time()
            version = refitted(version, hints=given)
            seconds = time.process_time() - began
            report(f"{method}, {what} on 3 min of stereo", f"{seconds:.1f} s of CPU time")
    for bins, frames, components in ((2049, 1292, 10), (257, 626, 10)):
        v, penalty = _noise(bins, frames), GroupSparsity(np.arange(components) % 2, 2, 0.003, 43)
        jobs = (_iterating(v, components, 1, Beta.IS, each) for each in ((), (penalty,)))
        plain, grouped = best_times(*jobs, rounds=9)
        what = f"group-sparse iteration over a plain one, {bins} x {frames}"
        report(what, f"{grouped / plain:.2f}", 1.2)


def peer():
    import torch
    from torchnmf.nmf import NMFD

    v = _noise(1025, 2584)
    model, tensor = NMFD((1, *v.shape), rank=4, T=16), torch.from_numpy(v)[None]
    ours, theirs = best_times(
        _iterating(v, 4, 16, Beta.KL, (Reuse(0.05, 16),), 20),
        lambda: model.fit(tensor, beta=1, tol=-1, max_iter=20),
    )
    times = f"{ours * 50:.1f} ms against {theirs * 50:.1f} ms: {theirs / ours:.1f}x"
    report("convolutive iteration against torchnmf", times, "3x")


class _Looped(Signal):
    def __init__(self, samples, rate, seconds):
        self._samples, self.rate, self.channels, self.frames = samples, rate, 2, rate * seconds

    def _read(self, start, stop):
        return self._samples.take(np.arange(start, stop), axis=0, mode="wrap")


def memory():
    signal, method = _Looped(music(60), 48000, 3600), method_named("nmf")
    take = Example(1, "take", ArraySignal(read("stems/francium/vocals"), 44100))
    given = Box(0, 100, 130, 0, 2000), Mark(1, 3000, 3010, silent=True), take
    began = time.perf_counter()
    finish(method.solve(Job(signal, method.parameters(), {0: "a", 1: "b"}, given, None, allocate)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    took = f"{time.perf_counter() - began:.0f} s, {peak:.2f} GB"
    report("an hour of 48 kHz stereo with a box, a mark and an example", took, "1.5 GB")


SECTIONS = {
    each.__name__: each
    for each in (songs, development, hints, groups, patches, speed, peer, memory)
}

if __name__ == "__main__":
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
