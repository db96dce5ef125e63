"""Two perceptrons that are trained on the recording itself: where the sound is, and its mask."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.recurring.mixing import TrainingMixer
from workbench.core.recurring.perceptron import Perceptron
from workbench.core.recurring.spectrogram import FrameSpan, Spectrogram, Take
from workbench.core.steps import Steps
from workbench.core.threads import spans

# Tuned on the development scenes of tests/benchmarks/remove_sound.py.
_BATCH = 256
_LEAST_SUSPICION = 0.3
_DETECTOR_STEPS, _MASKER_STEPS = 120, 160
_DETECTOR_OFFSETS, _MASKER_OFFSETS = np.array([-4, -2, 0, 2, 4]), np.array([-2, 0, 2])
_MEL_STEP = 0.059  # 48 bands up to 8 kHz
_SUSPECT_SHARE = 0.25  # of the background at most, which is left out since it may hold the sound
_MOST_RUNS, _RUN_FRAMES = 96, 64  # of the background, to learn from


@dataclass(frozen=True, eq=False)
class Presence:
    recording: Floats  # for each frame, the probability that the sound is heard in it
    takes: list[Floats]  # the same for each take, when it is mixed with the background


def detect(
    spectrogram: Spectrogram, takes: Sequence[Take], is_background: Booleans, knows_level: bool
) -> Steps[Presence]:
    """Learn to tell the background with the sound from the background alone, and apply that.

    The background still holds the occurrences that have yet to be found. So as it learns, it sets
    aside the stretches that look most like the sound. Unless it
    `knows_level`, the sound is tried at more levels.
    """
    frames, pooling = _some(is_background), mel_bands(spectrogram.bands.frequencies)
    mixer = TrainingMixer(spectrogram, takes, frames, _DETECTOR_OFFSETS, 0.15, pooling)
    trusted = everything = np.arange(len(frames))
    plain = mixer.features(mixer.background(everything))
    model, half = Perceptron(plain.shape[1:], 48, 1, direct=False), _BATCH // 2
    wanted = (np.arange(_BATCH) < half).astype(np.float32)[:, None]
    gains = (-2.5, 1) if knows_level else (-4, 2)
    for step in range(1, _DETECTOR_STEPS + 1):
        if step % 15 == 0:
            suspicion = maximum_filter1d(uniform_filter1d(model(plain)[:, 0], 15), 9)
            trusted = everything[
                suspicion
                <= max(float(np.quantile(suspicion, 1 - _SUSPECT_SHARE)), _LEAST_SUSPICION)
            ]
            yield 0.5 * step / _DETECTOR_STEPS
        patches = mixer.varied(mixer.background(mixer.rng.choice(trusted, _BATCH)), 0.3)
        patches[:half] += mixer.varied(mixer.sound(half, by_loudness=True), 0.7, gains)
        model.learn(mixer.features(patches), wanted, np.ones_like(wanted), step / _DETECTOR_STEPS)

    presence = np.zeros(spectrogram.frames, np.float32)
    for first, last in spans(0, len(presence), 2048):
        presence[first:last] = model(mixer.features_between(first, last))[:, 0]
        yield 0.5 + 0.5 * last / len(presence)
    patches = mixer.patches(mixer.plain_sound, np.arange(len(mixer.plain_sound)))
    patches += mixer.background(mixer.rng.choice(trusted, len(patches)))
    ends = np.cumsum([len(take.magnitudes) for take in takes])
    return Presence(presence, np.split(model(mixer.features(patches))[:, 0], ends[:-1]))


@dataclass(frozen=True, eq=False)
class Masker:
    mixer: TrainingMixer
    model: Perceptron

    def mask(self, span: FrameSpan) -> Floats:
        """The sound's share of each cell: (frames, bands)."""
        return self.model(self.mixer.features_between(*span))


def train_masker(
    spectrogram: Spectrogram, takes: Sequence[Take], is_background: Booleans
) -> Steps[Masker]:
    """It learns the sound's share of each cell's power. Cells count by their magnitude."""
    frames = _some(is_background)
    mixer = TrainingMixer(spectrogram, takes, frames, _MASKER_OFFSETS, 0.12)
    shape = mixer.features(mixer.background(np.arange(1))).shape[1:]
    model, middle = Perceptron(shape, 96, shape[-1], direct=True), len(_MASKER_OFFSETS) // 2
    for step in range(1, _MASKER_STEPS + 1):
        sound = mixer.varied(mixer.sound(_BATCH // 2, by_loudness=False), 0.3, (-1.8, 1.2))
        chosen = mixer.rng.integers(len(frames), size=len(sound))
        patches = mixer.varied(mixer.background(chosen), 0.3) + sound
        power = patches[:, middle, 0] + np.float32(1e-9)
        share = sound[:, middle, 0] / power
        model.learn(mixer.features(patches), share, np.sqrt(power), step / _MASKER_STEPS)
        if step % 10 == 0:
            yield step / _MASKER_STEPS
    return Masker(mixer, model)


def mel_bands(hertz: Floats) -> Floats:
    """(bands, fewer bands): overlapping triangles on a mel scale."""
    mels = np.log1p(hertz / 500) / _MEL_STEP
    return np.maximum(1 - np.abs(mels[:, None] - np.arange(1, mels[-1])), 0).astype(np.float32)


def _some(is_background: Booleans) -> Integers:
    """Evenly spread runs of its frames, or all of them if they are few."""
    frames = np.flatnonzero(is_background)
    if len(frames) <= _MOST_RUNS * _RUN_FRAMES:
        return frames
    starts = np.linspace(0, len(frames) - _RUN_FRAMES, _MOST_RUNS).astype(int)
    return frames[(starts[:, None] + np.arange(_RUN_FRAMES)).ravel()]
