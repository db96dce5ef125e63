"""NMF against its peers.

    env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE uv run --with torchnmf \
        python -m tests.benchmarks.nmf [convergence] [iteration] [exactness]

Peers get float32, every core and the better of their starts.
"""

import time
import warnings
from functools import partial

import numpy as np
from sklearn.decomposition import NMF

from tests import corpus
from tests.benchmarks.report import best_times, report, run_sections
from tests.scenes import decibels, recording_of, stems_of, with_step
from workbench import core
from workbench.core.factorization.nmf import NmfSolver
from workbench.core.signal import ArraySignal
from workbench.core.stft import Stft

SONGS = ("francium", "lithium", "armygeddon", "chaos_god")


def spectrogram(samples):
    stft = Stft(4096, 1024)
    v = stft.magnitudes(ArraySignal(samples, 44100), 0, stft.frame_count(len(samples)))
    return np.ascontiguousarray(v / v.mean())


def their_fit(v, **settings):
    """scikit-learn's cost and time."""
    model = NMF(20, random_state=0, **settings)
    (seconds,) = best_times(partial(model.fit, v), rounds=2 if v.size < 5e6 else 1)
    return model.reconstruction_err_**2 / 2, seconds


def time_to(v, divergence, cost, seed):
    """From the bare matrix until the cost on all frames is that low; infinite if it never is."""
    best = np.inf
    for _ in range(2):
        began, solver = time.perf_counter(), NmfSolver(v, 20, divergence, 400, seed)
        if any(not solver.state.coarse and solver.state.costs[-1] <= cost for _ in solver.steps()):
            best = min(best, time.perf_counter() - began)
    return best


def convergence():
    music = {f"{name}, 25 s": corpus.song(name) for name in SONGS} | {"3 min": corpus.music(180)}
    for name, samples in music.items():
        v, kl = spectrogram(samples), {"solver": "mu", "beta_loss": 1, "tol": 0}
        for divergence, (cost, seconds), target in (
            ("kl", min(their_fit(v, init=init, **kl) for init in ("nndsvda", "random")), "20x"),
            ("euclidean", their_fit(v), "2x"),
        ):
            ratios = sorted(seconds / time_to(v, divergence, cost, seed) for seed in range(5))
            figure = f"{ratios[2]:.1f}x ({ratios[0]:.1f} to {ratios[-1]:.1f})"
            report(f"{divergence}: time to scikit-learn's cost, {name}", figure, target)


def iteration():
    import torch
    import torchnmf

    magnitudes, count = spectrogram(corpus.song("francium")), 30
    for divergence, beta, v in (("kl", 1, magnitudes + 1e-6), ("is", 0, magnitudes**2 + 1e-6)):
        for k in (8, 20, 64):
            tensor = torch.from_numpy(v.T.copy())
            ours, scikit, torchs = best_times(
                partial(core.nmf, v, k, divergence, count, start="random", accelerated=False),
                partial(
                    NMF(k, init="random", solver="mu", beta_loss=beta, tol=0, max_iter=count).fit, v
                ),
                partial(torchnmf.nmf.NMF(tensor.shape, k).fit, tensor, beta, -np.inf, count),
            )
            figure = f"{min(scikit, torchs) / ours:.1f}x ({1000 * ours / count:.1f} ms)"
            report(f"{divergence}: one iteration, K = {k}", figure, "2.5x" if k == 20 else "1x")


def exactness():
    samples = corpus.music(180)
    error = decibels(
        stems_of(with_step(recording_of(samples, 44100))).sum(axis=0) - samples, samples
    )
    report("stems summed, less the input", f"{error:.0f} dB", "-100 dB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_sections(convergence, iteration, exactness)
