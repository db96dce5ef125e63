"""Finding the cells in which a reference holds the wanted sound, which must not teach the filter.

Two microphones hear each other's source. Since each is nearer its own, the recording's power over
the reference's is low in the cells of the bleed and high in those of the voice, whatever the gains.
The constants were set on drums and second talkers, with the voice 12 to 20 dB under them.
"""

import numpy as np
import scipy.fft

from workbench.core.arrays import Booleans, Complexes, Floats
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.stft import Stft
from workbench.core.subtraction.smoothing import blurred, held, mean_power, power_of
from workbench.core.threads import spans

_MOST_FRAMES = 2000
_ABOVE_BLEED = 8  # a ratio of powers
_LOUD = 0.1  # of the power of the reference's loudest frames
_SWELLING = -0.1  # a correlation
_COHERENT = 0.06  # unrelated sounds stay under this, once chance is taken off


def sampled_power(signal: Signal, stft: Stft, bins: int) -> Steps[Floats]:
    """The power `(bins, frames)` of frames from all over the signal."""
    count = min(signal.frames // stft.size + 2, _MOST_FRAMES)
    starts = np.linspace(0, signal.frames, count).astype(int) - stft.size // 2
    power = np.empty((bins, count), np.float32)
    for first, last in spans(0, count, 100):
        frames = np.array([signal.read(n, n + stft.size).T for n in starts[first:last]])
        spectra = scipy.fft.rfft(frames * stft.window)[..., :bins]
        power[:, first:last] = power_of(spectra).mean(axis=1).T
        yield last / count
    return blurred(power, 0)


class Crosstalk:
    """What the whole recording says of one reference, from the `sampled_power` of both."""

    def __init__(self, ours: Floats, theirs: Floats) -> None:
        total, other = (power.sum(axis=0, dtype=float) + 1e-30 for power in (ours, theirs))
        self._loud = _LOUD * float(np.percentile(other, 99))
        loud = other >= self._loud
        self._ratio = float(np.percentile((total / other)[loud], 25))  # of the bleed
        # Bins that swell with the voice, as the treble of a bass drum's microphone does.
        heard = other > 1e-5 * self._loud
        voice = np.log(total / other)[heard]
        levels = np.log(blurred(theirs[:, heard], 0, 0) + np.float32(1e-30))
        voice, levels = voice - voice.mean(), levels - levels.mean(axis=1, keepdims=True)
        norms = np.linalg.norm(levels, axis=1) * np.linalg.norm(voice)
        self._voice_bins = levels @ voice.astype(np.float32) > _SWELLING * norms

    def quiet_frames(self, theirs: Complexes, scale: float) -> Booleans:
        """A fader raises the ratio too, but leaves the reference as loud as it was."""
        levels = np.einsum("bcf,bcf->f", *[theirs.view(np.float32)] * 2).reshape(-1, 2).sum(axis=1)
        return held(levels, 0.7) < self._loud * scale**2 * theirs.shape[1]

    def voice_cells(
        self, bins: slice, ours: Complexes, theirs: Complexes, quiet: Booleans, scale: float
    ) -> Booleans | None:
        """`(bins, frames)`, or None if the reference is free of the voice here.

        Both are `(bins, channels, frames)`, and `ours` is `scale` times too loud beside `theirs`.
        """
        ratio = np.float32(_ABOVE_BLEED * self._ratio * scale**2)
        possible = quiet | self._voice_bins[bins, None]

        def cells(rows: slice) -> tuple[Booleans, Floats]:
            power, other = (mean_power(each[rows]) for each in (ours, theirs))
            peaks, other_peaks = (held(blurred(each, 0), 0.7) for each in (power, other))
            return (peaks > ratio * other_peaks) & possible[rows], power * other

        some = np.s_[:: max(len(ours) // 24, 1)]
        suspect, products = cells(some)
        counts = suspect.sum(axis=1)
        weighted = ours[some] * (suspect / np.sqrt(products + np.float32(1e-30)))[:, None]
        sums = power_of(weighted @ theirs[some].conj().swapaxes(1, 2)).max(axis=(1, 2))
        coherence = (sums - 2.5 * counts).sum() / (np.square(counts).sum() + 1)
        return cells(np.s_[:])[0] if coherence > _COHERENT else None
