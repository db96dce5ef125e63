"""Hum, bleed and rooms to add to a voice."""

import numpy as np

from tests.scenes import decibels


def hum(seconds, rate, hertz=50.0, harmonics=range(1, 41), drift=0.02, seed=0, wow=0.0):
    """Harmonics that fall as k^-0.7, and drift by `drift` Hz and by 5% in level."""
    rng, t = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate

    def wander():
        periods, phases = rng.uniform(7, 25, 2), rng.uniform(0, 7, 2)
        return sum(np.sin(2 * np.pi * t / p + a) for p, a in zip(periods, phases, strict=True)) / 1.5

    frequency = hertz * (1 + wow * np.sin(2 * np.pi * 0.8 * t)) + drift * wander()
    phase = (2 * np.pi * (frequency.cumsum() / rate % 1)).astype(np.float32)
    total = sum(k**-0.7 * np.cos(k * phase + np.float32(rng.uniform(0, 7))) for k in harmonics)
    return (total * (1 + 0.05 * wander())).astype(np.float32)


def under(voice, sound, level):
    """The sound, scaled to lie `level` dB under the voice."""
    return (sound * 10 ** ((decibels(voice, sound) - level) / 20)).astype(np.float32)


def snr(clean, estimate):
    return decibels(clean, estimate - clean)
