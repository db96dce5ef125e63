"""A few words for what a component is: its note if it has one, or else its kind of sound."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.grouping.measures import running_medians, sustain
from workbench.core.grouping.profiles import Profiles
from workbench.core.pitch import note_name

_SILENT_SHARE = 1e-12  # a component with less than this share of the energy is silent
_PEAKS = 16
_LOWEST_HZ, _HIGHEST_HZ = 27.0, 4500.0  # a little more than a piano's range
_LOW_HZ, _HIGH_HZ = 150.0, 4000.0


def component_labels(profiles: Profiles) -> list[str]:
    floors = running_medians(profiles.spectra, 17)
    rows = zip(profiles.spectra, floors, sustain(profiles), profiles.energies, strict=True)
    return [
        _label(spectrum, floor, profiles.frequencies, sustained)
        if energy > _SILENT_SHARE and spectrum.any()
        else "silent"
        for spectrum, floor, sustained, energy in rows
    ]


def _label(spectrum: Floats, floor: Floats, frequencies: Floats, sustained: float) -> str:
    hertz, heights, tonal = _partials(spectrum, floor, frequencies)
    middle = frequencies[np.cumsum(spectrum**2).searchsorted(0.5)]
    low, is_hit = middle < _LOW_HZ, sustained < 0.5
    if tonal > 0.5:
        pitch, partials = _fundamental(hertz, heights, float(frequencies[1] - frequencies[0]))
        # A drum rings at one frequency too, but it has noise where a note has overtones.
        noisy = heights.sum() < 0.17 * spectrum.sum()
        if not (is_hit and partials < 3 and (low or noisy)):
            return note_name(pitch) if pitch else "tonal"
    elif not low:
        is_hit = sustained < 0.2  # steady noise fluctuates, so the bar for a hit is higher
    if low:
        return "low thump" if is_hit else "rumble"
    if middle > _HIGH_HZ:
        return "bright hit" if is_hit else "hiss"
    return "percussive" if is_hit else "noisy"


def _partials(spectrum: Floats, floor: Floats, frequencies: Floats) -> tuple[Floats, Floats, float]:
    """The frequencies and heights of the strongest narrow peaks, and their share of the energy."""
    inner = spectrum[1:-1]
    tops = (inner > spectrum[:-2]) & (inner >= spectrum[2:]) & (inner > 3 * floor[1:-1])
    peaks = np.flatnonzero(tops & (inner > 0.03 * spectrum.max())) + 1
    peaks = peaks[np.argsort(-spectrum[peaks])]
    lobes = np.unique(np.clip(peaks[:, None] + np.arange(-2, 3), 0, len(spectrum) - 1))
    peaks = peaks[:_PEAKS]
    left, top, right = (np.log(spectrum[peaks + step] + 1e-12) for step in (-1, 0, 1))
    exact = peaks + 0.5 * (right - left) / (2 * top - left - right + 1e-12)
    hertz = np.interp(exact, range(len(frequencies)), frequencies)
    return hertz, spectrum[peaks], float((spectrum[lobes] ** 2).sum())


def _fundamental(hertz: Floats, heights: Floats, bin_hz: float) -> tuple[float | None, int]:
    """The pitch whose harmonics best explain the peaks, or None; and how many peaks it explains."""
    pitches = (hertz[:4, None] / np.arange(1, 7)).ravel()
    pitches = pitches[(pitches > max(_LOWEST_HZ, 2.5 * bin_hz)) & (pitches < _HIGHEST_HZ)]
    if not len(pitches):
        return None, 0
    ratios = hertz / pitches[:, None]
    numbers = np.maximum(ratios.round(), 1)
    # Strings are stiff, so their higher partials may lie further off.
    fits = np.abs(ratios - numbers) < np.minimum(0.02 + 0.015 * numbers, 0.15)
    explained = fits @ heights / heights.sum()
    # A pitch too low explains any peaks, a chord's too, but leaves its first harmonics empty.
    lowest = np.arange(1, 6)
    present = (fits[..., None] & (numbers[..., None] == lowest)).any(axis=1)
    expected = lowest <= (fits * numbers).max(axis=1, keepdims=True)
    scores = explained - 0.5 * (expected & ~present) @ (1 / lowest) / (1 / lowest).sum()
    best = scores.argmax()
    if scores[best] < 0.62:
        return None, 0
    votes = fits[best] * heights**2
    return float(votes @ (hertz / numbers[best]) / votes.sum()), int(fits[best].sum())
