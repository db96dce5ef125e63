"""Build the speech model: `uv run --with torch python -m tools.speech_model WORK_FOLDER`.

It learns from six LibriSpeech readers (CC BY 4.0, see resources/speech_model.txt), which it finds
through WORKBENCH_CORPUS, and from voices and noises that it synthesises. It hears no recorded
noise. It also writes the two models that the benchmark scores, each of which has never heard two
of the readers. Finished stages are kept in WORK_FOLDER and are not run again.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from tests import corpus
from tools.speech_model.clips import SYNTHETIC, clips, dictionary, synthetic_voices, variants
from tools.speech_model.training import Network, train

ROOT = Path(__file__).parents[2]
PAIRS = ("f3080", "m2033"), ("f3331", "m2414"), ("f533", "m3005")
_CLIPS, _STEPS = 500, 1500  # in a round, which also uses the clips of the two before it

# name: (the stage that it continues, its readers, rounds, the first learning rate, its file)
STAGES = {
    "a": (None, PAIRS[0] + PAIRS[2], 4, 3e-3, "tests/benchmarks/without_f3331_m2414.npz"),
    "b": (None, PAIRS[0] + PAIRS[1], 4, 3e-3, "tests/benchmarks/without_f533_m3005.npz"),
    "all": ("a", sum(PAIRS, ()), 3, 2e-3, "resources/speech_model.npz"),
}


def build(folder, name):
    parent, readers, rounds, rate, destination = STAGES[name]
    rng = np.random.default_rng(list(STAGES).index(name))
    torch.manual_seed(0)
    network = Network()
    if parent:
        network.load_state_dict(torch.load(folder / f"{parent}.pt"))
    voices = {
        reader: variants(rng, corpus.read(f"speech/{reader}", mono=True)) for reader in readers
    }
    voices[SYNTHETIC] = synthetic_voices(rng)
    atoms = dictionary(rng, voices)
    rates, pool = np.linspace(rate, 2e-5, rounds + 1), []
    for index in range(rounds):
        pool = pool[-2 * _CLIPS :]
        pool += clips(rng, voices, _CLIPS)
        losses = list(train(network, pool, _STEPS, rates[index : index + 2], rng))
        print(f"{name}, round {index + 1} of {rounds}: loss {np.mean(losses):.2f}", flush=True)
        arrays = {"log_atoms": np.log(atoms).astype(np.float16), **network.arrays()}
        np.savez_compressed(folder / f"{name}.npz", **arrays)
    torch.save(network.state_dict(), folder / f"{name}.pt")
    np.savez_compressed(ROOT / destination, **arrays)


if __name__ == "__main__":
    torch.set_num_threads(1)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name in STAGES:
        if not (folder / f"{name}.pt").exists():
            build(folder, name)
