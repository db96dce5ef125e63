"""Finding the frequency of mains hum over time, and telling it from a held note.

Each window of 3 s is weighted towards its pauses, where notes stop and hum does not. A frequency's
score is the log likelihood ratio of spectral lines at its harmonics below 2 kHz, and a Viterbi
search finds the best path through the windows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.fft

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.signal import Signal
from workbench.core.speech_detection import speech_and_noise
from workbench.core.steps import Steps
from workbench.core.subtraction.smoothing import power_of
from workbench.core.subtraction.whitening import LowBand
from workbench.core.threads import parallel_stream

NOMINAL = 50.0, 60.0
SHORTEST_SECONDS = 1.0

_WINDOW_SECONDS = 3
_FFT_SIZE = 1 << 15
_STEP_HZ = 0.004
_GRID_TOLERANCE, _TAPE_TOLERANCE, _GIVEN_TOLERANCE = 0.006, 0.06, 0.015  # shares of the frequency
_COST_PER_HZ = 150  # of a change between two windows, in the units of the score
# The log likelihood ratio of each whole power of a line, over noise of power 1: three harmonics in
# ten are expected, 10 dB up. The soft cap keeps one partial of a note from outweighing a comb.
_POWERS = np.arange(256, dtype=np.float32)
_EVIDENCE = np.minimum(np.logaddexp(-0.36, 0.9 * _POWERS - 3.5), 3 * np.log1p(_POWERS))
_RIVAL_SHIFTS = np.r_[-20:-1.4:0.1, 1.5:20:0.1]  # in Hz


@dataclass(frozen=True)
class Mains:
    """For each window: its centre in seconds, the frequency, and whether the hum was seen in it."""

    times: Floats
    frequencies: Floats
    seen: Booleans
    is_off_speed: bool = False  # it is neither 50 nor 60 Hz, and was not asked for
    may_be_a_note: bool = False

    @property
    def hertz(self) -> float:
        return float(np.median(self.frequencies[self.seen]))


def is_comb(harmonics: Integers) -> bool:
    """Whether lines at these harmonic numbers are too many and too close to be chance or a tone."""
    return len(harmonics) >= 4 and np.gcd.reduce(harmonics) <= 2


def find_mains(signal: Signal, near: float = 0.0) -> Steps[Mains | None]:
    """Look around 50 and 60 Hz, or else `near` a frequency, where a note counts as hum too."""
    if signal.seconds < SHORTEST_SECONDS:
        return None
    band = LowBand(signal)
    edges = np.linspace(0, band.frames, max(round(signal.seconds / _WINDOW_SECONDS), 1) + 1)
    windows = list(zip(edges[:-1].astype(int), edges[1:].astype(int), strict=True))
    spectra = np.empty((len(windows), _FFT_SIZE // 2 + 1), np.uint8)
    for done, index, lines in parallel_stream(
        lambda index: _lines(band, *windows[index]), range(len(windows))
    ):
        spectra[index] = lines
        yield 0.8 * done
    times = (edges[1:] + edges[:-1]) / 2 * band.hop / band.rate
    searches = [(hz, width) for width in (_GRID_TOLERANCE, _TAPE_TOLERANCE) for hz in NOMINAL]
    found = []
    for centre, width in [(near, _GIVEN_TOLERANCE)] if near else searches:
        grid = np.arange(centre * (1 - width), centre * (1 + width), _STEP_HZ)
        path, seen = _search(spectra, grid, _FFT_SIZE / band.rate)
        yield 0.9
        if (seen[1:] & seen[:-1]).any() or seen.all():
            mains = Mains(times, np.interp(times, times[seen], path[seen]), seen)
            if width == _TAPE_TOLERANCE:
                is_hum = _is_off_speed_hum(signal, mains, spectra.max(axis=1) > 0)
                mains = replace(mains, is_off_speed=True, may_be_a_note=not is_hum)
            found.append(mains)
    return max(found, key=_merit, default=None)


def _merit(mains: Mains) -> tuple[bool, float]:
    """A wide search finds nominal hum again, and must not win by one window."""
    return not mains.may_be_a_note, mains.seen.sum() * (0.8 if mains.is_off_speed else 1)


def _lines(band: LowBand, first: int, last: int) -> Floats:
    """The fine spectrum, in which noise has power 1, of whichever channel is highest."""
    samples = band.whitened(first, last, exponent=1).T
    power = power_of(scipy.fft.rfft(samples, _FFT_SIZE))
    # Each bin of the whitened STFT has unit power, whatever share of the band is empty.
    typical = np.maximum(power.mean(axis=1, keepdims=True), 1e-3 * samples.shape[1])
    return np.clip((power / typical).max(axis=0) - np.log(len(power)) + 0.5, 0, 255)


def _search(spectra: Integers, grid: Floats, bins_per_hz: float) -> tuple[Floats, Booleans]:
    harmonics = np.arange(1, int(spectra.shape[1] / bins_per_hz - 25) // int(grid[-1] + 1) + 1)
    places = np.rint(np.outer(harmonics, grid) * bins_per_hz).astype(np.intp)
    path = _best_path([_EVIDENCE.take(row).take(places).sum(axis=0) for row in spectra])
    shifts, seen = np.rint(_RIVAL_SHIFTS * bins_per_hz).astype(int), []
    for row, index in zip(spectra, path, strict=True):
        lines, others = row[places[:, index]], row[places[:, index, None] + shifts]
        # A loop has lines at every multiple of its tempo, so shifted combs would do as well.
        score, rival = _EVIDENCE[lines].sum(), _EVIDENCE[others].sum(axis=0).max()
        has_comb = score > max(12, 1.5 * rival) and is_comb(harmonics[lines >= 7])
        near = row[places[:3, index, None] + np.arange(-8, 9)].max(axis=1)
        is_peak = (lines[:3] >= 0.7 * near) & (lines[:3] >= 2.0 * others[:3].max(axis=1))
        seen.append(has_comb or (is_peak & (lines[:3] >= 25)).any())
    return grid[path], np.array(seen)


def _best_path(scores: Sequence[Floats]) -> Integers:
    slope = _COST_PER_HZ * _STEP_HZ * np.arange(len(scores[0]))
    totals = [scores[0]]
    for score in scores[1:]:
        rising = np.maximum.accumulate(totals[-1] + slope) - slope
        falling = np.maximum.accumulate((totals[-1] - slope)[::-1])[::-1] + slope
        totals.append(score + np.maximum(rising, falling))
    path = [int(np.median(np.flatnonzero(totals[-1] == totals[-1].max())))]
    for total in totals[-2::-1]:
        path.append(int((total - np.abs(slope - slope[path[-1]])).argmax()))
    return np.array(path[::-1])


def _is_off_speed_hum(signal: Signal, mains: Mains, audible: Booleans) -> bool:
    """Away from 50 and 60 Hz it must last throughout, and lie under speech or between two notes."""
    if mains.seen[audible].mean() < 0.7 or np.ptp(mains.frequencies) > 0.03 * mains.hertz:
        return False
    middle, half = signal.frames // 2, min(signal.frames // 2, 8 * signal.rate)
    samples = signal.read(middle - half, middle + half)
    # Less what it held one period earlier, the sound is free of the hum.
    period = round(signal.rate / mains.hertz)
    rest = samples[period:] - samples[:-period]
    if np.square(rest).sum() < 0.3 * np.square(samples).sum():
        return False
    semitones = 12 * np.log2(mains.hertz / 440)
    is_between_notes = abs(semitones - round(semitones)) > 0.15 and len(mains.seen) >= 4
    return is_between_notes or speech_and_noise([rest], signal.rate)[0]
