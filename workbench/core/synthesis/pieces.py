"""Short pieces of demo music, each as stereo stems by name."""

from collections.abc import Iterable

import numpy as np
from scipy.signal import fftconvolve, lfilter

from workbench.core.arrays import Floats
from workbench.core.synthesis.instruments import hihat, kick, piano, plucked, snare

Event = tuple[float, Floats]  # a time in seconds, and a sound


def groove(rate: int = 44100) -> dict[str, Floats]:
    """Four bars of piano over drums, which loop without a seam."""
    rng, beat = np.random.default_rng(1), 0.5
    melody = (60, 64, 67, 72, 67, 64, 69, 67, 60, 64, 67, 72, 69, 67, 64)
    beats = (0, 0.75, 1.5, 2.5, 4, 4.75, 5.5, 6.5, 8, 8.75, 9.5, 10.5, 12, 13.5, 14.5)
    lengths = np.diff([*beats, 16]) * beat
    keys = [
        (at * beat, piano(note, length + 0.1, rng.uniform(0.36, 0.46), rate, rng))
        for note, at, length in zip(melody, beats, lengths, strict=True)
    ]
    bars = range(0, 16, 4)
    kicks = [((bar + at) * beat, kick(0.5, rate, rng)) for bar in bars for at in (0, 1.75, 2.5)]
    snares = [((bar + at) * beat, snare(0.46, rate, rng)) for bar in bars for at in (1, 3)]
    hats = [
        (n * beat / 2, hihat(0.2 if n % 2 else 0.13, rate, rng, open=n % 16 == 15))
        for n in range(32)
    ]
    parts = {
        "Piano": (keys, -0.25),
        "Kick": (kicks, 0),
        "Snare": (snares, 0.1),
        "Hi-hat": (hats, 0.45),
    }
    return {name: _stem(*part, 16 * beat, rate, rng, loop=True) for name, part in parts.items()}


def piano_chords(rate: int = 22050) -> dict[str, Floats]:
    """Four notes together and then in every pair, after Févotte, Bertin and Durrieu (2009)."""
    rng = np.random.default_rng(2)
    notes = {"C♯4": 61, "F4": 65, "G♯4": 68, "C5": 72}
    chords = [(0, 1, 2, 3), (0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]
    stems = {}
    for index, (name, note) in enumerate(notes.items()):
        times = [0.1 + 1.2 * bar for bar, chord in enumerate(chords) if index in chord]
        events = [(time, piano(note, 1.0, 0.3, rate, rng)) for time in times]
        stems[name] = _stem(events, 0.1 * index - 0.15, 8.8, rate, rng, loop=False)
    return stems


def duet(rate: int = 32000) -> dict[str, Floats]:
    """A picked guitar over a bass line."""
    rng, eighth = np.random.default_rng(3), 0.25
    chords = ((64, 69, 72, 76), (65, 69, 72, 77), (64, 67, 72, 76), (62, 67, 71, 74))
    guitar = [
        ((8 * bar + step) * eighth, plucked(chord[string], 0.6, rng.uniform(0.2, 0.28), rate, rng))
        for bar, chord in enumerate(chords)
        for step, string in enumerate((0, 1, 2, 3, 2, 1, 2, 1))
    ]
    bass = [
        ((8 * bar + step) * eighth, plucked(root, steps * eighth - 0.06, 0.42, rate, rng, 0.25))
        for bar, root in enumerate((33, 29, 36, 31))
        for step, steps in ((0, 3), (3, 3), (6, 2))
    ]
    parts = {"Guitar": (guitar, 0.4), "Bass": (bass, -0.2)}
    return {name: _stem(*part, 32 * eighth, rate, rng, loop=True) for name, part in parts.items()}


def _stem(
    events: Iterable[Event],
    pan: float,
    seconds: float,
    rate: int,
    rng: np.random.Generator,
    loop: bool,
) -> Floats:
    """The events, panned from -1 to 1, in a small room. In a loop their tails wrap around."""
    frames = round(seconds * rate)
    dry = np.zeros(2 * frames)
    for time, sound in events:
        dry[round(time * rate) :][: len(sound)] += sound
    t = np.arange(rate // 2)[:, None] / rate
    room = lfilter([1], [1, -0.6], rng.standard_normal((len(t), 2)), axis=0)
    room *= np.exp(-13 * t) * (t > 0.012)
    room *= 0.16 / np.linalg.norm(room, axis=0)
    room[0] = np.cos((pan + 1) * np.pi / 4), np.sin((pan + 1) * np.pi / 4)
    wet = fftconvolve(dry[:, None], room, axes=0)
    return (wet[:frames] + loop * wet[frames : 2 * frames]).astype(np.float32)
