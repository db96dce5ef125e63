"""Online semi-supervised PLCA (Duan, Mysore and Smaragdis 2012).

The dictionary W = [W_s W_n] has target atoms W_s, which learn, and noise atoms W_n, which are
frozen. Each magnitude frame v (bands,) is first fitted with W_n alone. If the KL divergence stays
below a threshold, the frame counts as noise and only its activations h are estimated. Otherwise W_s
and h minimise

    KL(v || W h) + α / |B| Σ_b KL(v_b || W h_b)

where the buffer B holds the latest frames v_b that passed the threshold, and their activations h_b
stay fixed. With r = v / W h and r_b = v_b / W h_b, the EM updates are

    h ← h * W' r
    W_s ← W_s * (r h_s' + α / |B| Σ_b r_b h_sb'), then each atom is scaled to sum to one

With a warm start, they begin from the previous frame's W_s. The mask is W_s h_s / W h.
"""

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.denoising.atoms import TINY, dot, fit_activations, reconstruct, unit_sum_rows
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.plca import random_atoms, target_mask
from workbench.core.denoising.separator import FrameOutput, NoiseModel, Separator
from workbench.core.jit.kernels import embedded_kernel, kernel

_ITERATIONS = 20
_THRESHOLD_FRAMES = 700  # at most this many frames of the noise sample set the threshold


class OnlinePlca(Separator):
    """Separates frame by frame, and learns the target's atoms as it goes.

    `threshold` is in standard deviations above the noise sample's own mean KL divergence.
    """

    threshold: float

    def __init__(
        self,
        bands: Bands,
        noise: NoiseModel,
        atoms: int = 7,
        buffer_frames: int = 60,
        alpha: float = 10.0,
        threshold: float = 1.0,
        warm_start: bool = True,
        seed: int = 0,
    ) -> None:
        self.bands, self.buffer_frames = bands, buffer_frames
        self.alpha, self.threshold, self._warm_start = alpha, threshold, warm_start
        self.initial_atoms = random_atoms(atoms, bands.count, seed)
        self.target_atoms = self.initial_atoms.copy()
        # For each buffered frame: the frame (scaled to sum to one) and its noise model; its target
        # activations; and its sum before scaling.
        self._buffer = (
            np.zeros((2, buffer_frames, bands.count), np.float32),
            np.zeros((buffer_frames, atoms), np.float32),
            np.zeros(buffer_frames),
        )
        self._added = np.zeros(1, np.int64)
        self.set_noise(noise)

    def set_noise(self, noise: NoiseModel) -> None:
        self.noise_atoms = noise.atoms
        frames = unit_sum_rows(noise.frames[:: -(-len(noise.frames) // _THRESHOLD_FRAMES)])
        distances = [_distance(v, noise.atoms) for v in frames]
        self._mean, self._spread = float(np.mean(distances)), float(np.std(distances)) + 1e-6

    def reset(self) -> None:
        self.target_atoms, self._added[0] = self.initial_atoms.copy(), 0

    def separate(self, frames: Floats) -> FrameOutput:
        count = len(self.target_atoms)
        atoms = np.vstack([self.target_atoms, self.noise_atoms])
        start = atoms[:count] if self._warm_start else self.initial_atoms
        threshold = 1e30 if self.frozen else self._mean + self.threshold * self._spread
        masks, h, distances, buffered = _separate(
            frames, atoms, start, *self._buffer, self._added, threshold, self.alpha
        )
        self.target_atoms = atoms[:count]
        noise_distance = (distances - self._mean) / self._spread
        return FrameOutput(masks, h[:, :count], h[:, count:], noise_distance, buffered)


@kernel
def _distance(v: Floats, noise_atoms: Floats) -> float:
    """The KL divergence from a frame, which sums to one, to its best fit by the noise atoms."""
    h = fit_activations(v, noise_atoms, _ITERATIONS)
    model = np.empty_like(v)
    reconstruct(noise_atoms, h, model)
    return float(dot(v, np.log((v + TINY) / model)))


@kernel
def _separate(
    frames: Floats,
    atoms: Floats,
    start: Floats,
    spectra: Floats,
    buffered_h: Floats,
    sums: Floats,
    added: Integers,
    threshold: float,
    alpha: float,
) -> tuple[Floats, Floats, Floats, Booleans]:
    masks, activations = np.ones(frames.shape, np.float32), np.zeros((len(frames), len(atoms)))
    distances, count = np.zeros(len(frames)), len(start)
    buffered = np.zeros(len(frames), np.bool_)
    for t in range(len(frames)):
        total = frames[t].sum()
        if total == 0:
            continue
        v = (frames[t] / total).astype(np.float32)
        distances[t] = _distance(v, atoms[count:])
        buffered[t] = distances[t] >= threshold
        if buffered[t]:
            atoms[:count] = start.copy()
            in_buffer = min(added[0], len(sums))
            # Weighting by their sums lets loud frames count for more, as they would unscaled.
            weights = np.minimum(alpha / max(in_buffer, 1) * sums[:in_buffer] / total, 1e12)
            h = _learn(v, atoms, spectra, buffered_h, weights.astype(np.float32))
            slot = added[0] % len(sums)
            spectra[0, slot], buffered_h[slot], sums[slot] = v, h[:count], total
            reconstruct(atoms[count:], h[count:], spectra[1, slot])
            added[0] += 1
        else:
            h = fit_activations(v, atoms, _ITERATIONS)
        masks[t], activations[t] = target_mask(atoms, h, count), total * h
    return masks, activations, distances, buffered


@embedded_kernel
def _learn(
    v: Floats, atoms: Floats, spectra: Floats, buffered_h: Floats, weights: Floats
) -> Floats:
    """Update the target's atoms in place, and return the frame's activations."""
    count, in_buffer = buffered_h.shape[1], len(weights)
    h = np.full(len(atoms), 1 / len(atoms), np.float32)
    # Row b is r_b, a buffered frame divided by its model. The last row is r, for this frame.
    ratios, numerator = np.empty((in_buffer + 1, len(v)), np.float32), np.empty_like(v)
    weighted_h = np.empty((count, in_buffer + 1), np.float32)
    weighted_h[:, :in_buffer] = buffered_h[:in_buffer].T * weights
    for _ in range(_ITERATIONS):
        for b in range(in_buffer):
            ratio, frame, noise = ratios[b], spectra[0, b], spectra[1, b]
            reconstruct(atoms[:count], buffered_h[b], ratio)
            for f in range(len(v)):
                ratio[f] = frame[f] / (ratio[f] + noise[f])
        ratio = ratios[in_buffer]
        reconstruct(atoms, h, ratio)
        for f in range(len(v)):
            ratio[f] = v[f] / ratio[f]
        weighted_h[:, in_buffer] = h[:count]
        for k in range(len(atoms)):
            h[k] = max(h[k] * dot(atoms[k], ratio), TINY)
        for k in range(count):
            reconstruct(ratios, weighted_h[k], numerator)
            scale = np.float32(1) / dot(atoms[k], numerator)
            for f in range(len(v)):
                atoms[k, f] = max(atoms[k, f] * numerator[f] * scale, TINY)
    return h
