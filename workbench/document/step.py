"""The steps of a version. Each takes one source and sends parts of it to others."""

from dataclasses import dataclass, field
from typing import Any

from workbench.core.formatting import clock_text, frequency_text
from workbench.document.fit import Basis, Fit
from workbench.document.moved_part import FrequencyRange
from workbench.document.recording import new_id
from workbench.document.stem import Audio, Span
from workbench.methods.hints import Hint, Mark, Paint, hints_of
from workbench.methods.method import Method
from workbench.methods.parameters import Parameters
from workbench.methods.result import Result, Shaping


@dataclass(frozen=True, kw_only=True)
class BaseStep:
    """Immutable: an edit makes another with the same id, and so does copying its version."""

    id: int = field(default_factory=new_id)
    source: int  # the id of the source that it takes
    span: Span | None = None  # None is the whole recording
    channels: tuple[int, ...] = ()  # from 0; none means all
    bypassed: bool = False


@dataclass(frozen=True, kw_only=True)
class Step(BaseStep):
    """A method divides the source into components, each of which goes to a source.

    Components are indices of the fit's result. A cleaning method's hints refer to its two
    components, kept and removed. Any other method's refer to the version's sources.
    """

    method: Method[Any]
    parameters: Parameters
    hints: tuple[Hint, ...] = ()  # in the recording's time
    fit: Fit | None = None  # the latest, which may be out of date
    owners: tuple[int, ...] = ()  # the id of each component's source
    numbers: tuple[int, ...] = ()  # each component's lasting number, which users see
    locked: frozenset[int] = frozenset()  # components that keep their spectrum and source
    placed: frozenset[int] = frozenset()  # components that were put in their source by hand
    sharpness: float = 1.0
    smoothing: float = 0.0

    @property
    def title(self) -> str:
        """A cleaning step is called by its job, and any other by its algorithm."""
        if self.method.family.cleans and not self.method.for_teaching:
            return self.method.job
        return ", ".join(filter(None, (self.method.algorithm, self.parameters.brief())))

    @property
    def result(self) -> Result | None:
        return self.fit.result if self.fit else None

    def members(self, source_id: int) -> list[int]:
        """The components that it sends to a source, by rising number."""
        components = [index for index, owner in enumerate(self.owners) if owner == source_id]
        return sorted(components, key=self.numbers.__getitem__) if self.fit else []

    def basis(self, audio: Audio) -> Basis:
        """What it should be fitted with, if this is its input."""
        span = self.span or (0, audio.frames)
        return Basis(
            self.method, self.parameters, self.source, audio, span, self.channels, self.hints
        )

    def shaping(self, owners: tuple[int, ...]) -> Shaping:
        """All that changes the sound of its fit without a refit."""
        assert self.fit
        basis = self.fit.basis
        hints = [hint.shifted(-basis.start_seconds) for hint in self.hints]
        paint, marks = tuple(hints_of(hints, Paint)), tuple(hints_of(hints, Mark))
        if self.method.family.cleans:  # its hints act through a fit
            owners, paint, marks = (0, 1), (), ()
        parameters = basis.parameters.with_instant_settings_of(self.parameters)
        return Shaping(owners, paint, self.sharpness, self.smoothing, marks, parameters)


@dataclass(frozen=True, kw_only=True)
class Move(BaseStep):
    """Sends a span or a box of the source to another, or there only some of its components."""

    destination: int
    band: FrequencyRange | None = None
    of_step: int | None = None  # the id of the step whose components are moved,
    numbers: tuple[int, ...] = ()  # and their numbers

    def title(self, rate: int) -> str:
        what = f"Move {', '.join(map(str, self.numbers))}" if self.numbers else "Move"
        band = " to ".join(map(frequency_text, self.band or ()))
        span = " to ".join(clock_text(end / rate, 1) for end in self.span or ())
        return ", ".join(filter(None, (what, span, band)))
