"""Synthetic speech in synthetic noise, and steps that remove the noise."""

from functools import cache

import numpy as np
import soxr

from tests.scenes import RATE, last_step, recording_of, whole, with_step
from tools.speech_model.shaping import unit
from tools.speech_model.voices import synthetic_voice
from workbench.core.denoising.stream import SeparatorStream
from workbench.core.signal import Signal
from workbench.methods.denoising.family import NOISE, TARGET
from workbench.methods.hints import Example


@cache
def voice_and_birds(seconds=3, rate=RATE):
    """A voice, birds as loud as it, and other seconds of the same birds."""
    rng, length = np.random.default_rng(7), 2 * seconds * RATE
    voice = synthetic_voice(rng, seconds, pitch=140)
    t = np.arange(length) / RATE
    hz = 3200 + 900 * np.sin(2 * np.pi * 5.3 * t) + 300 * np.sin(2 * np.pi * 0.9 * t)
    song = np.sin(2 * np.pi * np.cumsum(hz) / RATE) * np.sin(2 * np.pi * 1.1 * t) ** 2
    birds = unit(song) + 0.05 * rng.standard_normal(length, np.float32)
    return tuple(soxr.resample(0.05 * x, RATE, rate) for x in (voice, *birds.reshape(2, -1)))


def denoised(
    audio, sample, rate=RATE, method="denoise", example=None, hints=(), span=None, **settings
):
    for source, take in ((NOISE, sample), (TARGET, example)):
        if take is not None:
            hints = (*hints, Example(source, "sample", recording_of(take, rate)))
    signal = audio if isinstance(audio, Signal) else recording_of(audio, rate)
    return with_step(signal, method, span=span, hints=hints, **settings)


def target_of(version):
    """What its last step kept."""
    return whole(version.stem(last_step(version).source))


def streamed(separator, audio, block):
    """The target (frames, channels), with the delay taken out."""
    audio = audio.reshape(len(audio), -1)
    denoiser = SeparatorStream(separator, audio.shape[1])
    padded = np.pad(audio, ((0, denoiser.delay), (0, 0)))
    blocks = [denoiser.process(padded[at : at + block])[0] for at in range(0, len(padded), block)]
    return np.concatenate(blocks)[denoiser.delay :]
