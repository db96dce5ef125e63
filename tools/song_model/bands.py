"""Clips of a band whose stems are known: drums (two channels), bass (one) and other (two)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator

from tools.song_model import effects, instruments, packages, scores
from tools.song_model.banks import CLIP_SAMPLES
from tools.song_model.drums import load_kits, play_drums
from tools.song_model.effects import from_db, log_uniform, rms
from tools.song_model.instruments import SAMPLES, Sampler
from tools.song_model.packages import RATE
from tools.song_model.scores import BASSES, DRUMS, GUITARS, Part
from workbench.core.arrays import Floats

_CHOIRS = (52, 53, 54, 85, 91)  # neither clearly vocals nor clearly not
_UNPITCHED = (47, *range(112, 128))  # neither clearly drums nor clearly not


class Band:
    """Plays parts on instruments that are chosen and mixed at random."""

    def __init__(self, rng: Generator, unpacked: Path, validation: bool) -> None:
        self.rng = rng
        fonts = [packages.files(unpacked / name, "*", (".sf2",))[0] for name in packages.SOUNDFONTS]
        self.sampler = Sampler(fonts)
        self.kits = load_kits(unpacked, self.sampler, validation)

    def _sample(self, program: int, part: Part) -> Floats:
        font = self.sampler.fonts[self.rng.choice(4, p=(0.35, 0.35, 0.15, 0.15))]
        bends = (
            instruments.lead_bends(self.rng, part) if part.is_lead and part.program > 20 else None
        )
        return self.sampler.play(font, 0, program, part.notes, bends)

    def bass(self, part: Part) -> Floats:
        rng, kind = self.rng, self.rng.random()
        if kind < 0.45:
            audio = self._sample(part.program if part.program in BASSES else 33, part).mean(axis=0)
        else:
            audio = (instruments.pluck if kind < 0.85 else instruments.synthesize)(
                rng, part.notes, True
            )
        if rng.random() < 0.3:
            audio = effects.saturate(audio, log_uniform(rng, 0.4, 4), rng.uniform(0, 0.4))
        curve = effects.random_curve(rng, 3) + effects.low_pass(log_uniform(rng, 300, 6000))
        audio = effects.equalise(audio, curve + effects.high_pass(log_uniform(rng, 20, 70)))
        return effects.compress(rng, audio, rng.uniform(3, 15)) if rng.random() < 0.6 else audio

    def _guitar(self, part: Part) -> Floats:
        rng, driven = self.rng, part.program in (29, 30)
        if driven and rng.random() < 0.25:
            return self._sample(part.program, part).mean(axis=0)
        if not part.is_lead and rng.random() < 0.4:
            audio = instruments.pluck(rng, part.notes, False)
        else:
            audio = self._sample(
                int(rng.choice((25, 26, 27, 27))) if driven else part.program, part
            ).mean(axis=0)
        if driven or (part.program > 25 and rng.random() < 0.6):
            return effects.guitar_amplifier(
                rng, audio, log_uniform(rng, *((1.5, 30) if driven else (0.2, 1.2)))
            )
        return effects.equalise(
            audio, 3 * effects.wander(rng, len(effects.CURVE_HZ), 2)
        )  # its body

    def other(self, part: Part) -> Floats:
        rng = self.rng
        position = rng.uniform(-0.9, 0.9) * (rng.random() < 0.7)
        if part.program in GUITARS and not part.is_lead and rng.random() < 0.35:
            again = [n._replace(start=abs(n.start + rng.normal(0, 0.01))) for n in part.notes]
            takes, side = (
                (self._guitar(part), self._guitar(Part(part.program, again))),
                rng.uniform(0.5, 1),
            )
            audio = sum(
                effects.pan(t / rms(t), s) for t, s in zip(takes, (-side, side), strict=True)
            )
            position = 0
        elif part.program in GUITARS:
            audio = self._guitar(part)
        elif not part.is_lead and rng.random() < (0.6 if 80 <= part.program < 104 else 0.1):
            audio = instruments.synthesize(rng, part.notes, False)
        else:
            audio = self._sample(48 if part.program in _CHOIRS else part.program, part)
        if audio.ndim == 1 and rng.random() < 0.25:
            phase = 2 * np.pi * log_uniform(rng, 0.3, 3) * np.arange(SAMPLES) / RATE
            sweeps = (0.015 + 0.0007 * np.sin(phase + shift) for shift in (0, 2))
            audio = audio + 0.7 * np.array([effects.delay_by(audio, sweep) for sweep in sweeps])
        curve = effects.random_curve(rng, 3) + effects.high_pass(log_uniform(rng, 30, 180))
        audio = effects.pan(effects.equalise(audio, curve), position)
        return audio / rms(audio) * from_db(rng.normal(0, 3.5))

    def play(self, parts: list[Part]) -> Floats:
        rng, clip = self.rng, np.zeros((5, SAMPLES), np.float32)
        beats = [note for part in parts if part.program == DRUMS for note in part.notes]
        if beats:
            clip[:2] = play_drums(rng, self.kits, beats)
        pitched = [
            p for p in parts if p.program != DRUMS and p.program not in _UNPITCHED and p.notes
        ]
        heights = [np.median([note.key for note in part.notes]) for part in pitched]
        basses = [
            p
            for p, height in zip(pitched, heights, strict=True)
            if p.program in BASSES and height < 55
        ]
        others = [
            p
            for p, height in zip(pitched, heights, strict=True)
            if p.program not in BASSES and height > 42
        ]
        if basses:
            clip[2] = self.bass(basses[0])
        for index in rng.permutation(len(others))[:4]:
            clip[3:] += self.other(others[index])
        clip = clip[:, -CLIP_SAMPLES:]
        for stem in (clip[:2], clip[2:3], clip[3:]):
            stem /= rms(stem)
        return clip


def band_clips(rng: Generator, unpacked: Path, validation: bool) -> Iterator[Floats]:
    band = Band(rng, unpacked, validation)
    songs = [p for name in packages.MIDI for p in packages.files(unpacked / name, "*", (".mid",))]
    styles = packages.files(unpacked / "mma/usr/share/mma/lib", "*", (".mma",))
    songs, styles = (
        [p for p in paths if packages.is_held_out(p.stem) == validation]
        for paths in (songs, styles)
    )
    while True:
        kind, composer = rng.random(), scores.Composer(rng)
        if kind < 0.52:
            parts = composer.band()
        elif kind < 0.6:
            parts = [composer.drums(), composer.bass(), composer.lead()]
        elif kind < 0.82:
            parts = scores.groove(rng, unpacked / "mma", styles[rng.integers(len(styles))])
        else:
            parts = scores.midi_excerpt(rng, songs[rng.integers(len(songs))])
        if parts:
            yield band.play(parts)
