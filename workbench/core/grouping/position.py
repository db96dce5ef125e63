"""Each component's position between the channels, such as its pan in stereo."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.grouping.profiles import Profiles
from workbench.core.signal import Excerpt, Signal
from workbench.core.stft import Stft, window_size

_STRETCHES, _FRAMES = 24, 8
_MASK_EXPONENT = 4  # so that the cells which a component has to itself count most


def positions(profiles: Profiles, signal: Signal) -> Floats:
    """(components, values): each channel's share of the power, then adjacent channels' coherence.

    In stereo, the distance between a source panned hard left and one panned hard right is 2.
    """
    size = window_size(93, signal.rate)
    stft, count = Stft(size, size // 2), len(profiles.energies)
    bins = stft.frequencies(signal.rate)
    spectra = np.array([np.interp(bins, profiles.frequencies, row) for row in profiles.spectra])
    activations = profiles.activations * np.sqrt(profiles.energies)[:, None]
    pure_spectra, sums = spectra.T**_MASK_EXPONENT, np.zeros((3 * signal.channels - 2, count))
    for centre in _probe_times(profiles, max(_STRETCHES * 2 // signal.channels, 4)):
        start = max(round(centre * signal.rate) - _FRAMES // 2 * stft.hop, 0)
        times = (start + np.arange(1, _FRAMES + 1) * stft.hop) / signal.rate
        frames = np.searchsorted(profiles.times[:-1], times - profiles.frame_seconds / 2)
        levels = activations[:, frames].T
        x = stft.spectra(Excerpt(signal, start, signal.frames), 1, _FRAMES + 1).astype(complex)
        cross = np.sqrt(2) * x[1:] * x[:-1].conj()
        cells = np.concatenate([x.real**2 + x.imag**2, cross.real, cross.imag])
        cells /= np.square(np.square(levels @ spectra + 1e-12))
        sums += (cells @ pure_spectra * levels**_MASK_EXPONENT).sum(axis=1)
    return np.sqrt(2) * (sums / (sums[: signal.channels].sum(axis=0) + 1e-300)).T


def _probe_times(profiles: Profiles, most: int) -> Floats:
    """The times at which the strongest components peak, and others spread evenly."""
    strongest = np.argsort(-profiles.energies)[: most * 3 // 4]
    peaks = profiles.activations[strongest].argmax(axis=1)
    even = np.linspace(0, len(profiles.times), most - len(peaks) + 2)[1:-1].astype(int)
    return profiles.times[np.unique([*peaks, *even])]
