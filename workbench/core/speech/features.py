"""What the network is told about each band of each frame. Training uses this code too.

Every feature is a ratio of powers or a difference of phases, so the level does not matter, and each
running average forgets within seconds, so a quiet lead-in or a fade does not either.

| feature | content |
|---|---|
| 0 | log power over the running level of all bands |
| 1, 2 | how the log power changes in the next frame, and in the one after |
| 3, 4 | log power over the band's running mean, and over its recent floor |
| 5, 6 | log power over the noise sample's; how much that varied (both 0 without a sample) |
| 7, 8 | cosine and sine of the phase advance to the next frame, less the bin's own |
| 9, 10 | cosine and sine of the change in that advance: (1, 0) for a steady tone |
| 11 | cosine of the phase step to the next bin: 1 in a tone's peak |

Features 7 to 11 are 0 above 4 kHz.
"""

import numpy as np

from workbench.core.arrays import Complexes, Floats
from workbench.core.jit.kernels import kernel
from workbench.core.speech.frames import BANDS, EDGES, FINE, band_products

FEATURES = 12
LOOK_AHEAD = 2  # frames
NO_PROFILE = np.zeros((2, BANDS), np.float32)
MOST_SPREAD = 1 + 8 / 3  # a mean power of 35 dB over the typical one

_VOICE_BANDS = 4, 160  # 125 Hz to 8 kHz: the level ignores rumble
_MEAN_FRAMES = 64
_DEPTH = 1e-8  # power this far under the level counts as none
_TINY = 1e-30
_RESTART = 2e4  # after a rise of 43 dB, what came before was only a lead-in
_FLOOR_RISE = 0.001  # of log power, per frame squared: 4 dB after 0.7 s, 40 dB after 2.2 s


def profile_of(spectra: Complexes) -> Floats:
    """A noise sample's `(frames, bins)` as `(2, BANDS)`: its mean log power, and its spread.

    The spread is 0 where nothing is known: above the sample's band, or if it is digital silence.
    """
    power = band_products(spectra, spectra).astype(float)
    levels = power[:, slice(*_VOICE_BANDS)].mean(axis=1)
    if not (levels > _TINY).any():
        return NO_PROFILE
    power = power[levels > _TINY] + _DEPTH * levels.mean()
    typical = np.log(power).mean(axis=0)
    spread = np.minimum(1 + (np.log(power.mean(axis=0)) - typical) / 3, MOST_SPREAD)
    return np.array([typical, spread * (EDGES[1:] <= spectra.shape[1])], np.float32)


class Features:
    """The features of one channel, frame after frame."""

    def __init__(self) -> None:
        self._level = np.zeros(2)  # the running level, and how many frames it averages
        self._tracks = np.zeros((4, BANDS), np.float32)  # mean, smoothed log, floor, floor's age
        self._logs = np.zeros((LOOK_AHEAD + 1, BANDS), np.float32)
        self._phases = np.zeros((LOOK_AHEAD + 2, 2, FINE + 1), np.float32)

    def write(self, spectra: Complexes, profile: Floats, out: Floats) -> None:
        """Fill `out`, `(frames, BANDS, FEATURES)`, for the frames `LOOK_AHEAD` before these."""
        power = band_products(spectra, spectra)
        _write(spectra, power, profile, self._level, self._tracks, self._logs, self._phases, out)


@kernel
def _write(
    spectra: Complexes,
    power: Floats,
    profile: Floats,
    level: Floats,
    tracks: Floats,
    logs: Floats,
    phases: Floats,
    out: Floats,
) -> None:
    for t in range(len(spectra)):
        _track(power[t], level, tracks, logs)
        _write_powers(profile, level[0], tracks, logs, out[t])
        _write_phases(spectra[t], np.float32(_DEPTH * level[0] + _TINY), phases, out[t])


@kernel
def _track(power: Floats, level: Floats, tracks: Floats, logs: Floats) -> None:
    """Take in one frame. Digital silence leaves the running averages as they are."""
    mean, smooth, floor, age = tracks[0], tracks[1], tracks[2], tracks[3]
    now = float(power[_VOICE_BANDS[0] : _VOICE_BANDS[1]].mean())
    first = level[1] == 0
    if now > _TINY:
        level[1] = 1 if now > _RESTART * level[0] else min(level[1] + 1, _MEAN_FRAMES)
        level[0] += (now - level[0]) / level[1]
    least = np.float32(_DEPTH * level[0] + _TINY)
    for band in range(BANDS):
        logs[0, band], logs[1, band] = logs[1, band], logs[2, band]
        logs[2, band] = np.log(power[band] + least)
    if first:
        logs[0], logs[1], floor[:] = logs[2], logs[2], logs[2]
    if now > _TINY:
        share = np.float32(1 / level[1])
        for band in range(BANDS):
            mean[band] += share * (power[band] - mean[band])
            smooth[band] += max(share, np.float32(0.2)) * (logs[2, band] - smooth[band])
            risen = floor[band] + np.float32(_FLOOR_RISE) * age[band]
            age[band] = age[band] + 1 if risen < smooth[band] else age[band] * np.float32(0.9)
            floor[band] = smooth[band] if level[1] < 6 else min(risen, smooth[band])


@kernel
def _write_powers(profile: Floats, level: float, tracks: Floats, logs: Floats, out: Floats) -> None:
    least = np.float32(_DEPTH * level + _TINY)
    reference = np.float32(np.log(level + _TINY / _DEPTH))
    lowest = np.log(least)
    for band in range(BANDS):
        now, row = logs[0, band], out[band]
        row[0] = _scaled(now - reference, -5, 4)
        row[1] = _scaled(logs[1, band] - now, 0, 2)
        row[2] = _scaled(logs[2, band] - now, 0, 2.5)
        row[3] = _scaled(now - np.log(tracks[0, band] + least), -1.5, 2)
        row[4] = _scaled(now - max(tracks[2, band], lowest), 1.5, 2.5)
        row[5] = _scaled(now - max(profile[0, band], lowest), 0, 2.5) if profile[1, band] else 0
        row[6] = profile[1, band]


@kernel
def _scaled(log_ratio: float, centre: float, spread: float) -> float:
    return min(max((log_ratio - centre) * (1 / spread), -5), 5)


@kernel
def _write_phases(spectrum: Complexes, least: float, phases: Floats, out: Floats) -> None:
    """`phases` holds the cosines and sines of the last four frames; the second is described."""
    for k in range(FINE + 1):
        for part in range(2):
            for frame in range(3):
                phases[frame, part, k] = phases[frame + 1, part, k]
        x = spectrum[k] if k < len(spectrum) else np.complex64(0)
        scale = np.float32(1) / np.sqrt(x.real * x.real + x.imag * x.imag + least)
        phases[3, 0, k], phases[3, 1, k] = x.real * scale, x.imag * scale
    for k in range(FINE):
        before = complex(phases[0, 0, k], phases[0, 1, k])
        now = complex(phases[1, 0, k], phases[1, 1, k])
        advance = complex(phases[2, 0, k], phases[2, 1, k]) * now.conjugate()
        change = advance * before * now.conjugate()
        sign, row = 1 - 2 * (k & 1), out[k]
        row[7], row[8] = sign * advance.real, sign * advance.imag
        row[9], row[10] = change.real, change.imag
        row[11] = -now.real * phases[1, 0, k + 1] - now.imag * phases[1, 1, k + 1]
    out[FINE:, 7:] = 0
