"""Filters and random curves from which voices and noises are made."""

import numpy as np
import scipy.fft
import scipy.signal

from workbench.core.signal import ArraySignal
from workbench.core.stft import Stft

RATE = 16000
STFT = Stft(512, 128)
HZ = STFT.frequencies(RATE)


def between(rng, low, high, size=None):
    """Uniform on a logarithmic scale."""
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def unit(x):
    return (x / (np.sqrt(np.mean(np.square(x))) + 1e-12)).astype(np.float32)


def white(rng, length):
    return rng.standard_normal(length, np.float32)


def wander(rng, length, per_second, rate=RATE):
    """A random curve of unit spread that turns about so often."""
    knots = rng.standard_normal(int(length / rate * per_second) + 2)
    return np.interp(np.arange(length) * (per_second / rate), np.arange(len(knots)), knots)


def colour(rng, depth, tilt=0.0):
    """Gains at `HZ`: random bumps of about `depth` dB on a slope of `tilt` dB per octave."""
    octaves = np.log2(1 + HZ / rng.choice([60, 200, 800]))
    knots = rng.normal(0, depth, rng.integers(3, 16))
    bumps = np.interp(octaves, np.linspace(0, octaves[-1], len(knots)), knots)
    return 10 ** ((bumps + tilt * np.log2((HZ + 60) / 1000)) / 20)


def coloured(x, gains):
    size = scipy.fft.next_fast_len(len(x), real=True)
    curve = np.interp(np.linspace(0, 1, size // 2 + 1), np.linspace(0, 1, len(gains)), gains)
    spectrum = scipy.fft.rfft(x.astype(np.float32), size) * curve.astype(np.float32)
    return scipy.fft.irfft(spectrum, size)[: len(x)]


def spectra_of(x):
    return STFT.spectra(ArraySignal(x, RATE), 0, STFT.frame_count(len(x)))[0]


def samples_of(spectra, length):
    return STFT.samples(spectra[None].astype(np.complex64), 0, 0, length)[:, 0]


def pulses(hz):
    """A band-limited pulse train of unit power that follows a pitch given for each sample."""
    half = (np.pi * (np.cumsum(hz / RATE) % 1)).clip(1e-4, np.pi - 1e-4).astype(np.float32)
    harmonics = np.floor(RATE / 2 / hz).astype(np.float32)
    return (np.sin((2 * harmonics + 1) * half) / np.sin(half) - 1) / np.sqrt(2 * harmonics)


def in_a_room(rng, x, seconds, wet):
    length = int(seconds * RATE)
    tail = unit(coloured(white(rng, length), colour(rng, 2, -2))) * np.geomspace(1, 1e-3, length)
    response = wet * tail / np.linalg.norm(tail)
    response[0] = 1
    return scipy.signal.oaconvolve(x, response.astype(np.float32))[: len(x)]
