"""How a method asks for an outside command to be run. The document runs it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from workbench.core.signal import Signal
from workbench.core.steps import Steps


@dataclass(frozen=True)
class Call:
    command: str  # its name in the user's settings
    signal: Signal
    arguments: tuple[str, ...] = ()  # these follow the command's own
    # What the command needs of its input. The stems are converted back.
    rate: int | None = None
    peak: float | None = None  # the input is scaled to stay under this
    in_pairs: bool = False  # it takes two channels at most, so it is run for each pair


@dataclass(frozen=True)
class Reply:
    stems: Mapping[str, Signal]  # by name, with the rate, channels and length of the input
    notices: tuple[str, ...] = ()


RunCommand = Callable[[Call], Steps[Reply]]
