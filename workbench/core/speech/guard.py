"""A limit on what is removed, so that a nearly clean voice is left alone.

The network's mistakes, such as a breath or a note's echo taken for noise, lie 15 to 35 dB under the
voice. They matter only where the noise is fainter still. So the removal r = 1 - gain of a cell of
power P must be backed by evidence of noise, in one of three ways:

1. A steady floor N in the cell's band, found by minimum statistics (Martin, 2001), backs
   r ≤ 3 N / P. It counts only as far as the band often rests on it, which a held note does not,
   and as far as a noise sample confirms it, if there is one.
2. In a pause, a few times the power of the floor and of the noise sample may go.
3. If what was lately removed in pauses is loud beside what was kept, the recording is noisy. A
   singer's few pauses hold breaths and echoes, so they count for little.

The last two give each frame a budget of power. The removal beyond the first is scaled down to fit
it, by one factor for all bands, which adds no musical noise.

Rumble under 47 Hz is hardly heard, and many good recordings have some. It is weak evidence of
noise, and goes only if it is strong, if the noise sample has it, or if the other bands are noisy.

The constants were tuned on the training's validation voices and noises at 0 to 40 dB SNR, on some
of its readers, and on every other singer of the benchmark.
"""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.jit.kernels import kernel
from workbench.core.speech.frames import BANDS, FINE

_MEMORY = 500  # frames: 8 s
_SMOOTHING = 6  # frames
_WINDOWS, _WINDOW = 8, 80  # the floor is the least power in this many windows of so many frames
_OVERSUBTRACTION = 3.0
_RESTING = 0.4  # a floor counts fully if the band is near it for this share of the time
_OVER_SAMPLE = 2.0  # the floor is at most this many times as strong as the noise sample
_PAUSE_BUDGET = 4.0
# The network is trusted from these ratios to the kept power: of a typical pause, of all that was
# removed in pauses, which a few loud events raise, and of a noise sample that the removal confirms.
_LASTING, _LOUD, _SAMPLED = 0.0045, 0.02, 0.01
_ENOUGH_PAUSES = 0.25  # of the time
_RUMBLE, _RUMBLE_WEIGHT = 2, 0.1  # bins; how much they count as evidence
# As shares of the kept power: rumble goes if it is over the first, or under the square of what the
# other bands lose times the second.
_STRONG_RUMBLE, _RUMBLE_FACTOR = 0.015, 1e3
# The running means, after the count of frames.
_KEPT, _REMOVED, _PAUSE, _IN_PAUSES, _LOG_IN_PAUSES, _IN_RUMBLE, _OVER_RUMBLE = range(1, 8)


class RemovalGuard:
    """Follows one channel, frame after frame."""

    def __init__(self) -> None:
        # The smoothed power, the share of time near the floor, and the floor of past windows.
        self._tracks = np.zeros((3, BANDS), np.float32)
        self._minima = np.full((_WINDOWS, BANDS), 1e30, np.float32)
        self._tracks[2] = 1e30
        self._means = np.zeros(8)

    def limit(self, gains: Floats, power: Floats, sample_power: Floats) -> None:
        """Raise `gains` in place. They and the bands' summed `power` are `(frames, BANDS)`.

        `sample_power` has, for each frame, the noise sample's mean power, or 0 without a sample.
        """
        _limit(gains, power, sample_power, self._tracks, self._minima, self._means)


