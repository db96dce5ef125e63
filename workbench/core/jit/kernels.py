"""The decorators that compile loops with numba. Kernels are cached on disk and release the GIL."""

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
    """Replaces numba's disk cache, for one kernel.

    numba's own cache only notices changes to the kernel's file, raises if its files are damaged or
    cannot be written, and can only be moved for the whole process.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        stored = compiling.storage().read(self._key(signature, context.codegen()))
        return compiler.CompileResult._rebuild(context, *pickle.loads(stored)) if stored else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Such addresses are valid only in this process.
        if not compiled.library.has_dynamic_globals:
            key = self._key(signature, compiled.codegen)
            compiling.storage().write(key, serialize.dumps(compiled._reduce()))

    def _key(self, signature: Any, codegen: Any) -> str:
        return repr((self._name, signature, codegen.magic_tuple(), _VERSIONS))


def _compiler(**options: Any) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        # The storage notices changes to the core's sources only, so other code and closures are not
        # cached.
        if function.__module__.startswith("workbench.core.") and not function.__closure__:
            dispatcher._cache = _Cache(f"{function.__module__}.{function.__qualname__}")
        return dispatcher

    return decorate


kernel = _compiler(fastmath=True)
exact_kernel = _compiler()  # without fastmath: it keeps the order of sums, NaN and infinity
# A kernel that is inlined into its callers. A separate one rounds differently when newly compiled
# and when loaded from the cache, and an online method amplifies that difference.
embedded_kernel = _compiler(fastmath=True, forceinline=True)
inlined = numba.njit(inline="always")


class _Counter(event.Listener):
    def on_start(self, _: object) -> None:
        compiling.under_way += 1

    def on_end(self, _: object) -> None:
        compiling.under_way -= 1


event.register("numba:compile", _Counter())
