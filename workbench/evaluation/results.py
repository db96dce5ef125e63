"""The results of an evaluation, and the file that holds them."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from workbench.core.errors import explained
from workbench.document.io.files import replacing
from workbench.listening.formats import (
    EVALUATION_FILE,
    EVALUATION_FORMAT,
    EVALUATION_VERSION,
    MIXTURE,
)
from workbench.listening.output_folders import evaluation_content

IDEAL_MASK = "ideal mask"
BASELINES = MIXTURE, IDEAL_MASK
FIGURES = {"sdr": "SDR", "sir": "SIR", "sar": "SAR", "si_sdr": "SI-SDR", "stoi": "STOI"}
NOT_RUN = "It has not been run yet."
_MOST_SOURCES = 24


@dataclass(frozen=True)
class ScoreRow:
    """One method's estimate of one source of one item."""

    item: str
    method: str
    source: str
    figures: Mapping[str, float] = field(default_factory=dict)
    seconds: float | None = None  # that the method took over the item
    missing: str = ""  # why there are no figures
    stems: str = ""  # those that were paired with the source
    channels: int = 0
    file: str = ""  # of the estimate, under the output folder

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> Self:
        texts = {key: str(row[key]) for key in ("item", "method", "source", "missing", "stems")}
        return cls(
            **texts,
            figures={key: float(row["figures"][key]) for key in FIGURES if key in row["figures"]},
            seconds=None if row["seconds"] is None else float(row["seconds"]),
            channels=int(row["channels"]),
            file=str(row["file"]),
        )


@dataclass(frozen=True)
class Results:
    folder: str  # of the data set
    given: tuple[str, ...]  # the methods and recipes as they were asked for
    rows: tuple[ScoreRow, ...]
    references: tuple[ScoreRow, ...] = ()  # the true sources' copies, without figures
    notices: tuple[str, ...] = ()  # on damaged files, and from the methods

    @cached_property
    def items(self) -> list[str]:
        return list(dict.fromkeys(row.item for row in self.rows))

    @cached_property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(row.method for row in self.rows))

    @cached_property
    def sources(self) -> list[str]:
        return sorted({row.source for row in self.rows if row.source})

    @property
    def itemised(self) -> list[str]:
        """The sources that get means of their own: none, if each item names its own."""
        return self.sources if len(self.sources) <= _MOST_SOURCES else []

    @cached_property
    def figures(self) -> list[str]:
        """Those that any row has."""
        return [figure for figure in FIGURES if any(figure in row.figures for row in self.rows)]

    def as_rows(self) -> list[dict[str, Any]]:
        """The public form: `stoi` only if some row has it, and `missing` only where one is."""
        figures = [figure for figure in FIGURES if figure != "stoi" or figure in self.figures]
        return [
            {"item": row.item, "method": row.method, "source": row.source}
            | {figure: row.figures.get(figure) for figure in figures}
            | {"seconds": row.seconds}
            | ({"missing": row.missing} if row.missing else {})
            for row in self.rows
        ]

    def save(self, out: Path) -> None:
        content = {"format": EVALUATION_FORMAT, "version": EVALUATION_VERSION, **asdict(self)}
        with explained(f"Cannot write to {out}"), replacing(out / EVALUATION_FILE) as file:
            file.write(json.dumps(content).encode())

    @classmethod
    def load(cls, out: Path) -> Self:
        with evaluation_content(out) as content:
            return cls(
                str(content["folder"]),
                tuple(map(str, content["given"])),
                tuple(map(ScoreRow.from_json, content["rows"])),
                tuple(map(ScoreRow.from_json, content["references"])),
                tuple(map(str, content["notices"])),
            )
