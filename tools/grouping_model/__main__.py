"""Rebuild the network of automatic grouping, in about four minutes:

    uv run --with mido --with tinysoundfont python -m tools.grouping_model SHARE

SHARE is /usr/share, with the Debian packages that resources/grouping_model.txt names.
"""

import sys
from itertools import count, islice
from pathlib import Path

import numpy as np

from tools.grouping_model.samples import SampleLibrary
from tools.grouping_model.scenes import scene
from tools.grouping_model.songs import MidiPlayer
from tools.grouping_model.training import trained, training_mixture

_SCENES = 1500


def mixtures(share):
    # Every fourth song is held out for evaluation.
    songs = sorted(share.glob("games/openttd/baseset/openmsx/*.mid"))
    songs = [path for index, path in enumerate(songs) if index % 4]
    library = SampleLibrary(share / "sonic-pi/samples", share / "asterisk/sounds")
    player = MidiPlayer(share / "sounds/sf2/FluidR3_GM.sf2", songs, library)
    for rng in map(np.random.default_rng, count()):
        if mixture := scene(rng, player):
            yield training_mixture(rng, *mixture)


if __name__ == "__main__":
    model = trained(islice(mixtures(Path(sys.argv[1])), _SCENES), np.random.default_rng(0))
    np.savez(Path(__file__).parents[2] / "resources" / "grouping_model.npz", **model)
