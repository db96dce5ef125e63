"""The mask network's input features for each band of each frame. None depends on the input's gain.

With v the band's magnitude, and s and z the dictionary's models of speech and noise, they are:

    0  v against the running level           5  the window's newer half against v
    1  s against z                           6  v against the noise sample's mean spectrum
    2  v against s + z                       7  how much the noise sample varies in this band
    3  v against its slow mean               8  the speech estimate v s / (s + z)
    4  v against its tracked floor           9  the harmonic pattern of the likeliest pitches
"""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.atoms import dot, reconstruct, unit_sum_rows
from workbench.core.denoising.bands import SPEECH_BANDS, Bands
from workbench.core.denoising.frames import BandFrames
from workbench.core.denoising.speech_dictionary import DictionaryFit
from workbench.core.jit.kernels import kernel

FEATURES = 10

_FAINT = 3e-4 / SPEECH_BANDS  # a floor for logarithms, 70 dB below an average band
_COMB_BANDS = 160  # up to 3 kHz
_PITCHES = np.geomspace(65, 620, 240)


def _combs() -> Floats:
    """For each pitch, peaks at its harmonics and troughs between them."""
    hz = Bands(16000).frequencies[:_COMB_BANDS]
    harmonic = hz / _PITCHES[:, None]
    distance = np.abs(harmonic - np.maximum(harmonic.round(), 1)) * _PITCHES[:, None]
    combs = np.exp(-0.5 * (distance / (13 + 0.008 * hz)) ** 2)
    combs = (combs - combs.mean(axis=1, keepdims=True)) / np.sqrt(1 + hz / 500)
    return (combs / np.linalg.norm(combs, axis=1, keepdims=True)).astype(np.float32)


class Features:
    """Computes the features frame by frame, and keeps the running means that they need."""

    def __init__(self, noise_frames: Floats) -> None:
        self._combs = _combs()
        self._salience = np.zeros(len(_PITCHES), np.float32)
        self._history = np.zeros((3, SPEECH_BANDS))  # slow mean, quick mean, floor
        self._running = np.zeros(2)  # frames seen so far, and the noise model's mean sum
        self.set_noise(noise_frames)

    def set_noise(self, frames: Floats) -> None:
        frames = frames[:, :SPEECH_BANDS]
        logs = np.log(frames + _FAINT * frames.sum(axis=1).mean() + 1e-300)
        self._noise = np.stack([unit_sum_rows(frames.mean(axis=0)[None])[0], logs.std(axis=0)])

    def of(self, frames: BandFrames, fit: DictionaryFit) -> Floats:
        """The features of the next frames: (frames, bands, FEATURES)."""
        spectra = (
            np.ascontiguousarray(x[:, :SPEECH_BANDS]) for x in (frames.magnitudes, frames.newest)
        )
        state = self._noise, self._history, self._running, self._combs, self._salience
        return _features(*spectra, fit.speech, fit.noise, fit.levels, *state)


@kernel
def _features(
    frames: Floats,
    newest: Floats,
    speech: Floats,
    noise: Floats,
    levels: Floats,
    sample: Floats,
    history: Floats,
    running: Floats,
    combs: Floats,
    salience: Floats,
) -> Floats:
    features = np.zeros((len(frames), SPEECH_BANDS, FEATURES), np.float32)
    slow, quick, floor = history[0], history[1], history[2]
    voiced = np.empty(_COMB_BANDS, np.float32)
    for t in range(len(frames)):
        if levels[t] == 0:
            continue
        total, faint = frames[t].sum(), _FAINT * levels[t]
        running[0] += 1
        running[1] += (total * noise[t].sum() - running[1]) / min(running[0], 100)
        for f in range(SPEECH_BANDS):
            v, s, z = frames[t, f] + faint, total * speech[t, f], total * noise[t, f] + faint
            slow[f] += (v - slow[f]) / min(running[0], 60)
            quick[f] += (v - quick[f]) / min(running[0], 5)
            floor[f] = quick[f] if running[0] < 5 else min(quick[f], floor[f] * 1.008 + faint / 50)
            feature = features[t, f]
            feature[0] = 0.5 * _log(v * SPEECH_BANDS / levels[t]) + 0.4
            feature[1] = 0.5 * _log((s + faint) / z)
            feature[2] = 1.5 * _log(v / (s + z))
            feature[3] = _log(v / slow[f])
            feature[4] = 0.7 * _log(v / floor[f]) - 0.7
            feature[5] = _log((1.41 * newest[t, f] + faint) / v)
            feature[6] = 0.6 * _log(v / (running[1] * sample[0, f] + faint))
            feature[7] = 2 * sample[1, f] - 1.5
            feature[8] = min(v * s / (s + z) * SPEECH_BANDS / levels[t], 400) ** 0.5 * 0.7 - 0.4
            if f < _COMB_BANDS:
                voiced[f] = np.sqrt(v / total * (s + 0.1 * z) / (s + z))
        features[t, :_COMB_BANDS, 9] = _harmonics(voiced, combs, salience)
    return features


@kernel
def _log(ratio: float) -> np.float32:
    return np.log(np.float32(min(max(ratio, 1e-4), 1e4)))


@kernel
def _harmonics(voiced: Floats, combs: Floats, salience: Floats) -> Floats:
    """The sum of the likeliest pitches' combs, scaled by how well they fit. Updates `salience`."""
    voiced -= voiced.mean()
    voiced /= np.sqrt(dot(voiced, voiced)) + np.float32(1e-9)
    for p in range(len(combs)):
        salience[p] = 0.3 * salience[p] + 0.7 * dot(combs[p], voiced)
    best = salience.max()
    weights = np.exp(np.float32(25) * (salience - best))
    pattern = np.empty_like(voiced)
    reconstruct(combs, weights * np.float32(30 * np.maximum(best, 0) / weights.sum()), pattern)
    return pattern
