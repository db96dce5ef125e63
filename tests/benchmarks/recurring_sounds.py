"""Recordings with five unlike occurrences of a sound, and the score of removing them.

Each occurrence is a different 0.7 s piece of one recording, as loud as what it lies on.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import soundfile
import soxr

from tests.corpus import CORPUS

RATE = 16000
SECONDS, PIECE_SECONDS, COUNT = 24, 0.7, 5
DISTANT_SECONDS = 0.3
PIECE = round(PIECE_SECONDS * RATE)
CLASSES = "dog_bark", "clock_tick", "rooster", "baby_cry", "fire_crackling", "person_sneeze"


@dataclass(frozen=True)
class Scene:
    name: str
    wanted: np.ndarray  # which may hold other sounds, that are to stay
    sound: np.ndarray
    spans: np.ndarray  # (occurrences, 2) in samples; the first is the marked one

    @property
    def mix(self):
        return self.wanted + self.sound

    def scores(self, restored):
        """The gain in SDR, the share of distant samples that changed, and occurrences changed."""
        error = np.square(restored - self.wanted, dtype=float).sum()
        gain = 10 * np.log10(np.square(self.sound, dtype=float).sum() / error)
        changed, distant = restored != self.mix, np.ones(len(restored), bool)
        reach = round(DISTANT_SECONDS * RATE)
        for start, stop in self.spans:
            distant[max(start - reach, 0) : stop + reach] = False
        return gain, changed[distant].mean(), sum(changed[a:b].any() for a, b in self.spans)


def load(path):
    samples, rate = soundfile.read(CORPUS / path, dtype="float32", always_2d=True)
    return soxr.resample(samples.mean(axis=1), rate, RATE)


def at_level(samples, level=0.05):
    return (samples * level / samples.std()).astype(np.float32)


def pieces_of(samples):
    """Its loudest pieces. If it has too few, as one sneeze has, they recur at other speeds."""
    energy = np.r_[0, np.cumsum(np.square(samples, dtype=float))]
    energy = energy[PIECE:] - energy[:-PIECE]
    loudest, starts = energy.max(), []
    while len(starts) < COUNT and energy.max() > loudest / 10:
        starts.append(start := int(energy.argmax()))
        energy[max(start - PIECE, 0) : start + PIECE] = 0
    speeds = np.repeat([1, 0.92, 1.08, 0.86, 1.15], len(starts))[:COUNT]
    fade = np.minimum(np.minimum(np.arange(PIECE), np.arange(PIECE)[::-1]) / (0.005 * RATE), 1)
    padded = np.pad(samples, (0, PIECE))
    return [
        at_level(fade * soxr.resample(padded[start : start + 2 * PIECE], speed, 1)[:PIECE])
        for start, speed in zip(cycle(sorted(starts)), speeds)
    ]


def scene_of(name, wanted, recording, seed, other=None):
    """`other` is a recording of another sound, which occurs twice and is to stay."""
    rng, wanted = np.random.default_rng(seed), at_level(wanted[: SECONDS * RATE])
    pieces = pieces_of(recording) + ([] if other is None else pieces_of(other)[:2])
    slot = len(wanted) // len(pieces)
    starts = slot * rng.permutation(len(pieces)) + rng.integers(0, slot - 2 * PIECE, len(pieces))
    sound = np.zeros_like(wanted)
    for index, (start, piece) in enumerate(zip(starts, pieces, strict=True)):
        (sound if index < COUNT else wanted)[start : start + PIECE] += piece
    return Scene(name, wanted, sound, starts[:COUNT, None] + [0, PIECE])


def loose_scene_of(name, wanted, recording, seed):
    """The pieces are cut to their loudest 0.25 s, and the first lies on the loudest speech."""
    wanted, length = at_level(wanted[: SECONDS * RATE]), RATE // 4
    slot, sound = len(wanted) // COUNT, np.zeros_like(wanted)
    starts = slot * np.arange(COUNT) + np.random.default_rng(seed).integers(0, slot - RATE, COUNT)
    starts[[0, 2]] = 2 * slot + _loudest(wanted[2 * slot : 3 * slot], RATE) + RATE // 3, starts[0]
    for start, piece in zip(starts, pieces_of(recording), strict=True):
        cut = piece[_loudest(piece, length) :][:length] * np.hanning(length) ** 0.2
        sound[start : start + length] += at_level(cut, 0.04)
    return Scene(name, wanted, sound, starts[:, None] + [0, length])


def _loudest(samples, length):
    energy = np.cumsum(np.square(samples, dtype=float))
    return int((energy[length:] - energy[:-length]).argmax())


def clips(folds: str, each: int) -> Iterator[tuple[str, np.ndarray]]:
    """The first few recordings of each class in these folds of ESC-10."""
    for kind in CLASSES:
        for path in sorted(CORPUS.glob(f"training/sounds/{kind}/[{folds}]-*-A.ogg"))[:each]:
            yield kind, load(path)
