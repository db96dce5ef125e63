"""How loops are compiled: cached on disk, and free of the interpreter's lock."""

import pickle
import sys
from collections.abc import Callable
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, event, serialize

from workbench.core.jit import compiling

_VERSIONS = sys.version, numba.__version__, llvmlite.__version__, np.__version__


class _Cache(caching.NullCache):
    """Takes the place of numba's cache, for one kernel.

    numba's own notices changes to the kernel's file only, raises if its files are damaged or
    cannot be written, and can be moved only for all of its users in the process.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        stored = compiling.storage().read(self._key(signature, context.codegen()))
        return compiler.CompileResult._rebuild(context, *pickle.loads(stored)) if stored else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses that hold in this process only
            key = self._key(signature, compiled.codegen)
            compiling.storage().write(key, serialize.dumps(compiled._reduce()))

    def _key(self, signature: Any, codegen: Any) -> str:
        return repr((self._name, signature, codegen.magic_tuple(), _VERSIONS))


def _compiler(**options: Any) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        # The storage watches the core's sources, which tell nothing of other code or of closures.
        if function.__module__.startswith("workbench.core.") and not function.__closure__:
            dispatcher._cache = _Cache(f"{function.__module__}.{function.__qualname__}")
        return dispatcher

    return decorate


kernel = _compiler(fastmath=True)
exact_kernel = _compiler()  # keeps the order of its sums, and handles NaN and infinity
# Compiled into each kernel that calls it. Left apart, it rounds one way when newly compiled and
# another when loaded, and a method that feeds on its own results lets that difference grow.
embedded_kernel = _compiler(fastmath=True, forceinline=True)
inlined = numba.njit(inline="always")


class _Counter(event.Listener):
    def on_start(self, _: object) -> None:
        compiling.under_way += 1

    def on_end(self, _: object) -> None:
        compiling.under_way -= 1


event.register("numba:compile", _Counter())
