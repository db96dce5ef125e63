"""Random scenes: a voice, its room, noises, a microphone's faults and a sample of the noise.

The parts are coloured and mixed as spectra, which is several times faster than filtering them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d

from tools.speech_model.library import Library
from tools.speech_model.playing import in_room, looped, room, scattered, talk
from tools.speech_model.shaping import between, wander
from workbench.core.arrays import Complexes, Floats
from workbench.core.speech.features import NO_PROFILE, profile_of
from workbench.core.speech.frames import HOP_SECONDS, Analysis, hop_at

_FRAME_RATE = 1 / HOP_SECONDS
_NOISES = {"ambience": 36, "synthetic": 21, "event": 15, "hiss": 14, "crowd": 9, "music": 5}
# At an SNR of 20 and of 35 dB, the target keeps noise this many dB under the voice. In a nearly
# clean recording, chasing the rest costs more of the voice than it gains.
_HARMLESS = (20, 35), (58, 45)
_MOST_RUMBLE = -22  # dB: what lies below 50 Hz belongs to the voice only up to this level


@dataclass(frozen=True)
class Scene:
    """Spectra, `(frames, bins)`, scaled so that the voice has about unit power in each frame."""

    mixture: Complexes
    target: Complexes  # the voice, and the noise that is harmless
    profile: Floats  # of a sample of the noise


def _choice(rng: Generator, odds: dict[str, int]) -> str:
    return str(rng.choice(list(odds), p=np.array(list(odds.values())) / sum(odds.values())))


def _spectra(x: Floats, rate: int) -> Complexes:
    return Analysis(hop_at(rate), 1).spectra(x[None])[0]


def _unit(spectra: Complexes) -> np.float32:
    """The gain that gives each frame a mean energy of 1."""
    return np.float32(np.sqrt(len(spectra) / (np.vdot(spectra, spectra).real + 1e-12)))


def _hz(rate: int) -> Floats:
    return np.linspace(1, rate / 2, hop_at(rate) + 1)


def _colour(rng: Generator, rate: int, depth: float, tilt: float) -> Floats:
    """Gains of the bins: bumps of about `depth` dB on a slope of `tilt` dB per octave."""
    octaves = np.log2((_hz(rate) + 40) / 40)
    knots = rng.normal(0, depth, rng.integers(4, 16))
    decibels = np.interp(octaves, np.linspace(0, 9.3, len(knots)), knots) + tilt * (octaves - 4)
    return (10 ** (decibels / 20)).astype(np.float32)


def _low_pass(rate: int, hz: float, order: float) -> Floats:
    return (1 / (1 + np.minimum(_hz(rate) / hz, 10) ** order)).clip(1e-6).astype(np.float32)


def _voice(rng: Generator, library: Library, frames: int) -> tuple[int, Complexes]:
    """The scene's rate and its voice."""
    sung = rng.random() < 0.17
    clips = library.draw(rng, "singing" if sung else "speech")
    wide = rng.random() < (0.65 if clips[0].rate > 24000 else 0.22)
    rate = int(rng.choice([48000, 48000, 32000]) if wide else 16000)
    if not wide and rng.random() < 0.07:
        rate = 8000
    length = frames * hop_at(rate)
    speed = 2 ** (rng.uniform(-0.5, 0.5) if sung else rng.normal(0, 0.14))
    x = talk(rng, clips, length, rate, between(rng, 0.03, 0.5), speed)
    if rng.random() < (0.25 if sung else 0.05):  # harmony, or a second talker
        others = clips if sung else library.draw(rng, "speech")
        x += between(rng, 0.3, 1) * talk(rng, others, length, rate, 0.5, speed)
    if sung and rng.random() < 0.3:  # doubling or an echo
        x += rng.uniform(0.2, 0.8) * np.roll(x, int(between(rng, 0.01, 0.4) * rate))
    if rng.random() < 0.35:  # a long pause, often at the start
        start = rng.integers(length) * (rng.random() < 0.4)
        stop = start + min(between(rng, 0.3, 5) * rate, 0.6 * length)
        x *= (np.abs(np.arange(length) - (start + stop) / 2) - (stop - start) / 2).clip(
            0, 500
        ) / 500
    if rng.random() < (0.25 if sung else 0.06):  # compressed or overdriven
        knee = between(rng, 0.4 if sung else 1, 5) * (x.std() + 1e-6)
        x = np.tanh(x / np.float32(knee))

    if rng.random() < (0.55 if sung else 0.3):
        response = room(rng, rate, between(rng, 0.15, 2 if sung else 1.4), rng.uniform(-6, 16))
        x = in_room(x, response)
    gains = _colour(rng, rate, rng.uniform(0, 4.5), rng.normal(0, 1.1))
    if rng.random() < 0.2:
        gains *= 1.001 - _low_pass(rate, between(rng, 60, 350), rng.uniform(2, 5))
    voice = _spectra(x, rate)
    if rng.random() < (0.2 if sung else 0.025):
        voice = _unpitched(rng, voice, rate, growled=sung)
    top = int(0.93 * clips[0].rate * speed * HOP_SECONDS)
    if 200 < top < len(gains) and (rate == 16000 or rng.random() < 0.75):
        # The band under a recording's top stands in for the treble that it lacks.
        above = np.arange(len(gains) - top)
        fall = (10 ** (-above * rng.uniform(0.02, 0.12) / 20 - 0.15)).astype(np.float32)
        voice[:, top:] = voice[:, top - 72 + above % 72] * fall
    gains *= _unit(voice * gains)
    gains[:2] *= min(_unit(voice[:, :2] * gains[:2]) * 10 ** (_MOST_RUMBLE / 20), 1)
    voice *= gains
    if rng.random() < 0.25:
        rumble = _rumble(rng, voice)
        voice[:, : rumble.shape[1]] += rumble
    return rate, voice


