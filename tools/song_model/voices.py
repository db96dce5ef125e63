"""Clips for the vocals stem: speech, speech made to sing, and real singing."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from tools.song_model import effects, packages
from tools.song_model.banks import CLIP_SAMPLES, cut_clips
from tools.song_model.effects import bell, log_uniform
from tools.song_model.packages import RATE
from tools.song_model.singing import Singer, Speech
from workbench.core.arrays import Floats

VALIDATION_SONG = "potassium"


def speakers(unpacked: Path, recordings: Path, validation: bool) -> list[list[list[Path]]]:
    """Files by collection and speaker. A language or a game's character counts as a speaker."""
    readers, acted, words = defaultdict(list), defaultdict(list), defaultdict(list)
    for path in packages.files(recordings / "speech"):
        readers[path.stem].append(path)
    for language in ("cs", "nl"):
        for path in packages.files(unpacked / f"fillets-ng-data-{language}", "*-*-*"):
            acted[language + path.stem.split("-")[1]].append(path)
    for path in packages.files(unpacked / "hedgewars-data", "voices/*/*"):
        if path.parent.name != "Robot":
            acted[path.parent.name].append(path)
    for path in packages.files(unpacked / "tuxpaint-stamps-default", "*_desc_*"):
        words["stamps" + path.stem.rsplit("_", 1)[1]].append(path)
    for path in packages.files(unpacked / "ktuberling-data"):
        words["potato" + path.parent.name].append(path)
    for path in packages.files(unpacked / "klettres-data"):
        words["letters" + path.parent.parent.name].append(path)
    return [
        [
            paths
            for name, paths in group.items()
            if packages.is_held_out(name) == validation and len(paths) >= fewest
        ]
        for group, fewest in ((readers, 1), (acted, 12), (words, 12))
    ]


def _utterances(rng: Generator, everyone: list[list[list[Path]]], seconds: float) -> Floats:
    """One speaker's files, joined, with long pauses cut."""
    collection = everyone[rng.choice(3, p=(0.4, 0.22, 0.38))] or everyone[0]
    weights = np.sqrt([len(paths) for paths in collection])
    paths = collection[rng.choice(len(collection), p=weights / weights.sum())]
    pieces = []
    while sum(map(len, pieces)) < seconds * RATE:
        path = paths[rng.integers(len(paths))]
        info = soundfile.info(path)
        audio = packages.read(path, rng.uniform(0, max(info.duration - seconds, 0)), seconds)[0]
        power = uniform_filter1d(audio**2, 600)
        active = maximum_filter1d(power, 2600) > 2e-3 * power.max(initial=0)
        audio = (audio * uniform_filter1d(active.astype(np.float32), 400))[active]
        if not audio.any():
            continue
        if info.samplerate < 24000:
            audio = _extend_treble(rng, audio, info.samplerate / 2)
        pieces.append(audio / effects.rms(audio))
    return np.concatenate(pieces)[: int(seconds * RATE)]


def _extend_treble(rng: Generator, audio: Floats, top_hz: float) -> Floats:
    """Copy the top of the spectrum upwards, or the network would learn that voices end there."""
    top = effects.equalise(audio, effects.high_pass(0.6 * top_hz, 8))
    copied = top * np.cos(2 * np.pi * 0.55 * top_hz * np.arange(len(top)) / RATE)
    curve = effects.high_pass(0.97 * top_hz, 12) + effects.low_pass(top_hz, 1.5)
    return audio + rng.uniform(1, 3) * effects.equalise(copied, curve)


def _produce(rng: Generator, audio: Floats) -> Floats:
    if rng.random() < 0.7:
        audio = effects.compress(rng, audio, rng.uniform(3, 16))
    if rng.random() < 0.2:
        audio = effects.saturate(audio, log_uniform(rng, 0.2, 1.2), rng.uniform(0, 0.3))
    return audio


def _sung_tone(rng: Generator, audio: Floats) -> Floats:
    """Loud singing has a weaker fundamental and stronger upper partials than speech."""
    effort = rng.random()
    curve = effort * (
        7 * bell(1100, 1) + 9 * bell(rng.uniform(2600, 3600), 0.6) - 4 * bell(200, 0.8)
    )
    return effects.equalise(
        audio, curve + effects.high_pass(80) + rng.uniform(0, 6) * bell(9000, 0.8)
    )


def sung_clips(rng: Generator, everyone: list[list[list[Path]]]) -> Iterator[Floats]:
    """A lead voice, and a second channel that doubles it or sings harmony, or is silent."""
    while True:
        speech = Speech(_utterances(rng, everyone, 6))
        if not speech.usable:
            continue
        singer = Singer(rng, speech, CLIP_SAMPLES)
        clip = np.zeros((2, CLIP_SAMPLES), np.float32)
        clip[0] = _produce(rng, _sung_tone(rng, singer.sing()))
        if rng.random() < 0.35:
            second = _produce(
                rng, _sung_tone(rng, singer.sing(rng.choice((0, 0, 0, 2, 2, -2, -3, 4))))
            )
            clip[1] = second * effects.rms(clip[0]) / effects.rms(second)
        yield clip


def spoken_clips(rng: Generator, everyone: list[list[list[Path]]]) -> Iterator[Floats]:
    while True:
        yield _produce(rng, _utterances(rng, everyone, 8.1)[None, :CLIP_SAMPLES])


def real_singing_clips(unpacked: Path, recordings: Path, validation: bool) -> Iterator[Floats]:
    """Validation has one song of the training singer, and singers that training never hears."""
    for path in packages.files(recordings / "singing"):
        if path.stem.startswith(VALIDATION_SONG) == validation:
            yield from cut_clips(packages.read(path)[:1], overlap=1 if validation else 2)
    if validation:
        paths = [
            p for p in packages.files(unpacked / "scratch", "Vocals/*") if "Beat" not in p.stem
        ]
    else:
        paths = packages.files(unpacked / "hedgewars-data", "Singer/*")
    phrases = [packages.read(path)[:1] for path in paths]
    joined = np.concatenate([phrase / effects.rms(phrase) for phrase in phrases], axis=1)
    yield from cut_clips(joined, overlap=4 if validation else 2)
