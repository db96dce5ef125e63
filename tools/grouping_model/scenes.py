"""Random mixtures whose sources are known: songs, voices, drum kits and test tones."""

import numpy as np
import soxr
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter, oaconvolve

from tools.grouping_model.samples import passage
from tools.grouping_model.songs import DRUMS, KICKS, RATE, SNARES, notes_of
from tools.speech_model import shaping
from tools.speech_model.voices import synthetic_voice


def scene(rng, player):
    """Random sources (sources, frames, channels) and their rate, or None if one came out silent."""
    kind = rng.choice([_song, _unrelated_sounds, _kit, _tones], p=[0.24, 0.63, 0.03, 0.1])
    plain = kind is _tones
    seconds = rng.choice([2, 3, 4, 6] if plain else [4, 7, 7, 10, 12, 14, 20])
    parts = kind(rng, player, seconds)
    if len(parts) < 2 or min(part.std() for part in parts) < 1e-4:
        return None
    if not plain:
        parts = [_equalised(rng, part) if rng.random() < 0.5 else part for part in parts]
        parts = [_in_a_room(rng, part) if rng.random() < 0.2 else part for part in parts]
    sources = np.array([part / part.std() for part in parts], np.float32)
    decibels = rng.uniform(-13, 0, len(sources)) * (rng.random() < (0.4 if plain else 0.75))
    sources *= 0.05 * 10 ** (decibels[:, None, None] / 20)
    if rng.random() < (0.7 if plain else 0.4):
        sources = sources.mean(axis=2, keepdims=True)
    elif rng.random() < 0.3:
        angles = np.pi / 4 * (1 + rng.uniform(-0.6, 0.6, len(sources)))
        sources *= np.stack([np.cos(angles), np.sin(angles)], axis=1)[:, None]
    rate = int(rng.choice([16000, 22050, RATE], p=[0.12, 0.43, 0.45]))
    return np.array([soxr.resample(source, RATE, rate, "LQ") for source in sources]), rate


def _count(rng):
    return rng.choice([2, 3, 4], p=[0.78, 0.18, 0.04])


def _song(rng, player, seconds):
    """Tracks of one passage, so that they share their beat and their key."""
    tracks = player.passage(rng, seconds)
    order = [channel for channel in rng.permutation(list(tracks)) if channel != DRUMS]
    if DRUMS in tracks and rng.random() < 0.65:
        order.insert(0, DRUMS)
    groups = [[channel] for channel in order[: _count(rng)]]
    if groups and groups[0] == [DRUMS] and rng.random() < 0.4:
        groups = [[DRUMS], order[1:5]][: len(order)]
    return [
        sum(player.play(rng, tracks[channel], seconds) for channel in group) for group in groups
    ]


def _kit(rng, player, seconds):
    track = player.passage(rng, seconds).get(DRUMS, [])
    keys = set(notes_of(track))
    drums = keys & KICKS, keys & SNARES, keys - KICKS - SNARES
    return [player.play(rng, track, seconds, each) for each in drums if each]


def _unrelated_sounds(rng, player, seconds):
    """Sounds that were not made to go together. At most one is drums."""

    def track(drums):
        while True:
            tracks = [t for c, t in player.passage(rng, seconds).items() if (c == DRUMS) == drums]
            if tracks:
                return tracks[rng.integers(len(tracks))]

    def recorded(paths):
        return lambda: passage(rng, paths, seconds)

    def singer():
        voice = soxr.resample(synthetic_voice(rng, seconds, sung=True), shaping.RATE, RATE)
        return np.resize(voice, seconds * RATE)[:, None].repeat(2, axis=1)

    drummers = (
        (3, recorded(player.library.loops)),
        (2.5, lambda: player.library.beat(rng, track(True), seconds)),
        (2, lambda: player.play(rng, track(True), seconds)),
    )
    others = (
        (2, singer),
        (3, recorded(player.library.readers)),
        (0.6, recorded(player.library.noises)),
        (0.8, recorded(player.library.held)),
        (3.5, lambda: player.play(rng, track(False), seconds)),
        (2, lambda: _wavering(rng, player.play(rng, track(False), seconds))),
    )

    def some(makers, count):
        odds = np.array([each for each, _ in makers])
        chosen = rng.choice(len(makers), count, replace=False, p=odds / odds.sum())
        return [makers[index][1]() for index in chosen]

    drums = int(rng.random() < 0.55)
    return some(drummers, drums) + some(others, _count(rng) - drums)


def _tones(rng, _, seconds):
    """Steady tones or a noise, in turn or overlapping, and switched abruptly or softly."""
    count, time = rng.choice([2, 3, 3, 3, 4, 5]), np.arange(seconds * RATE) / RATE
    steps = rng.choice([3, 4, 5, 7, 12, 17], count) + rng.uniform(-0.3, 0.3, count)
    pitches = 2 ** (rng.uniform(6.3, 8.7) + np.minimum(steps, 60 / count).cumsum() / 12)
    manner, fade = rng.integers(5), round(RATE * rng.choice([0, 0, 0.003, 0.02, 0.1]))
    partials, slot = rng.choice([1, 1, 1, 3, 6]), rng.uniform(0.25, 1)
    parts = []
    for turn, hz in zip(rng.permutation(count), pitches, strict=True):
        cycle = time * rng.uniform(0.4, 2.5) + rng.random()
        gate = (
            time * count // seconds == turn,
            time // slot % count == turn,
            np.abs(time / seconds * (count + 1) - turn - 1) < 1,
            cycle % 1 < rng.uniform(0.3, 0.7),
            np.sin(np.pi * cycle) ** 2,
        )[manner].astype(np.float32)
        for _ in range(2 * bool(fade)):
            gate = uniform_filter1d(gate, fade, mode="constant")
        sound = sum(np.sin(2 * np.pi * hz * n * time) / n for n in range(1, partials + 1))
        parts.append(gate * (rng.standard_normal(len(time)) if rng.random() < 0.04 else sound))
    hiss = rng.choice([0, 0, 1e-4, 3e-3])
    return [part[:, None] + hiss * rng.standard_normal((len(time), 2)) for part in parts]


def _wavering(rng, samples):
    """The samples with a player's vibrato and drifting tempo added."""
    frames = np.arange(len(samples))
    vibrato = rng.uniform(0, 15) * np.sin(2 * np.pi * rng.uniform(4.5, 6.5) / RATE * frames)
    drift = rng.uniform(0, 150) * np.sin(2 * np.pi * rng.uniform(0.1, 0.5) / RATE * frames)
    return np.stack([np.interp(frames + vibrato + drift, frames, x) for x in samples.T], axis=1)


def _equalised(rng, samples):
    """The samples with a random low shelf applied."""
    pole = np.exp(-2 * np.pi * 2 ** rng.uniform(6.5, 12) / RATE)
    low = lfilter([1 - pole], [1, -pole], samples, axis=0).astype(np.float32)
    return samples + (2 ** rng.uniform(-2, 2) - 1) * low


def _in_a_room(rng, samples):
    length = round(RATE * rng.uniform(0.3, 1.2))
    tail = rng.standard_normal((length, 2)) * np.exp(-6 * np.arange(length) / length)[:, None]
    tail *= 10 ** (rng.uniform(-20, -5) / 20) / np.linalg.norm(tail[:, 0])
    middle = samples.mean(axis=1, keepdims=True, dtype=np.float32)
    return samples + oaconvolve(middle, tail.astype(np.float32), axes=0)[: len(samples)]
