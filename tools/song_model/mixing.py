"""Mixes a new song from the banks for every training example.

Each layer takes one trip through a long FFT, in which it changes speed (by changing the FFT's
length), tone, position and reverberation. Everything is in mid and side; mono has the mid alone.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from tools.song_model import effects
from tools.song_model.banks import CLIP_SAMPLES, Bank
from tools.song_model.effects import from_db, high_pass, log_uniform
from tools.song_model.packages import RATE
from workbench.core.arrays import Complexes, Floats
from workbench.core.song import features

VOCALS, DRUMS, BASS, OTHER = range(4)
_STFT = features.song_stft(RATE)
_ROOMS = 48
_QUIETEST = 500  # in 16-bit steps; a quieter span is a pause, and is not turned up to full level


@dataclass(frozen=True)
class Recipe:
    """The chances of what a song is made of."""

    voices: tuple[float, float, float] = (0.7, 0.2, 0.1)  # made to sing, real singing, speech
    produced: float = 0.42  # real music as the accompaniment, so that only vocals are known
    real_drums: float = 0.12
    real_guitars: float = 0.15
    drumless: float = 0.22  # real sustained music in `other`
    missing: float = 0.08  # for each stem
    solo: float = 0.08
    no_vocals: float = 0.08
    mono: float = 0.5
    low_rate: float = 0.06


class Example(NamedTuple):
    """A mask m for a stem has the squared error `power * (m - ideal)**2 + unreachable`."""

    features: Floats  # (frames, ROWS, FEATURES)
    power: Floats  # (mid and side, frames, ROWS), summing to one
    ideal: Floats  # (mid and side, stems, frames, ROWS): the phase-sensitive mask
    unreachable: Floats  # (stems, ROWS), summed over the frames
    known: Floats  # (stems,): one where the stem is known


@cache
def _rooms(size: int) -> Complexes:
    """`(rooms, mid and side, bins)`. Every fourth has echoes as well."""
    rng, rooms = np.random.default_rng(0), []
    for number in range(_ROOMS):
        response = effects.room_response(rng, log_uniform(rng, 0.3, 2.5))
        spectrum = scipy.fft.rfft(response, size)
        if number % 4 == 0:
            echo = np.exp(-2j * np.pi * scipy.fft.rfftfreq(size, 1 / RATE) * rng.uniform(0.09, 0.5))
            spectrum = 0.6 * spectrum + echo / (1 - 0.3 * echo) * effects.pan(1, rng.uniform(-1, 1))
        rooms.append(_to_mid_side(spectrum))
    return np.array(rooms, np.complex64)


@cache
def _curve_index(size: int) -> np.ndarray:
    """For each bin, its place in a curve that has been made eight times as fine."""
    places = np.arange(len(effects.CURVE_HZ))
    return np.rint(
        8 * np.interp(scipy.fft.rfftfreq(size, 1 / RATE), effects.CURVE_HZ, places)
    ).astype(int)


def _to_mid_side(audio: Floats) -> Floats:
    return np.array([audio[0] + audio[1], audio[0] - audio[1]]) * np.float32(0.5)


def _energy(spectrum: Complexes) -> float:
    return float(np.vdot(spectrum, spectrum).real) + 1e-9


class Song:
    """The spectra of four stems, to which layers are added."""

    def __init__(self, rng: Generator, frames: int, mono: bool) -> None:
        self.rng, self.frames, self.channels = rng, frames, 1 if mono else 2
        self.size = scipy.fft.next_fast_len((frames + 3) * _STFT.hop, real=True)
        self.stems = np.zeros((4, self.channels, self.size // 2 + 1), np.complex64)
        self.tone = effects.random_curve(rng, 1.5)
        self.tuning = rng.normal(0, 0.15)  # in semitones

    def span(self, semitones: float) -> tuple[int, int]:
        """The start and length of a part of a clip that will play this much higher."""
        wanted = min(self.size * 2 ** ((semitones + self.tuning) / 12), 0.99 * CLIP_SAMPLES)
        count = scipy.fft.next_fast_len(int(0.998 * wanted))
        return int(self.rng.integers(CLIP_SAMPLES - count + 1)), count

    def add(
        self,
        stem: int,
        audio: Floats,
        level_db: float,
        curve_db: Floats,
        wet_db: float | None = None,
        position: float = 0.0,
    ) -> None:
        rng, bins = self.rng, self.stems.shape[2]
        blocks = np.square(audio[:, : audio.shape[1] // 4096 * 4096]).reshape(len(audio), -1, 4096)
        blocks = blocks.mean(axis=(0, 2))
        loudness = np.sqrt(np.quantile(blocks, 0.7) if stem == VOCALS else blocks.mean())
        loudness = max(loudness, 0.4 * np.sqrt(blocks.max()) * (stem == VOCALS), _QUIETEST)
        audio = _to_mid_side(audio)[: self.channels] if len(audio) == 2 else audio
        source = scipy.fft.rfft(audio, norm="forward")[:, :bins]
        spectrum = np.zeros((self.channels, bins), np.complex64)
        spectrum[: len(source), : source.shape[1]] = source
        if self.channels == 2:
            spectrum[1] *= np.float32(rng.choice((-1, 1)) * rng.uniform(0.4, 1.3))
            spectrum[1] += np.float32(position) * spectrum[0]
        energy = _energy(source)
        fine = np.interp(
            np.arange(8 * len(curve_db)) / 8, np.arange(len(curve_db)), curve_db + self.tone
        )
        spectrum *= from_db(fine).astype(np.float32)[_curve_index(self.size)]
        if wet_db is not None:
            room = _rooms(self.size)[rng.integers(_ROOMS), : self.channels]
            spectrum += room * (spectrum[0] * np.float32(from_db(wet_db)))
        restored = min(np.sqrt(energy / _energy(spectrum)), 4)
        self.stems[stem] += spectrum * np.float32(restored * from_db(level_db) / loudness)

    def example(self, known: Floats) -> Example:
        rng, sounding = self.rng, np.flatnonzero(self.stems[:, 0, :4000].any(axis=1))
        audio = scipy.fft.irfft(self.stems[sounding], self.size)
        if rng.random() < 0.06:  # a recording's start or end, or a very short one
            audio[..., : rng.integers(self.size // 2)] = 0
            audio[..., self.size - rng.integers(int(0.4 * self.size)) :] = 0
        windows = sliding_window_view(audio, _STFT.size, -1)[:, :, :: _STFT.hop][
            :, :, : self.frames
        ]
        stems = scipy.fft.rfft(windows * _STFT.window, overwrite_x=True)[..., : features.BINS]
        mix = stems.sum(axis=0)
        power = features.row_power(mix)
        total = power.sum() + np.float32(1e-20)
        shared = features.sum_rows(stems.real * mix.real + stems.imag * mix.imag)
        ideal = np.zeros((2, 4, *power.shape[1:]), np.float32)
        ratios = shared / (power + 1e-12 * total)
        ideal[: self.channels, sounding] = ratios.swapaxes(0, 1)
        unreachable = np.zeros((4, features.ROWS), np.float32)
        own = features.sum_rows((stems.real**2 + stems.imag**2).sum(axis=(1, 2)))
        unreachable[sounding] = np.maximum(own - (ratios * shared).sum(axis=(1, 2)), 0) / total
        power = np.pad(power / total, ((0, 2 - self.channels), (0, 0), (0, 0)))
        return Example(features.song_features(mix), power, ideal, unreachable, known)


class Mixer:
    def __init__(self, folder: Path) -> None:
        self.banks = {path.stem: Bank(path) for path in folder.glob("*.npy")}

    def example(self, rng: Generator, frames: int, recipe: Recipe) -> Example:
        song = Song(rng, frames, rng.random() < recipe.mono)
        present = rng.random(4) >= (recipe.no_vocals, *[recipe.missing] * 3)
        is_solo = rng.random() < recipe.solo
        if is_solo or not present.any():
            present = np.arange(4) == rng.choice(4, p=(0.3, 0.1, 0.1, 0.5))
        semitones = int(rng.integers(-3, 4))
        produced = not is_solo and rng.random() < recipe.produced
        if produced:
            chroma = self._add_recording(song, "music", OTHER, 0, semitones)
        else:
            chroma = self._add_band(song, recipe, present, semitones)
        if present[VOCALS]:
            self._add_vocals(song, recipe, np.roll(chroma, semitones))
        if rng.random() < 0.15 or not song.stems[:, 0, :4000].any():
            hiss = 1000 * rng.standard_normal((1, song.size), np.float32)
            song.add(OTHER, hiss, rng.uniform(-65, -30), effects.random_curve(rng, 8))
        if rng.random() < recipe.low_rate:
            song.stems[..., int(rng.choice((4000, 5500, 8000, 11000)) * song.size / RATE) :] = 0
        return song.example(np.array([1, *[not produced] * 3], np.float32))

    def _add_recording(
        self, song: Song, name: str, stem: int, level_db: float, semitones: int
    ) -> Floats:
        rng, bank = song.rng, self.banks[name]
        clip = rng.integers(len(bank))
        curve = effects.random_curve(rng, 3)
        if name == "drumless":
            curve += high_pass(rng.uniform(150, 260), 4)  # its bass would be mislabelled
        if name == "music":  # game music has more bass and less midrange than songs
            curve += rng.uniform(0, 8) * effects.bell(900, 1.7)
        position = rng.uniform(-0.8, 0.8) * (name == "guitars" and rng.random() < 0.5)
        song.add(stem, bank.read(clip, *song.span(semitones)), level_db, curve, None, position)
        return bank.chromas[clip]

    def _add_band(self, song: Song, recipe: Recipe, present: np.ndarray, semitones: int) -> Floats:
        rng, bank = song.rng, self.banks["bands"]
        clip, span = rng.integers(len(bank)), song.span(semitones)
        levels = rng.normal((0, -5, -5, -4), 3.2)

        def add(stem: int, channels: range, wet_chance: float, position: float) -> None:
            source = clip if rng.random() < 0.85 else rng.integers(len(bank))
            wet_db = rng.uniform(-20, -3) if rng.random() < wet_chance else None
            audio = bank.read(source, *span, channels)
            song.add(stem, audio, levels[stem], effects.random_curve(rng, 2.5), wet_db, position)

        if present[DRUMS] and rng.random() < recipe.real_drums:
            self._add_recording(song, "drums", DRUMS, levels[DRUMS], semitones)
        elif present[DRUMS]:
            add(DRUMS, range(2), 0.25, rng.normal(0, 0.3) * (rng.random() < 0.1))
        if present[BASS]:
            add(BASS, range(2, 3), 0.05, rng.normal(0, 0.3) * (rng.random() < 0.15))
        if present[OTHER]:
            chances = {"guitars": recipe.real_guitars, "drumless": recipe.drumless}
            real = [name for name, chance in chances.items() if rng.random() < chance]
            rendered = not real or rng.random() < 0.4
            levels[OTHER] -= 10 * np.log10(len(real) + rendered)
            for name in real:
                self._add_recording(song, name, OTHER, levels[OTHER], semitones)
            if rendered:
                add(OTHER, range(3, 5), 0.6, 0)
        return bank.chromas[clip]

    def _add_vocals(self, song: Song, recipe: Recipe, chroma: Floats) -> None:
        rng = song.rng
        name = rng.choice(("sung", "singing", "speech"), p=recipe.voices)
        bank = self.banks[name]
        # Of a few tunes, the one nearest the band's key: its partials then lie on the band's.
        lowest, highest = (-3, 6) if name == "singing" else (-2, 3)
        tunes = zip(rng.integers(len(bank), size=5), rng.integers(lowest, highest, 5), strict=True)
        clip, semitones = max(tunes, key=lambda t: np.roll(bank.chromas[t[0]], t[1]) @ chroma)
        audio = bank.read(clip, *song.span(semitones))
        level_db = rng.normal(-2, 3.5)
        curve = effects.random_curve(rng, 3) + high_pass(log_uniform(rng, 60, 220))
        if rng.random() < 0.03:  # through a telephone or a megaphone
            curve += high_pass(500) + effects.low_pass(3000)
        wet_db = rng.uniform(-22, -4) if rng.random() < 0.75 else None
        position = rng.normal(0, 0.03) if rng.random() < 0.88 else rng.uniform(-0.8, 0.8)
        if len(audio) == 2 and audio[1].any() and rng.random() < 0.8:
            apart = rng.uniform(-0.9, 0.9)
            song.add(VOCALS, audio[1:], level_db - rng.uniform(1, 10), curve, wet_db, apart)
            position -= apart * (rng.random() < 0.25)
        song.add(VOCALS, audio[:1], level_db, curve, wet_db, position)
