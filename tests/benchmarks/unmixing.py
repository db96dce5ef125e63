"""Quality, speed and memory of `ica`, `latent-ica` and `ilrma`, beside their peers.

    uv run --with pyroomacoustics --with python-picard python -m tests.benchmarks.unmixing

Sections: ice, panned, rooms, pairs, speed, hour. All but `ice` need the corpus.
"""

import resource
import sys
import time
import warnings
from functools import cache
from itertools import combinations

import numpy as np
from sklearn.decomposition import FastICA

from tests import spatial
from tests.benchmarks.report import best_times, report
from tests.corpus import CORPUS, read
from tests.scenes import recording_of, result_of, stems_of, with_step
from tests.spatial import RATE
from workbench import core
from workbench.document.recording import Recording

VOICES = ["f3080", "m2033", "f3331", "m2414", "f533", "m3005"]
SOLOS = ["a08_violin", "a16_clarinet", "a18_bassoon", "a58_guitar_sarasate"]
SOLOS += ["a60_piano_schubert", "a42_accordion"]
STEMS = ["armygeddon/guitar", "chaos_god/guitar"]
STEMS += [f"{song}/{part}" for song in ("francium", "lithium") for part in ("synth", "vocals")]
FAMILIES = {
    "speech": ([f"speech/{name}" for name in VOICES], 0, 10),
    "solo": ([f"solo/{name}" for name in SOLOS], 0, 5),
    "stems": ([f"stems/{name}" for name in STEMS], 10, 20),
}
PANS = spatial.pans(25, 65)


@cache
def excerpt(name, start, stop, rate=RATE):
    samples = read(name, rate, mono=True)[start * rate : stop * rate].astype(float)
    return samples / samples.std()


def fastica(x):
    return FastICA(random_state=0).fit(x).components_


def picard(x, **settings):
    from picard import picard

    white, rotation, _ = picard(x.T.astype(float), random_state=0, **settings)
    return rotation @ white


def ours(method, x, rate=RATE):
    return result_of(with_step(recording_of(x, rate), method)).unmixing


def ice():
    solvers = {
        "JADE": lambda x: core.jade(x).matrix,
        "FastICA": fastica,
        "Picard": picard,
        "ICE as published": lambda x: core.ice(x, refined=False).matrix,
        "refined ICE": lambda x: core.ice(x).matrix,
    }

    def error(solver, *scene, **details):
        cases = (spatial.sometimes_dependent(*scene, seed, **details) for seed in range(20))
        return f"{np.mean([spatial.mse(s, x @ solver(x).T) for s, x, _ in cases]):.4f}"

    for kind in ("ridge", "cross"):
        for p in (0.2, 0.3, 0.4, 0.5, 0.7, 1):
            errors = " / ".join(error(solver, kind, p) for solver in solvers.values())
            report(f"MSE, {kind}, p = {p}: {' / '.join(solvers)}", errors, "0.002" * (p >= 0.4))
    chains = [lambda x, m=markov: core.ice(x, markov=m).matrix for markov in (False, True)]
    errors = " / ".join(error(solver, "ridge", 0.3, markov=True) for solver in chains)
    report("MSE, Markov ridge, p = 0.3: refined ICE, i.i.d. / Markov", errors)


def panned_cases(family, share):
    names, start, stop = FAMILIES[family]
    for seed, pair in enumerate(combinations(names, 2)):
        sources, _ = spatial.in_unison(*(excerpt(name, start, stop) for name in pair), share)
        noise = np.random.default_rng(seed).standard_normal(sources.shape) * 10 ** (-50 / 20)
        yield (0.1 * (sources @ PANS.T + noise)).astype(np.float32)


def panned():
    solvers = {
        "FastICA": lambda x: fastica(x[::4]),
        "Picard": lambda x: picard(x[::4], ortho=False, extended=True),
        "ica": lambda x: ours("ica", x),
        "latent-ica": lambda x: ours("latent-ica", x),
    }
    for share in (0, 0.3, 0.6):
        for name, solver in solvers.items():
            scores = [
                [spatial.worst_sir(solver(x), PANS) for x in panned_cases(family, share)]
                for family in FAMILIES
            ]
            medians = " / ".join(f"{median:.0f}" for median in np.median(scores, axis=1))
            report(
                f"{name}, unison {share:.0%}: median worse SIR, {' / '.join(FAMILIES)}",
                f"{medians} dB; {(np.array(scores) >= 20).sum()} of 45 reach 20 dB",
                "95% reach 20 dB" if name == "latent-ica" and share else "",
            )


@cache
def shoebox(rt60, degrees=(50, 130), spacing=0.08):
    import pyroomacoustics as pra

    absorption, order = pra.inverse_sabine(rt60, [6, 5, 3])
    room = pra.ShoeBox([6, 5, 3], fs=RATE, materials=pra.Material(absorption), max_order=order)
    for angle in np.radians(degrees):
        room.add_source([3 + 1.5 * np.cos(angle), 2.2 + 1.5 * np.sin(angle), 1.5])
    room.add_microphone_array(np.array([(3 + side * spacing / 2, 2.2, 1.4) for side in (-1, 1)]).T)
    room.compute_rir()
    taps = min(len(response) for microphone in room.rir for response in microphone)
    return [np.stack([mic[k][:taps] for mic in room.rir], axis=1) for k in range(len(degrees))]


