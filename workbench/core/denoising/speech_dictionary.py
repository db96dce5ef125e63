"""A speech dictionary that bends to the voice it hears, beside a frozen one of the noise."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.atoms import dot, fit_activations, reconstruct, unit_sum_rows
from workbench.core.denoising.bands import SPEECH_BANDS
from workbench.core.jit.kernels import kernel

NOISE_ATOMS = 48

_ITERATIONS = 12
_MEMORY = np.float32(0.998)  # of what was learned, per frame: about 8 s
_LEVEL_FRAMES = 200


@dataclass(frozen=True, eq=False)
class DictionaryFit:
    """Each frame's two models, on the scale on which the frame sums to one."""

    speech: Floats  # (frames, bands)
    noise: Floats
    activations: Floats  # (frames, atoms), speech first
    levels: Floats  # (frames,) the running mean of the frames' sums


class AdaptiveDictionary:
    def __init__(self, speech_atoms: Floats, noise_atoms: Floats) -> None:
        self._shipped = unit_sum_rows(speech_atoms)
        self._learned = np.zeros_like(self._shipped)
        self._atoms = self._shipped
        self._level = np.zeros(2)  # and the number of frames in it
        self.set_noise(noise_atoms)

    @property
    def speech_atoms(self) -> Floats:
        return self._atoms[: len(self._shipped)]

    def set_noise(self, noise_atoms: Floats) -> None:
        noise = unit_sum_rows(noise_atoms[:, :SPEECH_BANDS])
        self._atoms = np.concatenate([self.speech_atoms, noise])
        # Speech atoms are charged for their use, the more the more they look like the noise.
        similarity = np.einsum("kf,jf->kj", np.sqrt(self._shipped), np.sqrt(noise)).max(axis=1)
        self._denominators = np.r_[1.05 + 0.25 * similarity**4, np.ones(len(noise))].astype(
            np.float32
        )

    def reset(self) -> None:
        self._learned[:] = 0
        self.speech_atoms[:] = self._shipped

    def fit(self, magnitudes: Floats, learn: bool = True) -> DictionaryFit:
        v = np.ascontiguousarray(magnitudes[:, :SPEECH_BANDS])
        state = self._atoms, self._shipped, self._learned, self._denominators, self._level
        return DictionaryFit(*_fit(v, *state, learn))


@kernel
def _fit(
    frames: Floats,
    atoms: Floats,
    shipped: Floats,
    learned: Floats,
    denominators: Floats,
    level: Floats,
    learn: bool,
) -> tuple[Floats, Floats, Floats, Floats]:
    speech, noise = np.zeros(frames.shape, np.float32), np.zeros(frames.shape, np.float32)
    activations = np.zeros((len(frames), len(atoms)), np.float32)
    levels, count = np.zeros(len(frames)), len(shipped)
    for t in range(len(frames)):
        total = frames[t].sum()
        if total == 0:
            continue
        level[1] = min(level[1] + 1, _LEVEL_FRAMES)
        level[0] += (total - level[0]) / level[1]
        levels[t] = level[0]
        v = (frames[t] / total).astype(np.float32)
        h = fit_activations(v, atoms, denominators, _ITERATIONS, True)
        activations[t] = h
        reconstruct(atoms[:count], h[:count], speech[t])
        reconstruct(atoms[count:], h[count:], noise[t])
        if learn:
            ratio = v / (speech[t] + noise[t])
            s, z = ratio * speech[t], ratio * noise[t]
            share = dot(s, s) / (dot(s, s) + dot(z, z))
            _adapt(atoms, shipped, learned, ratio, h, 0.3 * share**2 * total / level[0])
    return speech, noise, activations, levels


@kernel
def _adapt(
    atoms: Floats, shipped: Floats, learned: Floats, ratio: Floats, h: Floats, rate: float
) -> None:
    for k in range(len(shipped)):
        step, total = np.float32(rate * h[k]), np.float32(0)
        for f in range(len(ratio)):
            # The small constant keeps a long decay clear of denormal numbers, which are slow.
            kept = _MEMORY * learned[k, f] + np.float32(1e-20)
            learned[k, f] = kept + step * atoms[k, f] * ratio[f]
            total += shipped[k, f] + learned[k, f]
        for f in range(len(ratio)):
            atoms[k, f] = (shipped[k, f] + learned[k, f]) / total
