"""Finding the cells in which a reference holds the wanted sound. The filter's fit omits them.

Two microphones hear each other's source. Since each is nearer its own, the recording's power over
the reference's is low in the cells of the bleed and high in those of the voice, whatever the gains.
The constants were set on drums and second talkers, with the voice 12 to 20 dB under them.
"""

from itertools import pairwise

import numpy as np
import scipy.fft
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from workbench.core.arrays import Booleans, Complexes, Floats, Integers
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.stft import Stft
from workbench.core.subtraction.smoothing import blurred, held, mean_power, power_of
from workbench.core.threads import parallel_map, parallel_stream, spans

_MOST_FRAMES = 2000
_ABOVE_BLEED = 8  # a ratio of powers
_LOUD = 0.1  # of the power of the reference's loudest frames
_SWELLING = -0.1  # a correlation
_FADER_FRAMES = 85  # 2 s
_COHERENT = 0.06  # unrelated sounds stay under this, once chance is taken off


def sampled_power(signal: Signal, stft: Stft, bins: int) -> Steps[Floats]:
    """The power `(bins, frames)` of frames from all over the signal."""
    count = min(signal.frames // stft.size + 2, _MOST_FRAMES)
    starts = np.linspace(0, signal.frames, count).astype(int) - stft.size // 2
    power = np.empty((bins, count), np.float32)

    def power_at(span: tuple[int, int]) -> Floats:
        frames = np.array([signal.read(n, n + stft.size).T for n in starts[slice(*span)]])
        return mean_power(scipy.fft.rfft(frames * stft.window)[..., :bins])

    for done, span, own in parallel_stream(power_at, spans(0, count, 32)):
        power[:, slice(*span)] = own.T
        yield done
    return blurred(power, 0)


class Crosstalk:
    """What the whole recording says of one reference, from the `sampled_power` of both."""

    def __init__(self, ours: Floats, theirs: Floats) -> None:
        total, other = (power.sum(axis=0, dtype=float) + 1e-30 for power in (ours, theirs))
        self._loud = _LOUD * float(np.percentile(other, 99))
        loud = other >= self._loud
        self._ratio = float(np.percentile((total / other)[loud], 25))  # of the bleed
        # Bins that swell with the voice, as the treble of a bass drum's microphone does.
        audible = other > 1e-5 * self._loud
        voice = np.log(total / other)[audible]
        levels = np.log(blurred(theirs[:, audible], 0, 0) + np.float32(1e-30))
        voice, levels = voice - voice.mean(), levels - levels.mean(axis=1, keepdims=True)
        norms = np.linalg.norm(levels, axis=1) * np.linalg.norm(voice)
        self._voice_bins = levels @ voice.astype(np.float32) > _SWELLING * norms
        # A resonance may lift the bleed's ratio in some bins. They differ from those that hold only
        # the voice, in that the ratio is higher still while the reference is quiet in them.
        ours, theirs = (
            uniform_filter1d(each, 9, axis=0).clip(min=1e-30) for each in (ours, theirs)
        )
        peaks = theirs >= np.sort(theirs, axis=1)[:, int(0.8 * len(total)), None]
        own, elsewhere = (
            (ours * cells).sum(axis=1, dtype=float) / ((theirs * cells).sum(axis=1) + 1e-30)
            for cells in (peaks, ~peaks)
        )
        is_own, lift = elsewhere > 3 * own, (own / self._ratio / 3).clip(1, 30)
        self._lifts = np.where(is_own, lift, 1).astype(np.float32)[:, None]

    def voice_cells(
        self, edges: Integers, ours: Complexes, theirs: Complexes, scales: tuple[float, float]
    ) -> list[Booleans | None]:
        """For each band `(bins, frames)`, or None if the reference is free of the voice there.

        Both are `(bins, channels, frames)`, and have been multiplied by their `scales`.
        """

        def sums(span: tuple[int, int]) -> Floats:
            power, other = (mean_power(each[slice(*span)]) for each in (ours, theirs))
            return np.array([other.sum(axis=0), np.sqrt(power * other).sum(axis=0)])

        levels, shared = np.sum(parallel_map(sums, spans(0, len(ours), 64)), axis=0)
        quiet = held(levels, 0.7) < self._loud * scales[1] ** 2
        # A fader raises the ratio too, but for seconds on end, and while the reference is loud.
        recent = (blurred(shared, 0) / (blurred(levels, 0) + 1e-30)) ** 2
        recent = minimum_filter1d(np.where(quiet, np.inf, recent), _FADER_FRAMES)
        usual = self._ratio * (scales[0] / scales[1]) ** 2
        ratios = _ABOVE_BLEED * np.maximum(
            np.where(recent < np.inf, recent, 0), usual, dtype=np.float32
        )

        def cells(bins: slice) -> Booleans:
            peaks, other_peaks = (
                held(blurred(mean_power(x[bins]), 0), 0.7) for x in (ours, theirs)
            )
            return (peaks > ratios * self._lifts[bins] * other_peaks) & (
                quiet | self._voice_bins[bins, None]
            )

        def coherence(bins: slice) -> float:
            suspect = cells(bins)
            weights = suspect / np.sqrt(
                mean_power(ours[bins]) * mean_power(theirs[bins]) + np.float32(1e-30)
            )
            products = (ours[bins] * weights[:, None]) @ theirs[bins].conj().swapaxes(1, 2)
            sums, counts = power_of(products).max(axis=(1, 2)), suspect.sum(axis=1)
            return (sums - 2.5 * counts).sum() / (np.square(counts).sum() + 1)

        def barred(band: tuple[int, int]) -> Booleans | None:
            low, high = band
            has_voice = coherence(np.s_[low : high : max((high - low) // 24, 1)]) > _COHERENT
            return cells(np.s_[low:high]) if has_voice else None

        return parallel_map(barred, list(pairwise(edges)))
