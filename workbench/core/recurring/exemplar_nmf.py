"""Dividing a span between the sound and the background, by NMF with exemplars as atoms.

Each row of V is a patch of three frames. With B patches of the background nearby, S patches of the
sound's takes, and F a few free atoms for a sound that is not known yet, it minimises

    KL(V || H_f F + H_s S + H_b B)

over H and F by multiplicative updates (exemplars: Gemmeke, Virtanen and Hurmalainen 2011).
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.recurring.spectrogram import FrameSpan, Spectrogram, Take, detuned

# Tuned on the development scenes of tests/benchmarks/remove_sound.py.
_OFFSETS = np.array([-2, 0, 2])
_COMPRESSION = 0.8  # the power to which magnitudes are raised
_SHARPNESS = 1.8  # the power to which the two models are raised for the mask
_BACKGROUND_ATOMS = 200
_NEAR_FRAMES = 250  # background that is this much further away is 1 / e as likely to be chosen
_ITERATIONS = 25
_DETUNINGS = np.linspace(-0.15, 0.15, 12)  # natural logarithms
_TINY = np.float32(1e-12)


class ExemplarNmf:
    """`is_background` says of each frame whether it is free of the sound. Some must be."""

    def __init__(self, spectrogram: Spectrogram, is_background: Booleans) -> None:
        self._spectrogram, self._background = spectrogram, np.flatnonzero(is_background)

    def mask(self, span: FrameSpan, takes: Sequence[Take] = (), free: int = 0) -> Floats:
        """The sound's share of each cell of the span. Takes from within the span are not used."""
        rng, hertz = np.random.default_rng(0), self._spectrogram.bands.frequencies
        v = self._patches(np.arange(*span))
        v = v / (v.mean() or 1) + np.float32(1e-6)
        others = [take for take in takes if not take.touches(span)]
        fresh = v.mean(axis=0) * (0.5 + rng.random((free, v.shape[1]), np.float32))
        sound = np.vstack([fresh, _sound_patches(others, hertz, rng)]) if others else fresh
        if not len(sound):
            return np.zeros((len(v), v.shape[1] // len(_OFFSETS)), np.float32)
        atoms = _unit_sums(np.vstack([sound, self._patches(self._nearby(span, rng))]))
        h: Floats = np.ones((len(v), len(atoms)), np.float32)
        h[:, : len(sound)] *= len(atoms) / len(sound) - 1
        for _ in range(_ITERATIONS):
            ratio = v / (h @ atoms)
            numerator = h[:, :free].T @ ratio
            h = h * (ratio @ atoms.T) + _TINY
            atoms[:free] = _unit_sums(atoms[:free] * numerator)
        middle = np.split(atoms, len(_OFFSETS), axis=1)[len(_OFFSETS) // 2]
        own, rest = (h[:, k] @ middle[k] for k in (np.s_[: len(sound)], np.s_[len(sound) :]))
        return 1 / (1 + np.minimum(rest / own, 1e6) ** _SHARPNESS)

    def _patches(self, frames: Integers) -> Floats:
        cells = self._spectrogram.magnitudes[self._spectrogram.around(frames, _OFFSETS)]
        return cells.reshape(len(frames), -1) ** _COMPRESSION

    def _nearby(self, span: FrameSpan, rng: np.random.Generator) -> Integers:
        """Frames of the background, the near and the loud ones by preference."""
        centre, reach = sum(span) // 2, 4 * _NEAR_FRAMES
        place = int(self._background.searchsorted(centre))
        frames = self._background[max(place - reach, 0) : place + reach]
        loudness = np.log(self._spectrogram.powers[frames] + 1e-30) * _COMPRESSION / 4
        return frames[
            _drawn(loudness - np.abs(frames - centre) / _NEAR_FRAMES, _BACKGROUND_ATOMS, rng)
        ]


def _sound_patches(takes: Sequence[Take], hertz: Floats, rng: np.random.Generator) -> Floats:
    """The loud ones by preference. Half are detuned, for a sound whose pitch varies."""
    frames = np.vstack([take.magnitudes for take in takes])
    loudness, patches = np.log(frames.sum(axis=1, dtype=float) + 1e-30), []
    for detuning, count in ((0, 64), *((each, 6) for each in _DETUNINGS)):
        rows = (_drawn(loudness, count, rng)[:, None] + _OFFSETS).clip(0, len(frames) - 1)
        patches.append(detuned(frames[rows], hertz, np.exp(detuning)).reshape(len(rows), -1))
    return np.vstack(patches) ** _COMPRESSION


def _drawn(log_weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Indices drawn by weight, without replacement."""
    return np.argsort(-log_weights - rng.gumbel(size=len(log_weights)))[:count]


def _unit_sums(rows: Floats) -> Floats:
    """An empty row stays nearly empty, and so explains nothing."""
    return rows / (rows.sum(axis=1, keepdims=True) + np.float32(1e-30)) + _TINY
