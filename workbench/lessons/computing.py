"""Helpers for the lessons' computations.

A computation is a generator. It yields a value when it has something new to show, and None after
each short step in between, so that its caller can interrupt it.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Generator, Hashable, Iterator
from typing import Any, ParamSpec, TypeVar

from workbench.core.steps import relay

T = TypeVar("T")
Arguments = ParamSpec("Arguments")

_CACHED_CALLS = 9  # for each resumable function
_lock = threading.RLock()  # a video of a lesson is computed beside the lesson itself


def resumable(
    compute: Callable[Arguments, Iterator[T | None]],
) -> Callable[Arguments, Generator[T | None, None, None]]:
    """Cache a generator function by its arguments, even if the caller stops early.

    A second call yields the latest value again, then continues where the first one stopped. So
    changing a control does not restart a computation that does not depend on it.
    """
    cache: OrderedDict[Hashable, tuple[Iterator[T | None], T | None]] = OrderedDict()

    def resume(
        *arguments: Arguments.args, **named: Arguments.kwargs
    ) -> Generator[T | None, None, None]:
        key = arguments, tuple(named.items())
        with _lock:
            known = cache.pop(key, None)
        steps, latest = known or (compute(*arguments, **named), None)
        try:
            yield latest
            for value in steps:
                latest = latest if value is None else value
                yield value
        except GeneratorExit:
            pass
        # An error skips this, so that the next call raises it again.
        with _lock:
            cache[key] = steps, latest
            if len(cache) > _CACHED_CALLS:
                cache.popitem(last=False)

    return resume


def without_output(steps: Generator[Any, None, T]) -> Generator[None, None, T]:
    """Run a solver under `yield from`: yields None for each of its steps and returns its result."""
    return relay(steps, lambda _: None)


def last_value(steps: Iterator[T | None]) -> Generator[None, None, T]:
    """Run a computation under `yield from`, and return the last value that is not None."""
    last = None
    for value in steps:
        last = last if value is None else value
        yield None
    assert last is not None
    return last
