"""Synthetic speech and noises, made in advance by tools/make_lesson_clips.py."""

from functools import cache
from importlib.resources import files

import numpy as np
import soundfile

from workbench.core.arrays import Floats
from workbench.core.synthesis.studies import RATE, placed

_SYLLABLE_SECONDS = 0.3
_SYLLABLE_TIMES = (0.1, 1.4, 2.9, 3.75, 5), (0.55, 1.5, 2.4, 4.2, 5.45), (1, 1.95, 3.3, 4.3, 5.1)


@cache
def load_clip(name: str) -> Floats:
    """Mono audio from resources/lessons, at a level low enough to be mixed without clipping."""
    with (files("workbench.resources") / "lessons" / f"{name}.flac").open("rb") as file:
        samples = soundfile.read(file, dtype="float32")[0]
    return samples * np.float32(0.04 / samples.std())


@cache
def syllables() -> dict[str, Floats]:
    """Three tracks that each repeat one loud syllable of a voice, and sometimes overlap."""
    voice, size = load_clip("voice"), round(_SYLLABLE_SECONDS * RATE)
    pieces = voice[: len(voice) // size * size].reshape(-1, size)
    loudest = pieces[np.argsort(-pieces.std(axis=1))[:3]] * np.hanning(size) ** 0.3
    return {
        f"syllable {number}": placed([(time, 0.08 * piece / piece.std()) for time in times], 5.9)
        for number, (piece, times) in enumerate(zip(loudest, _SYLLABLE_TIMES, strict=True), 1)
    }
