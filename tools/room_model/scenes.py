"""Random voices in synthetic rooms, with noise and music that must stay, as cells to learn from."""

from pathlib import Path

import numpy as np
import scipy.fft
import soundfile
import soxr
from numpy.random import Generator

from workbench.core.arrays import Complexes, Floats
from workbench.core.signal import ArraySignal
from workbench.core.subtraction.prediction import by_bins
from workbench.core.subtraction.room import room_stft, wpe
from workbench.core.subtraction.room_network import COMPRESSION, EDGES, STEP, band_powers, features

RATE = 16000
HELD_OUT_READERS = 25
_EARLY = RATE // 20


def _read(path: Path) -> Floats:
    samples, rate = soundfile.read(path, 40 * 48000, dtype="float32", always_2d=True)
    return soxr.resample(samples.mean(axis=1), rate, RATE)


class Library:
    def __init__(self, folder: Path) -> None:
        def read(pattern: str, part: slice = np.s_[:]) -> list[Floats]:
            return [_read(path) for path in sorted(folder.glob(pattern))[part]]

        self.speech = read("speech/*.ogg", np.s_[:-HELD_OUT_READERS])
        self.singing = read("singing/*.ogg")
        self.noises = read("sounds/ambience/*.ogg") * 8 + read("sounds/*/[1-4]*.ogg", np.s_[::5])
        tonal, drums = read("songs/*/other.ogg"), read("songs/*/drums.ogg")
        self.music = tonal + [a[: len(b)] + b[: len(a)] for a, b in zip(tonal, drums, strict=True)]
        self.music += read("music/*.ogg")


