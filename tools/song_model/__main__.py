"""Makes resources/song_model.onnx again, on Debian 12 with libfluidsynth3.

PyTorch is no dependency of the project, so use an environment of its own, from the project's root:

    pip install -r tools/song_model/requirements.txt
    python -m tools.song_model gather WORK AUDIO
    python -m tools.song_model train WORK
    python -m tools.song_model export WORK/run/latest.pt WORK/first.onnx
    python -m tools.song_model train WORK --run further --steps 3000 --start WORK/first.onnx
    python -m tools.song_model export WORK/further/latest.pt resources/song_model.onnx

WORK needs 20 GB. AUDIO holds the recordings that resources/song_model.txt names: speech/ (a file
for each reader), singing/ (SONG_TRACK files) and songs/ (a folder for each song, with drums and
other). `gather` and `train` go on from where
they were stopped.
"""

import argparse
from pathlib import Path

STEPS = 4000


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    paths = {
        "gather": ("work", "audio"),
        "train": ("work",),
        "export": ("checkpoint", "model"),
    }
    for name, arguments in paths.items():
        command = commands.add_parser(name)
        for argument in arguments:
            command.add_argument(argument, type=lambda text: Path(text).resolve())
    commands.choices["train"].add_argument("--steps", type=int, default=STEPS)
    commands.choices["train"].add_argument("--run", default="run", help="its folder in WORK")
    commands.choices["train"].add_argument("--start", type=Path, help="a model to train further")
    given = parser.parse_args()

    # Each command needs other libraries, and slow ones to load.
    if given.command == "gather":
        from tools.song_model.gathering import gather

        gather(given.work, given.audio)
    elif given.command == "train":
        from tools.song_model.training import train

        train(given.work, given.work / given.run, given.steps, given.start)
    else:
        from tools.song_model.exporting import exported
        from tools.song_model.training import averaged_network

        given.model.write_bytes(exported(averaged_network(given.checkpoint)))


main()
