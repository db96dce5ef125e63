"""Factorizing known mixtures, and training the network on which components share a source."""

from dataclasses import dataclass

import numpy as np
from sklearn.neural_network import MLPClassifier

from workbench.core.factorization.nmf import NmfSolver
from workbench.core.grouping.network import pair_inputs, standardised
from workbench.core.grouping.position import positions
from workbench.core.grouping.profiles import Profiles
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.methods.factorization.fitting import IS_FLOOR
from workbench.methods.factorization.grouping import component_profiles
from workbench.methods.factorization.result import factor_pictures
from workbench.methods.training_spectrogram import read_training_spectrogram, stft_for

_LAYERS = (64, 24)
_ROUNDS, _PAIRS_IN_A_ROUND = 12, 200_000


@dataclass(frozen=True, eq=False)
class TrainingMixture:
    profiles: Profiles
    positions: np.ndarray | None
    products: np.ndarray  # (sources, components): the inner products of their audio
    energies: np.ndarray  # (sources,)


def training_mixture(rng, sources, rate):
    """Mix the sources and factorize the mix, mostly at the default settings."""
    signal = ArraySignal(sources.sum(axis=0), rate)
    stft = stft_for(rng.choice([46, 93, 186], p=[0.13, 0.83, 0.04]), 75, rate)
    count = max(rng.choice([4, 6, 10, 20, 32], p=[0.04, 0.1, 0.12, 0.68, 0.06]), len(sources))
    divergence = rng.choice(["kl", "is", "euclidean"], p=[0.8, 0.15, 0.05])
    power, floor = (2, {"floor": IS_FLOOR}) if divergence == "is" else (1, {})
    v = finish(read_training_spectrogram(signal, stft, power)).v
    fit = finish(NmfSolver(v, count, divergence, 100, rng.integers(2**31), **floor).steps())
    profiles = component_profiles(factor_pictures(fit.w, fit.h, power, stft, rate), count)

    every_other = stft_for(1000 * stft.size / rate, 50, rate)
    h = fit.h[:, ::2]
    spectra = np.array([every_other.spectra(ArraySignal(s, rate), 0, h.shape[1]) for s in sources])
    cells = (spectra * spectra.sum(axis=0).conj()).real.sum(axis=1)
    products = (h @ (cells / (h.T @ fit.w.T + 1e-20)) * fit.w.T).sum(axis=2)
    stereo = positions(profiles, signal) if signal.channels > 1 else None
    return TrainingMixture(
        profiles, stereo, products.astype(float), cells.sum(axis=(1, 2), dtype=float)
    )


def _pairs(mixture):
    """For each pair of components: the inputs, whether their sources differ, and a weight.

    The weight is highest if both are loud and each holds only one source.
    """
    shares = np.maximum(mixture.products, 0) + 1e-12
    # A quiet source gains more from a mixed component than a loud one does.
    owners = (shares / np.sqrt(np.abs(mixture.energies))[:, None]).argmax(axis=0)
    purities = shares.max(axis=0) / shares.sum(axis=0)
    weights = (mixture.profiles.energies + 1e-5) ** 0.4 * np.clip(2 * purities - 0.7, 0.1, 1)
    others = ~np.eye(len(owners), dtype=bool)
    weights = np.outer(weights, weights)[others]
    inputs = pair_inputs(mixture.profiles, mixture.positions)[others]
    return inputs, np.not_equal.outer(owners, owners)[others], weights / weights.sum()


def trained(mixtures, rng):
    """Train the network, and return the arrays of the model file."""
    inputs, apart, weights = map(np.concatenate, zip(*map(_pairs, mixtures), strict=True))
    model = {"mean": inputs[::7].mean(axis=0), "scale": inputs[::7].std(axis=0)}
    network = MLPClassifier(
        _LAYERS, alpha=0.3, batch_size=1000, learning_rate_init=2e-3, random_state=0
    )
    late = []
    for done in range(_ROUNDS):
        drawn = rng.choice(len(apart), _PAIRS_IN_A_ROUND, p=weights / weights.sum())
        network.partial_fit(standardised(inputs[drawn], model), apart[drawn], classes=[False, True])
        if 2 * done >= _ROUNDS:
            late.append([array.copy() for array in network.coefs_ + network.intercepts_])
    # The mean of the late rounds is steadier than the last.
    names = [f"{kind}{layer}" for kind in ("weights", "biases") for layer in "123"]
    return model | {name: np.mean(each, axis=0) for name, *each in zip(names, *late, strict=True)}
