"""Mixtures of recorded sources for judging separation, and the yardsticks for it.

Each set maps a name to a `Mixture`. Tune on `table()` and `stereo()`; check on the others.
"""

from dataclasses import dataclass

import numpy as np

from tests.corpus import read
from workbench.core.scoring.si_sdr import best_owners, best_pairs, si_sdr_of
from workbench.core.signal import ArraySignal


def _stems(song, *parts):
    return [f"stems/{song}/{part}" for part in parts]


def _solos(*names):
    return [f"solo/{name}" for name in names]


TABLE = {
    "A": _stems("francium", "drums", "vocals"),
    "B": _stems("francium", "drums", "synth"),
    "C": _stems("francium", "synth", "vocals"),
    "D": _stems("falcon69", "bass", "drums"),
    "E": _stems("falcon69", "other", "vocals"),
    "F": _stems("armygeddon", "guitar", "backing"),
    "G": _solos("a18_bassoon", "a58_guitar_sarasate"),
    "H": _solos("a08_violin", "a60_piano_schubert"),
    "I": _stems("francium", "drums", "synth", "vocals"),
    "J": _stems("falcon69", "bass", "drums", "other", "vocals"),
}
PAIRS = "ABCDEFGH"  # the headline figures are means over these

HELD_OUT_SONGS = {
    "lithium drums+vocals": _stems("lithium", "drums", "vocals"),
    "lithium drums+synth": _stems("lithium", "drums", "synth"),
    "lithium synth+vocals": _stems("lithium", "synth", "vocals"),
    "lithium all": _stems("lithium", "drums", "synth", "vocals"),
    "chaos_god": _stems("chaos_god", "guitar", "backing"),
}
HELD_OUT_SOLOS = {
    "clarinet+harp": _solos("a16_clarinet", "a25_harp"),
    "accordion+celesta": _solos("a42_accordion", "a41_celesta"),
    "glockenspiel+winds": _solos("a35_glockenspiel", "a66_wind_ensemble_stravinsky"),
    "woman+harp": ["speech/f3080", "solo/a25_harp"],
    "man+accordion": ["speech/m2033", "solo/a42_accordion"],
    "man+synth": ["speech/m2414", "stems/lithium/synth"],
}
LOOPS = {
    "breakbeat+clarinet": ["drums/loops/breakbeat", "solo/a16_clarinet"],
    "compus+accordion": ["drums/loops/compus", "solo/a42_accordion"],
    "safari+winds": ["drums/loops/safari", "solo/a66_wind_ensemble_stravinsky"],
    "breakbeat+harp": ["drums/loops/breakbeat", "solo/a25_harp"],
}
_BEATS = {"kick": (0, 0.75, 1.25), "snare": (0.5, 1.5), "hihat": (0, 0.25, 0.5, 1, 1.5, 1.75)}


@dataclass(frozen=True, eq=False)
class Mixture:
    sources: np.ndarray  # (sources, frames, channels)
    rate: int

    @property
    def signal(self):
        return ArraySignal(self.sources.sum(axis=0), self.rate)


def mixture(files, rate=22050, *, mono=True, level=True, seconds=12.0, start=0.0):
    """The files up to the end of the shortest, at equal RMS if `level`. Drum loops repeat."""
    parts = []
    for file in files:
        samples = read(file, rate, mono)
        samples = samples.reshape(len(samples), -1)
        if not mono and samples.shape[1] == 1:
            samples = samples.repeat(2, axis=1)
        if "/loops/" in file:
            samples = np.resize(samples, (round((start + seconds) * rate), samples.shape[1]))
        parts.append(samples[round(start * rate) : round((start + seconds) * rate)])
    sources = np.array([part[: min(map(len, parts))] for part in parts])
    if level:
        sources *= 0.05 / np.sqrt(np.mean(sources**2, axis=(1, 2), keepdims=True))
    return Mixture(sources, rate)


def table(names=TABLE):
    """A to J: mono, 22,050 Hz, the first 12 s, equal RMS."""
    return {name: mixture(TABLE[name]) for name in names}


def stereo(names=TABLE):
    """A to J as released: stereo, 44.1 kHz, whole, at their own levels. Solos are centred."""
    return {name: _natural(TABLE[name]) for name in names}


def held_out():
    """Other songs, other solo pairs and speech over music, prepared like `table()`."""
    return {name: mixture(files) for name, files in (HELD_OUT_SONGS | HELD_OUT_SOLOS).items()}


def held_out_stereo():
    return {name: _natural(files) for name, files in HELD_OUT_SONGS.items()}


def loops():
    """A drum loop under an instrument, 44.1 kHz."""
    return {name: mixture(files, 44100) for name, files in LOOPS.items()}


def kits():
    """Three bars of kick, snare and hi-hat from each kit, each hit at unit energy."""
    rate, mixtures = 44100, {}
    for kit in ("sonicpi", "colombo"):
        sources = np.zeros((3, round(6.5 * rate), 1), np.float32)
        for source, (drum, beats) in zip(sources, _BEATS.items(), strict=True):
            hit = read(f"drums/{kit}/{drum}")[: round(0.4 * rate)]
            for time in np.add.outer([0, 2, 4], beats).ravel():
                source[round(time * rate) :][: len(hit)] += hit / np.linalg.norm(hit)
        mixtures[kit] = Mixture(sources, rate)
    return mixtures


def panned(width=0.4):
    """Mono sources spread by equal-power panning; a `width` of 1 reaches the two sides."""
    mixtures = {}
    for name, files in ({name: TABLE[name] for name in "CEGH"} | HELD_OUT_SOLOS).items():
        angles = np.pi / 4 * (1 + np.linspace(-width, width, len(files)))
        gains = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
        mixtures[name] = Mixture(mixture(files, 44100).sources * gains[:, None], 44100)
    return mixtures


def _natural(files):
    return mixture(files, 44100, mono=False, level=files[0].startswith("solo"), seconds=25)


def _flat(signals):
    return np.reshape(signals, (len(signals), -1)).astype(float)


def si_sdrs(references, estimates, permute=True):
    """Each reference's SI-SDR, against the estimates in their best order or as they come."""
    references, estimates = _flat(references), _flat(estimates)
    energies = (references**2).sum(axis=1, keepdims=True), (estimates**2).sum(axis=1)
    scores = si_sdr_of(references @ estimates.T, *energies)
    return (
        np.array([scores[p] for p in best_pairs(scores).items()]) if permute else scores.diagonal()
    )


def grouped(result, owners, sources):
    """The stems (sources, frames, channels) of a result whose components have these owners."""
    return result.render(np.equal.outer(range(sources), owners), 0, result.signal.frames)


def oracle_owners(result, references):
    """For each component, the index of the reference that gives the best mean SI-SDR."""
    parts = _flat(grouped(result, range(result.components), result.components))
    references = _flat(references)
    products = parts @ parts.T, references @ parts.T, (references**2).sum(axis=1)
    return tuple(best_owners(*products).tolist())


def mean_si_sdr(result, owners, references, permute=True):
    stems = grouped(result, owners, len(references))
    return float(si_sdrs(references, stems, permute).mean())
