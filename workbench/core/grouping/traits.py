"""Distances between pairs of components. Each trait gives (components, components), squared."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from workbench.core.arrays import Floats
from workbench.core.grouping import measures
from workbench.core.grouping.profiles import Profiles, centred, unit_rows

_PARTIALS_HZ = 5000  # single partials stand out up to this frequency


def squared_distances(points: Floats) -> Floats:
    points = points.reshape(len(points), -1)
    points = points - points.mean(axis=0)
    squares = np.einsum("ij,ij->i", points, points)
    return np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0)


def envelope(profiles: Profiles) -> Floats:
    """Compares the spectral envelopes."""
    return squared_distances(measures.cepstra(profiles)[:, 1:])


def partials(profiles: Profiles) -> Floats:
    """Compares the patterns of partials, at the best transposition within an octave."""
    edges = 55 * 2 ** (np.arange(170) / 24)
    below = [np.interp(edges, profiles.frequencies, x) for x in np.cumsum(profiles.spectra**2, 1)]
    patterns = centred(np.maximum(np.diff(below), 0) ** 0.25).astype(np.float32)
    best = patterns @ patterns.T
    for shift in range(1, 25):
        np.maximum(best, patterns[:, shift:] @ patterns[:, :-shift].T, out=best)
    return np.maximum(1 - np.maximum(best, best.T), 0) * (1 - np.eye(len(best)))


def spectrum(profiles: Profiles) -> Floats:
    """Compares the spectra bin by bin."""
    return squared_distances(profiles.spectra)


def blurred_spectrum(profiles: Profiles) -> Floats:
    """Compares blurred spectra, so that a tone matches the splatter of its own start and end."""
    return squared_distances(unit_rows(gaussian_filter1d(profiles.spectra, 2)))


def peaks(profiles: Profiles) -> Floats:
    """Compares where the partials lie, whatever the envelope."""
    roots = np.sqrt(profiles.spectra[:, profiles.frequencies < _PARTIALS_HZ])
    return squared_distances(centred(roots - gaussian_filter1d(roots, 6)))


def onset_pattern(profiles: Profiles) -> Floats:
    """Compares the intervals between onsets, which even alternating parts of a source share."""
    return squared_distances(
        centred(measures.autocorrelation(measures.onsets(profiles), profiles, 0.07))
    )


def level_pattern(profiles: Profiles) -> Floats:
    """Compares the activations' autocorrelations: how long each lasts and when it returns."""
    return squared_distances(
        centred(measures.autocorrelation(profiles.activations, profiles, 0.02))
    )


def activity(profiles: Profiles) -> Floats:
    """Compares the passages in which the components play."""
    step = max(min(round(0.1 / profiles.frame_seconds), profiles.activations.shape[1]), 1)
    frames = profiles.activations.shape[1] // step * step
    coarse = profiles.activations[:, :frames].reshape(len(profiles.energies), -1, step).mean(axis=2)
    return squared_distances(centred(np.sqrt(gaussian_filter1d(coarse, 2))))


def levels(profiles: Profiles) -> Floats:
    """Compares the moments at which they are loud."""
    return squared_distances(centred(profiles.activations))


def soft_levels(profiles: Profiles) -> Floats:
    """Compares the moments at which they sound at all."""
    return squared_distances(centred(np.sqrt(profiles.activations)))


def starts(profiles: Profiles) -> Floats:
    """Compares the moments of their onsets."""
    return squared_distances(centred(gaussian_filter1d(measures.onsets(profiles), 1)))


def handover(profiles: Profiles) -> Floats:
    """Is small where one component starts as the other ends, like the notes of a tune."""
    ends = centred(np.maximum(-measures.changes(np.sqrt(profiles.activations)), 0))
    links = gaussian_filter1d(centred(measures.onsets(profiles)), 1.5) @ ends.T
    return 1 - np.maximum(links, links.T)
