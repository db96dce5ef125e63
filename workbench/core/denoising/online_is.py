"""Online Itakura-Saito NMF (Lefèvre, Bach and Févotte 2011), as a baseline for online PLCA.

The paper only learns dictionaries. To separate, the noise's atoms are frozen here, and only the
target's atoms W_s learn. For each frame's power v (bands,), with l = W h:

    h ← h * W' (v / l²) / W' (1 / l)        20 times
    A ← ρ A + W_s² * (v / l²) h_s'
    B ← ρ B + (1 / l) h_s'
    W_s ← sqrt(A / B)

ρ is the forgetting factor. The mask is the target's share of l.
"""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.atoms import TINY, dot, reconstruct, unit_sum_rows
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.plca import random_atoms, target_mask
from workbench.core.denoising.separator import FrameOutput, NoiseModel, Separator, target_share
from workbench.core.factorization.nmf import NmfSolver
from workbench.core.jit.kernels import kernel
from workbench.core.steps import Steps

_ITERATIONS = 20
_FORGETTING_FACTOR = 0.7  # per frame; values near 1 separate far worse
_FLOOR = np.float32(1e-8)  # added to each band, as a share of the frame's power


def learn_power_atoms(frames: Floats, count: int, seed: int = 0) -> Steps[Floats]:
    """Learn atoms from the frames' power by IS-NMF. They are returned as magnitudes."""
    power = np.square(frames / frames.mean()).T.astype(np.float32)
    fit = yield from NmfSolver(power, min(count, len(frames)), "is", 100, seed).steps()
    return unit_sum_rows(np.sqrt(fit.w.T))


class OnlineIsNmf(Separator):
    def __init__(self, bands: Bands, noise: NoiseModel, atoms: int = 7, seed: int = 0) -> None:
        self.bands, self.noise_atoms = bands, noise.atoms
        typical = np.square(noise.frames).mean(axis=0)
        self.initial_atoms = unit_sum_rows(
            np.sqrt(random_atoms(atoms, bands.count, seed) * typical)
        )
        self.reset()

    def reset(self) -> None:
        self.target_atoms, self._power = self.initial_atoms, unit_sum_rows(self.initial_atoms**2)
        self._sums = np.stack([np.square(self._power, dtype=float), np.ones(self._power.shape)])

    def separate(self, frames: Floats) -> FrameOutput:
        v, count = frames, len(self._power)
        atoms = np.vstack([self._power, unit_sum_rows(self.noise_atoms**2)])
        masks, h = _separate(v * v, atoms, self._sums, not self.frozen)
        self._power, self.target_atoms = atoms[:count], unit_sum_rows(np.sqrt(atoms[:count]))
        target, noise = np.hsplit(np.sqrt(h), [count])
        return FrameOutput(masks, target, noise, target_share(masks, v), np.zeros(len(v), bool))


@kernel
def _separate(frames: Floats, atoms: Floats, sums: Floats, learn: bool) -> tuple[Floats, Floats]:
    masks, activations = np.ones(frames.shape, np.float32), np.zeros((len(frames), len(atoms)))
    count, model = sums.shape[1], np.empty_like(atoms[0])
    for t in range(len(frames)):
        total = frames[t].sum()
        if total == 0:
            continue
        v = (frames[t] / total).astype(np.float32) + _FLOOR
        h = np.full(len(atoms), 1 / len(atoms), np.float32)
        for iteration in range(_ITERATIONS + 1):
            reconstruct(atoms, h, model)
            inverse = np.float32(1) / model
            ratio = v * inverse * inverse
            if iteration < _ITERATIONS:
                for k in range(len(atoms)):
                    h[k] = max(h[k] * dot(atoms[k], ratio) / dot(atoms[k], inverse), TINY)
        masks[t], activations[t] = target_mask(atoms, h, count), total * h
        for k in range(count if learn else 0):
            a = _FORGETTING_FACTOR * sums[0, k] + atoms[k].astype(np.float64) ** 2 * ratio * h[k]
            b = _FORGETTING_FACTOR * sums[1, k] + inverse * h[k]
            atom = np.sqrt(a / b)
            scale = atom.sum()
            atoms[k] = np.maximum(atom / scale, TINY)
            sums[0, k], sums[1, k] = a / scale, b * scale
    return masks, activations
