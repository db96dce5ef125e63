"""The fixed mixtures on which training is validated."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tools.speech_model.library import Library
from tools.speech_model.playing import looped, scattered, talk
from workbench.core.arrays import Floats


@dataclass(frozen=True)
class Case:
    name: str
    rate: int
    clean: Floats
    noisy: Floats
    sample: Floats | None = None


def mixed(name: str, rate: int, voice: Floats, noise: Floats, snr: float) -> Case:
    """The noise's end goes under the voice, and what comes before is the sample."""
    sample, under = noise[: -len(voice)], noise[-len(voice) :]
    gain = np.float32(np.sqrt(np.mean(voice**2) / np.mean(under**2)) * 10 ** (-snr / 20))
    return Case(f"{name} {snr:g} dB", rate, voice, voice + gain * under, gain * sample)


def validation(clips: Path) -> Iterator[Case]:
    """Voices and noises that training never draws, as recorded, at 0 to 15 dB SNR."""
    library, rng, rate = Library(clips, "validation"), np.random.default_rng(0), 16000
    for index in range(48):
        voice = 0.05 * talk(rng, library.draw(rng, "speech"), 6 * rate, rate, 0.3)
        kind = ("ambience", "event", "ambience", "crowd", "ambience", "synthetic")[index // 4 % 6]
        noise = library.draw(rng, kind)
        if kind == "event":
            noise = scattered(rng, noise + library.draw(rng, kind), 10 * rate, rate, 1)
        else:
            noise = looped(rng, noise[0], 10 * rate, rate)
        yield mixed(kind, rate, voice, noise, 5 * (index % 4))
