"""Automatic grouping, component labels, PCA and ICA, and scoring against mir_eval.

python -m tests.benchmarks.grouping [grouping] [unseen] [labels] [subspaces] [speed] [scoring]
"""

import sys
import time
import tracemalloc
import warnings
from dataclasses import astuple
from itertools import combinations

import mir_eval
import numpy as np

from tests.benchmarks import mixtures
from tests.benchmarks.mixtures import mean_si_sdr, oracle_owners
from tests.benchmarks.report import best_times, report
from tests.corpus import CORPUS, music, read
from tests.scenes import last_step, recording_of, with_step
from workbench.core import score
from workbench.core.scoring.bss_eval import score_signals
from workbench.core.signal import ArraySignal, Signal
from workbench.core.steps import finish
from workbench.document.edits.routing import send
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart
from workbench.document.scores import score_version
from workbench.methods import method_named
from workbench.methods.factorization.grouping import automatic_owners, cues_for
from workbench.methods.method import Job


def solved(signal, method="nmf", **settings):
    method = method_named(method)
    return finish(method.solve(Job(signal, method.parameters(**settings))))


def _report_set(title, chosen, seeds, target=""):
    figures = {}
    for mixture in chosen:
        count = len(mixture.sources)
        for seed in range(seeds):
            result = solved(mixture.signal, sources=count, seed=seed).result
            groupings = {cue: automatic_owners(result, count, cue) for cue in cues_for(result)}
            for name, owners in groupings.items():
                figures.setdefault(name, []).append(mean_si_sdr(result, owners, mixture.sources))
            owners = oracle_owners(result, mixture.sources)
            figures.setdefault("oracle", []).append(mean_si_sdr(result, owners, mixture.sources))
        unseparated = mixtures.si_sdrs(mixture.sources, [mixture.sources.sum(axis=0)] * count)
        figures.setdefault("mixture", []).append(unseparated.mean())
    words = ", ".join(f"{name} {np.mean(values):.1f}" for name, values in figures.items())
    report(f"{title}, mean SI-SDR in dB", words, target)


def grouping():
    _report_set("A-H", mixtures.table(mixtures.PAIRS).values(), 3, "overall 3.5")
    _report_set("I and J", mixtures.table("IJ").values(), 3)
    _report_set("A-H, stereo", mixtures.stereo(mixtures.PAIRS).values(), 3)
    _report_set("held out", mixtures.held_out().values(), 2)
    _report_set("held-out songs, stereo", mixtures.held_out_stereo().values(), 3)
    _report_set("loops", mixtures.loops().values(), 2)
    _report_set("kits", mixtures.kits().values(), 2)
    _report_set("panned", mixtures.panned().values(), 1)


def unseen():
    """Every pair of recordings that had no part in setting the weights."""
    solos = ["a16_clarinet", "a25_harp", "a41_celesta", "a42_accordion"]
    files = [f"solo/{name}" for name in solos] + ["speech/f3080", "speech/m2414"]
    files += ["stems/lithium/vocals", "stems/chaos_god/guitar", "drums/loops/compus"]
    _report_set("36 unseen pairs", map(mixtures.mixture, combinations(files, 2)), 1)


def labels():
    def label(name):
        return solved(ArraySignal(read(name), 44100), components=1).result.descriptions[0].label

    sharps = {"Db": "C♯", "Eb": "D♯", "Gb": "F♯", "Ab": "G♯", "Bb": "A♯"}
    notes = {path.stem: path.stem.split("_")[1] for path in CORPUS.glob("notes/*.flac")}
    right = [label(f"notes/{f}") == sharps.get(n[:-1], n[:-1]) + n[-1] for f, n in notes.items()]
    report("notes named rightly", f"{sum(right)} of {len(right)}")
    for kit in ("colombo", "sonicpi"):
        drums = sorted(path.stem for path in CORPUS.glob(f"drums/{kit}/*.flac"))
        report(kit, ", ".join(f"{drum}: {label(f'drums/{kit}/{drum}')}" for drum in drums))


def subspaces():
    for method in ("nmf", "spectral-pca", "spectral-ica"):
        figures = []
        for kit in mixtures.kits().values():
            result = solved(kit.signal, method, components=3, window=46.0).result
            figures.append(mean_si_sdr(result, range(3), kit.sources))
        report(f"{method}, kits, a component for each drum", f"{np.mean(figures):.1f} dB")


