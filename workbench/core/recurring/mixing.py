"""Training material that is made from the recording: its background, with takes of the sound added.

A cell has two powers, all of it and what the speech network does not take for voice. So a learner
finds out by itself whether the network is of any use for this sound in this recording.
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.recurring.spectrogram import Spectrogram, Take, detuned

# Tuned on the development scenes of tests/benchmarks/remove_sound.py.
_FLOOR = np.float32(3e-3)  # power this far under the takes' mean counts as none
_PITCHES = 13
_TILTS = 4  # cosines over the bands, of which a random change of timbre is made


class TrainingMixer:
    """Patches are (samples, offsets, 2, bands), as powers relative to the takes' mean.

    `pooling` (bands, fewer bands) makes them coarser. The sound's pitch varies by up to `detuning`,
    as a natural logarithm. `background` are the frames that it may be mixed with.
    """

    def __init__(
        self,
        spectrogram: Spectrogram,
        takes: Sequence[Take],
        background: Integers,
        offsets: Integers,
        detuning: float,
        pooling: Floats | None = None,
    ) -> None:
        self._spectrogram, self._offsets, self._pooling = spectrogram, offsets, pooling
        self.rng = np.random.default_rng(0)
        magnitudes = np.vstack([take.magnitudes for take in takes])
        self._level = np.float32(np.sqrt(np.square(magnitudes, dtype=float).mean()))
        not_voice = _not_voice(spectrogram, takes)
        both, hertz = np.stack([magnitudes, not_voice]), spectrogram.bands.frequencies
        pitches = np.exp(np.linspace(-detuning, detuning, _PITCHES))
        self._sound = np.vstack([self._powers(*detuned(both, hertz, pitch)) for pitch in pitches])
        self.plain_sound = self._powers(magnitudes, not_voice)
        self._loudness = np.cumsum(np.sqrt(self._sound[:, 0].sum(axis=1, dtype=float)))
        around = spectrogram.around(background, offsets)
        frames, rows = np.unique(around, return_inverse=True)
        self._background, self._rows = self._powers_at(frames), rows.reshape(around.shape)
        self._typical = np.log(self._background + _FLOOR).mean(axis=0)
        angles = np.pi * np.outer(range(_TILTS), np.linspace(0, 1, self._sound.shape[2]))
        self._tilts = np.cos(angles, dtype=np.float32)

    def background(self, chosen: Integers) -> Floats:
        """Patches of the background frames at these indices."""
        return self._background[self._rows[chosen]]

    def sound(self, count: int, by_loudness: bool) -> Floats:
        """Random patches of the takes, at random pitches.

        The network was given these very takes as its noise sample. It will know other occurrences
        less well, so some patches are made to count as voice.
        """
        places = self.rng.random(count)
        if by_loudness:
            rows = self._loudness.searchsorted(places * self._loudness[-1])
        else:
            rows = (places * len(self._sound)).astype(int)
        patches = self.patches(self._sound, rows)
        patches[:, :, 1] *= np.minimum(self.rng.uniform(0, 1.4, (count, 1, 1)), 1) ** 3
        return patches

    def patches(self, powers: Floats, rows: Integers) -> Floats:
        return powers[(rows[:, None] + self._offsets).clip(0, len(powers) - 1)]

    def varied(self, patches: Floats, tilt: float, gains: tuple[float, float] = (0, 0)) -> Floats:
        """With random timbres and gains. Both are given as natural logarithms of power."""
        logs = tilt * self.rng.standard_normal((len(patches), _TILTS), np.float32) @ self._tilts
        logs += self.rng.uniform(*gains, (len(patches), 1))
        return patches * np.exp(logs)[:, None, None]

    def features(self, patches: Floats) -> Floats:
        """What a learner is given: (samples, offsets * 2, bands)."""
        logs = np.log(patches + _FLOOR)
        logs -= self._typical
        logs *= 0.33
        return logs.reshape(len(logs), -1, logs.shape[-1])

    def features_between(self, first: int, last: int) -> Floats:
        """Of these frames of the recording."""
        around = self._spectrogram.around(np.arange(first, last), self._offsets)
        powers = self._powers_at(np.arange(around.min(), around.max() + 1))
        logs = self.features(powers[:, None])[around - around.min()]
        return logs.reshape(len(logs), -1, logs.shape[-1])

    def _powers_at(self, frames: Integers) -> Floats:
        spectrogram = self._spectrogram
        not_voice = spectrogram.not_voice[frames] / np.float32(255)
        return self._powers(spectrogram.magnitudes[frames], not_voice)

    def _powers(self, magnitudes: Floats, not_voice: Floats) -> Floats:
        whole = np.minimum(magnitudes / self._level, 1e6)
        powers = np.square(np.stack([whole, whole * not_voice], axis=1))
        if self._pooling is None:
            return powers
        return (powers.reshape(-1, whole.shape[1]) @ self._pooling).reshape(len(whole), 2, -1)


def _not_voice(spectrogram: Spectrogram, takes: Sequence[Take]) -> Floats:
    """For the takes' cells. Examples from elsewhere get each band's mean over the other takes."""
    known = {t: spectrogram.not_voice[slice(*t.span)] / np.float32(255) for t in takes if t.span}
    weighted = sum((take.magnitudes * shares).sum(axis=0) for take, shares in known.items())
    mean = weighted / (sum(take.magnitudes.sum(axis=0) for take in known) + np.float32(1e-30))
    return np.vstack([np.broadcast_to(known.get(t, mean), t.magnitudes.shape) for t in takes])
