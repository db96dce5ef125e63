"""Recorded audio that is not part of the project. Tests that need it skip where it is absent."""

import os
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

CORPUS = Path(os.environ.get("WORKBENCH_CORPUS", Path(__file__).parents[2] / "shared" / "corpus"))

needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="needs recorded audio: set WORKBENCH_CORPUS to its folder"
)


def read(name, rate=None, mono=False):
    """A file such as "stems/francium/drums", as float32 (frames, channels), or 1-D if mono."""
    samples, own_rate = soundfile.read(CORPUS / f"{name}.flac", dtype="float32", always_2d=True)
    if mono:
        samples = samples.mean(axis=1)
    return soxr.resample(samples, own_rate, rate) if rate not in (None, own_rate) else samples


def song(name):
    """The sum of a song's stems, 44.1 kHz stereo."""
    return sum(read(f"stems/{name}/{p.stem}") for p in sorted(CORPUS.glob(f"stems/{name}/*.flac")))


def music(seconds):
    """Real music of any length, 44.1 kHz stereo. It repeats after 169 s."""
    songs = [song(path.name) for path in sorted(CORPUS.glob("stems/*"))]
    solos = [read(f"solo/{p.stem}").repeat(2, axis=1) for p in sorted(CORPUS.glob("solo/*.flac"))]
    return np.resize(np.concatenate(songs + solos), (round(seconds * 44100), 2))
