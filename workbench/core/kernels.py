"""How loops are compiled: cached on disk, and free of the interpreter's lock.

numba notices only changes to a kernel's own file. After changing one that kernels of other files
call, delete their `__pycache__`.
"""

from numba import njit
from numba.core import event

from workbench.core import compiling

kernel = njit(nogil=True, cache=True, error_model="numpy", fastmath=True)
# Keeps the order of its sums, and handles NaN and infinity.
exact_kernel = njit(nogil=True, cache=True, error_model="numpy")
inlined = njit(inline="always")


class _Counter(event.Listener):
    def on_start(self, _: object) -> None:
        compiling.under_way += 1

    def on_end(self, _: object) -> None:
        compiling.under_way -= 1


event.register("numba:compile", _Counter())
