"""Studio effects with random settings. Audio is `(channels, samples)` or `(samples,)` at `RATE`."""

import numpy as np
import scipy.fft
import scipy.signal
from numba import njit
from numpy.random import Generator

from tools.song_model.packages import RATE
from workbench.core.arrays import Floats

CURVE_HZ = np.geomspace(15, RATE / 2, 160)  # where equalisers' curves are given, in dB


def from_db(decibels: float | Floats) -> float | Floats:
    return 10 ** (decibels / 20)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def rms(audio: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(audio)))) + 1e-12


def wander(rng: Generator, count: int, spacing: float) -> Floats:
    """Smooth noise of about unit size, which takes a new direction every `spacing` values."""
    knots = rng.standard_normal(int(count / spacing) + 3)
    place = np.arange(count) / spacing + rng.random()
    index = place.astype(int)
    blend = 0.5 - 0.5 * np.cos(np.pi * (place - index))
    return knots[index] * (1 - blend) + knots[index + 1] * blend


def random_curve(rng: Generator, depth_db: float) -> Floats:
    """Broad bumps, narrow bumps and a tilt."""
    count = len(CURVE_HZ)
    bumps = wander(rng, count, 24) + 0.5 * wander(rng, count, 7)
    return depth_db * (bumps + rng.normal() * np.linspace(-1.2, 1.2, count))


def high_pass(hz: float, order: float = 2) -> Floats:
    return -10 * np.log10(1 + (hz / CURVE_HZ) ** (2 * order))


def low_pass(hz: float, order: float = 2) -> Floats:
    return -10 * np.log10(1 + (CURVE_HZ / hz) ** (2 * order))


def bell(hz: float, octaves: float) -> Floats:
    return np.exp(-0.5 * (np.log2(CURVE_HZ / hz) / octaves) ** 2)


def equalise(audio: Floats, curve_db: Floats) -> Floats:
    """Apply a curve with minimum phase, so that attacks get no pre-echo."""
    size = 4096
    log_gain = np.interp(scipy.fft.rfftfreq(size, 1 / RATE), CURVE_HZ, np.maximum(curve_db, -70))
    cepstrum = scipy.fft.irfft(log_gain * np.log(10) / 20)
    cepstrum[1 : size // 2] *= 2
    cepstrum[size // 2 + 1 :] = 0
    response = scipy.fft.irfft(np.exp(scipy.fft.rfft(cepstrum)))[: size // 2].astype(np.float32)
    response = response.reshape((1,) * (audio.ndim - 1) + (-1,))
    filtered = scipy.signal.oaconvolve(audio.astype(np.float32), response, axes=-1)
    return filtered[..., : audio.shape[-1]]


@njit(cache=True)
def _envelope(power: Floats, attack: float, release: float) -> Floats:
    envelope, level = np.empty_like(power), 0.0
    for index, value in enumerate(power):
        level += (value - level) * (attack if value > level else release)
        envelope[index] = level
    return envelope


def compress(rng: Generator, audio: Floats, below_db: float) -> Floats:
    """A compressor whose threshold is `below_db` under the loud passages."""
    power = np.square(np.atleast_2d(audio)).mean(axis=0)
    attack, release = log_uniform(rng, 0.001, 0.02), log_uniform(rng, 0.02, 0.12)
    envelope = _envelope(power, 1 / (attack * RATE), 1 / (release * RATE))
    threshold = float(np.quantile(envelope[::64], 0.95) * from_db(-2 * below_db)) + 1e-12
    return audio * np.maximum(envelope / threshold, 1) ** -rng.uniform(0.25, 0.45)


def saturate(audio: Floats, drive: float, bias: float = 0.0) -> Floats:
    """Soft clipping of audio whose RMS is first set to `drive`. A bias adds even harmonics."""
    return np.tanh(audio * np.float32(drive / rms(audio)) + bias) - np.float32(np.tanh(bias))


def guitar_amplifier(rng: Generator, audio: Floats, drive: float) -> Floats:
    """Tone control, two clipping stages and a loudspeaker cabinet with its many resonances."""
    before = high_pass(log_uniform(rng, 80, 700), 1) + low_pass(4500) + random_curve(rng, 2)
    audio = saturate(equalise(audio, before), drive, rng.uniform(0, 0.4))
    audio = saturate(equalise(audio, high_pass(60, 1) + low_pass(7000)), min(drive, 1.5))
    cabinet = high_pass(rng.uniform(70, 140)) + low_pass(rng.uniform(3200, 6000), 4)
    cabinet += rng.uniform(0, 8) * bell(2500, 0.7) + rng.uniform(0, 7) * bell(150, 0.7)
    return equalise(audio, cabinet + random_curve(rng, 2.5) + 2.5 * wander(rng, len(cabinet), 2))


def delay_by(audio: Floats, seconds: Floats) -> Floats:
    """Mono audio with a delay that changes from sample to sample: vibrato, or half of a chorus."""
    index = np.arange(len(audio))
    return np.interp(index - seconds * RATE, index, audio).astype(np.float32)


def pan(audio: Floats, position: float) -> Floats:
    """Place mono or stereo audio between left (-1) and right (1), at equal power."""
    angle = (position + 1) * np.pi / 4
    return audio * np.array([[np.cos(angle)], [np.sin(angle)]], np.float32)


def room_response(rng: Generator, decay_seconds: float) -> Floats:
    """A stereo reverberation of unit energy: early reflections, then noise that grows duller."""
    time = np.arange(int(min(decay_seconds, 2.5) * RATE)) / RATE
    response = np.zeros((2, len(time)), np.float32)
    damping = rng.uniform(1, 3)
    for curve, speed in ((low_pass(2500), 1), (high_pass(2500), damping)):
        noise = equalise(rng.standard_normal(response.shape), curve)
        response += noise * 10 ** (-3 * speed * time / decay_seconds)
    response *= rng.random(response.shape) < 0.01 + (time / rng.uniform(0.01, 0.08)) ** 2
    response = np.pad(response, ((0, 0), (int(log_uniform(rng, 0.002, 0.05) * RATE), 0)))
    response += rng.uniform(0, 0.6) * response[::-1]
    tone = high_pass(log_uniform(rng, 50, 300), 1) + low_pass(log_uniform(rng, 3000, 12000), 1)
    response = equalise(response, tone)
    return response / np.float32(np.abs(scipy.fft.rfft(response, 1 << 17))[:, 1000:8000].mean())


def add_room(rng: Generator, audio: Floats, decay_seconds: float, wet_db: float) -> Floats:
    """Stereo audio with reverberation added."""
    wet = scipy.signal.fftconvolve(audio.mean(axis=0)[None], room_response(rng, decay_seconds))
    return audio + np.float32(from_db(wet_db)) * wet[:, : audio.shape[1]]
