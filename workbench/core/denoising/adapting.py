"""A speech dictionary that bends to the voice it hears, beside a frozen one of the noise."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.atoms import dot, explain, mix, unit_rows
from workbench.core.denoising.bands import SPEECH_BANDS
from workbench.core.jit.kernels import kernel

NOISE_ATOMS = 48

_ITERATIONS = 12
_MEMORY = np.float32(0.998)  # of what was learned, per frame: about 8 s
_LEVEL_FRAMES = 200


@dataclass(frozen=True, eq=False)
class Fit:
    """Each frame's two models, on the scale on which the frame sums to one."""

    speech: Floats  # (frames, bands)
    noise: Floats
    activations: Floats  # (frames, atoms), speech first
    levels: Floats  # (frames,) the running mean of the frames' sums


class AdaptingDictionary:
    def __init__(self, speech_atoms: Floats, noise_atoms: Floats) -> None:
        self._anchors = unit_rows(speech_atoms)
        self._learned = np.zeros_like(self._anchors)
        self._atoms = self._anchors
        self._level = np.zeros(2)  # and the number of frames in it
        self.set_noise(noise_atoms)

    @property
    def speech_atoms(self) -> Floats:
        return self._atoms[: len(self._anchors)]

    def set_noise(self, noise_atoms: Floats) -> None:
        noise = unit_rows(noise_atoms[:, :SPEECH_BANDS])
        self._atoms = np.concatenate([self.speech_atoms, noise])
        # Speech atoms are charged for their use, the more the more they look like the noise.
        likeness = np.einsum("kf,jf->kj", np.sqrt(self._anchors), np.sqrt(noise)).max(axis=1)
        self._costs = np.r_[1.05 + 0.25 * likeness**4, np.ones(len(noise))].astype(np.float32)

    def reset(self) -> None:
        self._learned[:] = 0
        self.speech_atoms[:] = self._anchors

    def fit(self, magnitudes: Floats, learn: bool = True) -> Fit:
        v = np.ascontiguousarray(magnitudes[:, :SPEECH_BANDS])
        state = self._atoms, self._anchors, self._learned, self._costs, self._level
        return Fit(*_fit(v, *state, learn))


@kernel
def _fit(
    frames: Floats,
    atoms: Floats,
    anchors: Floats,
    learned: Floats,
    costs: Floats,
    level: Floats,
    learn: bool,
) -> tuple[Floats, Floats, Floats, Floats]:
    speech, noise = np.zeros(frames.shape, np.float32), np.zeros(frames.shape, np.float32)
    activations = np.zeros((len(frames), len(atoms)), np.float32)
    levels, count = np.zeros(len(frames)), len(anchors)
    for t in range(len(frames)):
        total = frames[t].sum()
        if total == 0:
            continue
        level[1] = min(level[1] + 1, _LEVEL_FRAMES)
        level[0] += (total - level[0]) / level[1]
        levels[t] = level[0]
        v = (frames[t] / total).astype(np.float32)
        h = explain(v, atoms, costs, _ITERATIONS, True)
        activations[t] = h
        mix(atoms[:count], h[:count], speech[t])
        mix(atoms[count:], h[count:], noise[t])
        if learn:
            ratio = v / (speech[t] + noise[t])
            s, z = ratio * speech[t], ratio * noise[t]
            share = dot(s, s) / (dot(s, s) + dot(z, z))
            _adapt(atoms, anchors, learned, ratio, h, 0.3 * share**2 * total / level[0])
    return speech, noise, activations, levels


@kernel
def _adapt(
    atoms: Floats, anchors: Floats, learned: Floats, ratio: Floats, h: Floats, rate: float
) -> None:
    for k in range(len(anchors)):
        step, total = np.float32(rate * h[k]), np.float32(0)
        for f in range(len(ratio)):
            # The small constant keeps a long decay clear of denormal numbers, which are slow.
            kept = _MEMORY * learned[k, f] + np.float32(1e-20)
            learned[k, f] = kept + step * atoms[k, f] * ratio[f]
            total += anchors[k, f] + learned[k, f]
        for f in range(len(ratio)):
            atoms[k, f] = (anchors[k, f] + learned[k, f]) / total
