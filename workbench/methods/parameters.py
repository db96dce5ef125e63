"""A method's settings, from which come its form, its flags, its checks and its reference page."""

import dataclasses
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

from workbench.core.errors import WorkbenchError


@dataclass(frozen=True)
class Field:
    """One setting. Its type is that of its default: bool, int, float or str."""

    name: str
    default: Any
    label: str
    help: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    choices: Mapping[Any, str] | None = None  # value -> the words for it
    basic: bool = False  # always shown, rather than under Advanced
    instant: bool = False  # it acts without a new fit, so its control stands beside the result
    is_folder: bool = False  # its text is a folder's path
    retired: bool = False  # it has no effect, and is accepted only so that older work still runs

    @property
    def is_text(self) -> bool:
        return isinstance(self.default, str) and self.choices is None

    def checked(self, value: Any) -> Any:
        """The value as the field's own type, or an error that says what is allowed."""
        kind = type(self.default)
        if self.choices is not None:
            if value in list(self.choices):
                return kind(value)
            wanted = "one of " + ", ".join(str(choice) for choice in self.choices)
        elif self.is_text:
            text = os.fspath(value) if isinstance(value, os.PathLike) else value
            if isinstance(text, str) and "\0" not in text:
                return text.strip()
            wanted = "text"
        elif kind is bool:
            if isinstance(value, bool):
                return value
            wanted = "on or off"
        else:
            number = isinstance(value, Real) and not isinstance(value, bool)
            if number and self.low <= value <= self.high and kind(value) == value:
                return kind(value)
            what = "a whole number" if kind is int else "a number"
            wanted = f"{what} from {self.low:.10g} to {self.high:.10g} {self.unit}".rstrip()
        raise WorkbenchError(f"{self.label} must be {wanted}, not {value!r}.")

    def words(self, value: Any) -> str:
        """The value as people read it."""
        if self.choices is not None:
            return self.choices[value]
        if self.is_text:
            return value or "none"
        if isinstance(value, bool):
            return "on" if value else "off"
        return f"{value:.10g} {self.unit}".rstrip()


def parameter(default: Any, label: str, help: str, **details: Any) -> Any:
    """Declare a field of a `Parameters` dataclass. `details` are those of `Field`."""
    return dataclasses.field(default=default, metadata={"label": label, "help": help, **details})


@dataclass(frozen=True)
class Parameters:
    """Base of each method's frozen dataclass. An instance is always valid."""

    def __post_init__(self) -> None:
        for field in self.fields():
            object.__setattr__(self, field.name, field.checked(getattr(self, field.name)))

    @classmethod
    def fields(cls) -> list[Field]:
        return [field for field in cls.accepted_fields() if not field.retired]

    @classmethod
    def accepted_fields(cls) -> list[Field]:
        return [Field(f.name, f.default, **f.metadata) for f in dataclasses.fields(cls)]

    def values(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def with_instant_settings_of(self, other: "Parameters") -> Self:
        """These, but for the settings that act without a new fit."""
        own = (field.name for field in self.fields() if field.instant and type(other) is type(self))
        changes = {name: getattr(other, name) for name in own}
        return dataclasses.replace(self, **changes) if changes else self

    def works_unmarked(self) -> bool:
        """Whether the method does anything where there are no marks."""
        return True

    def brief(self) -> str:
        """A few words on these settings, for the step's title."""
        return ""

    def stem_count(self) -> int:
        """The fewest stems that a fit without hints gives."""
        return 2

    def require_memory_for(self, seconds: float) -> None:
        """Refuse audio so long that the fit would run out of memory."""
