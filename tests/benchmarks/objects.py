"""Scenes for the convolutive and the group-sparse factorization."""

import numpy as np
from scipy.signal import chirp

from tests.benchmarks.mixtures import HELD_OUT_SOLOS, TABLE, Mixture, mixture
from tests.corpus import read

RATE = 22050
BEAT = {"kick": (0, 0.75, 1.25), "snare": (0.5, 1.5), "hihat": (0, 0.25, 0.5, 1, 1.5, 1.75)}
OTHER_BEAT = {"kick": (0, 0.9, 1.2), "snare": (0.6, 1.2, 1.65), "hihat_open": (0.3, 0.9, 1.5)}
TOM_BEAT = {"kick": (0, 1, 1.4), "tom": (0.4, 1.4, 1.6), "hihat": (0, 0.2, 0.4, 0.8, 1.2, 1.8)}
BEATS = BEAT, OTHER_BEAT, TOM_BEAT
HELD_OUT_KITS = "forzee", "pacific", "pearl", "rumpf", "tr808"

PAIRS = [
    *(TABLE[name] for name in "GHC"),
    ["stems/falcon69/bass", "stems/falcon69/other"],
    ["solo/a42_accordion", "speech/m2033"],
]
OTHER_PAIRS = [
    *(files for name, files in HELD_OUT_SOLOS.items() if name != "man+accordion"),
    ["stems/lithium/drums", "stems/lithium/vocals"],
    ["speech/f533", "speech/m3005"],
]


def _played(sounds, times, seconds):
    sources = np.zeros((len(sounds), round(seconds * RATE), 1), np.float32)
    for source, sound, starts in zip(sources, sounds, times, strict=True):
        for start in starts:
            source[round(start * RATE) :][: len(sound), 0] += sound / np.linalg.norm(sound)
    return Mixture(sources, RATE)


def drums(kit="sonicpi", beat=BEAT):
    """Three bars of 2 s, from up to 0.4 s of each drum at unit energy."""
    hits = [read(f"drums/{kit}/{drum}", RATE, mono=True)[: round(0.4 * RATE)] for drum in beat]
    return _played(hits, [np.add.outer([0, 2, 4], each).ravel() for each in beat.values()], 6.4)


def other_drums():
    kits = [(kit, beat) for kit in ("sonicpi", "colombo") for beat in BEATS]
    return [drums(*kit) for kit in kits[1:]]


def held_out_drums():
    """Each beat on kits that had no part in choosing any setting."""
    return {kit: [drums(kit, beat) for beat in BEATS] for kit in HELD_OUT_KITS}


def sweeps(seconds=0.3, low=500, high=3000):
    """A rising and a falling chirp, which have the same spectrum."""
    rising = chirp(np.arange(round(seconds * RATE)) / RATE, low, seconds, high)
    times = (0.1, 1, 2.1, 3, 4.4, 5.2), (0.5, 1.1, 1.7, 3.1, 3.8, 5)
    return _played([rising, rising[::-1]], times, 6)


def overlapping(files, overlap):
    """5 s of two recordings at 16 kHz and equal RMS. The second starts before the first ends."""
    first, second = mixture(files, 16000, seconds=5).sources
    delay = (round((1 - overlap) * len(first)), 0)
    return Mixture(
        np.array([np.pad(first, (delay[::-1], (0, 0))), np.pad(second, (delay, (0, 0)))]), 16000
    )
