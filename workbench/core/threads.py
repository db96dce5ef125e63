"""One shared thread pool, with BLAS held to one thread so that results never depend on it."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import OpenBLASController, ThreadpoolController

Argument = TypeVar("Argument")
Product = TypeVar("Product")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
THREADS = min(_CORES or 1, 8)

_pool = ThreadPoolExecutor(max(THREADS - 1, 1), thread_name_prefix="workbench")
_blas_lock = threading.Lock()
_blas_users = 0
_callers_threads: list[int] = []


@cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (scipy has a BLAS of its own, found only once loaded)

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_blas_threads(counts: Sequence[int]) -> list[int]:
    """Set each BLAS library's number of threads, and return the previous numbers."""
    before = [library.get_num_threads() for library in _blas_libraries()]
    for library, count in zip(_blas_libraries(), counts, strict=True):
        library.set_num_threads(count)
    # threadpoolctl remembers which thread set the limit. Unless that is cleared, it ignores changes
    # from all other threads for as long as this one lives.
    OpenBLASController.clear_controlling_thread()
    return before


@contextmanager
def serial_blas() -> Iterator[None]:
    """Limit BLAS to one thread. The previous limit returns when the last such block ends."""
    global _blas_users, _callers_threads
    with _blas_lock:
        if _blas_users == 0:
            _callers_threads = _set_blas_threads([1] * len(_blas_libraries()))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _set_blas_threads(_callers_threads)


def parallel_map(
    function: Callable[[Argument], Product], items: Sequence[Argument]
) -> list[Product]:
    """`[function(item) for item in items]`, shared between the pool and the calling thread.

    The caller processes items too, and never waits for a pool thread that has not started. So calls
    can nest, and a short job is not held up by a long one that fills the pool.
    """
    products: list[Any] = [None] * len(items)
    indices = iter(range(len(items)))

    def work() -> None:
        for index in indices:
            products[index] = function(items[index])

    helpers = [_pool.submit(work) for _ in range(min(THREADS, len(items)) - 1)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return products


def parallel_stream(
    function: Callable[[Argument], Product], items: Sequence[Argument]
) -> Iterator[tuple[float, Argument, Product]]:
    """Map in parallel, and yield (fraction done, item, `function(item)`) in the items' order.

    The pool stays a few items ahead, so it keeps working while the caller handles each result.
    """
    ahead: deque[Future[Product]] = deque()
    try:
        for index, item in enumerate(items):
            for later in items[index + len(ahead) : index + 2 * THREADS]:
                ahead.append(_pool.submit(function, later))
            # Rather than wait, the caller processes the items that no pool thread has started.
            for offset in range(len(ahead)):
                if not ahead[0].done() and ahead[offset].cancel():
                    ahead[offset] = Future()
                    ahead[offset].set_result(function(items[index + offset]))
            yield (index + 1) / len(items), item, ahead.popleft().result()
    finally:
        for future in ahead:
            future.cancel()


def spans(start: int, stop: int, length: int) -> list[tuple[int, int]]:
    """Cut `start` to `stop` into consecutive spans of at most `length`."""
    return [(first, min(first + length, stop)) for first in range(start, stop, length)]
