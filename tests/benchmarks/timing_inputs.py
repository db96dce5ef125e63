"""What each method is timed on: a minute of stereo that needs it, repeated to any length."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from tests import corpus
from tests.dialogue_scenes import convolved, hum, under
from tests.ringing import ring

BOX = (1.0, 1.4), (1500, 5000)  # seconds and hertz of the first ring


def music(rate):
    songs = sorted(corpus.CORPUS.glob("songs/bands/*"))[:6]
    stems = ([f"songs/bands/{s.name}/{p.stem}" for p in s.glob("*.flac")] for s in songs)
    minute = np.concatenate([sum(corpus.read(name, rate) for name in song) for song in stems])
    return np.resize(0.5 * minute / np.abs(minute).max(), (60 * rate, 2))


def damaged(rate):
    """Music with a clipped peak, a click and a dropout."""
    minute, loud = music(rate), slice(2 * rate, 2 * rate + rate // 20)
    minute[loud] = np.clip(minute[loud] * 0.9 / np.abs(minute[loud]).max(axis=0), -0.6, 0.6)
    minute[3 * rate : 3 * rate + 8] += 0.05 * np.cos(np.arange(8) * 2)[:, None]
    minute[4 * rate : 4 * rate + rate // 100] = 0
    return minute


def dull(rate):
    return soxr.resample(soxr.resample(music(rate), 2, 1), 1, 2)


def speech(rate):
    voices = [corpus.read(f"speech/{name}", rate)[: 30 * rate] for name in ("f3080", "m2033")]
    minute = np.concatenate(voices)
    return 0.4 * minute / np.abs(minute).max() * np.float32([1, 0.6])


def noisy(rate):
    """Speech with surf and hum, and a bell every 15 s."""
    minute = speech(rate)
    surf = corpus.read("noise/ocean", rate, mono=True)
    surf = np.resize(np.concatenate([surf, surf[::-1]]), len(minute))
    minute += under(minute, np.column_stack([surf, np.roll(surf, 7 * rate)]), 15)
    minute += under(minute, hum(60, rate)[:, None].repeat(2, axis=1), 15)
    bell = ring(rate=rate)[:, None]
    for start in range(rate, len(minute), 15 * rate):
        minute[start : start + len(bell)] += bell
    return minute


def reverberant(rate):
    room = corpus.read("rooms/spaces/domestic_living_room", rate, mono=True)
    minute = np.column_stack([convolved(channel, room) for channel in speech(rate).T])
    return 0.5 * minute / np.abs(minute).max()


def voice_over(rate):
    return speech(rate) + 0.5 * music(rate)


def two_talkers(rate):
    return np.resize(corpus.read("rooms/office_wide/mix", rate)[:, :2], (60 * rate, 2))


_MATERIALS = {
    damaged: "declip declick fill-gaps",
    dull: "extend-band",
    noisy: "denoise online-plca plca dehum heal remove-sound",
    reverberant: "dereverb",
    voice_over: "debleed stems ica latent-ica",
    two_talkers: "ilrma",
}


@cache
def _minute(material, rate):
    return material(rate)


def written(material, folder, seconds, rate):
    """The file is made only if the folder lacks it."""
    path = Path(folder, f"{material.__name__}-{seconds}-{rate}.wav")
    if not path.exists():
        minute, draft = _minute(material, rate), path.with_name("draft.wav")
        minute = np.rint(minute.clip(-1, 1) * 32767).astype(np.int16)
        with soundfile.SoundFile(draft, "w", rate, 2, "PCM_16") as file:
            for start in range(0, seconds * rate, len(minute)):
                file.write(minute[: seconds * rate - start])
        draft.rename(path)
    return path


class Inputs(NamedTuple):
    audio: Path
    labels: Path | None  # with `BOX`
    reference: Path | None
    stem: Path | None


def inputs_of(method, folder, seconds):
    """At 44.1 kHz or, from 6 min on, at 48 kHz."""
    shape = folder, seconds, 44100 if seconds < 360 else 48000
    material = next((m for m, names in _MATERIALS.items() if method in names.split()), music)
    labels = Path(folder, "box.txt")
    labels.write_text("{}\t{}\tbell\n\\\t{}\t{}\n".format(*BOX[0], *BOX[1]))
    return Inputs(
        written(material, *shape),
        labels if method in ("heal", "remove-sound") else None,
        written(music, *shape) if method == "debleed" else None,
        written(speech, *shape) if method == "stems" else None,
    )
