"""Scenes with sources in different places, and the measures of how well they were unmixed."""

from itertools import permutations

import numpy as np
import scipy.fft
import scipy.linalg
from scipy.signal import fftconvolve, lfilter

from workbench.core.synthesis.dependence import mse as mse
from workbench.core.synthesis.dependence import sometimes_dependent as sometimes_dependent

RATE = 16000


def pans(*degrees):
    """A mixing matrix (2, sources). 0 degrees is the first channel, and 90 the second."""
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def babble(seed, seconds=4.0, rate=RATE):
    """Coloured noise in syllables, of unit variance."""
    rng, frames = np.random.default_rng(seed), round(seconds * rate)
    knots = rng.random(round(seconds * 7) + 2) ** 4
    envelope = np.interp(np.linspace(0, len(knots) - 1, frames), range(len(knots)), knots)
    noise = lfilter([1], [1, -rng.uniform(0.3, 0.8)], rng.standard_normal(frames)) * envelope
    return noise / noise.std()


def in_unison(first, second, share):
    """(frames, 2) sources, the second a copy of the first at the end of each half; and where."""
    together = np.arange(len(first)) % (len(first) // 2) >= (1 - share) * (len(first) // 2)
    return np.stack([first, np.where(together, first, second)], axis=1), together


def worst_sir(unmixing, mixing):
    """Of the worse output, in dB, for sources of equal power."""
    power = np.square(unmixing @ mixing)
    ratios = 10 * np.log10(power / (power.sum(axis=1, keepdims=True) - power + 1e-300) + 1e-300)
    rows = range(len(power))
    return max(ratios[rows, order].min() for order in permutations(rows))


def echoes(seed, channels=2, taps=200):
    """A small room's response (taps, channels): a direct path with its own delays, then a tail."""
    rng = np.random.default_rng(seed)
    response = 0.08 * rng.standard_normal((taps, channels)) * np.exp(-np.arange(taps) / 50)[:, None]
    response[10 + (2 * seed - 3) * np.arange(channels) % 17, range(channels)] += 1
    return response


def images_of(sources, responses):
    """(sources, frames, channels)"""
    pairs = zip(sources, responses, strict=True)
    images = [fftconvolve(s[:, None] / s.std(), h, axes=0)[: len(s)] for s, h in pairs]
    return 0.05 * np.array(images, np.float32)


def sdr(references, estimates, taps=512):
    """BSS Eval's SDR of mono signals (sources, frames), as the mean under the best pairing."""
    length = scipy.fft.next_fast_len(references.shape[1] + taps, real=True)
    truths, guesses = (scipy.fft.rfft(x.astype(float), length) for x in (references, estimates))
    energies, rows = np.square(estimates, dtype=float).sum(axis=1), range(len(references))
    scores = np.empty((len(references), len(estimates)))
    for row, truth in zip(scores, truths, strict=True):
        own = scipy.fft.irfft(np.abs(truth) ** 2, length)[:taps]
        own[0] *= 1 + 1e-10
        shared = scipy.fft.irfft(guesses * truth.conj(), length)[:, :taps].T
        explained = (shared * scipy.linalg.solve_toeplitz(own, shared)).sum(axis=0)
        row[:] = 10 * np.log10(explained / (energies - explained))
    return max(scores[rows, order].mean() for order in permutations(rows))
