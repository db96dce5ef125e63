"""Long jobs are generators, which gives progress, pause, single step and cancel for free."""

from collections.abc import Callable, Generator
from typing import Any, TypeVar

T = TypeVar("T")
Yielded = TypeVar("Yielded")
Relayed = TypeVar("Relayed")

# A job that yields the fraction done after each short step, and returns its result.
Steps = Generator[float, None, T]


def finish(steps: Generator[Any, None, T]) -> T:
    """Run a job to its end and return its result."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def relay(
    steps: Generator[Yielded, None, T], convert: Callable[[Yielded], Relayed]
) -> Generator[Relayed, None, T]:
    """Like `yield from`, with each yielded value converted."""
    try:
        while True:
            yield convert(next(steps))
    except StopIteration as end:
        return end.value
    finally:
        steps.close()


def portion(steps: Steps[T], low: float, high: float) -> Steps[T]:
    """Run a job as part of a larger one: its progress is reported from `low` to `high`."""
    return relay(steps, lambda done: low + (high - low) * done)
