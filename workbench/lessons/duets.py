"""Two sources that take turns or overlap, and the group-sparse fit that the lessons give them."""

from dataclasses import dataclass, replace
from typing import Any

from workbench.core.arrays import Floats
from workbench.core.factorization.group_sparse import GroupNmfConfig
from workbench.core.factorization.nmf import FLOOR
from workbench.core.synthesis.studies import RATE, drums, placed, tune
from workbench.lessons.clips import load_clip
from workbench.lessons.controls import choice, slider
from workbench.lessons.experiment import TwoSounds
from workbench.lessons.mixtures import Mixture

_SECONDS, WINDOW_MS = 4.0, 32
OVERLAPS = (0, 33, 66, 100)
PAIRS = {
    "music-speech": "Music and speech",
    "guitar-reed": "Guitar and reed",
    "piano-reed": "Piano and reed",
    "piano-guitar": "Piano and guitar",
}
_CONFIG = GroupNmfConfig(10, 2, 100, 0, 10, 0.01, 0, "timbre", WINDOW_MS / 4000, RATE / 2, FLOOR)


def pair_choice(default: str = "guitar-reed") -> Any:
    return choice(default, "Sources", "The synthetic ones.", PAIRS)


def overlap_slider() -> Any:
    return slider(0, "Overlap", "How much of each source the other overlaps.", OVERLAPS, "%")


def config_for(start: str, penalty: float, seed: int = 0) -> GroupNmfConfig:
    iterations = 300 if start == "published" else 100
    return replace(_CONFIG, start=start, iterations=iterations, strength=penalty, seed=seed)


def _source(name: str) -> Floats:
    """One synthetic source."""
    if name == "music":
        beat = placed([(0, 2 * drum) for drum in drums().values()], _SECONDS)
        return tune("piano", _SECONDS) + tune("reed", _SECONDS) + beat
    return load_clip("low-voice") if name == "speech" else tune(name, _SECONDS)


@dataclass(frozen=True)
class Duet(TwoSounds):
    pair: str = pair_choice()
    seconds = _SECONDS

    def unused_controls(self) -> set[str]:
        return {"pair"} if self.recording and self.second else set()

    def duet(self, overlap: float) -> Mixture:
        """The second source enters so that `overlap` percent of each is overlapped."""
        seconds, parts = self.common_seconds(), {}
        delay = seconds * (1 - overlap / 100)
        entries = (self.recording, "your first", 0), (self.second, "your second", delay)
        for name, (own, own_name, at) in zip(self.pair.split("-"), entries, strict=True):
            samples = own.excerpt(seconds) if own else _source(name)[: round(seconds * RATE)]
            samples = samples * (0.1 / samples.std())
            parts[own_name if own else name] = placed([(at, samples)], seconds + delay)
        return Mixture(parts, WINDOW_MS, (100, RATE / 2))
