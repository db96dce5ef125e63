"""Hum, bleed and rooms to add to a voice."""

import numpy as np
import scipy.fft

from tests.scenes import decibels


def hum(seconds, rate, hertz=50.0, harmonics=range(1, 41), drift=0.02, seed=0, wow=0.0):
    """Harmonics that fall as k^-0.7, and drift by `drift` Hz and by 5% in level."""
    rng, t = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate

    def wander():
        periods, phases = rng.uniform(7, 25, 2), rng.uniform(0, 7, 2)
        return (
            sum(np.sin(2 * np.pi * t / p + a) for p, a in zip(periods, phases, strict=True)) / 1.5
        )

    frequency = hertz * (1 + wow * np.sin(2 * np.pi * 0.8 * t)) + drift * wander()
    phase = (2 * np.pi * (frequency.cumsum() / rate % 1)).astype(np.float32)
    total = sum(k**-0.7 * np.cos(k * phase + np.float32(rng.uniform(0, 7))) for k in harmonics)
    return (total * (1 + 0.05 * wander())).astype(np.float32)


def under(voice, sound, level):
    """The sound, scaled to lie `level` dB under the voice."""
    return (sound * 10 ** ((decibels(voice, sound) - level) / 20)).astype(np.float32)


def snr(clean, estimate):
    return decibels(clean, estimate - clean)


def bursts(seconds, rate, seed, pace=3.0):
    """Coloured noise that comes and goes, with pauses, as a voice or a drum does."""
    rng, length = np.random.default_rng(seed), round(seconds * rate)
    steps = rng.random(int(seconds * pace * 2) + 2)
    level = np.interp(np.arange(length) / rate * pace * 2, range(len(steps)), (steps - 0.4).clip(0))
    noise = np.convolve(rng.standard_normal(length), 0.7 ** np.arange(12), "same")
    return (0.1 * noise * (level + 0.002)).astype(np.float32)


def echoing(sound, rate, rt60, seed=0):
    """As heard in a room whose tail is about as loud as the direct sound; and its first 50 ms."""
    t = np.arange(round(rt60 * rate)) / rate
    response = np.random.default_rng(seed).standard_normal(len(t)) * np.exp(-6.9 * t / rt60)
    response /= np.linalg.norm(response)
    response[0] = 1
    return convolved(sound, response), convolved(sound, response[: rate // 20])


def convolved(sound, response):
    size = scipy.fft.next_fast_len(len(sound) + len(response), True)
    spectrum = scipy.fft.rfft(sound, size) * scipy.fft.rfft(response, size)
    return scipy.fft.irfft(spectrum, size)[: len(sound)].astype(np.float32)
