"""A speech dictionary that adapts to the voice in the recording, beside a frozen noise dictionary.

This is semi-supervised PLCA that starts from shipped speech atoms W0. Each frame v is fitted by
`fit_activations`, with an l1 penalty on the speech atoms. Then the speech atoms W_s adapt:

    A ← ρ A + η W_s * (v / W h) h_s'
    W_s ← W0 + A, then each atom is scaled to sum to one

ρ is the forgetting factor. The rate η grows with the frame's level and its share of speech.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.atoms import dot, fit_activations, reconstruct, unit_sum_rows
from workbench.core.denoising.bands import SPEECH_BANDS
from workbench.core.jit.kernels import kernel

NOISE_ATOMS = 48

_ITERATIONS = 12
_FORGETTING_FACTOR = np.float32(0.998)  # per frame: a time constant of about 8 s
_LEVEL_FRAMES = 200


@dataclass(frozen=True, eq=False)
class DictionaryFit:
    """Each frame's models of speech and noise, for the frame scaled to sum to one."""

    speech: Floats  # (frames, bands)
    noise: Floats
    activations: Floats  # (frames, atoms), speech first
    levels: Floats  # (frames,) the running mean of the frames' sums


class AdaptiveDictionary:
    def __init__(self, speech_atoms: Floats, noise_atoms: Floats) -> None:
        self._shipped = unit_sum_rows(speech_atoms)
        self._learned = np.zeros_like(self._shipped)
        self._atoms = self._shipped
        self._level = np.zeros(2)  # the running mean level, and the number of frames in it
        self.set_noise(noise_atoms)

    @property
    def speech_atoms(self) -> Floats:
        return self._atoms[: len(self._shipped)]

    def set_noise(self, noise_atoms: Floats) -> None:
        noise = unit_sum_rows(noise_atoms[:, :SPEECH_BANDS])
        self._atoms = np.concatenate([self.speech_atoms, noise])
        # The l1 penalty on a speech atom grows with its similarity to the nearest noise atom.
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
            kept = _FORGETTING_FACTOR * learned[k, f] + np.float32(1e-20)
            learned[k, f] = kept + step * atoms[k, f] * ratio[f]
            total += shipped[k, f] + learned[k, f]
        for f in range(len(ratio)):
            atoms[k, f] = (shipped[k, f] + learned[k, f]) / total
