"""The masks of the method `denoise`: the network's gains, guarded, and linked between channels."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Complexes, Floats
from workbench.core.speech.features import LOOK_AHEAD
from workbench.core.speech.frames import BANDS, WIDTHS, band_products
from workbench.core.speech.gains import GainEstimator, SpeechNetwork
from workbench.core.speech.guard import RemovalGuard
from workbench.core.speech.linking import ChannelLinker
from workbench.core.speech.sample import NO_SAMPLE, STRIDE, NoiseSample, coarse_levels

_PERIOD = 64  # frames between two fits of a sample's level: a second
_FIRST_FIT = 12
_RECENT_PERIODS = 16
_WARM_UP = 640  # frames: 10 s


def masks_of_file(gains: Floats, power: Floats, sample_power: Floats) -> Floats:
    """Guarded and linked forwards and backwards in time, and averaged.

    The gains and the bands' summed power are `(channels, frames, BANDS)`; the power of the noise
    sample is `(channels, frames)`. Each direction goes through its first seconds twice, so that the
    noise's level and the channels' likeness are known from the first frame on.
    """
    masks = np.zeros_like(gains)
    for direction in (1, -1):
        guards, linker = [RemovalGuard() for _ in gains], ChannelLinker(len(gains))
        for end in (_WARM_UP, None):
            parts = [x[:, ::direction][:, :end].copy() for x in (gains, power, sample_power)]
            for guard, *channel in zip(guards, *parts, strict=True):
                guard.limit(*channel)
            linked = linker.linked(*parts[:2])
        masks += linked[:, ::direction] / 2
    return masks


class NoiseMasks:
    """Follows a stream's frames in order. The masks do not depend on how many come per call.

    `samples` has a noise sample for each channel, or is empty. It may be changed between calls.
    """

    def __init__(
        self, session: SpeechNetwork, channels: int, samples: Sequence[NoiseSample] = ()
    ) -> None:
        self.samples = samples
        # Per bin, of the frames of the last masks.
        self.power = np.zeros((channels, 0, BANDS), np.float32)
        self._estimator, self._linker = GainEstimator(session, channels), ChannelLinker(channels)
        self._guards = [RemovalGuard() for _ in range(channels)]
        self._fitted = [NO_SAMPLE] * channels
        self._waiting = np.zeros((channels, LOOK_AHEAD, BANDS), np.float32)  # power without gains
        self._period = np.zeros((channels, _PERIOD, BANDS), np.float32)
        self._recent_levels = [deque[Floats](maxlen=_RECENT_PERIODS) for _ in range(channels)]
        self._frames = 0

    def masks(self, spectra: Complexes) -> Floats:
        """`(channels, frames, BANDS)`, for the frames `LOOK_AHEAD` before those of `spectra`."""
        new = np.array([band_products(each, each) for each in spectra])
        power = np.concatenate([self._waiting, new], axis=1)
        self.power, self._waiting = power[:, :-LOOK_AHEAD], power[:, -LOOK_AHEAD:]
        summed, gains, start = self.power * WIDTHS, np.empty_like(new), 0
        while start < spectra.shape[1]:
            phase = self._frames % _PERIOD
            end = _FIRST_FIT if self._frames < _FIRST_FIT else _PERIOD
            count = min(end - phase, spectra.shape[1] - start)
            part = np.s_[:, start : start + count]
            if phase == 0 or self._frames == _FIRST_FIT:
                self._fit_samples()
            self._period[:, phase : phase + count] = new[part]
            gains[part] = self._estimator.estimate(spectra[part]).gains
            channels = zip(self._guards, gains[part], summed[part], self._fitted, strict=True)
            for guard, its_gains, its_power, sample in channels:
                guard.limit(its_gains, its_power, np.full(count, sample.power))
            start, self._frames = start + count, self._frames + count
        return self._linker.linked(gains, summed)

    def _fit_samples(self) -> None:
        for channel, recent_levels in enumerate(self._recent_levels):
            recent_levels.append(coarse_levels(self._period[channel, ::STRIDE]))
            sample = self.samples[channel] if self.samples else NO_SAMPLE
            self._fitted[channel] = sample.fitted_under(np.concatenate(recent_levels))
        self._estimator.profiles = [sample.profile for sample in self._fitted]
