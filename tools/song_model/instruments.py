"""Pitched instruments: soundfonts, and plucked strings and synthesizers made of partials."""

from pathlib import Path

import fluidsynth
import numpy as np
from numba import njit
from numpy.random import Generator

from tools.song_model.effects import log_uniform
from tools.song_model.packages import RATE
from tools.song_model.scores import SECONDS, Note, Part
from workbench.core.arrays import Floats

SAMPLES = int(SECONDS * RATE)
_BEND_RANGE = 4  # semitones


class Sampler:
    """FluidSynth with some soundfonts loaded, and its effects off."""

    def __init__(self, soundfonts: list[Path]) -> None:
        settings = {"synth.reverb.active": 0, "synth.chorus.active": 0, "synth.polyphony": 48}
        self._synth = fluidsynth.Synth(0.5, RATE, **settings, **{"synth.lock-memory": 0})
        self.fonts = [self._synth.sfload(str(path)) for path in soundfonts]

    def play(
        self,
        font: int,
        bank: int,
        program: int,
        notes: list[Note],
        bends: Floats | None = None,
        samples: int = SAMPLES,
    ) -> Floats:
        """Stereo audio. `bends` are semitones for every hundredth of a second."""
        synth = self._synth
        synth.system_reset()
        synth.get_samples(2048)
        synth.program_select(0, font, bank, program)
        for control, value in ((101, 0), (100, 0), (6, _BEND_RANGE)):
            synth.cc(0, control, value)
        events = [(n.start, 1, synth.noteon, (n.key, int(1 + 126 * n.velocity))) for n in notes]
        events += [
            (n.start + max(n.length - 0.02, 0.03), 0, synth.noteoff, (n.key,)) for n in notes
        ]
        if bends is not None:
            wheel = (bends / _BEND_RANGE * 8191).clip(-8191, 8191).astype(int).tolist()
            events += [(i / 100, 0, synth.pitch_bend, (value,)) for i, value in enumerate(wheel)]
        blocks, done = [], 0
        for time, _, action, arguments in sorted(events, key=lambda event: event[:2]):
            due = min(int(time * RATE), samples)
            if due > done:
                blocks.append(synth.get_samples(due - done))
                done = due
            action(0, *arguments)
        blocks.append(synth.get_samples(samples + 1 - done))
        return np.concatenate(blocks).reshape(-1, 2)[:samples].T.astype(np.float32)


def lead_bends(rng: Generator, part: Part) -> Floats:
    """Vibrato and slides, which must not be enough to make an instrument a voice."""
    time = np.arange(int(SECONDS * 100)) / 100
    bends = np.zeros(len(time))
    depth, speed, slides = log_uniform(rng, 0.03, 0.35), rng.uniform(4.5, 7), rng.choice((0, 0.25))
    for note in part.notes:
        age = time[time >= note.start] - note.start
        vibrato = depth * np.sin(2 * np.pi * speed * age) * np.clip(age / 0.3, 0, 1)
        slide = (
            rng.choice((1, 2)) * (rng.random() < slides) * np.exp(-age / rng.uniform(0.03, 0.12))
        )
        bends[time >= note.start] = vibrato - slide
    return bends


@njit(cache=True, fastmath=True)
def _add_partials(
    audio: Floats,
    hz: Floats,
    amplitudes: np.ndarray,
    decays: Floats,
    held: int,
    attack: int,
    release: int,
) -> None:
    """Add damped sines of complex `amplitudes`, by rotating each a little at every sample."""
    turn = np.exp((2j * np.pi * hz - decays) / RATE)
    cosine, sine = turn.real.copy(), turn.imag.copy()
    real, imaginary = amplitudes.real.copy(), amplitudes.imag.copy()
    for sample in range(min(held + release, len(audio))):
        total = 0.0
        for k in range(len(hz)):
            total += imaginary[k]
            turned = real[k] * cosine[k] - imaginary[k] * sine[k] + 1e-20
            imaginary[k] = real[k] * sine[k] + imaginary[k] * cosine[k]
            real[k] = turned
        audio[sample] += (
            total * min(sample / attack, 1.0) * min((held + release - sample) / release, 1.0) ** 2
        )


