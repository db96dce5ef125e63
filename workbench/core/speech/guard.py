"""A limit on what is removed, so that a nearly clean voice is left alone.

The network's mistakes, such as a breath or a note's echo taken for noise, lie 15 to 35 dB under the
voice. They matter only where the noise is fainter still. So the removal r = 1 - gain of a cell of
power P must be backed by evidence of noise, in one of three ways:

1. A steady floor N in the cell's band, found by minimum statistics (Martin, 2001), backs
   r ≤ 3 N / P. It counts only as far as the band often rests on it, which a held note does not,
   and as far as a noise sample confirms it, if there is one.
2. In a pause, a few times the power of the floor and of the noise sample may go.
3. If much was lately removed in pauses, compared with what was kept, the recording is noisy.

The last two give each frame a budget of power. The removal beyond the first is scaled down to fit
it, by one factor for all bands, which adds no musical noise.

The constants were tuned on the training's validation voices and noises at 0 to 40 dB SNR, and on
every other singer of the benchmark.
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
_PAUSE_BUDGET = 6.0
# Power removed in pauses over kept power, from which the network is trusted: 20 dB down if no frame
# counts for more than `_BURST`, or else 11 dB down. With a noise sample it errs less.
_LASTING, _BURST, _LOUD, _WITH_SAMPLE = 0.011, 0.1, 0.08, 5.0


class RemovalGuard:
    """Follows one channel, frame after frame."""

    def __init__(self) -> None:
        # The smoothed power, the share of time near the floor, and the floor of past windows.
        self._tracks = np.zeros((3, BANDS), np.float32)
        self._minima = np.full((_WINDOWS, BANDS), 1e30, np.float32)
        self._tracks[2] = 1e30
        # Frames so far, then mean powers: kept; removed in pauses, also capped; all removed.
        self._means = np.zeros(5)

    def limit(self, gains: Floats, power: Floats, sample_power: float) -> None:
        """Raise `gains` in place. They and the bands' summed `power` are `(frames, BANDS)`.

        `sample_power` is that of a mean frame of the noise sample, or 0 without one.
        """
        _limit(gains, power, sample_power, self._tracks, self._minima, self._means)


@kernel
def _limit(
    gains: Floats, power: Floats, sample_power: float, tracks: Floats, minima: Floats, means: Floats
) -> None:
    floor, backed = np.empty(BANDS, np.float32), np.empty(BANDS, np.float32)
    for t in range(len(gains)):
        kept = removed = excess = noise = 0.0
        for band in range(BANDS):
            kept += gains[t, band] ** 2 * power[t, band]
            removed += (1 - gains[t, band]) ** 2 * power[t, band]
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
        share = 1 / min(means[0], _MEMORY)
        means[1] += share * (kept - means[1])
        pause = (removed / (kept + removed)) ** 3  # near 1 if there is no voice
        means[2] += share * (pause * removed - means[2])
        means[3] += share * (pause * min(removed, _BURST * means[1]) - means[3])
        means[4] += share * (removed - means[4])
        noisiness = max(means[3] / _LASTING, means[2] / _LOUD) / (means[1] + 1e-35)
        noisiness = min(noisiness * (_WITH_SAMPLE if sample_power else 1), 1e3)
        budget = means[4] * noisiness**5 + _PAUSE_BUDGET * (scale * noise + sample_power) * pause**2
        if excess > budget:
            for band in range(BANDS):
                beyond = 1 - gains[t, band] - backed[band]
                gains[t, band] = 1 - backed[band] - beyond * budget / excess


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
