"""Noisy speech as the network will meet it: the cues, and what the right mask would keep."""

import numpy as np

from tools.speech_model.noises import any_kind, hiss, noise
from tools.speech_model.shaping import (
    HZ,
    RATE,
    between,
    colour,
    coloured,
    in_a_room,
    samples_of,
    spectra_of,
    unit,
    wander,
    white,
)
from tools.speech_model.voices import another_voice, synthetic_voice
from workbench.core.denoising.atoms import kl_kmeans
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.features import Features
from workbench.core.denoising.frames import analyse
from workbench.core.denoising.speech_dictionary import NOISE_ATOMS, AdaptiveDictionary
from workbench.core.signal import ArraySignal

FRAMES = 384  # in a clip: about 6 s
SPEECH_ATOMS = 256
SYNTHETIC = "synthetic"

BANDS = Bands(RATE)
_LENGTH = (FRAMES + 1) * BANDS.stft.hop
_SAMPLE = 8 * RATE


def magnitudes_of(x):
    return BANDS.magnitudes(ArraySignal(x, RATE), 0, BANDS.stft.frame_count(len(x)))


def variants(rng, x, count=28):
    """A reader as recorded, and as people with other pitches and other throats."""
    pitches = np.geomspace(0.56, 1.6, count)
    others = [another_voice(x, p, p**0.35 * rng.uniform(0.86, 1.16)) for p in pitches]
    return [unit(x)] * (count // 7) + others


def synthetic_voices(rng, count=120):
    return [synthetic_voice(rng, 8, sung=index % 4 == 0) for index in range(count)]


def dictionary(rng, voices):
    """Speech atoms from {name: takes}, with an equal say for each name."""
    chosen = []
    for takes in voices.values():
        starts = [(take, rng.integers(len(take) - 3 * RATE)) for take in takes * 4]
        frames = np.concatenate([magnitudes_of(x[a : a + 3 * RATE])[::4] for x, a in starts[:120]])
        chosen.append(frames[frames.sum(axis=1) > 0.15 * frames.sum(axis=1).mean()])
    return kl_kmeans(np.concatenate(chosen), SPEECH_ATOMS)


def _speech(rng, takes):
    take = takes[rng.integers(len(takes))]
    start = rng.integers(len(take) - _LENGTH)
    x = take[start : start + _LENGTH].copy()
    if rng.random() < 0.25:  # a long pause
        start = rng.choice([0, rng.integers(_LENGTH)])
        x[start : start + int(rng.uniform(0.5, 4) * RATE)] = 0
    if rng.random() < 0.35:
        x = in_a_room(rng, x, between(rng, 0.1, 0.6), between(rng, 0.1, 0.8))
    x = unit(coloured(_livelier(rng, x), _microphone(rng)))
    return unit(x + _breath(rng, x) * (rng.random() < 0.4))


def _breath(rng, x):
    """The pops and rumble of a close microphone, which are part of the voice as recorded."""
    gusts = np.exp(rng.uniform(0.5, 1.8) * wander(rng, len(x), 12)) * (x != 0)
    low_pass = 1 / (1 + (HZ / between(rng, 25, 110)) ** 3)
    return between(rng, 0.03, 0.5) * unit(coloured(white(rng, len(x)) * gusts, low_pass))


def _livelier(rng, x):
    """Other people stress their syllables, and their sibilants, more than the few readers do."""
    spectra = spectra_of(x * np.exp(rng.uniform(0, 0.6) * wander(rng, len(x), 4)))
    power = np.abs(spectra) ** 2 + 1e-12
    hissing = power[:, HZ > 3000].sum(axis=1) / power.sum(axis=1)
    return samples_of(spectra * between(rng, 0.6, 5) ** hissing[:, None], len(x))


def _microphone(rng):
    """Gains that run from thin and distant to close and booming."""
    bass = between(rng, 0.2, 6) ** (1 / (1 + (HZ / between(rng, 120, 450)) ** 4))
    rumble = 1 / (1 + (between(rng, 5, 90) / (HZ + 1)) ** 2)
    return colour(rng, rng.uniform(0, 5), rng.normal(0.2, 1.2)) * bass * rumble


def _noise_and_sample(rng):
    """The sample may be short, lack one of the scene's sounds, or hold only a similar one."""
    length = _LENGTH + _SAMPLE
    scene = between(rng, 0.005, 0.7) * unit(hiss(rng, length))
    for index in range(rng.choice([1, 2, 3], p=[0.5, 0.38, 0.12])):
        kind, luck = any_kind(rng), rng.random()
        if luck < 0.07:
            layer = np.concatenate([noise(rng, kind, _LENGTH), noise(rng, kind, _SAMPLE)])
        else:
            layer = noise(rng, kind, length)
        if index and luck > 0.85:
            layer[_LENGTH:] = 0
        scene += layer * (between(rng, 0.15, 1.2) if index else 1)
    sample = scene[_LENGTH:][: _SAMPLE if rng.random() < 0.6 else int(between(rng, 0.4, 8) * RATE)]
    if rng.random() < 0.25:
        sample = coloured(sample, colour(rng, 3))
    return unit(scene[:_LENGTH]), sample


def clip(rng, takes, speech_atoms):
    """Cues (frames, bands, cues), and per band the mixture's magnitude, the speech's, and the
    part of the speech that is in phase with the mixture: (3, frames, bands)."""
    speech, (scene, sample) = _speech(rng, takes), _noise_and_sample(rng)
    snr = rng.choice([rng.uniform(-7, 12), rng.uniform(12, 25), 60], p=[0.72, 0.15, 0.13])
    mixture = speech + scene * 10 ** (-snr / 20)
    if rng.random() < 0.12:  # a telephone line, a low rate or a codec
        low_pass = (rng.choice([3600, 4000, 5500, 7000]) > HZ).astype(float)
        speech, mixture, sample = (coloured(x, low_pass) for x in (speech, mixture, sample))

    noise_frames = magnitudes_of(sample)[::2] + 1e-12
    spectra, frames = analyse(np.pad(mixture, (BANDS.stft.size // 2, 0))[:, None], BANDS)
    fit = AdaptiveDictionary(speech_atoms, kl_kmeans(noise_frames, NOISE_ATOMS)).fit(
        frames.magnitudes
    )
    clean = BANDS.stft.spectra(ArraySignal(speech, RATE), 0, FRAMES)
    in_phase = BANDS.summed((clean[0] * spectra[0].conj()).real) / (frames.magnitudes + 1e-9)
    truth = np.stack([frames.magnitudes, BANDS.pooled(clean), in_phase])
    truth /= np.sqrt(np.mean(truth[1] ** 2)) + 1e-3
    return Features(noise_frames).of(frames, fit).astype(np.float16), truth.astype(np.float16)


def clips(rng, voices, count):
    """Each speaker is heard through a dictionary of the others, as a new speaker will be."""
    names = list(voices)
    atoms = {n: dictionary(rng, {o: voices[o] for o in names if o != n}) for n in names}
    odds = np.array([0.25 if name == SYNTHETIC else 0.75 / (len(names) - 1) for name in names])
    return [clip(rng, voices[name], atoms[name]) for name in rng.choice(names, count, p=odds)]