def _hz(key: float) -> float:
    return 440 * 2 ** ((key - 69) / 12)


def pluck(rng: Generator, notes: list[Note], is_bass: bool) -> Floats:
    """A stiff string, plucked at one place and picked up at another, with the pick's noise."""
    audio = np.zeros(SAMPLES)
    plucked_at, picked_up_at = rng.uniform(0.08, 0.3), rng.uniform(0.05, 0.27)
    corner = log_uniform(rng, 150, 2000) if is_bass else log_uniform(rng, 1200, 6000)
    decay, damping = (
        log_uniform(rng, 0.3, 2.5),
        log_uniform(rng, 0.001, 0.015 if is_bass else 0.004),
    )
    stiffness = log_uniform(rng, 3e-5, 3e-4) if is_bass else log_uniform(rng, 1e-5, 1e-4)
    click, release = log_uniform(rng, 0.02, 0.4), int(log_uniform(rng, 0.02, 0.09) * RATE)
    for note in notes:
        pitch = _hz(note.key + rng.normal(0, 0.04))
        k = np.arange(1, min(int(7000 / pitch), 40) + 2)
        hz = pitch * k * np.sqrt(1 + stiffness * k**2)
        shape = (
            np.sin(np.pi * k * (plucked_at + rng.normal(0, 0.01)))
            * np.sin(np.pi * k * picked_up_at)
            / k
        )
        shape *= (
            note.velocity
            * np.exp(rng.normal(0, 0.2, len(k)))
            / np.hypot(1, hz / (corner * note.velocity))
        )
        decays = (decay + damping * hz) * (7 if note.velocity < 0.45 and note.length < 0.2 else 1)
        # The string also swings in a second plane, a little out of tune, and so beats.
        hz = np.concatenate([hz, hz * (1 + rng.normal(0, 0.002))])
        amplitudes = np.concatenate([shape, 0.3 * shape]) * np.exp(1j * rng.normal(0, 0.5, len(hz)))
        rest = audio[int(note.start * RATE) :]
        _add_partials(
            rest, hz, amplitudes, np.tile(decays, 2), int(note.length * RATE), 60, release
        )
        noise = np.convolve(
            rng.standard_normal(600) * np.exp(-np.arange(600) / 120), np.hanning(9) / 4
        )
        rest[: len(noise)] += (click * np.abs(shape).max() * noise)[: len(rest)]
    return audio.astype(np.float32)


def synthesize(rng: Generator, notes: list[Note], is_bass: bool) -> Floats:
    """Detuned saw or pulse waves through a resonant filter that closes."""
    audio = np.zeros(SAMPLES)
    cutoff = log_uniform(rng, 60, 1500) if is_bass else log_uniform(rng, 500, 7000)
    duty, resonance = rng.choice((0, 0, 0.5, rng.uniform(0.1, 0.4))), log_uniform(rng, 0.7, 3)
    detunes = (np.zeros(1), np.array((-1, 1)) * rng.uniform(0.02, 0.15))[rng.integers(2)]
    closing, decay = rng.choice((0, log_uniform(rng, 0.001, 0.02))), rng.choice((0, 0.5, 4))
    attack = int(log_uniform(rng, 0.002, 0.02 if is_bass else 0.2) * RATE)
    release = int(log_uniform(rng, 0.01, 0.1 if is_bass else 0.5) * RATE)
    for note in notes:
        for detune in detunes:
            pitch = _hz(note.key + detune)
            k = np.arange(1, min(int(12000 / pitch), 48) + 2)
            ratio = pitch * k / cutoff
            shape = (
                (np.sin(np.pi * k * duty) if duty else 1)
                / k
                / (1 - ratio**2 + 1j * ratio / resonance)
            )
            shape = note.velocity * shape * np.exp(2j * np.pi * k * rng.random())
            rest, held = audio[int(note.start * RATE) :], int(note.length * RATE)
            _add_partials(
                rest, pitch * k, shape, decay + closing * pitch * k, held, attack, release
            )
    return audio.astype(np.float32)
