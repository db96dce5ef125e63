"""Short mono test signals for the lessons, each given as its true sources by name."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.synthesis import RATE as RATE
from workbench.core.synthesis.instruments import hertz, hihat, kick, piano, plucked, snare

CHORD_NOTES = (61, 65, 68, 72)
CHORD_TIMES = tuple(0.1 + bar for bar in range(7))
_CHORDS = ((0, 1, 2, 3), (0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3))


def placed(events: Iterable[tuple[float, Floats]], seconds: float) -> Floats:
    """Mix (time, sound) events into a track that is cut off after `seconds`."""
    track = np.zeros(round(seconds * RATE), np.float32)
    for time, sound in events:
        target = track[round(time * RATE) :][: len(sound)]
        target += sound[: len(target)]
    return track


@cache
def chords(octave: int = 0) -> dict[str, Floats]:
    """Four piano notes together and then in every pair, so that none ever sounds alone."""
    rng, parts = np.random.default_rng(2), {}
    for index, name in enumerate(("C♯4", "F4", "G♯4", "C5")):
        note = CHORD_NOTES[index] + 12 * octave
        times = [time for time, chord in zip(CHORD_TIMES, _CHORDS, strict=True) if index in chord]
        events = [(time, piano(note, 0.8, rng.uniform(0.2, 0.36), RATE, rng)) for time in times]
        parts[f"{name[:-1]}{int(name[-1]) + octave}"] = placed(events, 7.2)
    return parts


@cache
def drums() -> dict[str, Floats]:
    rng = np.random.default_rng(3)
    pattern = {
        "kick": (kick(0.4, RATE, rng), (0, 0.75, 1.25)),
        "snare": (snare(0.5, RATE, rng), (0.5, 1.5)),
        "hi-hat": (hihat(0.35, RATE, rng), (0, 0.25, 0.5, 1, 1.5, 1.75)),
    }
    parts = {
        name: placed([(0.05 + bar + time, sound) for bar in (0, 2, 4) for time in times], 6.2)
        for name, (sound, times) in pattern.items()
    }
    return {name: part * (0.035 / part.std()) for name, part in parts.items()}


@cache
def sweeps() -> dict[str, Floats]:
    """Two sounds with the same spectrum, told apart only by their course in time."""
    t = np.arange(round(0.3 * RATE)) / RATE
    fade = np.minimum(np.minimum(t, t[::-1]) / 0.01, 1)
    rising = 0.3 * fade * np.sin(2 * np.pi * (500 * t + 2500 / 0.6 * t**2))
    return {
        "rising": placed([(time, rising) for time in (0.1, 1, 2.1, 3, 4.4, 5.2)], 5.8),
        "falling": placed([(time, rising[::-1]) for time in (0.5, 1.1, 1.7, 3.1, 3.8, 5)], 5.8),
    }


@cache
def tune(instrument: str, seconds: float = 4.0) -> Floats:
    """A melody of a few notes for "piano", "guitar" or "reed", at a fixed RMS level."""
    rng = np.random.default_rng(4)
    play, notes, step = {
        "piano": (piano, (48, 55, 60, 64), 0.4),
        "guitar": (plucked, (57, 62, 66, 69), 0.25),
        "reed": (_reed, (67, 70, 74, 77), 0.3),
    }[instrument]
    sounds = [play(note, 1.2 * step, 1, RATE, rng) for note in notes]
    order = np.concatenate([rng.permutation(4) for _ in range(int(seconds / step / 4) + 1)])
    events = [(n * step, sounds[k] * rng.uniform(0.7, 1)) for n, k in enumerate(order)]
    line = placed(events, seconds)
    line *= np.minimum(np.arange(len(line))[::-1] / (0.05 * RATE), 1)
    return line * (0.1 / line.std())


def _reed(note: int, seconds: float, force: float, rate: int, rng: np.random.Generator) -> Floats:
    """Mostly odd harmonics, held, with a little breath."""
    t = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * hertz(note) * (t + 1e-4 * np.sin(2 * np.pi * 5 * t))
    orders = range(1, int(0.45 * rate / hertz(note)))
    tone = sum(np.sin(n * phase + n * n) * (1 if n % 2 else 0.25) / n**0.8 for n in orders)
    swell = np.minimum(np.minimum(t, t[::-1]) / 0.03, 1)
    return force * swell * (tone + 0.03 * rng.standard_normal(len(t)))
