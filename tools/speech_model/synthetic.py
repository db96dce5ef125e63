"""Clips that no package has enough of: singers, crowds and synthetic noises."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from tools.speech_model import library, noises
from tools.speech_model.library import Clip, Library
from tools.speech_model.playing import in_room, room, talk
from tools.speech_model.shaping import RATE, between, unit, wander
from workbench.core.arrays import Floats

_FRAME_RATE = 200  # of the WORLD vocoder


def singer(rng: Generator, voices: Library) -> tuple[Floats, int]:
    """Speech made to sing: held vowels on a melody with vibrato, through the WORLD vocoder."""
    import pyworld

    clips = voices.draw(rng, "speech")
    rate = 32000 if clips[0].rate > 16000 else 16000
    x = talk(rng, clips, 2 * rate, rate, pause=0.05).astype(float)
    x += 1e-4 * rng.standard_normal(len(x))  # the vocoder makes NaN of digital silence
    pitch, times = pyworld.dio(x, rate, frame_period=10)
    pitch = pyworld.stonemask(x, pitch, times, rate)
    envelope = pyworld.cheaptrick(x, pitch, times, rate)
    breath = pyworld.d4c(x, pitch, times, rate)
    level = envelope.sum(axis=1)
    vowel = (pitch > 0) & (level > 0.15 * np.percentile(level, 90))
    stretch = between(rng, 3, 9) * np.exp(0.7 * wander(rng, len(pitch), 2, 100))
    ends = np.cumsum(2 * (1 + gaussian_filter1d(vowel * stretch, 1)))
    place = np.interp(np.arange(min(ends[-1], 8 * _FRAME_RATE)), ends, np.arange(len(ends)))
    before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
    part, frames = (place % 1)[:, None], len(place)

    lengths = (between(rng, 0.15, 1.8, 60) * _FRAME_RATE).astype(int)
    notes = np.cumsum(rng.integers(-4, 5, 60)).clip(-7, 9).repeat(lengths)[:frames] / 12
    vibrato = np.sin(2 * np.pi * rng.uniform(4.5, 7) * np.arange(frames) / _FRAME_RATE)
    octaves = gaussian_filter1d(notes, between(rng, 2, 12))
    octaves += between(rng, 0.003, 0.06) * vibrato * wander(rng, frames, 1, _FRAME_RATE).clip(0, 1)
    octaves += between(rng, 0.002, 0.012) * wander(rng, frames, 25, _FRAME_RATE)
    home = np.median(pitch[pitch > 0]) * between(rng, 1, 2.4) if vowel.any() else 200
    # Some voices are hoarse, and a few growl or whisper.
    rough = rng.random() < 0.3
    octaves += rough * between(rng, 0.005, 0.08) * rng.standard_normal(frames)
    breathiness = between(rng, 0.02, 0.6) if rough else rng.uniform(0.7, 1.5)
    sung = pyworld.synthesize(
        (pitch[before] > 0) * home * 2**octaves,
        envelope[before] * (1 - part) + envelope[after] * part,
        breath[before] ** breathiness,
        rate,
        1000 / _FRAME_RATE,
    )
    rasp = rough * rng.uniform(0, 0.6) * wander(rng, len(sung), between(rng, 60, 250), rate)
    return sung * (1 + rasp), rate


def crowd(rng: Generator, voices: Library) -> tuple[Floats, int]:
    """So many people talking in a room that none stands out."""
    rate = 32000
    talkers = (voices.draw(rng, "speech") for _ in range(int(between(rng, 6, 30))))
    x = sum(
        unit(talk(rng, clips, 10 * rate, rate, 0.1)) * between(rng, 0.5, 1) for clips in talkers
    )
    return in_room(x, room(rng, rate, between(rng, 0.4, 1.8), rng.uniform(-12, 2))), rate


def noise(rng: Generator, _: Library) -> tuple[Floats, int]:
    """A synthetic noise. Some are played faster or mirrored upwards, to fill the treble."""
    x = noises.noise(rng, noises.any_kind(rng), 10 * RATE)
    if rng.random() < 0.25:
        return x, int(between(rng, RATE, 3 * RATE))
    x = soxr.resample(x, RATE, 2 * RATE)
    mirrored = x * np.resize(np.float32([1, -1]), len(x))
    treble = np.fft.irfft(np.fft.rfft(mirrored) * np.geomspace(1e3, 1e-3, len(x) // 2 + 1))
    return x + between(rng, 0.1, 1) * treble, 2 * RATE


Maker = Callable[[Generator, Library], tuple[Floats, int]]
# How each is made, its role, its weight in that role, and how many are made for training.
_MADE: tuple[tuple[Maker, str, float, int], ...] = (
    (singer, "singing", 7, 600),
    (crowd, "crowd", 1, 150),
    (noise, "synthetic", 1, 1200),
)


def add_to(folder: Path) -> None:
    def clips(make: Maker, count: int) -> Iterator[Clip]:
        for seed, (split, share) in enumerate((("training", 1), ("validation", 15))):
            rng, voices = np.random.default_rng(seed), Library(folder, split)
            for number in range(count // share):
                samples, rate = make(rng, voices)
                yield Clip(str(number), split, rate, samples)

    for make, role, weight, count in _MADE:
        path = folder / f"made-{make.__name__}"
        if not path.with_suffix(".json").exists():
            library.write(path, role, weight, clips(make, count))
