"""Damaging clean audio in known ways, and measuring how well it comes back."""

import numpy as np
import scipy.signal

from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.methods import method_named
from workbench.methods.method import Job


def repaired(method, samples, rate, hints=(), **settings):
    """The restored audio, in the shape of `samples`."""
    method = method_named(method)
    job = Job(ArraySignal(samples, rate), method.parameters(**settings), hints=tuple(hints))
    result = finish(method.solve(job)).result
    return result.render(np.array([[1, 0]]), 0, len(samples))[0].reshape(samples.shape)


def sdr(clean, estimate):
    clean = clean.astype(float)
    return 10 * np.log10(np.sum(clean**2) / (np.sum((clean - estimate) ** 2) + 1e-40))


def clipped(clean, input_sdr):
    """Clipped on both sides, at the level that gives this SDR."""
    low, high = 0, np.abs(clean).max()
    for _ in range(24):
        level = np.float32((low + high) / 2)
        too_little = sdr(clean, clean.clip(-level, level)) > input_sdr
        low, high = (low, level) if too_little else (level, high)
    return clean.clip(-level, level)


def gain_on_clipped(clean, damaged, estimate):
    """The ΔSDR of Záviška et al. (2021)."""
    where = clean != damaged
    return sdr(clean[where], estimate[where]) - sdr(clean[where], damaged[where])


def clicked(clean, rate, seed):
    """Ten clicks a second: 4 to 44 samples of decaying noise at 1 to 5 times the RMS."""
    rng, damaged = np.random.default_rng(seed), clean.copy()
    for start in rng.integers(200, len(clean) - 200, round(10 * len(clean) / rate)):
        length = rng.integers(4, 45)
        shape = rng.standard_normal(length) * np.exp(-3 * np.arange(length) / length)
        damaged[start : start + length] += shape * clean.std() * rng.uniform(1, 5)
    return damaged


def low_passed(clean, rate, cutoff):
    taps = scipy.signal.firwin(511, cutoff, fs=rate, window=("kaiser", 10))
    return scipy.signal.fftconvolve(clean, taps, "same").astype(np.float32)


def band_distance(clean, estimate, rate, cutoff):
    """The log-spectral distance in dB from the cut-off to 16 kHz, with a floor 120 dB down."""
    hz, _, spectra = scipy.signal.stft(np.stack([clean, estimate]), rate, nperseg=2048)
    power = np.abs(spectra) ** 2
    levels = 10 * np.log10(power[:, (hz >= cutoff) & (hz < 16000)] + 1e-12 * power[0].max())
    return np.sqrt(np.mean((levels[0] - levels[1]) ** 2, axis=0)).mean()


def chord(seconds=1.0, rate=16000, channels=2, seed=0):
    """Swelling partials over faint noise, a little different in each channel. It peaks at 0.9."""
    rng, t = np.random.default_rng(seed), np.arange(round(seconds * rate))[:, None] / rate
    audio = 1e-3 * rng.standard_normal((len(t), channels))
    for number, hz in enumerate((196, 293, 467, 587, 881, 1319), 1):
        swell = 1 + 0.6 * np.sin(2 * np.pi * rng.uniform(0.5, 2) * t + number)
        audio += swell * np.sin(2 * np.pi * hz * t + rng.uniform(0, 2, channels)) / number
    return (0.9 * audio / np.abs(audio).max()).astype(np.float32)


def popped(clean, rate, seed):
    """Five clicks a second of other shapes: impulses, steps and back, bumps, decays and rings."""
    rng, damaged = np.random.default_rng(seed), clean.copy()
    for start in rng.integers(200, len(clean) - 200, round(5 * len(clean) / rate)):
        t = np.linspace(0, 1, max(round(rng.uniform(0.0002, 0.0012) * rate), 4))
        shapes = [1], [1] * rng.integers(2, 9), np.sin(np.pi * t), np.exp(-6 * t)
        shape = (*shapes, np.exp(-5 * t) * np.cos(rng.uniform(8, 25) * t))[rng.integers(5)]
        height = clean.std() * rng.uniform(1.5, 6) * rng.choice([-1, 1])
        damaged[start : start + len(shape)] += height * np.array(shape)
    return damaged
