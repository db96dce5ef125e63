"""What a plug-in is written with. See docs/reference/plug-ins.md."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from workbench.methods.parameters import Field
from workbench.methods.plug_ins.declaration import FACTORS, MASKS, STEMS, Declaration
from workbench.methods.plug_ins.function import Function, declare

F = TypeVar("F", bound=Function)


def stems_method(*sources: str) -> Callable[[F], F]:
    """Declare a function from samples (frames, channels) to a stem for each of these sources.

    >>> @stems_method("mid", "side")
    ... def mid_side(samples):
    ...     mid = samples.mean(axis=1, keepdims=True)
    ...     return mid, samples - mid
    """
    return _declaring(STEMS, sources)


def masks_method(
    *sources: str, window: float = Declaration.window, power: int = 1
) -> Callable[[F], F]:
    """Declare a function from a spectrogram (bins, frames) to a mask for each of these sources.

    The spectrogram is the magnitude to the `power`, and `window` its default length in ms.
    """
    return _declaring(MASKS, sources, window=float(window), power=power)


def factors_method(
    function: Function | None = None, /, *, window: float = Declaration.window, power: int = 1
) -> Any:
    """Declare a function from a spectrogram (bins, frames) to W, H and, if it likes, the costs.

    `window` and `power` are as in `masks_method`.
    """
    decorate: Callable[[Function], Function] = _declaring(
        FACTORS, (), window=float(window), power=power
    )
    return decorate(function) if function else decorate


def setting(
    default: Any,
    help: str = "",
    *,
    low: float = -math.inf,
    high: float = math.inf,
    unit: str = "",
    choices: Sequence[Any] = (),
) -> Any:
    """A default for an argument, with the help, range, unit or choices of its field and flag."""
    words = {choice: str(choice) for choice in choices} or None
    return Field("", default, "", str(help), str(unit), float(low), float(high), words)


def _declaring(returns: str, sources: Sequence[str], **details: Any) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        declare(function, returns, sources, **details)
        return function

    if sources and callable(sources[0]):  # it was used without its brackets
        declare(sources[0], returns, sources)
    return decorate
