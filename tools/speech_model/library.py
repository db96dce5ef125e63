"""The gathered audio: one file of 16-bit samples for each source, and an index of its clips."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workbench.core.arrays import Array, Floats

_SCALE = 1000  # stored value of a sample of 1, in a clip of unit power


@dataclass(frozen=True)
class Clip:
    name: str  # of the voice or recording; several clips may share it
    split: str
    rate: int
    samples: Array

    def read(self, start: int = 0, stop: int | None = None) -> Floats:
        return self.samples[start:stop] * np.float32(1 / _SCALE)


def write(path: Path, role: str, weight: float, clips: Iterable[Clip]) -> None:
    """Store clips, each scaled to unit power or as near as 16 bits allow."""
    rows = []
    with path.with_suffix(".pcm").open("wb") as file:
        for clip in clips:
            x = clip.samples
            gain = min(_SCALE / np.sqrt(np.mean(x**2)), 32000 / np.abs(x).max())
            rows.append((clip.name, clip.split, clip.rate, file.tell() // 2, len(x)))
            file.write(np.round(x * gain).astype("<i2").tobytes())
    path.with_suffix(".json").write_text(json.dumps({"role": role, "weight": weight, "rows": rows}))


class Library:
    """The voices and recordings of one split, each a list of clips, by role."""

    def __init__(self, folder: Path, split: str) -> None:
        self.recordings: dict[str, list[list[Clip]]] = defaultdict(list)
        self._odds: dict[str, list[float]] = defaultdict(list)
        for path in sorted(folder.glob("*.json")):
            index = json.loads(path.read_text())
            samples = np.asarray(np.memmap(path.with_suffix(".pcm"), "<i2", "r"))
            named = defaultdict(list)
            for name, its_split, rate, start, length in index["rows"]:
                if its_split == split:
                    named[name].append(Clip(name, split, rate, samples[start : start + length]))
            # The root of the length favours variety over bulk.
            sizes = np.sqrt([sum(len(c.samples) / c.rate for c in cs) for cs in named.values()])
            self.recordings[index["role"]] += named.values()
            self._odds[index["role"]] += list(index["weight"] * sizes / sizes.sum())

    def draw(self, rng: np.random.Generator, role: str) -> list[Clip]:
        odds = np.cumsum(self._odds[role])
        return self.recordings[role][np.searchsorted(odds, rng.random() * odds[-1])]
