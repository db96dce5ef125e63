"""Notes for eight seconds of a band: composed at random, by MMA's grooves, or from MIDI files."""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np
from numpy.random import Generator

SECONDS = 9.0  # the first is cut off, so that clips start with notes already ringing
DRUMS = -1  # in place of a General MIDI program
KICK, SNARE, HAT, OPEN_HAT, CRASH, RIDE, TAMBOURINE, CLAP = 36, 38, 42, 46, 49, 51, 54, 39
BASSES = range(32, 40)
GUITARS = range(24, 31)
_MAJOR = np.array((0, 2, 4, 5, 7, 9, 11))
_KEYS = (0, 0, 0, 1, 2, 4, 4, 5, 7, 16, 17, 18, 19, 21, 11, 46, 61, 62, 81, 90)
_PADS = (16, 17, 18, 19, 20, 21, 44, 48, 48, 49, 50, 51, 61, 62, 63, 88, 89, 90, 92, 95)
_LEADS = (22, 26, 27, 29, 29, 30, 30, 40, 40, 41, 42, 56, 57, 59, 60, 64, 65, 66, 67, 68, 69, 70)
_LEADS += (71, 73, 75, 80, 81, 110, 0, 8, 9, 11, 12, 21, 24, 46, 105)


class Note(NamedTuple):
    start: float
    length: float
    key: int
    velocity: float  # from 0 to 1


@dataclass
class Part:
    program: int
    notes: list[Note] = field(default_factory=list)
    is_lead: bool = False  # one note at a time, which may bend


