"""Rebuild the network of "Reduce reverb", in about four minutes:

    python -m tools.room_model FOLDER

FOLDER holds speech/, singing/, songs/, music/ and sounds/, as resources/room_model.txt lists them.
"""

import sys
from pathlib import Path

import numpy as np

from tools.room_model.scenes import Library, cells, scene
from tools.room_model.training import trained

_SCENES, _CELLS, _STEPS = 800, 5000, 40_000

if __name__ == "__main__":
    rng, library = np.random.default_rng(0), Library(Path(sys.argv[1]))
    drawn = [cells(rng, *scene(rng, library), _CELLS) for _ in range(_SCENES)]
    network = trained(rng, *map(np.concatenate, zip(*drawn, strict=True)), _STEPS)
    np.savez(Path(__file__).parents[2] / "resources" / "room_model.npz", **network)
