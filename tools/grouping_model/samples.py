"""Recorded sounds: passages of the corpus, and Sonic Pi's loops and hits."""

from functools import cache

import numpy as np
import soundfile
import soxr

from tests.corpus import CORPUS
from tools.grouping_model.songs import KICKS, RATE, SNARES

# The rest of the corpus is left out, to judge by, and so are the loops and the kit that it holds.
SONG = {part: CORPUS / f"stems/francium/{part}.flac" for part in ("drums", "synth", "vocals")}
READERS = [CORPUS / f"speech/{name}.flac" for name in ("f533", "f3331", "m3005")]
NOISES = [CORPUS / f"noise/{name}.flac" for name in ("birds", "crickets", "dishes", "ocean")]
_LOOPS = "amen_full electric garzul industrial mehackit1 mehackit2 mika perc1 perc2 tabla weirdo"
_HELD = "guit_* bass_* ambi_choir ambi_drone ambi_glass_* ambi_piano"
_SNARES = "sn_* elec_*snare perc_snap*"
_OTHER_HITS = "elec_cymbal elec_tick elec_wood elec_fuzz_tom elec_flip perc_snap* glitch_perc*"


class Library:
    def __init__(self, folder):
        def named(patterns, prefix=""):
            return [f for p in patterns.split() for f in sorted(folder.glob(f"{prefix}{p}.flac"))]

        self.loops, self.held = named(_LOOPS, "loop_"), named(_HELD)
        self._kicks, self._snares, self._others = map(named, ("bd_*", _SNARES, _OTHER_HITS))

    def beat(self, rng, track, seconds):
        """A MIDI drum track played on recorded hits."""
        played, hits = np.zeros((seconds * RATE, 2), np.float32), {}
        for time, event in track:
            if event.type == "note_on" and event.velocity:
                if (key := event.note) not in hits:
                    kind = (
                        self._kicks
                        if key in KICKS
                        else self._snares
                        if key in SNARES
                        else self._others
                    )
                    hit = _read(kind[rng.integers(len(kind))])[: RATE // 2]
                    hits[key] = (
                        hit / np.abs(hit).max() * (1 if key in KICKS else rng.uniform(0.1, 0.8))
                    )
                place = played[round(time * RATE) :][: len(hits[key])]
                place += event.velocity / 127 * hits[key][: len(place)]
        return played


def passage(rng, paths, seconds):
    """Of one of the recordings, higher and faster or lower and slower. A short one repeats."""
    samples, speed = _read(paths[rng.integers(len(paths))]), 2 ** rng.uniform(-0.5, 0.3)
    length = round(seconds * RATE * speed)
    start = rng.integers(max(len(samples) - length, 1))
    played = soxr.resample(samples[start : start + length], RATE * speed, RATE, "LQ")
    return np.resize(played, (seconds * RATE, 2))


@cache
def _read(path):
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(samples, rate, RATE).repeat(2 // samples.shape[1], axis=1)
