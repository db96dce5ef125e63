"""All that the program knows of a plug-in but its code. Sessions store this."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, make_dataclass
from typing import Any, Self

from workbench.core.checks import require_choice
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_COMPONENTS
from workbench.methods.factorization.family import FactorizingParameters
from workbench.methods.method import Family, Job, Method, Progress, Takes
from workbench.methods.parameters import Field, Parameters, parameter

STEMS, MASKS, FACTORS = "stems", "masks", "factors"  # what the function returns
# The settings that the program adds to the function's own.
ADDED_SETTINGS = {
    STEMS: (),
    MASKS: ("window", "overlap"),
    FACTORS: ("sources", "window", "overlap"),
}
# The flags of `workbench run` and the keywords of `Session.add`.
RESERVED_NAMES = frozenset({
    "as_channels", "channels", "dither", "examples", "format", "help", "hints", "jobs", "loudness",
    "method", "name", "noise", "on", "only", "out", "overwrite", "rate", "recursive", "references",
    "remix", "samples", "sounds", "span", "stems", "track", "without",
})  # fmt: skip


@dataclass(frozen=True)
class Declaration:
    """An instance is always valid."""

    name: str
    returns: str
    title: str
    summary: str
    sources: tuple[str, ...]  # none for factors, whose components are grouped
    settings: tuple[Field, ...]  # the function's own
    window: float = FactorizingParameters.window
    power: int = 1  # to which the spectrogram's magnitudes are raised

    def __post_init__(self) -> None:
        require_choice("What a plug-in returns", self.returns, list(ADDED_SETTINGS))
        if self.power not in (1, 2):
            raise WorkbenchError(f"power must be 1 or 2, not {self.power!r}.")
        fewest = {STEMS: 1, MASKS: 2, FACTORS: 0}[self.returns]
        names = {each.casefold() for each in self.sources if each.strip() and each.isprintable()}
        if not fewest <= len(names) == len(self.sources) <= MAX_COMPONENTS * bool(fewest):
            raise WorkbenchError(
                f"Its {self.returns} need {fewest} to {MAX_COMPONENTS} different names, not "
                f"{list(self.sources)}."
            )
        for name in (setting.name for setting in self.settings):
            is_taken = name in (*RESERVED_NAMES, *ADDED_SETTINGS[self.returns], *dir(Parameters))
            if is_taken or name.startswith("_"):
                raise WorkbenchError(f"The program uses the name {name!r}. Rename that setting.")
        self._parameters()()  # which checks the defaults

    @property
    def source_titles(self) -> tuple[str, ...]:
        return tuple(name[0].upper() + name[1:] for name in self.sources)

    def as_json(self) -> dict[str, Any]:
        settings = [
            vars(each) | {"choices": each.choices and list(each.choices.items())}
            for each in self.settings
        ]
        return asdict(self) | {"settings": settings}

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> Self:
        """Damage raises LookupError, TypeError, ValueError or WorkbenchError."""
        return cls(
            **{key: str(row[key]) for key in ("name", "returns", "title", "summary")},
            sources=tuple(map(str, row["sources"])),
            settings=tuple(map(_field_from, row["settings"])),
            window=float(row["window"]),
            power=row["power"],
        )

    def method(self, solver: Callable[[Job[Any]], Iterable[Progress]]) -> Method[Any]:
        return Method(
            name=self.name,
            family=Family.FACTORIZATION if self.returns == FACTORS else Family.STEMS,
            job=self.title,
            algorithm=self.name,
            summary=self.summary,
            parameters=self._parameters(),
            solver=solver,
            sources=self.source_titles,
            takes=frozenset({Takes.MARKS, Takes.PAINT} if self.returns == MASKS else ()),
            refits_afresh=self.returns == FACTORS,
            plug_in=self,
        )

    def _parameters(self) -> type[Parameters]:
        shared = {field.name: vars(field) for field in FactorizingParameters.fields()}
        shared["window"] |= {"default": self.window}
        fields = [*map(vars, self.settings), *map(shared.__getitem__, ADDED_SETTINGS[self.returns])]
        declared = [
            (each["name"], Any, parameter(**{k: v for k, v in each.items() if k != "name"}))
            for each in fields
        ]

        def stem_count(own: Any) -> int:
            return len(self.sources) or own.sources or 2

        return make_dataclass(
            "PlugInParameters",
            declared,
            bases=(Parameters,),
            namespace={"stem_count": stem_count},
            frozen=True,
        )


def _field_from(row: Mapping[str, Any]) -> Field:
    if not isinstance(row["default"], bool | int | float | str):
        raise TypeError("a setting is neither a number nor text")
    return Field(
        name=str(row["name"]),
        default=row["default"],
        label=str(row["label"]),
        help=str(row["help"]),
        unit=str(row["unit"]),
        low=float(row["low"]),
        high=float(row["high"]),
        choices=row["choices"] and {value: str(words) for value, words in row["choices"]},
        basic=bool(row["basic"]),
    )
