"""Flags that several commands share."""

import argparse
from pathlib import Path

from workbench.audio.encodings import ENCODINGS


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    formats = "; ".join(f"{name}: {encoding.label}" for name, encoding in ENCODINGS.items())
    parser.add_argument(
        "--format", choices=ENCODINGS, default="wav", help=f"{formats} (default wav)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace existing output")


def add_span_option(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument("--span", type=float, nargs=2, metavar=("START", "END"), help=help)
