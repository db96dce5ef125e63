"""An experiment is a frozen set of controls that computes boards of figures."""

import dataclasses
from collections import OrderedDict
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, ParamSpec, Self, TypeVar

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.core.steps import relay
from workbench.lessons.figures import Layout, Sound
from workbench.methods.hints import Hint
from workbench.methods.method import Outcome
from workbench.methods.parameters import Field, Parameters, parameter

T = TypeVar("T")
Arguments = ParamSpec("Arguments")

_REMEMBERED = 6


@dataclass(frozen=True, eq=False)
class Handout:
    """What "Open in Separate" takes along: audio, as parts that are mixed, and runs to make."""

    name: str
    rate: int
    parts: Mapping[str, Floats]
    runs: Sequence[tuple[str, Mapping[str, Any]]]  # a method's name, and its settings
    hints: tuple[Hint, ...] = ()
    # If given, each run's fit as it is on show. Its sources' ids are their places in the palette.
    fitted: Sequence[Callable[[Signal], Outcome]] = ()


@dataclass(frozen=True, eq=False)
class Board:
    """All that an experiment shows at one moment."""

    layout: Layout
    finding: str = ""  # in words, from this very computation
    results: Mapping[str, Any] = field(default_factory=dict)  # the same as numbers
    sounds: Sequence[Sound] = ()
    handout: Handout | None = None
    problem: bool = False  # the finding says what is wrong with the set-up


@dataclass(frozen=True)
class Touch:
    """The pointer has moved from `start` to `end`, in a figure's own units."""

    tool: str
    start: tuple[float, float]
    end: tuple[float, float]
    held: tuple[str, int] | None = None  # the handle that is being dragged, and which of them


Boards = Iterator[Board | None]  # None only lets the caller interrupt


@dataclass(frozen=True)
class Experiment(Parameters):
    """Fields that are not controls hold material, such as a scene or the user's recording."""

    plays: ClassVar[str] = ""  # the control that can run by itself, like a film
    tools: ClassVar[Mapping[str, tuple[str, str]]] = {}  # by name: an icon and a line of help

    @classmethod
    def fields(cls) -> list[Field]:
        return [
            Field(f.name, f.default, **f.metadata) for f in dataclasses.fields(cls) if f.metadata
        ]

    def values(self) -> dict[str, Any]:
        return {control.name: getattr(self, control.name) for control in self.fields()}

    def material(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in dataclasses.fields(self) if not f.metadata}

    def given(self, material: Mapping[str, Any]) -> Self:
        """With as much of the material as it has a use for."""
        return replace(self, **{name: material[name] for name in self.material().keys() & material})

    def boards(self) -> Boards:
        """Yields often. Each board replaces the one before, and the last is the result."""
        raise NotImplementedError

    def touched(self, touch: Touch) -> Self:
        return self

    def result(self) -> Board:
        *_, board = filter(None, self.boards())
        return board


def slider(default: float, label: str, help: str, stops: Iterable[float], unit: str = "") -> Any:
    """A control that moves between `stops`."""
    words = {x: f"{x:g} {unit}".strip().replace("inf", "∞") for x in stops}
    return parameter(default, label, help, choices=words, unit=unit)


def seed_slider(default: int = 0) -> Any:
    return slider(default, "Seed", "Another seed draws other random numbers.", range(21))


def quietly(steps: Generator[Any, None, T]) -> Generator[None, None, T]:
    """For `yield from` a solver whose steps have nothing to show."""
    return relay(steps, lambda _: None)


def remembered(
    compute: Callable[Arguments, Iterator[T | None]],
) -> Callable[Arguments, Iterator[T | None]]:
    """Asked again with the same arguments, a generator gives its latest value and goes on from
    where it was left. So a control that does not touch a sweep does not restart it."""
    memory: OrderedDict[Hashable, tuple[Iterator[T | None], T | None]] = OrderedDict()

    def resume(*arguments: Arguments.args, **named: Arguments.kwargs) -> Iterator[T | None]:
        key = arguments, tuple(named.items())
        steps, latest = memory.pop(key) if key in memory else (compute(*arguments, **named), None)
        try:
            yield latest
            for value in steps:
                latest = latest if value is None else value
                yield value
        except GeneratorExit:
            pass
        # Not reached after an error, which must be raised again next time.
        memory[key] = steps, latest
        if len(memory) > _REMEMBERED:
            memory.popitem(last=False)

    return resume


def shown(steps: Iterator[T | None], show: Callable[[T], Board]) -> Boards:
    """A board for each value that a computation yields."""
    for value in steps:
        yield None if value is None else show(value)


def final(steps: Iterator[T | None]) -> Generator[None, None, T]:
    """For `yield from` a computation of which only the last value matters."""
    last = None
    for value in steps:
        last = last if value is None else value
        yield None
    assert last is not None
    return last
