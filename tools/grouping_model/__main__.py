"""Rebuild the network of automatic grouping, in about four minutes:

    uv run --with mido --with tinysoundfont python -m tools.grouping_model FONT SONGS SAMPLES

resources/grouping_model.txt names the sound font, the folders of MIDI songs and of samples, and the
recordings that are read through WORKBENCH_CORPUS.
"""

import sys
from itertools import count, islice
from pathlib import Path

import numpy as np

from tools.grouping_model.samples import Library
from tools.grouping_model.scenes import scene
from tools.grouping_model.songs import Band
from tools.grouping_model.training import case_of, trained

_SCENES = 1500


def cases(sound_font, folder, samples):
    # Every fourth song is left out, to judge by.
    songs = [path for index, path in enumerate(sorted(Path(folder).glob("*.mid"))) if index % 4]
    band = Band(sound_font, songs, Library(Path(samples)))
    for rng in map(np.random.default_rng, count()):
        if mixture := scene(rng, band):
            yield case_of(rng, *mixture)


if __name__ == "__main__":
    model = trained(islice(cases(*sys.argv[1:]), _SCENES), np.random.default_rng(0))
    np.savez(Path(__file__).parents[2] / "resources" / "grouping_model.npz", **model)