def talking(pair, responses, start=0):
    return spatial.images_of([excerpt(f"speech/{v}", start, start + 10) for v in pair], responses)


def peer_ilrma(x, window=4096):
    import pyroomacoustics as pra

    hop, analysis = window // 4, pra.hann(window)
    synthesis = pra.transform.stft.compute_synthesis_window(analysis, hop)
    spectra = pra.transform.stft.analysis(np.pad(x, ((0, window), (0, 0))), window, hop, analysis)
    np.random.seed(0)  # noqa: NPY002  (it draws from the global generator)
    outputs = pra.bss.ilrma(spectra, n_iter=50, n_components=8, proj_back=True)
    return pra.transform.stft.synthesis(outputs, window, hop, synthesis)[window - hop :][: len(x)].T


def our_room(x, **settings):
    return stems_of(with_step(recording_of(x), "ilrma", **settings))[:, :, 0]


def rooms():
    pairs = [VOICES[0:2], VOICES[2:4], VOICES[4:6]]
    offices = [f"rooms/office_{name}" for name in ("wide", "offset", "narrow")]
    scenes = {
        ("RT60 0.2 s", 17): [talking(pair, shoebox(0.2)) for pair in pairs],
        ("RT60 0.4 s", 9): [talking(pair, shoebox(0.4)) for pair in pairs],
        ("office", 11.7): [np.array([read(f"{o}/image{k}") for k in (1, 2)]) for o in offices],
    }
    solvers = {
        "ilrma": our_room,
        "ilrma, 256 ms": lambda x: our_room(x, window=256),
        "our AuxIVA": lambda x: our_room(x, model="auxiva"),
        "pyroomacoustics, 256 ms": peer_ilrma,
        "pyroomacoustics, 384 ms": lambda x: peer_ilrma(x, 6144),
    }
    for (room, target), cases in scenes.items():
        for name, solver in solvers.items():
            mean = np.mean([spatial.sdr(c[:, :, 0], solver(c.sum(axis=0))) for c in cases])
            report(f"SDR, {room}: {name}", f"{mean:.1f} dB", f"{target} dB" * (name == "ilrma"))


def pairs():
    """Every pair of voices three times, each with a random passage, room and placing."""
    rng, offices = np.random.default_rng(1), sorted(CORPUS.glob("rooms/ir/*.flac"))

    def simulated():
        first = rng.uniform(20, 100)
        degrees = first, first + rng.uniform(35, 70)
        return shoebox(rng.uniform(0.18, 0.4), degrees, rng.choice([0.04, 0.08, 0.2]))

    def measured():
        return [read(f"rooms/ir/{path.stem}") for path in rng.choice(offices, 2, replace=False)]

    for room, responses, rounds in (("simulated rooms", simulated, 2), ("office", measured, 1)):
        voices = list(combinations(VOICES, 2)) * rounds
        cases = [talking(pair, responses(), int(rng.integers(23))) for pair in voices]
        for name, solver in {"ilrma": our_room, "pyroomacoustics": peer_ilrma}.items():
            scores = [spatial.sdr(c[:, :, 0], solver(c.sum(axis=0))) for c in cases]
            summary = f"{np.mean(scores):.1f} / {min(scores):.1f} dB"
            report(f"SDR of {len(cases)} pairs, {room}: {name}, mean / worst", summary)


def speed():
    voices = np.stack([excerpt(f"speech/{name}", 0, 30) for name in VOICES[:2]], axis=1)
    for seconds in (10, 180):
        x = (0.1 * np.resize(voices, (seconds * RATE, 2)) @ PANS.T).astype(np.float32)
        recording = recording_of(x)
        jobs = {
            "core.jade": lambda x=x: core.jade(x, frame=512),
            "core.framewise_ice": lambda x=x: core.framewise_ice(x),
            "a whole ica run": lambda r=recording: with_step(r, "ica"),
            "a whole latent-ica run": lambda r=recording: with_step(r, "latent-ica"),
        }
        peer, *times = best_times(lambda x=x: fastica(x), *jobs.values(), rounds=5)
        for name, own in zip(jobs, times, strict=True):
            figures = f"{own * 1e3:.1f} ms, FastICA {peer * 1e3:.1f} ms: {peer / own:.1f}x"
            report(f"{name}, {seconds} s", figures, "2x")
    x = read("rooms/office_wide/mix")
    own, peer = best_times(lambda: our_room(x), lambda: peer_ilrma(x))
    figures = f"{own:.2f} s, pyroomacoustics {peer:.2f} s: {peer / own:.1f}x"
    report("ilrma, 12 s, from samples to stems", figures, "3x")


def hour():
    voices = [excerpt(f"speech/{name}", 0, 30, 48000) for name in VOICES[:2]]
    block = 0.05 * np.stack(voices, axis=1) @ PANS.T
    recording = Recording("hour", 48000, 2, 120 * len(block))
    for _ in range(120):
        recording.append(block)
    recording.complete()
    for method in ("ica", "latent-ica", "ilrma"):
        began = time.process_time()
        with_step(recording, method)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        figures = f"{time.process_time() - began:.1f} s of CPU, peak so far {peak:.2f} GB"
        report(f"{method}, an hour of 48 kHz stereo", figures, "1.5 GB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers say when they do not converge
    sections = {job.__name__: job for job in (ice, panned, rooms, pairs, speed, hour)}
    for section in sys.argv[1:] or sections:
        sections[section]()
