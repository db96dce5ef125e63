"""The flags that say which tracks and channels of which files make a job's recording."""

import argparse


def add_channel_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--track",
        type=_track_number,
        metavar="N",
        help="the sound track to read, counted from 1 (default: the one that the file marks so)",
    )
    parser.add_argument(
        "--as-channels",
        action="store_true",
        help="take the FILEs as the channels of one recording: one job, named after the first",
    )
    parser.add_argument(
        "--channels",
        type=_indices,
        default=[],
        metavar="N,N",
        help="separate only these channels, counted from 1; the stems have only them",
    )


def _track_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"tracks are counted from 1, so {text!r} is none")
    return int(text)


def _indices(text: str) -> list[int]:
    words = [word.strip() for word in text.split(",")]
    if not all(word.isdecimal() for word in words) or len(set(map(int, words))) < len(words):
        raise argparse.ArgumentTypeError(
            f"give each channel's number once, as in 1,3, not {text!r}"
        )
    return [int(word) - 1 for word in words]
