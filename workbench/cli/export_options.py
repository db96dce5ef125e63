"""The flags that say what `run` and `export` write, and where."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from workbench.audio.encodings import FORMATS

_PREFIX = "export_"  # of a flag's destination, before the name of its field in ExportSettings
_CHOICE = {"only": (), "without": (), "remix": False}


def add_export_options(parser: argparse.ArgumentParser, pattern: str) -> None:
    """`pattern` is the default of --name."""
    group = parser.add_argument_group("output")
    group.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    group.add_argument("--overwrite", action="store_true", help="replace existing output")

    def add(flag: str, field: str, help: str, **details: Any) -> None:
        group.add_argument(
            flag, dest=_PREFIX + field, default=argparse.SUPPRESS, help=help, **details
        )

    formats = "; ".join(f"{name}: {label}" for name, label in FORMATS.items())
    sources = {"action": "append", "metavar": "SOURCE"}
    switch = {"action": argparse.BooleanOptionalAction}
    add("--format", "encoding", f"{formats} (default wav)", choices=FORMATS)
    add("--only", "only", "write only this source (repeatable)", **sources)
    add("--without", "without", "write the sum of the other sources (repeatable)", **sources)
    add("--remix", "remix", "write one file, with faders, mute and solo applied", **switch)
    add(
        "--name",
        "pattern",
        f"each file's path under DIR, without its suffix (default {pattern})",
        metavar="PATTERN",
    )
    add("--rate", "rate", "the sample rate (default: keep)", type=_or_keep(int), metavar="HZ")
    add(
        "--loudness",
        "loudness",
        "of all the files together, such as -16; it never clips (default: keep)",
        type=_or_keep(float),
        metavar="LUFS",
    )
    add("--dither", "dither", "for 16 bits, of the samples that need it (default on)", **switch)


def export_changes(options: argparse.Namespace) -> dict[str, Any]:
    """The fields of ExportSettings that flags have set. Any choice of sound replaces all others."""
    given = {
        name.removeprefix(_PREFIX): tuple(value) if isinstance(value, list) else value
        for name, value in vars(options).items()
        if name.startswith(_PREFIX)
    }
    return _CHOICE | given if given.keys() & _CHOICE.keys() else given


def _or_keep(kind: Callable[[str], float]) -> Callable[[str], float | None]:
    """With "keep", a recipe's value is dropped."""

    def number(text: str) -> float | None:
        return None if text == "keep" else kind(text.replace(",", ".").replace("−", "-"))

    return number
