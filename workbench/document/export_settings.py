"""What an export writes. A session remembers the last, and a recipe replays it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

from workbench.audio.encodings import FORMATS, VIDEO
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_RATE, MIN_RATE
from workbench.document.io.export_names import check_pattern, stem_names
from workbench.document.source import Source
from workbench.document.source_names import KEPT, REMOVED, REST, name_key
from workbench.document.version import Version
from workbench.methods.method import Method

QUIETEST_LUFS, LOUDEST_LUFS = -60, 0
SourceChoice = int | str  # a source's id or, until there is a version to look it up in, its name
_MADE_BY_FIT = re.compile(r"(source|other)(-\d+)?")


@dataclass(frozen=True)
class ExportSettings:
    """An instance is always valid. With no sound chosen it writes a stem of every source."""

    encoding: str = "wav"  # a key of FORMATS
    remix: bool = False  # one file with the mixer applied
    only: tuple[SourceChoice, ...] = ()  # a stem of each of these; in a video, their sum
    without: tuple[SourceChoice, ...] = ()  # one file with the sum of all the others
    pattern: str = ""  # of the files' paths, from {name} and {source}; empty is the usual layout
    rate: int | None = None  # None keeps the recording's
    loudness: float | None = None  # in LUFS; None keeps the level
    dither: bool = True  # where the format has 16 bits
    shown_names: bool = False  # numbered sources are called as in the window, not source-1

    def __post_init__(self) -> None:
        if self.encoding not in FORMATS:
            raise WorkbenchError(
                f"There is no format {self.encoding!r}. There are: {', '.join(FORMATS)}."
            )
        if self.remix and (self.only or self.without):
            raise WorkbenchError(
                "The remix has all the sources as the mixer is set, so it goes with neither "
                "--only nor --without."
            )
        if self.is_video and self.only and self.without:
            raise WorkbenchError("A video gets one sound. Give --only or --without, not both.")
        if self.pattern:
            check_pattern(self.pattern)
        self._check("rate", Integral, int, MIN_RATE, MAX_RATE, "Hz")
        self._check("loudness", Real, float, QUIETEST_LUFS, LOUDEST_LUFS, "LUFS")

    def _check(self, name: str, kind: type, plain: type, low: int, high: int, unit: str) -> None:
        if (value := getattr(self, name)) is not None:
            if not (isinstance(value, kind) and low <= plain(value) <= high):
                raise WorkbenchError(
                    f"The {name} must be from {low} to {high} {unit}, not {value!r}."
                )
            object.__setattr__(self, name, plain(value))

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> Self:
        choices = {key: tuple(map(int, row.get(key, ()))) for key in ("only", "without")}
        return cls(**{**row, **choices})

    @property
    def is_video(self) -> bool:
        return self.encoding == VIDEO

    @property
    def writes_remix(self) -> bool:
        return self.remix or (self.is_video and not (self.only or self.without))

    @property
    def writes_all_stems(self) -> bool:
        return not (self.writes_remix or self.only or self.without)

    def sound_names(
        self, every: Sequence[str], only: Sequence[str], without: Sequence[str]
    ) -> list[str]:
        """What {source} stands for in each file, given the names of all and the chosen sources."""
        if self.writes_remix:
            return ["remix"]
        if self.is_video and only:
            return ["+".join(only)]
        if self.without:
            return [*only, "without-" + "+".join(without)]
        return list(only or every)

    def resolved(self, version: Version) -> Self:
        """With ids in place of names. Ids hold when sources are renamed, and in a recipe."""
        files = dict(zip(stem_names(version.tracks), version.tracks, strict=True))

        def ids(choices: Iterable[SourceChoice]) -> tuple[int, ...]:
            found: Iterable[int | Source] = (
                each if isinstance(each, int) else files.get(each) or version.source_called(each)
                for each in choices
            )
            return tuple(dict.fromkeys(s if isinstance(s, int) else s.id for s in found))

        return replace(self, only=ids(self.only), without=ids(self.without))

    def require_among(
        self, names: Sequence[str], method: Method[Any], aliases: Iterable[str] = ()
    ) -> None:
        """Before a fit, refuse a chosen source that is not in `names` and `method` cannot make."""
        own = (*method.sources, REST, *(KEPT, REMOVED) * method.family.cleans)
        keys = {name_key(name) for name in (*names, *aliases, *own)}
        for choice in (each for each in (*self.only, *self.without) if isinstance(each, str)):
            is_numbered = not method.sources and _MADE_BY_FIT.fullmatch(name_key(choice))
            is_further = re.fullmatch(method.further_sources, name_key(choice))
            if not (is_numbered or is_further or name_key(choice) in keys):
                raise WorkbenchError(
                    f"There will be no source {choice!r}. Their names are {', '.join(names)}."
                )