@kernel
def _limit(
    gains: Floats, power: Floats, sampled: Floats, tracks: Floats, minima: Floats, means: Floats
) -> None:
    floor, backed = np.empty(BANDS, np.float32), np.empty(BANDS, np.float32)
    for t in range(len(gains)):
        kept = removed = excess = noise = 0.0
        sample_power = sampled[t]
        for band in range(BANDS):
            kept += gains[t, band] ** 2 * power[t, band]
            weight = _RUMBLE_WEIGHT if band < _RUMBLE else 1.0
            removed += weight * (1 - gains[t, band]) ** 2 * power[t, band]
        if kept + removed < 1e-30:  # digital silence says nothing of the noise
            continue
        _track_floor(power[t], int(means[0]), tracks, minima, floor)
        for band in range(BANDS):
            noise += floor[band]
        scale = min(_OVER_SAMPLE * sample_power / noise, 1) if sample_power else 1
        for band in range(BANDS):
            floor[band] *= scale
            steady = _OVERSUBTRACTION * floor[band] * min(tracks[1, band] / _RESTING, 1) ** 3
            backed[band] = min(1 - gains[t, band], steady / (power[t, band] + 1e-35))
            excess += (1 - gains[t, band] - backed[band]) ** 2 * power[t, band]
        means[0] += 1
        pause = (removed / (kept + removed)) ** 3  # near 1 if there is no voice
        budget = _noisy_budget(means, kept, removed, pause, sample_power)
        budget += _PAUSE_BUDGET * (scale * noise + sample_power) * pause**2
        if excess > budget:
            for band in range(BANDS):
                beyond = 1 - gains[t, band] - backed[band]
                gains[t, band] = 1 - backed[band] - beyond * budget / excess
        _limit_rumble(gains[t], power[t], sample_power, means)


@kernel
def _follow(means: Floats, which: int, value: float) -> float:
    means[which] += (value - means[which]) / min(means[0], _MEMORY)
    return means[which]


@kernel
def _noisy_budget(means: Floats, kept: float, removed: float, pause: float, sample: float) -> float:
    pauses = _follow(means, _PAUSE, pause) + 1e-30
    typical = np.exp(_follow(means, _LOG_IN_PAUSES, pause * np.log(removed + 1e-35)) / pauses)
    lasting = typical * min(pauses / _ENOUGH_PAUSES, 1) ** 2 / _LASTING
    loud = _follow(means, _IN_PAUSES, pause * removed) / _LOUD
    removed = _follow(means, _REMOVED, removed)
    noisiness = max(lasting, loud, min(sample, removed) / _SAMPLED)
    return removed * min(noisiness / (_follow(means, _KEPT, kept) + 1e-35), 1e3) ** 5


@kernel
def _limit_rumble(gains: Floats, power: Floats, sample_power: float, means: Floats) -> None:
    rumble = others = 0.0
    for band in range(_RUMBLE):
        rumble += (1 - gains[band]) ** 2 * power[band]
    for band in range(_RUMBLE, BANDS):
        others += (1 - gains[band]) ** 2 * power[band]
    rumble, others = _follow(means, _IN_RUMBLE, rumble), _follow(means, _OVER_RUMBLE, others)
    kept = means[_KEPT] + 1e-35
    allowed = _RUMBLE_FACTOR * others**2 / kept + _OVER_SAMPLE * sample_power
    trust = max(allowed / (rumble + 1e-35), (rumble / (_STRONG_RUMBLE * kept)) ** 6)
    for band in range(_RUMBLE):
        gains[band] = 1 - min(trust, 1) * (1 - gains[band])


@kernel
def _track_floor(power: Floats, frame: int, tracks: Floats, minima: Floats, floor: Floats) -> None:
    smooth, resting, past = tracks[0], tracks[1], tracks[2]
    least = minima[frame // _WINDOW % _WINDOWS]
    if frame % _WINDOW == 0:
        for band in range(BANDS):
            least[band] = past[band] = 1e30
            for window in range(_WINDOWS):
                past[band] = min(past[band], minima[window, band])
    fast, slow = 1 / min(frame + 1, _SMOOTHING), 1 / min(frame + 1, _MEMORY)
    for band in range(BANDS):
        smooth[band] += fast * (power[band] - smooth[band])
        least[band] = min(least[band], smooth[band]) if frame >= _SMOOTHING else smooth[band]
        floor[band] = min(least[band], past[band])
        near = 4 if band < FINE else 3  # a single bin varies more
        resting[band] += slow * ((smooth[band] <= near * floor[band]) - resting[band])
