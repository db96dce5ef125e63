"""Synthetic noises. Each function draws one scene at random and plays it for `length` samples."""

import numpy as np

from tools.speech_model.shaping import (
    HZ,
    RATE,
    between,
    colour,
    coloured,
    in_a_room,
    pulses,
    unit,
    wander,
    white,
)


def hiss(rng, length):
    return coloured(white(rng, length), colour(rng, rng.uniform(0, 7), rng.uniform(-7, 1.5)))


def surf(rng, length):
    """Wind, waves and traffic: colours that swell on their own."""
    pace, depth = between(rng, 0.3, 5), rng.uniform(0.3, 1)
    swells = (np.exp(depth * wander(rng, length, pace)) for _ in range(2))
    return sum(unit(hiss(rng, length)) * swell for swell in swells)


def hum(rng, length):
    hz = rng.choice([50, 60, 100, 120, between(rng, 40, 900)])
    buzz = pulses(hz * (1 + between(rng, 1e-4, 3e-3) * wander(rng, length, 1)))
    ragged = np.exp(rng.normal(0, rng.uniform(0, 1), len(HZ)))
    return coloured(buzz, colour(rng, 5, rng.uniform(-14, -1)) * ragged)


def engine(rng, length):
    """Motors and saws that idle, rev and change their tone."""
    throttle = np.tanh(rng.uniform(0.5, 3) * wander(rng, length, between(rng, 0.3, 2)))
    octaves = rng.uniform(0.03, 0.7) * throttle + between(rng, 0.002, 0.03) * wander(
        rng, length, 30
    )
    buzz = pulses(between(rng, 45, 260) * 2**octaves)
    source = buzz * (1 + rng.uniform(0, 0.5) * wander(rng, length, 300))
    source += between(rng, 0.15, 1.2) * white(rng, length)
    boom = 1 + between(rng, 0.3, 12) / (1 + (HZ / between(rng, 100, 400)) ** 4)
    a, b = (unit(coloured(source, boom * colour(rng, 5, rng.uniform(-5, 0)))) for _ in range(2))
    blend = 0.5 + 0.5 * np.tanh(3 * wander(rng, length, 0.4))
    return (a * blend + b * (1 - blend)) * np.exp(rng.uniform(0, 0.7) * throttle)


def _scatter(rng, length, sounds, per_second, spread, repeats=1, period=0.1):
    """Sounds at random times and levels, in runs of up to `repeats`."""
    out = np.zeros(length, np.float32)
    for _ in range(int(per_second * length / RATE) + 2):
        sound, start = sounds[rng.integers(len(sounds))], rng.integers(length)
        gain = np.float32(np.exp(rng.normal(0, spread)))
        for repeat in range(rng.integers(1, repeats + 1)):
            room = out[start + int(repeat * period * RATE) :][: len(sound)]
            room += gain * sound[: len(room)]
    return out


def birds(rng, length):
    """Whistles, trills and harsher calls."""
    home, calls = between(rng, 600, 6000) if rng.random() < 0.3 else rng.uniform(2000, 6000), []
    for _ in range(rng.integers(2, 14)):
        size = int(between(rng, 0.03, 0.6) * RATE)
        octaves = rng.normal(0, 0.25) + between(rng, 0.03, 0.3) * wander(
            rng, size, between(rng, 4, 90)
        )
        hz = np.minimum(home * 2**octaves, 7800)
        phase, overtones = 2 * np.pi * np.cumsum(hz) / RATE, between(rng, 0.01, 0.7)
        call = sum(overtones ** (k - 1) * np.sin(k * phase) * (k * hz < 7900) for k in (1, 2, 3))
        calls.append(unit(call * np.hanning(size) ** rng.uniform(0.3, 2)))
    return _scatter(rng, length, calls, between(rng, 0.5, 5), 0.7, 5, between(rng, 0.07, 0.4))


def chorus(rng, length):
    """Insects and frogs: narrow bands that throb."""
    out, t = 0, np.arange(length, dtype=np.float32) / RATE
    for _ in range(rng.integers(1, 4)):
        centre = between(rng, 400, 7000)
        band = 1 / (1 + ((HZ - centre) / (centre * between(rng, 0.015, 0.3))) ** 4) + 0.003
        source = white(rng, length)
        if rng.random() < 0.4:
            source = pulses(between(rng, 25, 300) * 2 ** (0.05 * wander(rng, length, 4)))
        voice = unit(coloured(source, band))
        for pace in (between(rng, 0.7, 6), between(rng, 8, 60)):
            beat = np.sin(2 * np.pi * pace * t + wander(rng, length, 2).astype(np.float32))
            voice = voice * np.exp(rng.uniform(0, 3) * (beat - 1))
        out = out + unit(voice) * between(rng, 0.3, 1)
    return out


