"""What the song network sees: ten cues for each row of a spectrogram. Training uses this too.

The STFT's window lasts 93 ms at every rate, so a bin is always about 10.8 Hz wide and nothing is
resampled. A *row* is one bin below 2.8 kHz, and a growing group of bins up to 16.5 kHz.
"""

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from workbench.core.arrays import Complexes, Floats, Integers
from workbench.core.stft import Stft

HOP_SECONDS = 1024 / 44100
BIN_HZ = 1 / (4 * HOP_SECONDS)
_ROW_GROUPS = ((256, 1), (64, 2), (32, 6), (16, 16), (16, 44))  # (rows, bins in each)
ROW_WIDTHS = np.concatenate([np.full(rows, width) for rows, width in _ROW_GROUPS])
ROW_EDGES = np.concatenate([[0], np.cumsum(ROW_WIDTHS)])  # in bins
ROWS = len(ROW_WIDTHS)
BINS = int(ROW_EDGES[-1])
FEATURES = 10

_AVERAGED_FRAMES = 129  # levels are relative to a running mean over 3 s
_FLOOR = 1e-8  # of a frame's mean power: 16-bit dither under a quiet song is about as loud
_TINY = 1e-24
# Undoes the phase that a sine at a bin's centre gains in one hop, a quarter of the window.
_HOP_ROTATION = ((-1j) ** (np.arange(BINS) % 4)).astype(np.complex64)


def song_stft(rate: int) -> Stft:
    """The transform that the network's masks apply to, for audio at `rate`."""
    hop = scipy.fft.next_fast_len(max(round(rate * HOP_SECONDS), 1), real=True)
    return Stft(4 * hop, hop)


def row_of_bins(bins: int) -> Integers:
    """The row of each of an STFT's bins. Those above the last row belong to it."""
    return np.minimum(np.searchsorted(ROW_EDGES, np.arange(bins), "right"), ROWS) - 1


def sum_rows(values: Floats) -> Floats:
    """Add up `(..., BINS)` to `(..., ROWS)`."""
    rows, start = [], 0
    for count, width in _ROW_GROUPS:
        group = values[..., start : start + count * width]
        rows.append(
            group if width == 1 else np.add.reduceat(group, range(0, count * width, width), -1)
        )
        start += count * width
    return np.concatenate(rows, axis=-1)


def mid_and_side(spectra: Complexes) -> Complexes:
    """Turn `(channels, frames, bins)` into `(1 or 2, frames, BINS)`: mid, then side if stereo.

    More than two channels have no agreed layout here, so their mean is used.
    """
    kept = spectra[..., :BINS]
    result = np.zeros((2 if len(kept) == 2 else 1, kept.shape[1], BINS), np.complex64)
    result[0, :, : kept.shape[2]] = kept.mean(axis=0)
    if len(kept) == 2:
        result[1, :, : kept.shape[2]] = 0.5 * (kept[0] - kept[1])
    return result


def row_power(spectra: Complexes) -> Floats:
    """The power of `(..., BINS)` in each row."""
    return sum_rows(spectra.real**2 + spectra.imag**2)


def song_features(mid_side: Complexes) -> Floats:
    """The cues `(frames, ROWS, FEATURES)` of the output of `mid_and_side`, whatever its level.

    0-2  level: in dB, over the row's running mean, and as a compressed magnitude
    3    instantaneous frequency, as an offset from the bin's centre
    4-5  its change from frame to frame (a voice glides, a piano does not), signed and in size
    6-7  group delay: where in the window the energy lies, and how much like a click it is
    8-9  the side's share of the power, and the pan; both are zero in mono
    """
    mid_side = mid_side / np.float32(max(np.abs(mid_side.view(np.float32)).max(), _TINY))
    mid = mid_side[0]
    powers = row_power(mid_side)
    power = powers.sum(axis=0)
    loudness = np.maximum(_running_mean(power.sum(axis=1, dtype=np.float64)), 1e-10)
    loudness = loudness.astype(np.float32)[:, None]
    floor = _FLOOR * loudness
    cues = np.zeros((FEATURES, *power.shape), np.float32)

    level = np.log((power + floor) / loudness)
    cues[0] = (level + 10) / 4
    cues[1] = (level - _running_mean(level)) / 2
    cues[2] = 4 * np.exp(0.3 * level) - 0.5

    audible = powers[0] / (powers[0] + 10 * floor)  # the phase of near silence means nothing
    advance = sum_rows(mid[1:] * mid[:-1].conj() * _HOP_ROTATION)
    cues[3, 1:-1] = np.angle(advance[1:] + advance[:-1]) / 2
    change = np.angle(advance[1:] * advance[:-1].conj())
    change_size = np.sqrt(np.abs(change))
    cues[4, 1:-1] = np.copysign(change_size, change)
    cues[5, 1:-1] = 2 * change_size - 1.5

    neighbours = np.zeros_like(mid)
    neighbours[:, :-1] = mid[:, 1:] * mid[:, :-1].conj()
    neighbours[:, 1:] += neighbours[:, :-1].copy()
    delay = sum_rows(neighbours)
    delay /= np.maximum(np.abs(delay), 2 * powers[0]) + floor
    cues[6], cues[7] = 2 * delay.imag, 2 * delay.real + 1
    cues[3:8] *= audible

    if len(mid_side) == 2:
        cues[8] = 2 * np.sqrt(powers[1] / (power + floor))
        cues[9] = 4 * sum_rows((mid * mid_side[1].conj()).real) / (power + floor)
    return np.ascontiguousarray(cues.transpose(1, 2, 0))


def _running_mean(values: Floats) -> Floats:
    return uniform_filter1d(values, _AVERAGED_FRAMES, axis=0, mode="reflect")
