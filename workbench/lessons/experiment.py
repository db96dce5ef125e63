"""The base class of the lessons' experiments, and what they compute.

An experiment is a frozen dataclass of controls. Its `outputs` is a generator, so that the window
can show partial results, and can abandon the computation when a control changes.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self, TypeVar

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.display.figure_layout import Layout
from workbench.display.figures import AudioClip
from workbench.lessons.own_sounds import OwnSound
from workbench.methods.hints import Hint
from workbench.methods.method import Outcome
from workbench.methods.parameters import Field, Parameters

T = TypeVar("T")
Handle = tuple[str, int]  # a draggable marker: the `handle` of its layer, and its index there


@dataclass(frozen=True, eq=False)
class SessionTemplate:
    """What "Open in Separate" adds to the session: a recording, and runs to make on it."""

    name: str
    rate: int
    parts: Mapping[str, Floats]  # the recording is their sum
    runs: Sequence[tuple[str, Mapping[str, Any]]]  # each a method's name and its settings
    hints: tuple[Hint, ...] = ()
    # If given, a function for each run that returns the lesson's own fit, so nothing is refitted.
    # The ids of that fit's sources are their indices in the palette.
    fitted: Sequence[Callable[[Signal], Outcome]] = ()


@dataclass(frozen=True, eq=False)
class LessonOutput:
    """Everything that an experiment shows at one moment."""

    layout: Layout
    finding: str = ""  # the sentence under the figures, which reports this computation
    results: Mapping[str, Any] = field(default_factory=dict)  # the numbers for results.json
    sounds: Sequence[AudioClip] = ()  # each gets a button
    template: SessionTemplate | None = None
    is_error: bool = False  # the finding says what is wrong with the set-up


@dataclass(frozen=True)
class Drag:
    """One move of the pressed pointer, in a figure's own units. For the press, start is end."""

    tool: str
    start: tuple[float, float]
    end: tuple[float, float]
    handle: Handle | None = None  # the marker that is being dragged


Outputs = Iterator[LessonOutput | None]  # None shows nothing new, but lets the caller interrupt


@dataclass(frozen=True)
class Experiment(Parameters):
    """One page of a lesson: its settings, and the computation that they control.

    Fields declared with the functions of `controls.py` are controls. Any others are inputs, such as
    a room or the user's recording, which the experiments of one lesson share.
    """

    animated_control: ClassVar[str] = ""  # the slider that the Play button runs through
    follows_playhead: ClassVar[bool] = False  # that slider is the time in its sounds
    tools: ClassVar[Mapping[str, tuple[str, str]]] = {}  # each pointer tool's icon and help
    # Each input that takes an `OwnSound`, and what that sound then stands for.
    takes: ClassVar[Mapping[str, str]] = {}
    seconds: ClassVar[float] = 0.0  # the most that it uses of such a sound

    @classmethod
    def fields(cls) -> list[Field]:
        return [
            Field(f.name, f.default, **f.metadata) for f in dataclasses.fields(cls) if f.metadata
        ]

    def unused_controls(self) -> set[str]:
        """The controls that do nothing as things are, such as a choice of synthetic sounds."""
        return set()

    def controls(self) -> list[Field]:
        return [each for each in self.fields() if each.name not in self.unused_controls()]

    def values(self) -> dict[str, Any]:
        return {control.name: getattr(self, control.name) for control in self.controls()}

    def used_seconds(self, role: str) -> float:
        return self.seconds

    def sounds_in_use(self) -> dict[str, str]:
        """For each of the user's sounds, what it stands for and which part of it is used."""
        sounds = {role: getattr(self, name) for name, role in self.takes.items()}
        return {role: s.about(self.used_seconds(role)) for role, s in sounds.items() if s}

    def inputs(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in dataclasses.fields(self) if not f.metadata}

    def with_inputs(self, inputs: Mapping[str, Any]) -> Self:
        """A copy with those of the inputs that this experiment has a field for."""
        return replace(self, **{name: inputs[name] for name in self.inputs().keys() & inputs})

    def outputs(self) -> Outputs:
        """Must yield often. Each output replaces the one before, and the last is the result."""
        raise NotImplementedError

    def dragged(self, drag: Drag) -> Self:
        """The experiment as it is after the user has dragged in one of its figures."""
        return self

    def result(self) -> LessonOutput:
        *_, output = filter(None, self.outputs())
        return output


@dataclass(frozen=True)
class OneSound(Experiment):
    """An experiment that takes a sound of the user's in place of its synthetic one."""

    recording: OwnSound | None = None
    takes: ClassVar[Mapping[str, str]] = {"recording": "sound"}


@dataclass(frozen=True)
class TwoSounds(OneSound):
    """An experiment that mixes two sounds, of which either or both may be the user's."""

    second: OwnSound | None = None
    takes: ClassVar[Mapping[str, str]] = {"recording": "first source", "second": "second source"}

    def common_seconds(self) -> float:
        """The length of two excerpts that are equally long."""
        return min([self.seconds, *(s.seconds for s in (self.recording, self.second) if s)])

    def used_seconds(self, role: str) -> float:
        return self.common_seconds()


def outputs_of(steps: Iterator[T | None], show: Callable[[T], LessonOutput]) -> Outputs:
    """Yields `show(value)` for each value of a computation, and passes each None on."""
    return (None if value is None else show(value) for value in steps)
