"""The flags for what a method takes besides the audio."""

import argparse
from pathlib import Path
from typing import Any

from workbench.methods.method import Family, Method, Takes


def add_input_options(parser: argparse.ArgumentParser, method: Method[Any]) -> None:
    parser.set_defaults(
        hints=[], example=[], sound=[], noise=[], noise_span=[], stem=[], reference=[]
    )
    group = parser.add_argument_group("guidance")

    def add(flag: str, help: str, **details: Any) -> None:
        group.add_argument(flag, action="append", help=f"{help} (repeatable)", **details)

    whose = (
        f"the {method.sources[method.exemplified].lower()} sound"
        if method.family.cleans
        else "one source, named after it"
    )
    if method.takes & {Takes.MARKS, Takes.PAINT, Takes.NOISE}:
        meaning = {
            Family.REPAIR: f"each is one {method.damage} to remove"
            if method.exemplified
            else "the spans to repair",
            Family.DENOISING: "'noise' marks where it sounds alone",
        }.get(
            method.family,
            "NAME sounds alone there, 'not NAME' is silent, a frequency line makes a box",
        )
        add("--hints", f"Audacity labels: {meaning}", type=Path, metavar="LABELS.txt")
    if Takes.EXAMPLES in method.takes:
        add("--example", f"a solo take of {whose}", type=Path, metavar="FILE")
    if Takes.SOUNDS in method.takes:
        whose = "the noise" if Takes.NOISE in method.takes else whose
        add("--sound", f"a learned sound (see `workbench sounds`) of {whose}", metavar="NAME")
    if Takes.NOISE in method.takes:
        add("--noise", "a recording of the noise alone", type=Path, metavar="FILE")
        span = {"type": float, "nargs": 2, "metavar": ("START", "END")}
        add("--noise-span", "where only the noise sounds, in seconds", **span)
    if Takes.REFERENCES in method.takes:
        help = "a track that bleeds into it, or the music under it"
        add("--reference", help, type=Path, metavar="FILE")
    if Takes.STEMS in method.takes:
        add("--stem", "a file that is one source, named after it", type=Path, metavar="FILE")
