"""Probabilistic latent component analysis (PLCA) with a frozen noise dictionary.

Smaragdis, Raj and Shashanka (2007). PLCA is NMF with the Kullback-Leibler divergence: an atom is
P(f | component), and the EM updates are the multiplicative updates

    H ← H * W' (V / W H)        W ← W * (V / W H) H' / 1 H'        for the free atoms only

In supervised PLCA, the target's atoms are learned from a solo example. In semi-supervised PLCA they
are learned from the mixture, beside the frozen noise atoms. The mask is the target's share of W H.
"""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.atoms import fit_activations, reconstruct, unit_sum_rows
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.separator import FrameOutput, NoiseModel, Separator, target_share
from workbench.core.factorization.dense_descent import DenseDescent
from workbench.core.factorization.kernel import Beta
from workbench.core.factorization.nmf import DescentSolver
from workbench.core.jit.kernels import kernel
from workbench.core.steps import Steps

_ITERATIONS = 100
_FITTING_ITERATIONS = 50


def random_atoms(count: int, bands: int, seed: int) -> Floats:
    return unit_sum_rows(np.random.default_rng(seed).uniform(0.1, 1.1, (count, bands)))


def learn_atoms(
    frames: Floats, count: int, seed: int = 0, beside: Floats | None = None
) -> Steps[Floats]:
    """Learn `count` atoms (count, bands) from magnitudes (frames, bands).

    Atoms given as `beside` stay frozen, so the new ones learn only what those cannot explain.
    """
    v = (frames / frames.sum(axis=1).mean()).astype(np.float32)
    atoms = np.vstack([random_atoms(count, v.shape[1], seed), *([] if beside is None else beside)])
    h = random_atoms(len(v), len(atoms), seed + 1) * v.sum(axis=1, keepdims=True)
    is_learned = (np.arange(len(atoms)) < count)[:, None].astype(np.float32)
    descent = DenseDescent([v], atoms, h.T, Beta.KL, is_learned)
    fit = yield from DescentSolver(descent, _ITERATIONS).steps()
    return unit_sum_rows(fit.w.T[:count])


class SupervisedSeparator(Separator):
    """Separates with two fixed dictionaries, so each frame is fitted independently."""

    def __init__(self, bands: Bands, noise: NoiseModel, target_atoms: Floats) -> None:
        self.bands, self.noise_atoms = bands, noise.atoms
        self.initial_atoms = self.target_atoms = target_atoms

    def separate(self, frames: Floats) -> FrameOutput:
        v, count = frames, len(self.target_atoms)
        masks, h = _separate(v, np.vstack([self.target_atoms, self.noise_atoms]), count)
        noise_distance = target_share(masks, v)
        return FrameOutput(
            masks, h[:, :count], h[:, count:], noise_distance, np.zeros(len(v), bool)
        )


@kernel
def target_mask(atoms: Floats, h: Floats, count: int) -> Floats:
    """The first `count` atoms' share of the model in each band."""
    target, noise = np.empty_like(atoms[0]), np.empty_like(atoms[0])
    reconstruct(atoms[:count], h[:count], target)
    reconstruct(atoms[count:], h[count:], noise)
    return target / (target + noise)


@kernel
def _separate(frames: Floats, atoms: Floats, count: int) -> tuple[Floats, Floats]:
    masks, activations = np.ones(frames.shape, np.float32), np.zeros((len(frames), len(atoms)))
    for t in range(len(frames)):
        total = frames[t].sum()
        if total > 0:
            v = (frames[t] / total).astype(np.float32)
            h = fit_activations(v, atoms, _FITTING_ITERATIONS)
            masks[t], activations[t] = target_mask(atoms, h, count), total * h
    return masks, activations
