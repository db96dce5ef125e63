"""Banks of 8 s clips on disk, from which training mixes its songs."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import scipy.fft

from tools.song_model.packages import RATE
from workbench.core.arrays import Floats

CLIP_SAMPLES = 8 * RATE


def cut_clips(audio: Floats, overlap: int = 1) -> Iterator[Floats]:
    """The clips of `(channels, samples)` that are not mostly silent."""
    loud = np.quantile(np.abs(audio[0, ::16]), 0.98)
    for start in range(0, audio.shape[1] - CLIP_SAMPLES + 1, CLIP_SAMPLES // overlap):
        clip = audio[:, start : start + CLIP_SAMPLES]
        if np.mean(np.abs(clip[0, ::16]) > 0.03 * loud) > 0.35:
            yield clip


def chroma(audio: Floats) -> Floats:
    """How much mono audio has of each pitch class, with zero mean and unit length."""
    magnitudes = np.abs(scipy.fft.rfft(audio[: 32 * 8192].reshape(32, -1) * np.hanning(8192)))
    bins = np.arange(30, 300)
    classes = np.rint(12 * np.log2(bins * RATE / 8192 / 440)).astype(int) % 12
    profile = np.bincount(classes, magnitudes[:, bins].sum(axis=0)) / np.bincount(classes)
    profile -= profile.mean()
    return profile / (np.linalg.norm(profile) + 1e-9)


def write_bank(path: Path, clips: Iterable[Floats]) -> None:
    """Store `(channels, CLIP_SAMPLES)` clips as 16-bit samples. The index is written last."""
    chromas = []
    with path.with_suffix(".pcm").open("wb") as file:
        for clip in clips:
            if np.isfinite(clip).all() and clip.any():
                file.write(np.rint(clip * (32000 / np.abs(clip).max())).astype(np.int16).tobytes())
                chromas.append(chroma(clip.sum(axis=0)))
    np.save(path.with_suffix(".npy"), np.array(chromas, np.float32))


class Bank:
    """Stored clips. They are read a span at a time, so that memory stays small."""

    def __init__(self, path: Path) -> None:
        self.chromas = np.load(path.with_suffix(".npy"))
        self._path = path.with_suffix(".pcm")
        self.channels = self._path.stat().st_size // (2 * CLIP_SAMPLES * len(self))

    def __len__(self) -> int:
        return len(self.chromas)

    def read(self, clip: int, start: int, count: int, channels: range | None = None) -> Floats:
        offsets = (
            2 * ((clip * self.channels + channel) * CLIP_SAMPLES + start)
            for channel in channels or range(self.channels)
        )
        spans = [np.fromfile(self._path, np.int16, count, offset=offset) for offset in offsets]
        return np.array(spans, np.float32)
