"""A synthetic voice with a bell that rings four times, never quite alike, and one low thud."""

from functools import cache

import numpy as np

from tests.scenes import RATE
from tools.speech_model.voices import synthetic_voice

RINGS = [(start, start + 0.4) for start in (1.0, 2.6, 4.3, 6.9)]
THUD = 5.6, 5.9
SECONDS = 8


def ring(pitch=1.0, rate=RATE):
    t = np.arange(round(0.4 * rate)) / rate
    partials = sum(np.sin(2 * np.pi * hz * pitch * t) for hz in (1900, 2750, 4300))
    return (0.06 * partials * np.exp(-4 * t) * np.sin(np.pi * t / 0.4) ** 0.2).astype(np.float32)


def frames(span):
    return slice(round(span[0] * RATE), round(span[1] * RATE))


@cache
def voice_and_rings():
    """What is to stay, and the rings."""
    rng = np.random.default_rng(3)
    voice = 0.05 * synthetic_voice(rng, SECONDS, pitch=140)
    voice = voice + 1e-3 * rng.standard_normal(len(voice))
    t = np.arange(round(0.3 * RATE)) / RATE
    voice[frames(THUD)] += 0.3 * np.sin(2 * np.pi * 80 * t) * np.exp(-12 * t)
    rings = np.zeros(len(voice), np.float32)
    for span, pitch, gain in zip(RINGS, (1, 1.03, 0.97, 1), (1, 0.8, 1.2, 0.6), strict=True):
        rings[frames(span)] = gain * ring(pitch)
    return voice.astype(np.float32), rings
