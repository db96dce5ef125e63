"""Make resources/speech_model.onnx, on Debian 12 and one core.

    pip install torch onnx onnxruntime pyworld "setuptools<80" pesq pystoi
    python -m tools.speech_model WORK gather AUDIO
    python -m tools.speech_model WORK train
    python -m tools.speech_model WORK export resources/speech_model.onnx
    python -m tests.benchmarks.denoising --clips WORK/clips

WORK takes up to 12 GB. AUDIO has the folders speech, singing, songs and sounds, whose recordings
resources/speech_model.txt names; the rest comes through apt-get.
The shipped model had 34,000 steps, which started (--start) from a run of at most 5,000.
Training resumes where it stopped, also with another number of steps.
"""

import argparse
from pathlib import Path

from tools.speech_model import training
from tools.speech_model.export import exported
from tools.speech_model.gather import gather


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=Path)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("gather").add_argument("audio", type=Path)
    train = commands.add_parser("train")
    train.add_argument("--steps", type=int, default=training.STEPS)
    train.add_argument("--start", type=Path, help="an exported model to train further")
    commands.add_parser("export").add_argument("model", type=Path)
    given = parser.parse_args()

    clips, run = given.work / "clips", given.work / "run"
    if given.command == "gather":
        gather(given.audio, given.work)
    elif given.command == "train":
        training.train(clips, run, given.steps, given.start)
    else:
        given.model.write_bytes(exported(training.averaged_network(run)))


if __name__ == "__main__":
    main()
