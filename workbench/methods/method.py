"""The contract between a separation method and the rest of the program."""

from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from workbench.core.arrays import Allocate
from workbench.core.signal import Signal
from workbench.core.steps import Steps, relay
from workbench.methods.external.calls import RunCommand
from workbench.methods.hints import Hint
from workbench.methods.parameters import Parameters
from workbench.methods.pictures import Pictures
from workbench.methods.result import Result

if TYPE_CHECKING:
    from workbench.methods.plug_ins.declaration import Declaration

P = TypeVar("P", bound=Parameters)
P_co = TypeVar("P_co", bound=Parameters, covariant=True)
T = TypeVar("T")

REST = -1  # the owner of components that stay in the source that they came from


class Family(Enum):
    """What kind of job a method does. Other code reads this, and never infers it from names."""

    FACTORIZATION = "factorization"  # many components, which are grouped into sources
    UNMIXING = "unmixing"  # one component for each source that the channels hold
    STEMS = "stems"  # one component for each of the method's named sources
    DENOISING = "denoising"
    REPAIR = "repair"
    SUBTRACTION = "subtraction"  # of a sound that it models, such as hum

    @property
    def cleans(self) -> bool:
        """Whether it has two components: first what is kept, then what is removed."""
        return self in (Family.DENOISING, Family.REPAIR, Family.SUBTRACTION)


class Takes(Enum):
    """The extra inputs that a method can use."""

    MARKS = "marks"
    PAINT = "paint"
    EXAMPLES = "examples"
    SOUNDS = "sounds"
    NOISE = "noise"  # examples and marks of the source named "noise"
    STEMS = "stems"  # examples that are the sources themselves
    REFERENCES = "references"  # tracks that have bled into the audio


@dataclass(frozen=True)
class Previous:
    """The state of a step before a refit. Components are given by their index in `result`."""

    result: Result
    owners: tuple[int, ...]
    locked: frozenset[int] = frozenset()  # keep their spectra and their source
    placed: frozenset[int] = frozenset()  # put in their source by hand
    # The audio has changed, or is longer, since `result`: keep what was learned, and apply it anew.
    extend: bool = False
    start: float = 0.0  # where the audio of `result` starts in the new, in seconds
    hints: tuple[Hint, ...] = ()  # that `result` was fitted with


@dataclass(frozen=True)
class Job(Generic[P_co]):
    """Everything a fit depends on. Times in hints count from the start of `signal`."""

    signal: Signal
    parameters: P_co
    sources: Mapping[int, str] = field(default_factory=dict)  # id -> name, of those that exist
    hints: tuple[Hint, ...] = ()
    previous: Previous | None = None
    # Allocates zeroed arrays for results that grow with the audio. The document's version puts
    # large ones on disk.
    allocate: Allocate = np.zeros
    run_command: RunCommand | None = None  # for outside separators, as methods start no processes
    # For a first fit by a method with sources of its own: the id that hints use for each of them.
    owners: tuple[int, ...] = ()

    def owners_of(self, components: int) -> tuple[int, ...]:
        """Where the components of a method with sources of its own go."""
        return self.previous.owners if self.previous else self.owners or tuple(range(components))


@dataclass(frozen=True)
class Progress:
    """The report after one short step of a fit. `pictures` may be called later, from any thread."""

    fraction: float
    stage: str
    pictures: Callable[[], Pictures] | None = None
    picture_seconds: float = 0.05  # the least time between two pictures, unless it is paused
    preparing: bool = False  # if so, a pause is put off until the first picture, which comes soon


@dataclass(frozen=True)
class Outcome:
    """A fit's result, and for each component a source id or REST.

    Ids that the job does not have become new sources, in rising order. After a refit the
    earlier components keep their indices, and new ones follow them.
    """

    result: Result
    owners: tuple[int, ...]
    notices: tuple[str, ...] = ()  # what the user should know, such as "nothing found"
    names: Mapping[int, str] = field(default_factory=dict)  # for new sources; else numbered


Solving = Generator[Progress, None, Outcome]


@dataclass(frozen=True)
class Method(Generic[P]):
    """All that is declared about a method. Its module must load neither numba nor scipy."""

    name: str  # on the command line and in session files
    family: Family
    job: str  # what it is for, in plain words
    algorithm: str
    summary: str
    parameters: type[P]
    solver: Callable[[Job[P]], Iterable[Progress]] | str  # or "module:name", loaded on first use
    sources: tuple[str, ...] = ()  # fixed names, with ids from 0; otherwise they are numbered
    further_sources: str = ""  # a regular expression for the other names that a fit may give
    takes: frozenset[Takes] = frozenset()
    exemplified: int = 0  # of a cleaning method: the component that examples and sounds are of
    damage: str = ""  # what a repair calls each thing that it finds, such as "click"
    for_teaching: bool = False  # it is offered to show how it works, not for its results
    folds_pictures: bool = False  # the window starts with its pictures folded away
    editable: bool = False  # whether its components can be locked, split and merged
    is_outside: bool = False  # it runs another program, so it is fitted only when the user asks
    refits_afresh: bool = False  # a refit cannot start from its last result
    plug_in: "Declaration | None" = field(default=None, compare=False)

    def solve(self, job: Job[P]) -> Solving:
        """Run the fit. `solver` is a generator function, or a class whose `__iter__` is one."""
        solver: Any = resolve_name(self.solver) if isinstance(self.solver, str) else self.solver
        return (yield from solver(job))


def staged(steps: Steps[T], stage: str, low: float, high: float) -> Generator[Progress, None, T]:
    """Run a core job as the named stage of a fit, whose progress goes from `low` to `high`."""
    return relay(steps, lambda done: Progress(low + (high - low) * done, stage))