def _unpitched(rng: Generator, voice: Complexes, rate: int, growled: bool) -> Complexes:
    """The voice whispered or growled: noise under its formants takes the place of its harmonics."""
    length = len(voice) * hop_at(rate)
    breath = rng.standard_normal(length, np.float32)
    if growled:
        breath *= np.exp(rng.uniform(0.2, 1) * wander(rng, length, between(rng, 60, 400), rate))
    envelope = uniform_filter1d(np.abs(voice) ** 2, rng.integers(5, 12)).clip(0)
    rough = _spectra(breath, rate) * np.sqrt(uniform_filter1d(envelope, 3))
    rough *= 1.02 - _low_pass(rate, between(rng, *((80, 500) if growled else (400, 1200))), 3)
    if growled:  # as compressed as such vocals are mixed
        levels = uniform_filter1d(envelope.sum(axis=1), 5).clip(0) + 0.01 * envelope.sum(1).mean()
        rough *= (levels[:, None] + 1e-20) ** np.float32(-rng.uniform(0, 0.35))
    return rough * _unit(rough) + voice * (_unit(voice) * np.float32(between(rng, 0.03, 0.8)))


def _rumble(rng: Generator, voice: Complexes) -> Complexes:
    """What good recordings have under the voice's range: steady, or in puffs of breath."""
    spectra = _spectra(rng.standard_normal(len(voice) * hop_at(1000), np.float32), 1000)
    spectra *= _low_pass(1000, between(rng, 15, 70), rng.uniform(2, 5))
    if rng.random() < 0.6:
        puffs = np.exp(rng.uniform(0, 1.5) * wander(rng, len(voice), 10, _FRAME_RATE))
        spectra *= (puffs * np.linalg.norm(voice, axis=1) ** 0.5)[:, None]
    return spectra * (_unit(spectra) * np.float32(10 ** (rng.uniform(-38, _MOST_RUMBLE) / 20)))


def _noise(rng: Generator, library: Library, frames: int, rate: int) -> Complexes:
    kind, length = _choice(rng, _NOISES), frames * hop_at(rate)
    speed, tilt = 2 ** rng.normal(0, 0.12 if kind == "crowd" else 0.3), rng.normal(-0.5, 2)
    if kind == "hiss":
        x, tilt = rng.random(length, np.float32) - 0.5, rng.uniform(-8, 1)
    elif kind == "event":
        recordings = [library.draw(rng, kind) for _ in range(rng.integers(1, 5))]
        x = scattered(rng, [each[0] for each in recordings], length, rate, speed)
    else:
        clips = library.draw(rng, kind)
        x = looped(rng, clips[rng.integers(len(clips))], length, rate, speed)
    if kind in ("event", "music") and rng.random() < 0.35:
        x = in_room(x, room(rng, rate, between(rng, 0.2, 1.2), rng.uniform(-8, 8)))
    gains = _colour(rng, rate, rng.uniform(0, 7), tilt)
    if rng.random() < 0.3:  # traffic, ventilation and wind rumble
        gains *= 1 + between(rng, 2, 40) * _low_pass(rate, between(rng, 20, 250), rng.uniform(2, 4))
    spectra = _spectra(x, rate) * gains
    if rng.random() < 0.2:
        swell = rng.uniform(0.1, 0.8) * wander(rng, frames, between(rng, 0.3, 4), _FRAME_RATE)
        spectra *= np.exp(swell, dtype=np.float32)[:, None]
    spectra *= _unit(spectra)
    return spectra


