"""Flags that several commands share."""

import argparse
import glob
from pathlib import Path
from typing import Any


class Files(argparse.Action):
    """Paths, with `*` and `?` expanded, which shells on Windows leave to the program."""

    def __call__(self, _: object, options: argparse.Namespace, names: Any, *__: object) -> None:
        paths = [Path(path) for name in names for path in _expanded(name)]
        setattr(options, self.dest, [*(getattr(options, self.dest, None) or ()), *paths])


def _expanded(name: str) -> list[str]:
    matches = [] if Path(name).exists() else glob.glob(name.replace("[", "[[]"))  # noqa: PTH207
    return sorted(matches) or [name]


def add_span_option(parser: argparse._ActionsContainer, help: str) -> None:
    parser.add_argument("--span", type=float, nargs=2, metavar=("START", "END"), help=help)
