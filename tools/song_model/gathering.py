"""Fills the banks of clips, for training and for validation."""

import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from tools.song_model import bands, packages, recordings, voices
from tools.song_model.banks import CLIP_SAMPLES, Bank, write_bank
from workbench.core.arrays import Floats

# Rendered bands score 0.2 or more with their drums, and sustained parts alone 0.15 or less.
_MOST_PERCUSSIVE = 0.15


def _without_drums(music: Path) -> Iterator[Floats]:
    bank = Bank(music)
    clips = (bank.read(index, 0, CLIP_SAMPLES) for index in range(len(bank)))
    yield from (clip for clip in clips if recordings.percussive_share(clip) < _MOST_PERCUSSIVE)


def _fill(folder: Path, unpacked: Path, audio: Path, validation: bool) -> None:
    def rng(name: str) -> np.random.Generator:
        return np.random.default_rng([zlib.crc32(name.encode()), validation])

    def some(clips: Iterator[Floats], count: int) -> Iterator[Floats]:
        return islice(clips, count // 40 if validation else count)

    speakers = voices.speakers(unpacked, audio, validation)
    banks = {
        "singing": voices.real_singing_clips(unpacked, audio, validation),
        "speech": some(voices.spoken_clips(rng("speech"), speakers), 500),
        "guitars": recordings.guitar_clips(unpacked, validation),
        "drums": recordings.drum_clips(unpacked, audio, validation),
        "music": recordings.music_clips(unpacked, audio, validation),
        "drumless": _without_drums(folder / "music"),
        "bands": some(bands.band_clips(rng("bands"), unpacked, validation), 2400),
        "sung": some(voices.sung_clips(rng("sung"), speakers), 2390),
    }
    folder.mkdir(exist_ok=True)
    for name, clips in banks.items():
        if not (folder / f"{name}.npy").exists():
            write_bank(folder / name, clips)
            print(f"{folder.name}/{name}: {len(Bank(folder / name))} clips", flush=True)


def gather(work: Path, audio: Path) -> None:
    """Make the banks that `work` lacks, from Debian's packages and the recordings in `audio`."""
    packages.download(work / "packages")
    _fill(work / "validation", work / "packages", audio, validation=True)
    _fill(work / "training", work / "packages", audio, validation=False)
