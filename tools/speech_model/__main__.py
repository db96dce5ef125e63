"""Make resources/speech_model.onnx and then speech_refiner.onnx, on Debian 12 and one core.

    pip install -e . torch onnx pyworld "setuptools<80"
    python -m tools.speech_model WORK gather AUDIO
    python -m tools.speech_model WORK train speech_model
    python -m tools.speech_model WORK export speech_model
    python -m tools.speech_model WORK train speech_refiner
    python -m tools.speech_model WORK export speech_refiner
    python -m tests.benchmarks.denoising --clips WORK/clips

WORK takes up to 12 GB. AUDIO has the folders speech, singing, songs and sounds, whose recordings
resources/speech_model.txt names; the rest comes through apt-get.
The shipped first network had 34,000 steps, which started (--start) from a run of at most 5,000, and
its scenes had no whispers or growls. Training resumes where it stopped, also with other --steps.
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
    train.add_argument("network", choices=training.COURSES)
    train.add_argument("--steps", type=int)
    train.add_argument("--start", type=Path, help="an exported model to train further")
    commands.add_parser("export").add_argument("network", choices=training.COURSES)
    given = parser.parse_args()

    if given.command == "gather":
        gather(given.audio, given.work)
        return
    course, run = training.COURSES[given.network], given.work / given.network
    if given.command == "train":
        training.train(course, given.work / "clips", run, given.steps or course.steps, given.start)
    else:
        model = Path(__file__).parents[2] / "resources" / f"{given.network}.onnx"
        model.write_bytes(exported(training.averaged_network(course, run)))


if __name__ == "__main__":
    main()
