"""Features of single components. Each measure gives a value, or a few, for every component."""

import numpy as np
import scipy.fft
from scipy.ndimage import median_filter

from workbench.core.arrays import Floats
from workbench.core.grouping.profiles import Profiles, centred

_TOP_HZ = 11025  # so that a copy at a lower sample rate is grouped alike
_LOW_HZ = 130  # below this there is little but kick drum and bass
_LONGEST_LAG = 4.6  # seconds: two bars of most music


def loudness(profiles: Profiles) -> Floats:
    """The logarithm of the component's energy relative to the mean."""
    return np.log(profiles.energies * len(profiles.energies) + 1e-4)


def centroid(profiles: Profiles) -> Floats:
    """The spectral centroid, in octaves."""
    return profiles.spectra**2 @ np.log2(profiles.frequencies + 30)


def bandwidth(profiles: Profiles) -> Floats:
    """The spectral spread around the centroid, in octaves."""
    squares = profiles.spectra**2 @ np.log2(profiles.frequencies + 30) ** 2
    return np.sqrt(np.maximum(squares - centroid(profiles) ** 2, 0))


def log_width(profiles: Profiles) -> Floats:
    """The logarithm of the spectrum's l1 norm, which grows with the bins that it covers."""
    return np.log(profiles.spectra @ (profiles.frequencies <= _TOP_HZ) + 1e-3)


def bass_share(profiles: Profiles) -> Floats:
    """The root of the share of the energy that is bass."""
    return np.sqrt(profiles.spectra**2 @ (profiles.frequencies < _LOW_HZ))


def cepstra(profiles: Profiles) -> Floats:
    """The spectral envelope, as ten mel-frequency cepstral coefficients (MFCCs)."""
    mels = np.log1p(profiles.frequencies / 700)
    edges = np.linspace(0, np.log1p(min(profiles.frequencies[-1], _TOP_HZ) / 700), 22)
    bands = profiles.spectra**2 @ np.maximum(1 - np.abs(mels[:, None] - edges[1:-1]) / edges[1], 0)
    levels = np.log1p(100 * bands / (bands.max(axis=1, keepdims=True) + 1e-30)) / np.log(100)
    return scipy.fft.dct(levels, norm="ortho")[:, :10]


def tonality(profiles: Profiles) -> Floats:
    """The share of the spectrum that lies in peaks.

    Bass is left out: even a thump is a peak there.
    """
    peaks = np.maximum(profiles.spectra - 2 * running_medians(profiles.spectra, 17), 0)
    band = (profiles.frequencies > 200) & (profiles.frequencies <= _TOP_HZ)
    return peaks @ band / (profiles.spectra @ band + 1e-9)


def density(profiles: Profiles) -> Floats:
    """The logarithm of how much of the time the component plays."""
    return np.log(profiles.activations.sum(axis=1) / np.sqrt(len(profiles.times)) + 1e-3)


def median_level(profiles: Profiles) -> Floats:
    """The root of the median activation, relative to its RMS."""
    return np.sqrt(np.median(profiles.activations, axis=1) * np.sqrt(len(profiles.times)))


def sustain(profiles: Profiles) -> Floats:
    """The share of the activation's energy that is left when its short bursts are removed."""
    held = running_medians(profiles.activations, round(0.2 / profiles.frame_seconds) * 2 + 1)
    return (np.minimum(profiles.activations, held) ** 2).sum(axis=1)


def attack(profiles: Profiles) -> Floats:
    """The log ratio of rises to falls, which is high for struck and plucked sounds."""
    change = changes(profiles.activations)
    rises, falls = ((np.maximum(x, 0) ** 2).sum(axis=1) + 1e-6 for x in (change, -change))
    return np.log(rises / falls)


def flux(profiles: Profiles) -> Floats:
    """The logarithm of how much the activation changes from frame to frame."""
    return np.log(np.square(changes(profiles.activations)).sum(axis=1) + 1e-6)


def regularity(profiles: Profiles) -> Floats:
    """How strictly the onsets repeat: most for a sequencer, and least for a voice."""
    return np.sqrt(np.maximum(autocorrelation(onsets(profiles), profiles, 0.15).max(axis=1), 0))


def recurrence(profiles: Profiles) -> Floats:
    """The activation's autocorrelation at 0.1 s, at 0.3 s, and its maximum from 0.5 s on."""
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
    # The rows are joined into one, because only scipy's one-dimensional filter is fast.
    padded = np.pad(rows, [(0, 0), (length, length)], "symmetric")
    return median_filter(padded.ravel(), length).reshape(padded.shape)[:, length:-length]