def _snr(rng: Generator) -> float:
    low, high = rng.choice([(-7, 12), (8, 23), (20, 45), (50, 90)], p=(0.5, 0.29, 0.17, 0.04))
    return rng.uniform(low, high)


def _fader(rng: Generator, frames: int) -> Floats:
    """A gain for each frame: a lead-in of zeros, a fade, a jump in level, or nothing."""
    t, draw = np.arange(frames) / _FRAME_RATE, rng.random()
    if draw < 0.07:
        gains = 1.0 * (t > between(rng, 0.1, 2))
    elif draw < 0.1:
        gains = np.minimum(t / between(rng, 0.2, 2), 1) ** rng.uniform(1, 3)
    elif draw < 0.12:
        gains = np.minimum(t[::-1] / between(rng, 0.2, 2), 1) ** rng.uniform(1, 3)
    elif draw < 0.17:
        gains = np.where(t < rng.uniform(0, t[-1]), *rng.permutation([1, between(rng, 0.1, 0.7)]))
    else:
        gains = np.ones(frames)
    return gains.astype(np.float32)[:, None]


def _told(rng: Generator, library: Library, sample: Complexes, rate: int) -> Floats:
    """The sample's profile, or what users give by mistake: another level, band or noise."""
    draw = rng.random()
    if draw < 0.1:
        sample = sample * np.float32(10 ** rng.normal(0, 0.8))
    elif draw < 0.14:
        sample = _noise(rng, library, 60, rate) * np.float32(between(rng, 0.01, 1))
    elif draw < 0.19:
        sample = sample[:, : rng.choice([129, 257])].copy()
    return profile_of(sample)


def scene(rng: Generator, library: Library, frames: int) -> Scene:
    rate, voice = _voice(rng, library, frames)
    snr = _snr(rng)
    sampled = rng.random() < 0.45
    extra = int(between(rng, 0.3, 9) * _FRAME_RATE) if sampled else 2
    noise = _noise(rng, library, frames + extra, rate)
    for _ in range(rng.choice(3, p=(0.45, 0.4, 0.15))):
        noise += _noise(rng, library, frames + extra, rate) * np.float32(between(rng, 0.08, 1))
    noise *= min(_unit(noise[extra:]), 3 * _unit(noise)) * np.float32(10 ** (-snr / 20))
    if rng.random() < 0.08:  # the voice's own room tone, which no sample holds
        tone = _spectra(rng.random(frames * hop_at(rate), np.float32) - 0.5, rate)
        tone *= _colour(rng, rate, 3, rng.uniform(-7, -2))
        tone *= _unit(tone) * np.float32(10 ** (rng.uniform(-45, -28) / 20))
        voice = voice + tone
    if rng.random() < 0.25:  # a codec's or a resampler's edge
        band = _low_pass(rate, rng.uniform(0.3, 0.98) * rate / 2, between(rng, 15, 36))
        voice, noise = voice * band, noise * band
    sample, noise = noise[:extra], noise[extra:]
    if rng.random() < 0.04:  # a careless mark, which takes in some of the voice
        sample[: min(extra // 4, frames)] += voice[::-1][: extra // 4]

    kept = np.float32(min(10 ** ((snr - np.interp(snr, *_HARMLESS)) / 20), 1))
    if rng.random() < 0.03 and snr < 20:  # nobody speaks
        voice, kept = 0 * voice, 0 * kept
    elif rng.random() < 0.04:  # the noise starts or stops
        noise *= (np.arange(frames) < rng.integers(frames))[:: rng.choice([1, -1]), None]
    fader = _fader(rng, frames)
    voice, noise = voice * fader, noise * fader
    mixture = voice + noise
    if rng.random() < (0.75 if fader[0] == 0 else 0.15):  # dither
        hiss = _spectra(rng.random(frames * hop_at(rate), np.float32) - 0.5, rate)
        mixture += hiss * (_unit(hiss) * np.float32(10 ** rng.uniform(-4.2, -2.7)))
    profile = _told(rng, library, sample, rate) if sampled else NO_PROFILE
    harmless = kept * (mixture - voice)
    return Scene(mixture, voice + harmless, profile)
