"""Dividing a span between the sound and the background, by NMF with exemplars as atoms.

Each row of V is a patch of three frames. With B patches of the background nearby, S patches of the
sound's takes, and F a few free atoms for a sound that is not known yet, it minimises

    KL(V || H_f F + H_s S + H_b B)

over H and F by multiplicative updates (exemplars: Gemmeke, Virtanen and Hurmalainen 2011).
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.recurring.spectrogram import Span, Spectrogram, Take

# Tuned on the development scenes of tests/benchmarks/remove_sound.py.
_OFFSETS = np.array([-2, 0, 2])
_COMPRESSION = 0.8  # the power to which magnitudes are raised
_SHARPNESS = 1.8  # the power to which the two models are raised for the mask
_BACKGROUND_ATOMS, _SOUND_ATOMS = 200, 120
_NEAR_FRAMES = 250  # background that is this much further away is 1 / e as likely to be chosen
_ITERATIONS = 25
_SHIFTS = -2, 0, 2  # in bands, for a sound whose pitch varies
_TINY = np.float32(1e-12)


class ExemplarNmf:
    """`is_background` says of each frame whether it is free of the sound. Some must be."""

    def __init__(self, spectrogram: Spectrogram, is_background: Booleans) -> None:
        self._spectrogram, self._background = spectrogram, np.flatnonzero(is_background)

    def mask(self, span: Span, takes: Sequence[Take] = (), free: int = 0) -> Floats:
        """The sound's share of each cell of the span. Takes from within the span are not used."""
        rng = np.random.default_rng(0)
        v = self._patches(np.arange(*span))
        v = v / (v.mean() or 1) + np.float32(1e-6)
        others = [t for t in takes if not (t.span and t.span[0] < span[1] and span[0] < t.span[1])]
        fresh = v.mean(axis=0) * (0.5 + rng.random((free, v.shape[1]), np.float32))
        sound = np.vstack([fresh, _sound_patches(others, rng)]) if others else fresh
        if not len(sound):
            return np.zeros((len(v), v.shape[1] // len(_OFFSETS)), np.float32)
        atoms = _unit_sums(np.vstack([sound, self._patches(self._nearby(span, rng))]))
        h = np.ones((len(v), len(atoms)), np.float32)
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

    def _nearby(self, span: Span, rng: np.random.Generator) -> Integers:
        """Frames of the background, the near and the loud ones by preference."""
        centre, reach = sum(span) // 2, 4 * _NEAR_FRAMES
        place = int(self._background.searchsorted(centre))
        frames = self._background[max(place - reach, 0) : place + reach]
        loudness = np.log(self._spectrogram.powers[frames] + 1e-30) * _COMPRESSION / 4
        return frames[_drawn(loudness - np.abs(frames - centre) / _NEAR_FRAMES, _BACKGROUND_ATOMS, rng)]


def _sound_patches(takes: Sequence[Take], rng: np.random.Generator) -> Floats:
    frames = np.vstack([take.magnitudes for take in takes])
    loudness = np.log(frames.sum(axis=1, dtype=float) + 1e-30)
    chosen = _drawn(np.tile(loudness, len(_SHIFTS)), _SOUND_ATOMS, rng)
    shifts, rows = np.divmod(chosen, len(frames))
    columns = (np.arange(frames.shape[1]) + np.take(_SHIFTS, shifts)[:, None]).clip(0, frames.shape[1] - 1)
    cells = frames[(rows[:, None] + _OFFSETS).clip(0, len(frames) - 1)[..., None], columns[:, None]]
    return cells.reshape(len(rows), -1) ** _COMPRESSION


def _drawn(log_weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Indices drawn by weight, without replacement."""
    return np.argsort(-log_weights - rng.gumbel(size=len(log_weights)))[:count]


def _unit_sums(rows: Floats) -> Floats:
    """An empty row stays nearly empty, and so explains nothing."""
    return rows / (rows.sum(axis=1, keepdims=True) + np.float32(1e-30)) + _TINY
