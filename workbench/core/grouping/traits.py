"""Ways in which two components differ. Each gives a matrix of squared distances."""

import numpy as np
import scipy.fft
from scipy.ndimage import gaussian_filter1d, median_filter

from workbench.core.arrays import Floats
from workbench.core.grouping.profiles import Profiles

_TOP_HZ = 11025  # so that a copy at a lower sample rate is grouped alike
_LOW_HZ = 130  # below it lie kick and bass, and hardly anything else
_LONGEST_LAG = 4.6  # seconds: two bars of most music


def squared_distances(points: Floats) -> Floats:
    points = points.reshape(len(points), -1)
    points = points - points.mean(axis=0)
    squares = np.einsum("ij,ij->i", points, points)
    return np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0)


def envelope(profiles: Profiles) -> Floats:
    """The outline of the spectrum, as mel cepstra."""
    mels = np.log1p(profiles.frequencies / 700)
    edges = np.linspace(0, np.log1p(min(profiles.frequencies[-1], _TOP_HZ) / 700), 22)
    bands = profiles.spectra**2 @ np.maximum(1 - np.abs(mels[:, None] - edges[1:-1]) / edges[1], 0)
    levels = np.log1p(100 * bands / (bands.max(axis=1, keepdims=True) + 1e-30)) / np.log(100)
    return squared_distances(scipy.fft.dct(levels, norm="ortho")[:, 1:10])


def partials(profiles: Profiles) -> Floats:
    """The pattern of the spectrum at the best of all transpositions within an octave."""
    edges = 55 * 2 ** (np.arange(170) / 24)
    below = [np.interp(edges, profiles.frequencies, x) for x in np.cumsum(profiles.spectra**2, 1)]
    patterns = _centred(np.maximum(np.diff(below), 0) ** 0.25).astype(np.float32)
    best = patterns @ patterns.T
    for shift in range(1, 25):
        np.maximum(best, patterns[:, shift:] @ patterns[:, :-shift].T, out=best)
    return np.maximum(1 - np.maximum(best, best.T), 0) * (1 - np.eye(len(best)))


def depth(profiles: Profiles) -> Floats:
    """How much of the sound is bass."""
    return squared_distances(np.sqrt(profiles.spectra**2 @ (profiles.frequencies < _LOW_HZ)))


def height(profiles: Profiles) -> Floats:
    """The centre of the energy, in octaves."""
    return squared_distances(profiles.spectra**2 @ np.log2(profiles.frequencies + 30))


def noisiness(profiles: Profiles) -> Floats:
    """How much of the spectrum is in peaks, above the bass, where even a thump is a peak."""
    peaks = np.maximum(profiles.spectra - 2 * running_medians(profiles.spectra, 17), 0)
    band = (profiles.frequencies > 200) & (profiles.frequencies <= _TOP_HZ)
    return squared_distances(peaks @ band / (profiles.spectra @ band + 1e-9))


def density(profiles: Profiles) -> Floats:
    """For how much of the time it plays."""
    return squared_distances(2 * np.log(profiles.activations.sum(axis=1) + 1e-3))


def sustain(profiles: Profiles) -> Floats:
    """How much of the activation is left without its short bursts."""
    return squared_distances(sustained_shares(profiles))


def sustained_shares(profiles: Profiles) -> Floats:
    held = running_medians(profiles.activations, round(0.2 / profiles.frame_seconds) * 2 + 1)
    return (np.minimum(profiles.activations, held) ** 2).sum(axis=1)


def attack(profiles: Profiles) -> Floats:
    """Whether it rises faster than it falls, as what is struck or plucked does."""
    change = _change(profiles.activations)
    rises, falls = ((np.maximum(x, 0) ** 2).sum(axis=1) + 1e-6 for x in (change, -change))
    return squared_distances(np.log(rises / falls))


def onset_pattern(profiles: Profiles) -> Floats:
    """The intervals at which it starts again. Parts of one source share them, played in turn."""
    return squared_distances(_centred(_repeats(_onsets(profiles), profiles, 0.07)))


def level_pattern(profiles: Profiles) -> Floats:
    """How long it holds and after what time it returns."""
    return squared_distances(_centred(_repeats(profiles.activations, profiles, 0.02)))


def regularity(profiles: Profiles) -> Floats:
    """How strictly its onsets repeat: a sequencer most, a voice least."""
    repeats = _repeats(_onsets(profiles), profiles, 0.15)
    return squared_distances(np.sqrt(np.maximum(repeats.max(axis=1), 0)))


def activity(profiles: Profiles) -> Floats:
    """In which passages it plays."""
    step = max(min(round(0.1 / profiles.frame_seconds), profiles.activations.shape[1]), 1)
    frames = profiles.activations.shape[1] // step * step
    coarse = profiles.activations[:, :frames].reshape(len(profiles.energies), -1, step).mean(axis=2)
    return squared_distances(_centred(np.sqrt(gaussian_filter1d(coarse, 2))))


def _centred(rows: Floats) -> Floats:
    """Rows whose products are correlations. A steady row has none, whatever its rounding."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    floor = 1e-3 * np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), floor)


def _change(rows: Floats) -> Floats:
    return np.diff(rows, prepend=rows[:, :1])


def _onsets(profiles: Profiles) -> Floats:
    return np.maximum(_change(np.sqrt(profiles.activations)), 0)


def _repeats(rows: Floats, profiles: Profiles, shortest: float) -> Floats:
    """Each row's autocorrelation at lags from `shortest` seconds on."""
    first = max(round(shortest / profiles.frame_seconds), 1)
    last = first + max(round(_LONGEST_LAG / profiles.frame_seconds), 2)
    size = scipy.fft.next_fast_len(rows.shape[1] + last, real=True)
    spectra = scipy.fft.rfft(_centred(rows).astype(np.float32), size)
    return scipy.fft.irfft(np.abs(spectra) ** 2, size)[:, first:last].astype(float)


def running_medians(rows: Floats, length: int) -> Floats:
    # One long row, because only the one-dimensional filter is quick.
    padded = np.pad(rows, [(0, 0), (length, length)], "symmetric")
    return median_filter(padded.ravel(), length).reshape(padded.shape)[:, length:-length]