def speed():
    signal = ArraySignal(music(180), 44100)
    for components in (20, 256):
        result = solved(signal, components=components, iterations=10).result
        copies = iter([type(result).from_arrays(signal, result.arrays()) for _ in range(6)])
        grouped, labelled = best_times(
            lambda copies=copies: automatic_owners(next(copies), 2),
            lambda copies=copies: next(copies).descriptions,
        )
        figures = f"grouping {grouped:.3f} s, labels {labelled:.3f} s"
        report(f"3 min of stereo, {components} components", figures, "0.2 s at 20")
    for method in ("spectral-pca", "spectral-ica"):
        (seconds,) = best_times(lambda method=method: solved(signal, method), rounds=1)
        report(f"{method} on 3 min of stereo", f"{seconds:.2f} s")


class _Looped(Signal):
    def __init__(self, samples, frames):
        self._samples, self.frames, self.rate, self.channels = samples, frames, 48000, 2

    def _read(self, start, stop):
        return self._samples.take(np.arange(start, stop), axis=0, mode="wrap")


def scoring():
    warnings.simplefilter("ignore", FutureWarning)
    for name, mixture in (mixtures.table("AJ") | {"A, 25 s": mixtures.stereo("A")["A"]}).items():
        outcome = solved(mixture.signal, sources=len(mixture.sources))
        stems = mixtures.grouped(outcome.result, outcome.owners, len(mixture.sources))
        pair, found = (mixture.sources[..., 0], stems[..., 0]), {}

        def ours(pair=pair, found=found):
            found["ours"] = np.array([astuple(each)[1:4] for each in score(*pair)]).T

        def theirs(pair=pair, found=found):
            found["theirs"] = mir_eval.separation.bss_eval_sources(*np.array(pair, float))[:3]

        own, peer = best_times(ours, theirs, rounds=2)
        gap = np.abs(found["ours"] - found["theirs"]).max()
        figures = f"{own:.3f} s, mir_eval {peer:.2f} s: {peer / own:.0f}x, within {gap:.0e} dB"
        report(f"scoring {name}", figures, "5x, 0.01 dB")

    bands = [f"songs/bands/beatles/{name}" for name in ("drums", "bass", "other", "vocals")]
    band = mixtures.mixture(bands, 44100, mono=False, level=False, seconds=10)
    outcome = solved(band.signal, sources=4)
    images = band.sources, mixtures.grouped(outcome.result, outcome.owners, 4)
    began = time.process_time()
    scores = score(*images)
    own, began = time.process_time() - began, time.process_time()
    paired = np.array([images[0], images[1][[each.estimate for each in scores]]], float)
    sdr, _, sir, sar, _ = mir_eval.separation.bss_eval_images(*paired, compute_permutation=False)
    peer = time.process_time() - began
    gap = np.abs(np.array([astuple(each)[1:4] for each in scores]).T - [sdr, sir, sar]).max()
    figures = f"{own:.2f} s, mir_eval {peer:.1f} s: {peer / own:.0f}x, within {gap:.0e} dB"
    report("scoring four stereo sources of 10 s, CPU time", figures, "5x, 0.01 dB")

    parts = [MixturePart(recording_of(source, 44100)) for source in mixture.sources]
    version = with_step(finish(mix("song", parts)))
    step = last_step(version)
    moved = send(version, step.id, [0], next(o for o in step.owners if o != step.owners[0]))
    first, later = best_times(
        *(lambda r=r: finish(score_version(r)) for r in (version, moved)), rounds=1
    )
    report(
        "a version's scores, 25 s of stereo", f"{first:.2f} s, then {1000 * later:.1f} ms a move"
    )

    signals = [_Looped(samples, 600 * 48000) for samples in (*mixture.sources, *stems)]
    tracemalloc.start()
    began = time.perf_counter()
    finish(score_signals(signals[:2], signals[2:]))
    seconds, peak = time.perf_counter() - began, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    report("scoring two stereo stems of 10 min at 48 kHz", f"{seconds:.1f} s, {peak / 1e6:.0f} MB")


SECTIONS = {f.__name__: f for f in (grouping, unseen, labels, subspaces, speed, scoring)}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
