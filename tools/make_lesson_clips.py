"""Rebuild the lessons' synthetic speech and noises: `uv run python -m tools.make_lesson_clips`."""

from pathlib import Path

import numpy as np
import soundfile

from tools.speech_model import noises
from tools.speech_model.shaping import RATE, unit
from tools.speech_model.voices import synthetic_voice

FOLDER = Path(__file__).parents[1] / "resources" / "lessons"


def clips():
    rng = np.random.default_rng
    yield "voice", synthetic_voice(rng(5), 5, pitch=170)
    yield "low-voice", synthetic_voice(rng(8), 5, pitch=105)
    for name in ("birds", "knocks"):
        noise = unit(getattr(noises, name)(rng(1), 9 * RATE))
        yield name, noise + 0.05 * unit(noises.hiss(rng(2), 9 * RATE))


if __name__ == "__main__":
    for name, samples in clips():
        soundfile.write(FOLDER / f"{name}.flac", 0.5 * samples / np.abs(samples).max(), RATE)
