"""The CPU time of `song` against HTDemucs's architecture, on the same 30 s of stereo.

    uv run python -m tests.benchmarks.demucs_speed [PYTHON]

PYTHON is an interpreter that has Demucs; by default, the one beside the `demucs` program. The
weights are untrained, which costs the same. Only the separation counts on either side, not starting
or loading. Demucs gets one thread, since waiting threads would add to its CPU time.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import workbench
from tests.benchmarks.report import report
from tests.corpus import music
from workbench.document.outside.commands import command_line

SECONDS, RATE, ROUNDS = 30, 44100, 2
# The settings of the published htdemucs, which has 42 million weights.
HTDEMUCS = """
import sys, time, numpy, torch
from demucs.apply import apply_model
from demucs.htdemucs import HTDemucs

torch.set_num_threads(1)
sources = ["drums", "bass", "other", "vocals"]
model = HTDemucs(sources, bottom_channels=512, dconv_mode=3, segment=7.8).eval()
mix = torch.from_numpy(numpy.load(sys.argv[1]).T.copy())[None]
began = time.process_time()
apply_model(model, mix, shifts=0)
print(time.process_time() - began, sum(each.numel() for each in model.parameters()))
"""


def song_seconds(mix):
    began = time.process_time()
    workbench.separate(mix, RATE, "song")
    return time.process_time() - began


def main(python=None):
    python = python or Path(command_line("demucs")[0]).resolve().with_name("python")
    mix, ours, theirs = music(SECONDS), [], []
    song_seconds(mix[:RATE])  # loads the network and the kernels
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "mix.npy"), mix)
        for _ in range(ROUNDS):
            ours.append(song_seconds(mix))
            seconds, weights = subprocess.check_output([python, "-c", HTDEMUCS, path]).split()
            theirs.append(float(seconds))
    report("`song`", f"{min(ours):.2f} CPU s")
    report(f"HTDemucs, {int(weights) / 1e6:.1f} million weights", f"{min(theirs):.1f} CPU s")
    report("HTDemucs / `song`", f"{min(theirs) / min(ours):.1f}x", "at least 8x")


if __name__ == "__main__":
    main(*sys.argv[1:])