class Composer:
    """Rock and pop on a grid of sixteenths, with a chord for each bar or half bar."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.sixteenth = 15 / rng.uniform(68, 185)
        self.steps = int(SECONDS / self.sixteenth)
        self.swing = rng.uniform(0.2, 0.66) * (rng.random() < 0.2)
        self.tonic = int(rng.integers(12))
        self.chord_steps = int(rng.choice((8, 16, 16, 32)))
        self.degrees = rng.choice((0, 0, 1, 2, 3, 3, 4, 4, 5, 5), self.steps // 8 + 1)
        self.looseness = rng.uniform(0, 0.012)
        self.kicks = self._pattern((1, 0.03, 0.2, 0.15, 0.15, 0.03, 0.4, 0.12) * 2, keep_first=True)

    def band(self) -> list[Part]:
        rng = self.rng
        players = (self.strum, self.riff, self.arpeggio, self.keys, self.pad, self.lead)
        chosen = rng.choice(6, rng.integers(1, 5), p=(0.28, 0.22, 0.14, 0.13, 0.11, 0.12))
        return [self.drums(), self.bass(), *(players[index]() for index in chosen)]

    def _pattern(self, chances: tuple[float, ...], keep_first: bool = False) -> np.ndarray:
        pattern = self.rng.random(16) < np.resize(chances, 16)
        pattern[0] |= keep_first
        return pattern

    def _time(self, step: float) -> float:
        return (step + self.swing * min(step % 4, 4 - step % 4) / 2) * self.sixteenth

    def _note(self, step: int, steps: float, key: int, velocity: float, late: float = 0) -> Note:
        start = max(self._time(step) + late + self.rng.normal(0, self.looseness), 0)
        velocity = float(np.clip(velocity + self.rng.normal(0, 0.07), 0.1, 1))
        return Note(start, self._time(step + steps) - self._time(step), int(key), velocity)

    def _chord(self, step: int, lowest: int, size: int = 3) -> list[int]:
        """The chord in root position, with its root at or just above `lowest`."""
        octave, degree = np.divmod(self.degrees[step // self.chord_steps] + 2 * np.arange(size), 7)
        keys = self.tonic + _MAJOR[degree] + 12 * octave
        return list(keys - keys[0] + lowest + (keys[0] - lowest) % 12)

    def _hits(self, pattern: np.ndarray) -> list[tuple[int, int]]:
        """Each step that the pattern plays, with the steps until the next."""
        steps = [step for step in range(self.steps) if pattern[step % 16]]
        return list(zip(steps, np.diff([*steps, self.steps]), strict=True))

    def drums(self) -> Part:
        rng, part = self.rng, Part(DRUMS)
        cymbal = rng.choice((HAT, HAT, HAT, HAT, OPEN_HAT, OPEN_HAT, RIDE, RIDE, CRASH, 43, 70))
        spacing = 4 if cymbal == CRASH else rng.choice((1, 2, 2, 2, 4))
        backbeats = ((4, 12), (4, 12), (4, 12), (4, 12), (8,), (2, 6, 10, 14))[rng.integers(6)]
        kicks = (self.kicks, np.arange(16) % 4 == 0, np.arange(16) % 1 == 0)
        kicks = kicks[rng.choice(3, p=(0.76, 0.19, 0.05))]
        snare, ghosts = rng.choice((SNARE,) * 8 + (37, CLAP)), rng.choice((0, 0.05, 0.3))
        force, tambourine = rng.uniform(0.6, 0.95), rng.random() < 0.15
        fill_from = 16
        for step in range(self.steps):
            place, hits = step % 16, []
            if place == 0:
                if fill_from < 16 or rng.random() < 0.15:
                    hits.append((rng.choice((CRASH, 57)), force))
                fill_from = rng.choice((0, 8, 12, 12)) if rng.random() < 0.25 else 16
            if kicks[place] != (rng.random() < 0.03):
                hits.append((KICK, force))
            if place >= fill_from:
                if rng.random() < 0.85:
                    hits.append((rng.choice((SNARE, (50, 47, 45, 41)[place // 2 % 4])), force))
            else:
                if place in backbeats:
                    hits.append((snare, force))
                elif rng.random() < ghosts:
                    hits.append((SNARE, 0.3))
                if place % spacing == 0:
                    opened = cymbal == HAT and rng.random() < 0.06
                    hits.append((OPEN_HAT if opened else cymbal, force - 0.2 * (place % 4 > 0)))
            if tambourine and place % 2 == 0:
                hits.append((TAMBOURINE, 0.6))
            part.notes += [self._note(step, 1, key, velocity) for key, velocity in hits]
        return part

    def bass(self) -> Part:
        rng = self.rng
        part = Part(int(rng.choice((32, 33, 33, 33, 34, 34, 35, 36, 38, 39))))
        patterns = (self.kicks, *(np.arange(16) % n == 0 for n in (2, 2, 4, 8)))
        patterns += (self._pattern((0.8, 0.15, 0.6, 0.3), keep_first=True),)
        lowest, restless = rng.integers(26, 38), rng.choice((0.05, 0.2, 0.6))
        legato = rng.choice((1, 1, 0.9, 0.8, 0.55))
        for step, steps in self._hits(patterns[rng.integers(6)]):
            chord = self._chord(step, lowest)
            key = rng.choice([*chord, chord[0] + 12]) if rng.random() < restless else chord[0]
            part.notes.append(self._note(step, steps * legato, key, 0.8))
        return part

    def strum(self) -> Part:
        rng = self.rng
        part = Part(int(rng.choice((24, 25, 25, 25, 25, 26, 27, 27, 27, 29, 29, 30, 105))))
        chances = ((0.9, 0.05, 0.7, 0.15), (1, 0.5, 0.9, 0.6), (0.25, 0, 0.1, 0))[rng.integers(3)]
        lowest, sweep = rng.choice((40, 40, 43, 50)), rng.uniform(0.002, 0.012)
        legato = rng.choice((1, 1, 1, 0.5))
        for step, steps in self._hits(self._pattern(chances, keep_first=True)):
            root, third, fifth = self._chord(step, lowest)
            strings = [root, fifth, root + 12, third + 12, fifth + 12, root + 24]
            upwards = step % 4 != 0 and rng.random() < 0.7
            for order, key in enumerate(strings[:1:-1] if upwards else strings):
                part.notes.append(
                    self._note(step, steps * legato, key, 0.75 - 0.15 * upwards, order * sweep)
                )
        return part

    def riff(self) -> Part:
        """Power chords, some of them muted with the palm."""
        rng, part = self.rng, Part(int(self.rng.choice((29, 30))))
        chances = ((1, 0, 1, 0), (1, 0.7, 1, 0.7), (0.3, 0, 0.25, 0.05))[
            rng.choice(3, p=(0.45, 0.15, 0.4))
        ]
        muted, lowest = self._pattern((rng.choice((0, 0, 0.7)),)), rng.choice((36, 38, 40, 40, 45))
        moves = rng.choice((0, 3, 5, -2, 7), 16) * self._pattern((rng.choice((0, 0.4)),))
        for step, steps in self._hits(self._pattern(chances, keep_first=True)):
            root, short = self._chord(step, lowest)[0] + moves[step % 16], muted[step % 16]
            for order, key in enumerate((root, root + 7, root + 12)[: 2 if short else 3]):
                part.notes.append(
                    self._note(
                        step, 0.8 if short else steps, key, 0.4 if short else 0.9, order * 0.004
                    )
                )
        return part

    def arpeggio(self) -> Part:
        rng = self.rng
        part = Part(int(rng.choice((24, 25, 25, 27, 27, 27, 29, 0, 0, 4, 46, 81, 105))))
        order, lowest, ring = rng.integers(6, size=8), rng.integers(40, 60), rng.integers(1, 5)
        for count, (step, steps) in enumerate(
            self._hits(np.arange(16) % rng.choice((1, 2, 2)) == 0)
        ):
            chord = self._chord(step, lowest)
            key = chord[order[count % 8] % 3] + 12 * (order[count % 8] // 3)
            part.notes.append(self._note(step, steps * ring, key, 0.65))
        return part

    def keys(self) -> Part:
        rng, part = self.rng, Part(int(self.rng.choice(_KEYS)))
        lowest, size, left_hand = rng.integers(50, 64), rng.integers(3, 5), rng.random() < 0.6
        legato, force = rng.choice((1, 1, 0.5)), rng.uniform(0.45, 0.85)
        for step, steps in self._hits(self._pattern((0.7, 0, 0.3, 0.1), keep_first=True)):
            part.notes += [
                self._note(step, steps * legato, k, force) for k in self._chord(step, lowest, size)
            ]
            if left_hand and step % 8 == 0:
                part.notes.append(self._note(step, 8, self._chord(step, lowest - 17)[0], force))
        return part

    def pad(self) -> Part:
        part, lowest = Part(int(self.rng.choice(_PADS))), self.rng.integers(45, 68)
        for step in range(0, self.steps, self.chord_steps):
            part.notes += [
                self._note(step, self.chord_steps, k, 0.7) for k in self._chord(step, lowest)
            ]
        return part

    def lead(self) -> Part:
        rng, part = self.rng, Part(int(self.rng.choice(_LEADS)), is_lead=True)
        low = part.program in (42, 57, 60, 66, 67, 70)
        degree, step = int(rng.integers(25, 32) if low else rng.integers(30, 42)), 0
        lengths = ((1, 1, 2, 2, 4), (2, 2, 4, 4, 6, 8), (4, 8, 12, 16))[rng.integers(3)]
        while step < self.steps:
            steps = int(rng.choice(lengths))
            degree = int(np.clip(degree + rng.choice((-3, -2, -1, -1, 0, 1, 1, 2, 3)), 22, 46))
            if rng.random() < 0.88:
                key = self.tonic + 12 * (degree // 7) + _MAJOR[degree % 7]
                part.notes.append(self._note(step, steps * 0.97, key, 0.8))
            step += steps
        return part


@cache
def _read_midi(path: Path) -> list[Part]:
    parts, programs, held, time = {}, defaultdict(int), {}, 0.0
    for message in mido.MidiFile(path, clip=True):
        time += message.time
        if message.type == "program_change":
            programs[message.channel] = message.program
        elif message.type in ("note_on", "note_off"):
            channel, key = message.channel, message.note
            if (channel, key) in held:
                start, velocity = held.pop((channel, key))
                program = DRUMS if channel == 9 else programs[channel]
                part = parts.setdefault((channel, program), Part(program))
                part.notes.append(Note(start, time - start, key, velocity / 127))
            if message.type == "note_on" and message.velocity:
                held[channel, key] = time, message.velocity
    return list(parts.values())


def midi_excerpt(rng: Generator, path: Path) -> list[Part]:
    try:
        parts = _read_midi(path)
    except (OSError, EOFError, mido.KeySignatureError):
        return []  # a few of the games' files are malformed
    end = max((note.start for part in parts for note in part.notes), default=0)
    start = rng.uniform(0, max(end - SECONDS, 0))
    excerpt = []
    for part in parts:
        notes = [
            note._replace(start=max(note.start - start + rng.normal(0, 0.004), 0))
            for note in part.notes
            if 0 <= note.start - start < SECONDS
        ]
        if len(notes) > 2:
            excerpt.append(Part(part.program, notes))
    return excerpt


def groove(rng: Generator, mma: Path, style: Path) -> list[Part]:
    """Random chords in one of the grooves of a style file of MMA, which is unpacked in `mma`."""
    names = re.findall(r"^DefGroove\s+(\S+)", style.read_text("latin-1"), re.M | re.I)
    names = [name for name in names if not re.search("end|intro|fill", name, re.I)]
    if not names:
        return []
    roots, tonic = (
        ("C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B"),
        rng.integers(12),
    )
    kinds = ((0, ""), (0, "M7"), (2, "m7"), (4, "m"), (5, ""), (7, ""), (7, "7"), (9, "m"))
    chords = [roots[(tonic + kinds[i][0]) % 12] + kinds[i][1] for i in rng.integers(8, size=8)]
    lines = [
        f"Use {style}",
        f"Groove {rng.choice(names)}",
        f"Tempo {rng.integers(75, 160)}",
        *chords,
    ]
    with tempfile.TemporaryDirectory() as scratch:
        song = Path(scratch, "song.mma")
        song.write_text("\n".join(lines) + "\n")
        command = [sys.executable, mma / "usr/bin/mma", song]
        subprocess.run(command, cwd=mma / "usr/share/mma", capture_output=True, check=False)
        played = song.with_suffix(".mid")
        return midi_excerpt(rng, played) if played.exists() else []