def knocks(rng, length):
    """Keys, steps, shots and crockery: bursts that die away, some of them ringing."""
    decay, ring = between(rng, 0.003, 0.12), rng.choice([0, 0, 0.5, 2, 4])
    shared, sounds = colour(rng, 5, rng.uniform(-6, 2)), []
    lowest = between(rng, 150, 2000)
    for _ in range(rng.integers(3, 20)):
        own = decay * between(rng, 0.5, 2)
        t = np.arange(int((6 * own + 0.3 * bool(ring)) * RATE), dtype=np.float32) / RATE
        sound = unit(coloured(white(rng, len(t)), shared * colour(rng, 4)) * np.exp(-t / own))
        if ring:
            modes = between(rng, lowest, 7800, (rng.integers(2, 9), 1)).astype(np.float32)
            dying = np.exp(-t / (t[-1] * between(rng, 0.03, 0.2, modes.shape)))
            sound += ring * unit(rng.random(len(modes)) @ (np.sin(2 * np.pi * modes * t) * dying))
        sounds.append(unit(sound))
    repeats, period = rng.choice([1, 2, 10]), between(rng, 0.05, 0.2)
    per_second = between(rng, 1, 14) / repeats**0.7
    return _scatter(rng, length, sounds, per_second, rng.uniform(0.2, 1.1), repeats, period)


def clatter(rng, length):
    """Things put down, dropped and dragged: rare, loud, and no two alike."""
    out = np.zeros(length, np.float32)
    for _ in range(int(between(rng, 0.4, 1.5) * length / RATE) + 1):
        t = np.arange(RATE // 2, dtype=np.float32) / RATE
        centre, decay = between(rng, 250, 6000), between(rng, 0.002, 0.03)
        hump = 1 / (1 + (np.log2((HZ + 20) / centre) / rng.uniform(0.5, 3)) ** 4)
        hit = unit(coloured(white(rng, len(t)) * np.exp(-t / decay), hump * colour(rng, 4)))
        modes = (centre * np.exp(rng.normal(0.2, 0.5, (rng.integers(2, 12), 1)))).clip(60, 7900)
        dying = np.exp(-t / between(rng, 0.008, 0.09, modes.shape))
        ring = rng.random(len(modes)) ** 2 @ (np.sin(2 * np.pi * modes * t) * dying)
        hit = unit(hit + between(rng, 0.2, 5) * unit(ring)) * np.exp(rng.normal(0, 0.7))
        gaps = between(rng, 0.015, 0.12, rng.choice([1, 1, 2, 4, 9]))
        for start in rng.integers(length) + (np.cumsum(gaps) * RATE).astype(int):
            room = out[start:][: len(hit)]
            room += hit[: len(room)] * between(rng, 0.3, 1)
    return out


def water(rng, length):
    """Bubbles, rain and crackle."""
    home, drops = between(rng, 500, 4000), []
    for hz in np.minimum(home * np.exp(rng.normal(0, 0.6, 40)), 6500):
        t = np.linspace(0, 1, int(RATE * between(rng, 3, 60) / hz) + 8)
        phase = 2 * np.pi * hz * len(t) / RATE * t * (1 + 0.1 * t)
        drops.append((np.sin(phase) * np.exp(-5 * t)).astype(np.float32))
    splashes = unit(_scatter(rng, length, drops, between(rng, 15, 250), 0.8))
    return splashes + between(rng, 0.1, 1) * unit(surf(rng, length))


def tunes(rng, length):
    """Beeps, bells and notes of steady pitch."""
    home, tone, notes = between(rng, 80, 1200), colour(rng, 4, rng.uniform(-14, -4)), []
    for step in rng.integers(0, 18, rng.integers(1, 9)):
        size = int(between(rng, 0.15, 1.5) * RATE)
        note = coloured(pulses(np.full(size, home * 2 ** (step / 12))), tone)
        notes.append(unit(note * np.geomspace(1, between(rng, 0.003, 0.5), size)))
    return _scatter(rng, length, notes, between(rng, 1, 6), 0.4)


KINDS = {
    hiss: 3, surf: 3, hum: 1.5, engine: 3, birds: 3, chorus: 3, knocks: 5, clatter: 2.5, water: 1.5,
    tunes: 1,
}  # fmt: skip


def any_kind(rng):
    odds = np.array(list(KINDS.values()))
    return list(KINDS)[rng.choice(len(odds), p=odds / odds.sum())]


def noise(rng, kind, length):
    """One kind of noise of unit power, sometimes in a room."""
    x = unit(kind(rng, length))
    if rng.random() < 0.5:
        x = in_a_room(rng, x, between(rng, 0.15, 1.2), between(rng, 0.2, 2))
    return unit(x)
