"""What an export writes. A session remembers the last, and a recipe replays it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class ExportSettings:
    encoding: str = "wav"  # a key of ENCODINGS
    remix: bool = False  # one file with the mixer applied, instead of stems
    only: tuple[int, ...] = ()  # the ids of the sources to write; none means all

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> Self:
        return cls(str(row["encoding"]), bool(row["remix"]), tuple(map(int, row["only"])))
