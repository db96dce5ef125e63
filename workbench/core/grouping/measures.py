"""What one component is like. Each measure gives a number for every component."""

import numpy as np
import scipy.fft
from scipy.ndimage import median_filter

from workbench.core.arrays import Floats
from workbench.core.grouping.profiles import Profiles, centred

_TOP_HZ = 11025  # so that a copy at a lower sample rate is grouped alike
_LOW_HZ = 130  # below it lie kick and bass, and hardly anything else
_LONGEST_LAG = 4.6  # seconds: two bars of most music


def loudness(profiles: Profiles) -> Floats:
    """Its energy against an even share, as a logarithm."""
    return np.log(profiles.energies * len(profiles.energies) + 1e-4)


def centroid(profiles: Profiles) -> Floats:
    """The centre of the energy, in octaves."""
    return profiles.spectra**2 @ np.log2(profiles.frequencies + 30)


def bandwidth(profiles: Profiles) -> Floats:
    """How far the energy lies from its centre, in octaves."""
    squares = profiles.spectra**2 @ np.log2(profiles.frequencies + 30) ** 2
    return np.sqrt(np.maximum(squares - centroid(profiles) ** 2, 0))


def log_width(profiles: Profiles) -> Floats:
    """Over how many bins it reaches, as a logarithm."""
    return np.log(profiles.spectra @ (profiles.frequencies <= _TOP_HZ) + 1e-3)


def bass_share(profiles: Profiles) -> Floats:
    """How much of the sound is bass."""
    return np.sqrt(profiles.spectra**2 @ (profiles.frequencies < _LOW_HZ))


def cepstra(profiles: Profiles) -> Floats:
    """The outline of the spectrum, as ten mel cepstra to a component."""
    mels = np.log1p(profiles.frequencies / 700)
    edges = np.linspace(0, np.log1p(min(profiles.frequencies[-1], _TOP_HZ) / 700), 22)
    bands = profiles.spectra**2 @ np.maximum(1 - np.abs(mels[:, None] - edges[1:-1]) / edges[1], 0)
    levels = np.log1p(100 * bands / (bands.max(axis=1, keepdims=True) + 1e-30)) / np.log(100)
    return scipy.fft.dct(levels, norm="ortho")[:, :10]


def tonality(profiles: Profiles) -> Floats:
    """How much of the spectrum is in peaks, above the bass, where even a thump is a peak."""
    peaks = np.maximum(profiles.spectra - 2 * running_medians(profiles.spectra, 17), 0)
    band = (profiles.frequencies > 200) & (profiles.frequencies <= _TOP_HZ)
    return peaks @ band / (profiles.spectra @ band + 1e-9)


def density(profiles: Profiles) -> Floats:
    """For how much of the time it plays, as a logarithm."""
    return np.log(profiles.activations.sum(axis=1) / np.sqrt(len(profiles.times)) + 1e-3)


def median_level(profiles: Profiles) -> Floats:
    """Its usual level against its mean power."""
    return np.sqrt(np.median(profiles.activations, axis=1) * np.sqrt(len(profiles.times)))


def sustain(profiles: Profiles) -> Floats:
    """How much of the activation is left without its short bursts."""
    held = running_medians(profiles.activations, round(0.2 / profiles.frame_seconds) * 2 + 1)
    return (np.minimum(profiles.activations, held) ** 2).sum(axis=1)


def attack(profiles: Profiles) -> Floats:
    """Whether it rises faster than it falls, as what is struck or plucked does."""
    change = changes(profiles.activations)
    rises, falls = ((np.maximum(x, 0) ** 2).sum(axis=1) + 1e-6 for x in (change, -change))
    return np.log(rises / falls)


def flux(profiles: Profiles) -> Floats:
    """How much it changes from frame to frame, as a logarithm."""
    return np.log(np.square(changes(profiles.activations)).sum(axis=1) + 1e-6)


def regularity(profiles: Profiles) -> Floats:
    """How strictly its onsets repeat: a sequencer most, a voice least."""
    return np.sqrt(np.maximum(autocorrelation(onsets(profiles), profiles, 0.15).max(axis=1), 0))


def recurrence(profiles: Profiles) -> Floats:
    """How like itself it is after 0.1 s, after 0.3 s, and at best after half a second or more."""
    lags = autocorrelation(profiles.activations, profiles, 0.1)
    later, last = (round(seconds / profiles.frame_seconds) for seconds in (0.2, 0.4))
    return np.stack([lags[:, 0], lags[:, later], lags[:, last:].max(axis=1)], axis=1)


def changes(rows: Floats) -> Floats:
    return np.diff(rows, prepend=rows[:, :1])


def onsets(profiles: Profiles) -> Floats:
    return np.maximum(changes(np.sqrt(profiles.activations)), 0)


def autocorrelation(rows: Floats, profiles: Profiles, shortest: float) -> Floats:
    """Each row's autocorrelation at lags from `shortest` seconds on."""
    first = max(round(shortest / profiles.frame_seconds), 1)
    last = first + max(round(_LONGEST_LAG / profiles.frame_seconds), 2)
    size = scipy.fft.next_fast_len(rows.shape[1] + last, real=True)
    spectra = scipy.fft.rfft(centred(rows).astype(np.float32), size)
    return scipy.fft.irfft(np.abs(spectra) ** 2, size)[:, first:last].astype(float)


def running_medians(rows: Floats, length: int) -> Floats:
    # One long row, because only the one-dimensional filter is quick.
    padded = np.pad(rows, [(0, 0), (length, length)], "symmetric")
    return median_filter(padded.ravel(), length).reshape(padded.shape)[:, length:-length]
