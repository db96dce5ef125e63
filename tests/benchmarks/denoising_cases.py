"""Mixtures of voices and noises that the speech network was not trained on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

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


def _read(path: Path, rate: int, seconds: float = 60) -> Floats:
    x, own = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(x[: int(seconds * own)].mean(axis=1), own, rate)


def places(clips: Path, snrs: tuple[int, ...] = (0, 10)) -> Iterator[Case]:
    """Full-band test voices in real places that were kept aside."""
    library, rng, rate = Library(clips, "test"), np.random.default_rng(0), 44100
    voices = library.recordings["speech"]
    noises = [each[0] for each in library.recordings["ambience"] if each[0].rate > 22050]
    noises = [each for each in noises if not each.name.startswith("5-")] + noises[2:22:5]
    for index, noise in enumerate(noises):
        for turn, snr in enumerate(snrs):
            voice = 0.05 * talk(rng, voices[(index + turn) % len(voices)], 8 * rate, rate, 0.2)
            name = Path(noise.name).stem
            yield mixed(name, rate, voice, looped(rng, noise, 11 * rate, rate), snr)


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
        if noise[: -len(voice)].std() > 1e-3 * noise.std():  # a silent sample is refused
            yield mixed(kind, rate, voice, noise, 5 * (index % 4))


def missed_events(clips: Path) -> Iterator[Case]:
    """Validation voices in a place and in events, at -5 to 10 dB SNR. The sample has no event."""
    library, rng, rate = Library(clips, "validation"), np.random.default_rng(2), 16000
    for index in range(60):
        voice = 0.05 * talk(rng, library.draw(rng, "speech"), 10 * rate, rate, 0.2)
        noise = looped(rng, library.draw(rng, "ambience")[0], 20 * rate, rate)
        sounds = [clip for _ in range(4) for clip in library.draw(rng, "event")]
        events = scattered(rng, sounds, len(voice), rate, 1)
        noise[-len(voice) :] += events * noise.std() / events.std() * 10 ** rng.uniform(-0.3, 0.7)
        yield mixed("events", rate, voice, noise, 5 * (index % 4) - 5)


def pairs(corpus: Path) -> Iterator[Case]:
    for folder in sorted(corpus.glob("pairs/*")):
        clean, noisy = (_read(folder / f"{name}.flac", 16000) for name in ("clean", "noisy"))
        yield Case(folder.name, 16000, clean, noisy)


def mixtures(corpus: Path) -> Iterator[Case]:
    """Ten recorded noises at four levels under four readers, each with 10 s more as its sample."""
    readers = ("f3331", "m2414", "f533", "m3005")
    for i, path in enumerate(sorted(corpus.glob("noise/*.flac"))):
        for j, snr in enumerate((-5, 0, 5, 10)):
            voice = _read(corpus / f"speech/{readers[(i + j) % 4]}.flac", 16000, 10)
            yield mixed(path.stem, 16000, voice, _read(path, 16000, 20), snr)


def nearly_clean(corpus: Path, paths: list[Path], rate: int) -> Iterator[Case]:
    """Voices at 20, 30 and 40 dB SNR, in hiss and in recorded noises by turns."""
    rng, noises = np.random.default_rng(0), sorted(corpus.glob("noise/*.flac"))
    for i, path in enumerate(paths):
        voice = _read(path, rate, 10)
        for j, snr in enumerate((20, 30, 40)):
            noise = _read(noises[(3 * i + j) // 2 % len(noises)], rate, 13)
            if (i + j) % 2:
                noise = rng.standard_normal(len(noise), np.float32)
            yield mixed(f"{path.parent.name}/{path.stem}", rate, voice, noise, snr)