def _played(rng: Generator, clips: list[Floats], length: int, speed: float) -> Floats:
    """Clips one after another, at a random speed, with unit power."""
    parts: list[Floats] = []
    while sum(map(len, parts)) < 1.5 * length:
        clip = clips[rng.integers(len(clips))]
        parts.append(clip[rng.integers(len(clip) // 4) :] / (clip.std() + 1e-6))
    faster = speed ** rng.uniform(-1, 1)
    samples = soxr.resample(np.concatenate(parts)[: int(1.5 * length)], RATE * faster, RATE)
    return np.resize(samples, length) / (samples.std() + 1e-6)


def _notes(rng: Generator, length: int) -> Floats:
    """Held and plucked notes, or one that never ends, like hum."""
    out, t = np.zeros(length, np.float32), np.arange(length, dtype=np.float32) / RATE
    is_drone = rng.random() < 0.25
    for _ in range(1 if is_drone else rng.integers(4, 14)):
        start = 0 if is_drone else rng.integers(length)
        own = t if is_drone else t[: min(int(RATE * rng.uniform(0.3, 3)), length - start)]
        hertz, tilt = 50 * 2 ** rng.uniform(0, 1.5 if is_drone else 4), rng.uniform(0.5, 2)
        partials = [k for k in range(1, 16) if k * hertz < RATE / 2]
        note = sum(k**-tilt * np.sin(np.float32(2 * np.pi * k * hertz) * own) for k in partials)
        decay = 0 if is_drone else rng.choice([0, rng.uniform(0.3, 3)])
        out[start : start + len(own)] += note * np.exp(-decay * own) * np.minimum(own[::-1] * 30, 1)
    return out / (out.std() + 1e-6)


def _responses(rng: Generator, count: int) -> Floats:
    """Of one room: a direct sound, then echoes that thicken, and decay by frequency."""
    t = np.arange(int(1.6 * RATE), dtype=np.float32) / RATE
    hertz, centres = scipy.fft.rfftfreq(len(t), 1 / RATE), np.log([100, 400, 1500, 6000])
    rt60 = 0.2 * 11 ** rng.beta(1.5, 1.7) * np.exp(rng.normal([0.1, 0.05, 0, -0.35], 0.17))
    density = np.minimum(((t + 0.002) / rng.uniform(0.01, 0.1)) ** 2, 1)
    echoes = rng.standard_normal((count, len(t))) * (rng.random((count, len(t))) < density)
    spectra, tail = scipy.fft.rfft(echoes / np.sqrt(density)), np.zeros_like(echoes)
    for share, seconds, level in zip(np.eye(4), rt60, rng.normal(0, 0.3, 4), strict=True):
        band = scipy.fft.irfft(spectra * np.interp(np.log(hertz + 1), centres, share))
        tail += band * np.exp(level - 6.9 * t / seconds)
    tail *= (t > rng.uniform(0.001, 0.02)) * (1 + rng.uniform(0, 1.5) ** 2 * np.exp(-t / 0.02))
    tail *= 10 ** (rng.uniform(-12, 12) / 20) / np.linalg.norm(tail[0])
    tail[:, 0] = 1
    return tail


def _heard(voice: Floats, responses: Floats) -> Floats:
    size = scipy.fft.next_fast_len(len(voice) + responses.shape[1], True)
    spectra = scipy.fft.rfft(voice, size) * scipy.fft.rfft(responses.astype(np.float32), size)
    return scipy.fft.irfft(spectra, size)[:, : len(voice)]


def scene(rng: Generator, library: Library) -> tuple[Floats, Floats]:
    """The recording and what should be left of it, `(channels, samples)`."""
    length, channels = int(RATE * 4 * 4 ** rng.random()), 1 + (rng.random() < 0.2)
    voice = _played(rng, library.singing if rng.random() < 0.06 else library.speech, length, 1.15)
    wet = early = np.tile(voice, (channels, 1))
    kind = rng.choice(["room", "moving", "dry", "no voice"], p=[0.62, 0.12, 0.12, 0.14])
    if kind in ("room", "moving"):
        responses = _responses(rng, channels * (1 + (kind == "moving")))
        wet, early = _heard(voice, responses), _heard(voice, responses[:, :_EARLY])
        if kind == "moving":
            turn = np.linspace(0, rng.uniform(1, 6), length, dtype=np.float32)
            wet, early = (
                x[:channels] * np.cos(turn) + x[channels:] * np.sin(turn) for x in (wet, early)
            )
    others = np.zeros_like(wet)
    if rng.random() < 0.35:
        noise = _played(rng, library.noises, channels * length, 1.3).reshape(channels, -1)
        others += noise * 10 ** -rng.uniform(0.4, 2)
    if rng.random() < 0.2 or kind == "no voice":
        music = (
            _played(rng, library.music, length, 1.4) if rng.random() < 0.7 else _notes(rng, length)
        )
        if rng.random() < 0.3:
            music = _heard(music, _responses(rng, channels))
            music /= music.std() + 1e-6
        others += music * 10 ** -rng.uniform(0.2, 1.2)
    others, has_voice = others * wet.std(), kind != "no voice"
    return wet * has_voice + others, early * has_voice + others


def cells(
    rng: Generator, recording: Floats, wanted: Floats, count: int
) -> tuple[Floats, Complexes]:
    """The first channel's `(count, inputs)`, and `(count, 3)`: input, prediction and wanted value.

    Cells are drawn in proportion to their weight in the loss, and divided by their magnitude.
    """
    stft = room_stft(RATE)
    frames = stft.frame_count(recording.shape[1])
    whole, clean = (
        by_bins(stft, ArraySignal(x.T, RATE), 0, frames, EDGES[-1]) for x in (recording, wanted)
    )
    peak = np.abs(whole).max() + 1e-20
    whole, clean, late = whole[:, 0] / peak, clean[:, 0] / peak, wpe(whole / peak)[1][:, 0]
    values = np.array([whole, late, clean])[..., ::STEP]
    sizes = np.abs(values).mean(axis=0) + 1e-20
    # Hearing resolves the lower bins more finely, and speech has its energy there anyway.
    odds = (
        sizes ** (2 * COMPRESSION) * np.minimum(np.arange(1, 257) / 24, 1)[:, None] ** 0.5
    ).cumsum(dtype=float)
    bins, rows = np.unravel_index(odds.searchsorted(rng.random(count) * odds[-1]), sizes.shape)
    bands, powers = EDGES.searchsorted(bins, "right") - 1, band_powers(whole, late)
    inputs = [np.broadcast_to(each, powers.shape[1:])[bands, rows] for each in features(powers)]
    return np.array(inputs, np.float16).T, (values[:, bins, rows] / sizes[bins, rows]).T
