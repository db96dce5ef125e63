"""Single notes and hits, as mono samples that peak near their `force`."""

import numpy as np
from scipy.signal import butter, sosfilt

from workbench.core.arrays import Floats


def hertz(midi_note: float) -> float:
    return 440 * 2 ** ((midi_note - 69) / 12)


def piano(note: int, seconds: float, force: float, rate: int, rng: np.random.Generator) -> Floats:
    """Three stiff, slightly detuned strings, the hammer's knock, and the damper."""
    t, fundamental = _times(seconds + 0.25, rate), hertz(note)
    order = np.arange(1, 50)
    stiffness = 3e-4 * (fundamental / 262) ** 1.2
    partials = order * fundamental * np.sqrt(1 + stiffness * order**2)
    # The hammer strikes an eighth of the way along, and is harder when it comes faster.
    levels = (np.abs(np.sin(np.pi * order / 8.2)) + 0.08) / order
    levels /= 1 + (partials / (900 + 2200 * force)) ** 2
    levels *= 10 ** (np.sin(partials / 97) * np.cos(partials / 331) * 0.2)  # the soundboard
    decays = 0.55 + fundamental / 500 + (partials / 1500) ** 1.5
    tone = _modes(t, partials, levels, 3.2 * decays, rate, rng)
    for cents, share in ((0.9, 0.33), (-0.7, 0.25)):  # the aftersound, which beats
        tone += _modes(t, partials * 2 ** (cents / 1200), share * levels, decays, rate, rng)
    knock = _noise(t, 60, 1400, 45, rate, rng) + 0.25 * _noise(t, 1400, 6000, 160, rate, rng)
    sound = _peaked(tone, 1) * _attack(t, 0.0015) + _peaked(knock, 0.16)
    return _peaked(sound * _damper(t, seconds, 24), force)


def plucked(
    note: int, seconds: float, force: float, rate: int, rng: np.random.Generator, bright: float = 1
) -> Floats:
    """A plucked string with body resonances: a guitar or, if low and less `bright`, a bass."""
    t, order = _times(seconds + 0.15, rate), np.arange(1, 60)
    partials = order * hertz(note) * np.sqrt(1 + 3e-5 * order**2)
    levels = (
        np.abs(np.sin(np.pi * order * 0.17)) / order**1.35 / (1 + (partials / (3000 * bright)) ** 2)
    )
    for resonance, width in ((105, 25), (210, 45), (420, 90)):
        levels *= 1 + 0.7 / (1 + ((partials - resonance) / width) ** 2)
    tone = _modes(t, partials, levels, 1.6 + partials / (420 * bright), rate, rng)
    pick = _noise(t, 500 * bright, 5000 * bright, 220, rate, rng)
    sound = _peaked(tone, 1) * _attack(t, 0.001) + _peaked(pick, 0.08)
    return _peaked(sound * _damper(t, seconds, 42), force)


def kick(force: float, rate: int, rng: np.random.Generator) -> Floats:
    """A slack head, whose pitch falls as it relaxes, and the beater's click."""
    t = _times(0.4, rate)
    phase = 2 * np.pi * np.cumsum(50 + 95 * np.exp(-38 * t)) / rate
    body = np.sin(phase) * np.exp(-13 * t) + 0.3 * np.sin(1.59 * phase) * np.exp(-32 * t)
    beater = _peaked(_noise(t, 900, 5000, 170, rate, rng), 0.3)
    shell = _peaked(_noise(t, 90, 500, 40, rate, rng), 0.2)
    return _peaked(np.tanh(1.4 * (body + beater + shell)) * _damper(t, 0.3, 50), force)


def snare(force: float, rate: int, rng: np.random.Generator) -> Floats:
    """The modes of a round head, and the wires under it."""
    t, ratios = _times(0.4, rate), np.array([1, 1.59, 2.14, 2.30, 2.65, 2.92, 3.16, 3.5])
    head = _modes(t, 186 * ratios, 1 / ratios**1.5, 26 + 7 * ratios, rate, rng)
    wires = _noise(t, 1100, 7000, 21, rate, rng) + 0.8 * _noise(t, 300, 2500, 45, rate, rng)
    sound = (_peaked(head, 0.8) + _peaked(wires, 1)) * _attack(t, 0.0004)
    return _peaked(sound * _damper(t, 0.3, 50), force)


def hihat(force: float, rate: int, rng: np.random.Generator, open: bool = False) -> Floats:
    """A few hundred modes of thin metal, the same at each stroke, and their sizzle."""
    t, decay = _times(0.45 if open else 0.14, rate), 10 if open else 46
    metal = np.random.default_rng(1)
    partials = metal.triangular(3200, 8500, 17000, 260)
    ring = _modes(
        t, partials, metal.uniform(0.2, 1, 260), decay * metal.uniform(0.7, 1.5, 260), rate, rng
    )
    sound = _peaked(ring, 1) + _peaked(_noise(t, 6000, 16000, 1.3 * decay, rate, rng), 0.6)
    return _peaked(sound * _attack(t, 0.0003) * _damper(t, t[-1] - 0.04, 120), force)


def _times(seconds: float, rate: int) -> Floats:
    return np.arange(round(seconds * rate)) / rate


def _modes(
    t: Floats, partials: Floats, levels: Floats, decays: Floats, rate: int, rng: np.random.Generator
) -> Floats:
    total = np.zeros(len(t))
    for partial, level, decay in zip(partials, levels, decays, strict=True):
        if partial < 0.47 * rate:
            total += level * np.exp(-decay * t) * np.sin(2 * np.pi * (partial * t + rng.random()))
    return total


def _noise(
    t: Floats, low: float, high: float, decay: float, rate: int, rng: np.random.Generator
) -> Floats:
    band = butter(
        2, [min(low, 0.3 * rate), min(high, 0.47 * rate)], "bandpass", fs=rate, output="sos"
    )
    return sosfilt(band, rng.standard_normal(len(t))) * np.exp(-decay * t)


def _attack(t: Floats, seconds: float) -> Floats:
    return 1 - np.exp(-t / seconds)


def _damper(t: Floats, after: float, decay: float) -> Floats:
    return np.exp(-decay * np.maximum(t - after, 0))


def _peaked(samples: Floats, peak: float) -> Floats:
    return samples * (peak / np.abs(samples).max())
