"""The contract between a separation method and the rest of the program."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Generic, TypeVar

import numpy as np

from workbench.core.arrays import Array
from workbench.core.signal import Signal
from workbench.core.steps import Steps, relay
from workbench.methods.hints import Hint
from workbench.methods.parameters import Parameters
from workbench.methods.pictures import Pictures
from workbench.methods.result import Result

P = TypeVar("P", bound=Parameters)
T = TypeVar("T")

REST = -1  # the owner of components that are in no source


class Takes(Enum):
    """The extra inputs that a method can use."""

    MARKS = "marks"
    PAINT = "paint"
    EXAMPLES = "examples"
    SOUNDS = "sounds"
    NOISE = "noise"  # examples and marks of the source named "noise"


@dataclass(frozen=True)
class Previous:
    """Where a run stood, for a refit. Components are given by their index in `result`."""

    result: Result
    owners: tuple[int, ...]
    locked: frozenset[int] = frozenset()  # keep their spectra and their source
    placed: frozenset[int] = frozenset()  # put in their source by hand
    extend: bool = False  # the signal is now the whole of which `result` saw a selection
    start: float = 0.0  # of that selection, in seconds


@dataclass(frozen=True)
class Job(Generic[P]):
    """Everything a fit depends on. Times in hints count from the start of `signal`."""

    signal: Signal
    parameters: P
    sources: Mapping[int, str] = field(default_factory=dict)  # id -> name, of those that exist
    hints: tuple[Hint, ...] = ()
    previous: Previous | None = None
    # Makes zeroed arrays for products that grow with the audio; the document's are on disk.
    allocate: Callable[[tuple[int, ...], Any], Array] = np.zeros


@dataclass(frozen=True)
class Progress:
    """One short step of a fit. `pictures` may be called later and from any thread."""

    fraction: float
    stage: str
    pictures: Callable[[], Pictures] | None = None
    picture_seconds: float = 0.05  # the least time between two pictures, unless it is paused
    preparing: bool = False  # a pause waits for the first picture, which is soon to come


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
    """`solve` imports the core when called: listing methods must load neither numba nor scipy."""

    name: str  # on the command line and in session files
    job: str  # what it is for, in plain words
    algorithm: str
    summary: str
    parameters: type[P]
    solve: Callable[[Job[P]], Solving]
    sources: tuple[str, ...] = ()  # fixed names, with ids from 0; otherwise they are numbered
    takes: frozenset[Takes] = frozenset()
    muted: tuple[str, ...] = ()  # of the fixed sources, those that start muted


def staged(steps: Steps[T], stage: str, low: float, high: float) -> Generator[Progress, None, T]:
    """Report a job of the core as the named part of a fit that runs from `low` to `high`."""
    return relay(steps, lambda done: Progress(low + (high - low) * done, stage))
