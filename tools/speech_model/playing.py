"""Clips played for a given time, at a given rate, and in a room."""

import numpy as np
import scipy.fft
import soxr
from numpy.random import Generator

from tools.speech_model.library import Clip
from tools.speech_model.shaping import between
from workbench.core.arrays import Floats


def _resampled(x: Floats, source: float, target: int, length: int) -> Floats:
    x = x if source == target else soxr.resample(x, source, target, "MQ")[:length]
    return np.pad(x[:length], (0, max(length - len(x), 0)))


def talk(
    rng: Generator, clips: list[Clip], length: int, rate: int, pause: float, speed: float = 1
) -> Floats:
    """One voice's clips in random order, about `pause` seconds apart."""
    own = clips[0].rate
    clips = [clip for clip in clips if clip.rate == own]
    out = np.zeros(int(length * own * speed / rate) + 1, np.float32)
    at, fade = 0, np.linspace(0, 1, own // 100, dtype=np.float32)
    while at < len(out):
        clip = clips[rng.integers(len(clips))]
        start = rng.integers(max(len(clip.samples) - 2 * own, 1))
        x = clip.read(start, start + len(out) - at) * np.float32(10 ** rng.normal(0, 0.1))
        if len(x) > len(fade):
            x[: len(fade)] *= fade
            x[-len(fade) :] *= fade[::-1]
        out[at : at + len(x)] += x
        # Clips bring silence of their own at both ends, so whole ones may overlap a little.
        overlap = own // 4 if 0.7 * own < len(x) < len(out) - at else 0
        at += len(x) - overlap + int(rng.exponential(pause) * own)
    return _resampled(out, own * speed, rate, length)


def looped(rng: Generator, clip: Clip, length: int, rate: int, speed: float = 1) -> Floats:
    """A recording from a random place on; a short one is played back and forth."""
    needed = int(length * clip.rate * speed / rate) + 1
    spare = len(clip.samples) - needed
    if spare > 0:
        start = rng.integers(spare)
        x = clip.read(start, start + needed)
    else:
        x = clip.read()
        x = np.resize(np.roll(np.r_[x, x[::-1]], rng.integers(2 * len(x))), needed)
    return _resampled(x, clip.rate * speed, rate, length)


def scattered(rng: Generator, clips: list[Clip], length: int, rate: int, speed: float) -> Floats:
    """Short sounds at random times and levels."""
    sounds = []
    for clip in clips:
        start = rng.integers(max(len(clip.samples) - 4 * clip.rate, 1))
        x = clip.read(start, start + 5 * clip.rate)
        sounds.append(soxr.resample(x, clip.rate * speed, rate, "MQ"))
    out = np.zeros(length, np.float32)
    typical = np.mean([len(sound) for sound in sounds])
    for _ in range(min(int(between(rng, 0.3, 3) * length / typical) + 2, 150)):
        sound = sounds[rng.integers(len(sounds))]
        start = rng.integers(-len(sound) // 2, length)
        sound, space = sound[max(-start, 0) :], out[max(start, 0) :]
        space[: len(sound)] += sound[: len(space)] * np.float32(10 ** rng.normal(0, 0.2))
    return out


def room(rng: Generator, rate: int, rt60: float, direct_to_reverberant: float) -> Floats:
    """An impulse response of unit energy: sparse echoes that thicken to a tail, darker with time.

    `rt60` is in seconds and `direct_to_reverberant` in dB.
    """
    t = np.arange(scipy.fft.next_fast_len(int(min(rt60, 1.2) * rate), True)) / rate
    density = np.minimum(((t + 0.002) / between(rng, 0.03, 0.15)) ** 2, 1)
    echoes = rng.standard_normal(len(t)) * (rng.random(len(t)) < density) / np.sqrt(density)
    spectrum, hz = scipy.fft.rfft(echoes), scipy.fft.rfftfreq(len(t), 1 / rate)
    low = scipy.fft.irfft(spectrum / (1 + (hz / between(rng, 1000, 6000)) ** 2), len(t))
    tail = low * np.exp(-6.9 * t / rt60)
    tail += between(rng, 0.3, 1) * (echoes - low) * np.exp(-6.9 * t / (rt60 * rng.uniform(0.4, 1)))
    tail[t < between(rng, 0.001, 0.02)] = 0
    # Levels are set below 4 kHz, where the voice's energy is.
    heard = np.sqrt(np.mean(np.abs(scipy.fft.rfft(tail)[hz < 4000]) ** 2))
    wet = 10 ** (-direct_to_reverberant / 20)
    tail *= wet / heard
    tail[0] = 1
    return (tail / np.hypot(1, wet)).astype(np.float32)


def in_room(x: Floats, response: Floats) -> Floats:
    size = scipy.fft.next_fast_len(len(x) + len(response), True)
    return scipy.fft.irfft(scipy.fft.rfft(x, size) * scipy.fft.rfft(response, size), size)[: len(x)]
