"""Recorded sounds: Asterisk's spoken prompts, and Sonic Pi's loops, hits and noises."""

from functools import cache

import av
import numpy as np
import soxr

from tools.grouping_model.songs import KICKS, RATE, SNARES

# The loops and the kit that the benchmarks use are left out.
_LOOPS = "amen_full electric garzul industrial mehackit1 mehackit2 mika perc1 perc2 tabla weirdo"
_HELD = "guit_* bass_* ambi_choir ambi_drone ambi_glass_* ambi_piano"
_NOISES = "vinyl_hiss ambi_sauna ambi_lunar_land ambi_haunted_hum loop_3d_printer misc_crow"
_SNARES = "sn_* elec_*snare perc_snap*"
_OTHER_HITS = "elec_cymbal elec_tick elec_wood elec_fuzz_tom elec_flip perc_snap* glitch_perc*"


class SampleLibrary:
    def __init__(self, folder, prompts):
        def named(patterns, prefix=""):
            return [f for p in patterns.split() for f in sorted(folder.glob(f"{prefix}{p}.flac"))]

        self.loops, self.held = named(_LOOPS, "loop_"), named(_HELD)
        self.noises, self.readers = named(_NOISES), sorted(prompts.glob("*/demo-instruct.g722"))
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
                target = played[round(time * RATE) :][: len(hits[key])]
                target += event.velocity / 127 * hits[key][: len(target)]
        return played


def passage(rng, paths, seconds):
    """A random passage of one of the recordings, at a random speed. A short one is repeated."""
    samples, speed = _read(paths[rng.integers(len(paths))]), 2 ** rng.uniform(-0.5, 0.3)
    length = round(seconds * RATE * speed)
    start = rng.integers(max(len(samples) - length, 1))
    played = soxr.resample(samples[start : start + length], RATE * speed, RATE, "LQ")
    return np.resize(played, (seconds * RATE, 2))


@cache
def _read(path):
    stereo = av.AudioResampler("flt", "stereo", RATE)
    with av.open(path) as file:
        frames = [each for frame in file.decode(audio=0) for each in stereo.resample(frame)]
    return np.concatenate([frame.to_ndarray().reshape(-1, 2) for frame in frames])
