"""Synthetic voices."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tools.speech_model.shaping import (
    HZ,
    RATE,
    STFT,
    between,
    pulses,
    samples_of,
    spectra_of,
    unit,
    wander,
    white,
)

_FRAME_RATE = RATE / STFT.hop
# The first three formants of a man's vowels, in Hz.
_VOWELS = np.array([
    (270, 2290, 3010), (390, 1990, 2550), (530, 1840, 2480), (660, 1720, 2410), (730, 1090, 2440),
    (570, 840, 2410), (440, 1020, 2240), (300, 870, 2240), (640, 1190, 2390), (490, 1350, 1690),
])  # fmt: skip
_SONORANTS = np.array([(250, 1100, 2300), (260, 1600, 2600), (350, 1050, 2800), (320, 700, 2200)])
_FRICATIVES = ((6500, 1600, 0.3), (5200, 1300, 0.3), (3300, 1100, 0.3), (4500, 4000, 0.06))


def synthetic_voice(rng, seconds, pitch=None, sung=False):
    """Nonsense syllables from a source and filter model, as 16 kHz samples of unit power."""
    length = round(seconds * RATE)
    frames = STFT.frame_count(length)
    pitch = pitch or between(rng, 70, 420 if sung else 290)
    size = (pitch / 120) ** 0.2 * rng.uniform(0.92, 1.1)
    score = _score(rng, frames, sung)
    formants = gaussian_filter1d(score[:, :3], 2.2, axis=0) * size
    voicing, friction = gaussian_filter1d(score[:, 3:5], rng.uniform(0.7, 1.6), axis=0).T

    melody = gaussian_filter1d(score[:, 7], 3 if sung else 7)
    octaves = np.interp(np.arange(length) / STFT.hop, np.arange(frames), melody)
    octaves += rng.uniform(0.002, 0.012) * wander(rng, length, 70)
    if sung:
        octaves += rng.uniform(0, 0.04) * np.sin(2 * np.pi * 5.5 * np.arange(length) / RATE)
    else:
        octaves += rng.uniform(0.02, 0.08) * wander(rng, length, 7)
    buzz = spectra_of(pulses(pitch * 2**octaves) * (1 + 0.08 * wander(rng, length, 90)))
    breath = spectra_of(white(rng, length))

    s = 1j * HZ.astype(np.float32)
    tract = (1 + s / between(rng, 70, 400)) ** -rng.uniform(0.6, 1.4) * np.ones((frames, 1))
    higher = np.array([3500, 4500, 5500, 6500, 7500, 8500]) * size
    damping = rng.uniform(0.8, 1.8)
    for centre in (*formants.T[:, :, None], *higher):
        tract = tract * centre**2 / (centre**2 + s * s + s * damping * (50 + 0.045 * centre))
    tract /= np.sqrt(np.mean(np.abs(tract) ** 2, axis=1, keepdims=True))
    breathiness = np.minimum(between(rng, 0.03, 0.2) * (0.3 + (HZ / 1500) ** 1.5), 1)
    vowels = tract * (buzz * np.sqrt(1 - breathiness**2) + breath * breathiness)
    hiss = 1 / (1 + ((HZ - score[:, 5:6] * size**0.5) / score[:, 6:7]) ** 4)
    spectra = voicing[:, None] * vowels + between(rng, 0.3, 2) * friction[:, None] * hiss * breath
    return unit(samples_of(spectra, length))


def _score(rng, frames, sung):
    """Per frame: three formants, voicing, friction, its centre and width, the pitch in octaves."""
    rows, pace, reach = [], rng.uniform(0.75, 1.35), rng.uniform(0.08, 0.3)

    def hold(seconds, formants, voicing, friction=0.0, centre=4000, width=2000, fade=1.0):
        for gain in np.geomspace(1, fade, max(round(seconds * pace * _FRAME_RATE), 1)):
            rows.append((*formants, voicing * gain, friction * gain, centre, width, note))

    while len(rows) < frames:
        syllables = rng.integers(3, 14)
        for syllable in range(syllables):
            note = rng.normal(0.1 - 0.25 * syllable / syllables, reach)
            stress = between(rng, 0.35, 1.3) * (1.2 - 0.5 * syllable / syllables)
            vowel, glide = _VOWELS[rng.integers(10, size=2)] * rng.normal(1, 0.05, (2, 3))
            onset = rng.random()
            if onset < 0.3:
                centre, width, level = _FRICATIVES[rng.integers(4)]
                hold(rng.uniform(0.06, 0.14), vowel, rng.choice([0, 0, 0.1]), level, centre, width)
            elif onset < 0.65:
                hold(rng.uniform(0.04, 0.08), _SONORANTS[0], rng.choice([0, 0.06]))
                hold(rng.uniform(0.015, 0.06), vowel, 0, 0.25, between(rng, 700, 5000), fade=0.3)
            elif onset < 0.9:
                hold(rng.uniform(0.05, 0.1), _SONORANTS[rng.integers(4)], 0.45 * stress)
            hold(between(rng, 0.12, 0.9) if sung else between(rng, 0.05, 0.17), vowel, stress)
            if rng.random() < 0.4:
                hold(rng.uniform(0.04, 0.14), glide, 0.8 * stress, fade=0.4)
        hold(0.08, vowel, 0.3 * stress, fade=0.1)
        hold(between(rng, 0.1, 0.8), vowel, 0)
    return np.array(rows[:frames], np.float32)
